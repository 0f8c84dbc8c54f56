#!/usr/bin/perl
# SPDX-License-Identifier: GPL-2.0-only
# usage: construct.pl file|stream SAMPLES EVENT... >recording
#
# Write a recording that a guest cannot make, or one of an exact size. The events take turns.
# Each is "plain", "callchain", "branches" or "raw"; the last is a tracepoint without a format.
use strict;
use warnings;

my ($container, $samples, @events) = @ARGV;
# The type of event, its bits of sample_type after PERIOD, and those fields.
my %kinds = (
	plain => [1, 0, ''],
	callchain => [1, 1 << 5, pack('Q*', 9, -512, map { 0x401000 + 16 * $_ } 0 .. 7)],
	branches => [1, 1 << 11, pack('Q*', 1, 0x401100, 0x401200, 0)],
	raw => [2, 1 << 10, pack('L x12', 12)],
);
my @kinds = map { $kinds{$_} or die "no event '$_'\n" } @events;
# IP, TID, TIME and PERIOD, and IDENTIFIER if there are several events.
my $head = 0x107 | (@events > 1) << 16;

sub record { pack('LSS', $_[0], 2, 8 + length $_[1]) . $_[1] }

# It has sample_id_all, and for branches PERF_SAMPLE_BRANCH_ANY.
sub attr {
	my ($type, $bits) = @{$kinds[$_[0]]};
	pack('LL Q5 x24 Q', $type, 80, $_[0], 1, $head | $bits, 0, 1 << 18, $bits & 1 << 11 ? 8 : 0);
}

my $data = '';
for my $n (0 .. $samples - 1) {
	my $event = $n % @events;
	$data .= record(9, (@events > 1 ? pack('Q', $event + 1) : '') .
		pack('QLLQQ', 0x401000 + 16 * ($n % 8), 5000001, 5000001, 1000 * ($n + 1), 1) . $kinds[$event][2]);
	$data .= record(68, '') if $n % 1000 == 999;
}

if ($container eq 'stream') {
	print 'PERFILE2', pack('Q', 16), map({ record(64, attr($_) . pack('Q', $_ + 1)) } 0 .. $#events), $data;
} else {
	my ($attrs, $size) = (104 + 8 * @events, 96 * @events);
	print 'PERFILE2', pack('Q6 x48', 104, 96, $attrs, $size, $attrs + $size, length $data),
		pack('Q*', 1 .. @events), map({ attr($_) . pack('QQ', 104 + 8 * $_, 8) } 0 .. $#events), $data;
}
