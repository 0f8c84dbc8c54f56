// SPDX-License-Identifier: GPL-2.0-only
/*
 * All trace events of a CPU build their raw data in one buffer. What an event
 * does not fill must be zeros, and not the bytes of an earlier record.
 *
 * Each case fills the buffer with marks, and then samples an event that has a
 * hole. The probes and the user event exist only while their case runs.
 */
#include <fcntl.h>
#include <linux/user_events.h>
#include <sys/prctl.h>
#include <sys/uio.h>

#include "record_source.h"

#define TRACEFS		"/sys/kernel/tracing/"
#define MAX_RAW		128

/* For probes: arguments that are all marks, and one as large that cannot be fetched. */
#define MARKS		"\\0x5a5a5a5a:x32 \\0x5a5a5a5a:x32 \\0x5a5a5a5a:x32 \\0x5a5a5a5a:x32"
#define UNREAD		"unread=+0(+0(\\-4096)):x32[4]"

/* The file of tracefs in which this case has probes */
static const char *probes_file;

/* Returns 0 or an errno. Without O_APPEND, this would remove everyone's probes. */
static int __printf(2, 3) append_to(const char *path, const char *format, ...)
{
	int fd = open(path, O_WRONLY | O_APPEND), error;
	va_list args;

	if (fd < 0)
		return errno;

	va_start(args, format);
	error = vdprintf(fd, format, args) < 0 ? errno : 0;
	va_end(args);
	close(fd);

	return error;
}

FIXTURE(raw_hole) {
	char	marker[64], subject[64];	/* as GROUP/NAME */
};

FIXTURE_SETUP(raw_hole)
{
	test_begin();
	snprintf(self->marker, sizeof(self->marker), "perf_selftest/marker_%d", getpid());
	snprintf(self->subject, sizeof(self->subject), "perf_selftest/subject_%d", getpid());
}

FIXTURE_TEARDOWN(raw_hole)
{
	test_end(_metadata);
	if (probes_file) {
		append_to(probes_file, "-:%s\n", self->marker);
		append_to(probes_file, "-:%s\n", self->subject);
	}
}

static struct event *open_raw(struct __test_metadata *_metadata, const char *name)
{
	struct perf_event_attr attr = {
		.type		= PERF_TYPE_TRACEPOINT,
		.config		= tracepoint_id(name),
		.sample_period	= 1,
		.sample_type	= PERF_SAMPLE_RAW,
	};

	ASSERT_NE(-1ULL, attr.config)
		TH_LOG("there is no trace event %s", name);

	return open_mapped(_metadata, attr, 0);
}

/* Every kernel with trace events has this one. Its two names are the marks. */
static struct event *open_renames(struct __test_metadata *_metadata)
{
	if (tracepoint_id("task/task_rename") == -1ULL)
		SKIP_TEST("needs root, and tracepoints in /sys/kernel/tracing");

	return open_raw(_metadata, "task/task_rename");
}

static void rename_to_marks(void)
{
	prctl(PR_SET_NAME, "ZZZZZZZZZZZZZZZ");
	prctl(PR_SET_NAME, "ZZZZZZZZZZZZZZZ");
}

static void assert_marked(struct __test_metadata *_metadata, struct event *marker)
{
	struct record rec;

	take_record(_metadata, marker, &rec, PERF_RECORD_SAMPLE);
	ASSERT_NE(NULL, memmem(rec.raw, rec.raw_size, "ZZZZZZZZZZZZ", 12));
}

/* Zero those bytes of @raw that hold a value, according to the event's format. */
static void erase_fields(struct __test_metadata *_metadata, const char *name, char *raw)
{
	unsigned int offset, size;
	char line[256], field[128];
	FILE *format;

	snprintf(line, sizeof(line), TRACEFS "events/%s/format", name);
	format = fopen(line, "r");
	ASSERT_NE(NULL, format);

	while (fgets(line, sizeof(line), format)) {
		if (sscanf(line, " field:%127[^;]; offset:%u; size:%u", field, &offset, &size) != 3)
			continue;
		ASSERT_LE(offset + size, MAX_RAW);
		if (strstr(field, "comm["))
			size = strnlen(raw + offset, size);
		if (!strstr(field, "unread"))
			memset(raw + offset, 0, size);
	}
	fclose(format);
}

static void assert_clean(struct __test_metadata *_metadata, struct event *event, const char *name)
{
	char raw[MAX_RAW] = {};
	struct record rec;

	take_record(_metadata, event, &rec, PERF_RECORD_SAMPLE);
	ASSERT_LE(rec.raw_size, MAX_RAW);
	memcpy(raw, rec.raw, rec.raw_size);
	erase_fields(_metadata, name, raw);

	for (int i = 0; i < MAX_RAW; i++) {
		ASSERT_EQ(0, raw[i])
			TH_LOG("byte %d of %s belongs to no value", i, name);
	}
}

static void assert_clean_after_marks(struct __test_metadata *_metadata, struct event *renames,
				     const char *name, void (*fire)(void))
{
	struct event *event = open_raw(_metadata, name);

	rename_to_marks();
	event_discard(event);
	fire();

	assert_marked(_metadata, renames);
	assert_clean(_metadata, event, name);
}

static void deliver_signal(void)
{
	raise(SIGUSR1);
}

