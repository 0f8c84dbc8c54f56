// SPDX-License-Identifier: GPL-2.0-only
/*
 * Events and their rings: forward or backward, writable or overwritable.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record_event.h"

static struct event *oldest, *newest;
static __u64 words[RECORD_MAX_SIZE / 8 + 1];

/* Returns NULL, with errno set, on failure. */
struct event *event_open(const struct perf_event_attr *attr, pid_t pid, int cpu,
			 struct event *leader)
{
	struct event *event = calloc(1, sizeof(*event));

	if (!event)
		return NULL;

	event->attr = *attr;
	event->attr.size = sizeof(*attr);
	event->fd = syscall(__NR_perf_event_open, &event->attr, pid, cpu,
			    leader ? leader->fd : -1, PERF_FLAG_FD_CLOEXEC);
	if (event->fd < 0) {
		free(event);
		return NULL;
	}

	ioctl(event->fd, PERF_EVENT_IOC_ID, &event->id);
	event->leader = leader ?: event;
	event->prev = newest;
	*(newest ? &newest->next : &oldest) = event;
	newest = event;

	return event;
}

/* Map a ring of @size bytes, a power of two, or of one page if that is more. */
int event_map(struct event *event, size_t size, bool overwrite)
{
	size_t page_size = getpagesize();
	void *page;

	if (size < page_size)
		size = page_size;

	page = mmap(NULL, page_size + size, PROT_READ | (overwrite ? 0 : PROT_WRITE),
		    MAP_SHARED, event->fd, 0);
	if (page == MAP_FAILED)
		return -1;

	event->page = page;
	event->ring_size = size;
	event->overwrite = overwrite;

	return 0;
}

void event_close(struct event *event)
{
	for (struct event *later = event->next; later; later = later->next) {
		if (later->leader == event)
			later->leader = later;
	}

	*(event->prev ? &event->prev->next : &oldest) = event->next;
	*(event->next ? &event->next->prev : &newest) = event->prev;

	if (event->page)
		munmap(event->page, getpagesize() + event->ring_size);
	close(event->fd);
	free(event);
}

void events_close(void)
{
	while (newest)
		event_close(newest);
}

/* Switch the events that were opened disabled. The oldest is on the longest. */
void events_switch(bool on)
{
	for (struct event *e = on ? oldest : newest; e; e = on ? e->next : e->prev) {
		if (e->attr.disabled)
			ioctl(e->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
	}
}

/* The member of the group that follows @member in a group read, or NULL. */
struct event *event_next_member(const struct event *member)
{
	struct event *event = member->next;

	while (event && event->leader != member->leader)
		event = event->next;

	return event;
}

unsigned int event_group_size(const struct event *event)
{
	unsigned int nr = 0;

	for (event = event->leader; event; event = event_next_member(event))
		nr++;

	return nr;
}

static void ring_copy(const struct event *event, void *to, size_t size)
{
	const char *data = (const char *)event->page + event->page->data_offset;
	size_t offset = event->pos & (event->ring_size - 1);
	size_t first = event->ring_size - offset;

	if (first > size)
		first = size;

	memcpy(to, data + offset, first);
	memcpy((char *)to + first, data, size - first);
}

/* Move on to what was written since the last look, and return its size. */
static unsigned long ring_refill(struct event *event)
{
	unsigned long old = event->head;

	event->head = *(volatile __u64 *)&event->page->data_head;
	/* Read the records after data_head; see struct perf_event_mmap_page. */
	__atomic_thread_fence(__ATOMIC_ACQUIRE);

	event->pos = event->attr.write_backward ? event->head : old;
	event->end = event->attr.write_backward ? old : event->head;
	event->wrapped = false;

	return event->end - event->pos;
}

static void ring_consume(struct event *event, unsigned long size)
{
	bool backward = event->attr.write_backward;

	event->pos += size;

	/* A backward ring is read newest first, so it frees up all at once. */
	if (event->overwrite || (backward && event->pos != event->end))
		return;

	/* Finish reading before the kernel may reuse the space. */
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	*(volatile __u64 *)&event->page->data_tail = backward ? event->head : event->pos;
}

/* Give up on the unread records, because their boundaries are unknown. */
static bool ring_reject(struct event *event, struct record *rec, const char *why, __u64 size)
{
	memset(rec, 0, sizeof(*rec));
	record_reject(rec, "%s: %llu bytes, with %lu to read in a ring of %zu",
		      why, size, event->end - event->pos, event->ring_size);
	ring_consume(event, event->end - event->pos);

	return true;
}

/*
 * Take the next record: the oldest of a forward ring, the newest of a backward
 * one. Returns false if there is none. The caller must check @rec->error.
 */
bool event_next(struct event *event, struct record *rec)
{
	struct perf_event_header header;

	if (event->pos == event->end) {
		unsigned long size = ring_refill(event);

		if (!size)
			return false;
		if (size % 8)
			return ring_reject(event, rec, "data_head is misaligned", size);
		if (size > event->ring_size) {
			if (!event->overwrite || !event->attr.write_backward)
				return ring_reject(event, rec, "the ring was overrun", size);
			event->end = event->pos + event->ring_size;
			event->wrapped = true;
		}
	}

	ring_copy(event, &header, sizeof(header));
	if (!header.size || header.size % 8)
		return ring_reject(event, rec, "bad header.size", header.size);

	if (header.size > event->end - event->pos) {
		if (!event->wrapped || event->pos == event->head)
			return ring_reject(event, rec, "header.size is too large", header.size);

		/* The newest record has overwritten the end of this one. */
		ring_consume(event, event->end - event->pos);
		return false;
	}

	ring_copy(event, words, header.size);
	ring_consume(event, header.size);
	record_parse(rec, &event->attr, words);

	return true;
}

/* Skip what was written since the ring was last drained, and return its size. */
unsigned long event_discard(struct event *event)
{
	unsigned long size = ring_refill(event);

	ring_consume(event, size);

	return size;
}

/* read(2) into @rec->read. The caller must check @rec->error. */
void event_read(struct event *event, struct record *rec)
{
	ssize_t size = read(event->fd, words, sizeof(words));

	if (size < 0) {
		memset(rec, 0, sizeof(*rec));
		record_reject(rec, "read: %s", strerror(errno));
		return;
	}

	record_parse_read(rec, event->attr.read_format, words, size);
}
