// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: count FILTER BTF ip|no-ip
 *
 * Sample the faults on PAGES fresh pages through a BPF filter, relocated against
 * BTF, and print how many samples are on even and on odd pages.
 */
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <linux/perf_event.h>
#include <bpf/libbpf.h>

enum { PAGE = 4096, PAGES = 64, RING_PAGES = 4 };

static void *map(size_t pages, int flags, int fd)
{
	void *p = mmap(NULL, pages * PAGE, PROT_READ | PROT_WRITE, flags, fd, 0);

	if (p == MAP_FAILED)
		err(1, "mmap");
	return p;
}

static void attach_filter(int event, const char *path, const char *btf)
{
	LIBBPF_OPTS(bpf_object_open_opts, opts, .btf_custom_path = btf);
	struct bpf_object *object = bpf_object__open_file(path, &opts);

	if (!object || bpf_object__load(object))
		err(1, "%s", path);
	if (ioctl(event, PERF_EVENT_IOC_SET_BPF,
		  bpf_program__fd(bpf_object__next_program(object, NULL))))
		err(1, "PERF_EVENT_IOC_SET_BPF");
}

int main(int argc, char **argv)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_PAGE_FAULTS,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_ADDR,
		.disabled = 1,
	};
	volatile char *pages = map(PAGES, MAP_PRIVATE | MAP_ANONYMOUS, -1);
	struct perf_event_mmap_page *ring;
	struct perf_event_header *header;
	int event, count[2] = {};

	if (argc != 4)
		errx(2, "usage: count FILTER BTF ip|no-ip");
	if (!strcmp(argv[3], "ip"))
		attr.sample_type |= PERF_SAMPLE_IP;

	event = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	if (event < 0)
		err(1, "perf_event_open");
	ring = map(1 + RING_PAGES, MAP_SHARED, event);
	attach_filter(event, argv[1], argv[2]);

	ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
	for (int i = 0; i < PAGES; i++)
		pages[i * PAGE] = 1;
	ioctl(event, PERF_EVENT_IOC_DISABLE, 0);

	for (__u64 at = 0; at < ring->data_head; at += header->size) {
		__u64 addr;

		header = (void *)ring + PAGE + at;
		if (header->type != PERF_RECORD_SAMPLE || !header->size)
			errx(1, "record of type %u and size %u", header->type, header->size);
		addr = *(__u64 *)((void *)header + header->size - sizeof(addr));
		if (addr - (unsigned long)pages < PAGES * PAGE)
			count[addr / PAGE % 2]++;
	}
	printf("even %d odd %d\n", count[0], count[1]);
	return 0;
}
