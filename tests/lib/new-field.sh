# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The steps of "Adding a field" and "Adding a side-band record" in
# Documentation/core-api/perf-sample-records.rst, as changes for `edited`.
# shellcheck source=edit.sh
. "$TOP/tests/lib/edit.sh"

NEW_VALUE=0x1122334455667788

# add_bit SAMPLE|FORMAT: PERF_*_NEW takes the value of PERF_*_MAX, which moves up.
add_bit() {
	edit include/uapi/linux/perf_event.h "s/^\tPERF_$1_MAX\s*= (1U << [0-9]+),/\tPERF_$1_NEW = \1, PERF_$1_MAX = \1 << 1,/"
}
sample_bit() { add_bit SAMPLE; }
format_bit() { add_bit FORMAT; }

# field FUNCTIONS MEMBERS: PERF_SAMPLE_NEW gets those functions and that row, before the last.
field() {
	sample_bit
	edit kernel/events/sample_fields.h "s|^/\* PERF_SAMPLE_AUX \*/|$1\n&|
		s/^\t\{ \.bits = PERF_SAMPLE_AUX,/\t{ .bits = PERF_SAMPLE_NEW, $2 },\n&/"
}

# One word, NEW_VALUE.
new_word() {
	edit include/linux/perf_event.h '/^struct perf_sample_data \{/,/^\}/s/^\tu64\s+aux_size;/&\n\tu64 new_field;/'
	field "static inline u64 value_new(struct perf_sample_data *data, struct perf_event *event, \
		struct pt_regs *regs) { return $NEW_VALUE; }" 'PERF_WORD(new_field), .value = value_new'
}

# A count, which is attr.config2, and as many words from NEW_VALUE on. Nothing states its size.
new_field() {
	field "static __always_inline void layout_new(struct perf_cursor *c, struct perf_sample_data *data, \
		struct perf_event *event) { perf_cursor_put(c, event->attr.config2); \
		for (u64 i = 0; i < event->attr.config2; i++) perf_cursor_put(c, $NEW_VALUE + i); }" '.layout = layout_new'
}

# PERF_RECORD_NEW follows each COMM record, with NEW_VALUE and the task's name.
new_record() {
	edit include/uapi/linux/perf_event.h 's/^\tPERF_RECORD_MAX,/\tPERF_RECORD_NEW,\n&/'
	edit kernel/events/sideband.c "s/^\t+ PERF_STRING\(comm_event->comm\)\);/& \
		{ struct { u64 value; } body = { $NEW_VALUE }; \
		perf_record_emit(event, PERF_RECORD_NEW, 0, PERF_PART(body), PERF_STRING(comm_event->comm)); }/"
}