static void on_signal(int signal)
{
}

/* Three ints, and then a long */
TEST_F(raw_hole, between_fields)
{
	signal(SIGUSR1, on_signal);
	assert_clean_after_marks(_metadata, open_renames(_metadata), "signal/signal_deliver",
				 deliver_signal);
}

static void rename_briefly(void)
{
	prctl(PR_SET_NAME, "a");
}

TEST_F(raw_hole, after_a_string)
{
	assert_clean_after_marks(_metadata, open_renames(_metadata), "task/task_rename",
				 rename_briefly);
}

static void enter_and_exit(void)
{
	syscall(__NR_getpriority, 0, 0);
}

/* The number of the call is an int, and longs follow. */
static void assert_clean_syscall(struct __test_metadata *_metadata, const char *name)
{
	struct event *renames = open_renames(_metadata);

	if (access(TRACEFS "events/syscalls", F_OK))
		SKIP_TEST("the kernel lacks system call events");
	assert_clean_after_marks(_metadata, renames, name, enter_and_exit);
}

TEST_F(raw_hole, syscall_enter)
{
	assert_clean_syscall(_metadata, "syscalls/sys_enter_getpriority");
}

TEST_F(raw_hole, syscall_exit)
{
	assert_clean_syscall(_metadata, "syscalls/sys_exit_getpriority");
}

/*
 * A probe can run in a context with a buffer of its own, or fetch its arguments
 * into another buffer first. So the marks come from a second probe at @place.
 */
static void assert_clean_probe(struct __test_metadata *_metadata, FIXTURE_DATA(raw_hole) *self,
			       const char *file, const char *place, void (*fire)(void))
{
	struct event *marker, *subject;
	int error;

	/* Skip now, if at all, while there is nothing to remove. */
	open_renames(_metadata);
	if (access(file, F_OK))
		SKIP_TEST("the kernel lacks %s", strrchr(file, '/') + 1);
	error = append_to(file, "p:%s %s " MARKS "\n", self->marker, place);
	if (error == EACCES || error == EPERM)
		SKIP_TEST("needs root, and no lockdown, to add a probe");
	ASSERT_EQ(0, error);

	probes_file = file;
	ASSERT_EQ(0, append_to(file, "p:%s %s " UNREAD "\n", self->subject, place));
	events_close();
	marker = open_raw(_metadata, self->marker);
	subject = open_raw(_metadata, self->subject);

	/* Whichever probe is first, the second hit comes after marks. */
	fire();
	event_discard(subject);
	fire();

	assert_marked(_metadata, marker);
	assert_clean(_metadata, subject, self->subject);
}

static void call_sigaction(void)
{
	signal(SIGUSR1, SIG_IGN);
}

TEST_F(raw_hole, kprobe)
{
	assert_clean_probe(_metadata, self, TRACEFS "kprobe_events", "do_sigaction",
			   call_sigaction);
}

static __attribute__((noinline)) void probed(void)
{
	asm volatile("nop");
}

/* Where @address is in the file that is mapped there, or 0. */
static unsigned long file_offset(unsigned long address)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	unsigned long start, end, offset, found = 0;

	while (maps && fscanf(maps, "%lx-%lx %*s %lx%*[^\n]", &start, &end, &offset) == 3) {
		if (start <= address && address < end)
			found = address - start + offset;
	}
	if (maps)
		fclose(maps);

	return found;
}

TEST_F(raw_hole, uprobe)
{
	unsigned long offset = file_offset((unsigned long)probed);
	char place[64];

	ASSERT_NE(0, offset);
	snprintf(place, sizeof(place), "/proc/self/exe:%#lx", offset);
	assert_clean_probe(_metadata, self, TRACEFS "uprobe_events", place, probed);
}

static int user_events;
static struct user_reg user_event;

static void write_user_event(void)
{
	struct iovec parts[] = {
		{ &user_event.write_index, sizeof(user_event.write_index) },
		{ "123456789", 9 },
	};

	if (writev(user_events, parts, ARRAY_SIZE(parts)) < 0)
		ksft_perror("cannot write the user event");
}

/* The program supplies all fields, which leaves only what follows them. */
TEST_F(raw_hole, user_event)
{
	struct event *renames = open_renames(_metadata);
	char definition[96], name[96];
	static __u32 enabled;

	user_events = open(TRACEFS "user_events_data", O_RDWR);
	if (user_events < 0 && errno == ENOENT)
		SKIP_TEST("the kernel lacks user events");
	if (user_events < 0 && errno == EACCES)
		SKIP_TEST("needs root to add a user event");
	ASSERT_GE(user_events, 0);

	snprintf(definition, sizeof(definition), "perf_selftest_%d u64 a;u8 b", getpid());
	snprintf(name, sizeof(name), "user_events/perf_selftest_%d", getpid());
	user_event.size = sizeof(user_event);
	user_event.enable_size = sizeof(enabled);
	user_event.enable_addr = (unsigned long)&enabled;
	user_event.name_args = (unsigned long)definition;
	ASSERT_EQ(0, ioctl(user_events, DIAG_IOCSREG, &user_event));

	assert_clean_after_marks(_metadata, renames, name, write_user_event);
}

TEST_HARNESS_MAIN
