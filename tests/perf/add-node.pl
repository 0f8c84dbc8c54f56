#!/usr/bin/perl
# SPDX-License-Identifier: GPL-2.0-only
# usage: perl -0777 -pi add-node.pl FILE...
#
# Give a guest's recording the NUMA node that perf c2c needs, as feature 14.
use strict;
use warnings;

my ($offset, $size) = unpack('x40 QQ');
my ($table, $features, $before) = ($offset + $size, unpack('@72 %32b256 @72 %32b14'));
my @sections = unpack("x$table Q" . 2 * $features);
my $node = pack('LLQQ L a64', 1, 0, 1 << 20, 1 << 19, 64, '0-1');

splice(@sections, 2 * $before, 0, length, length $node);
$sections[2 * $_] += 16 for 0 .. $features;
substr($_, $table, 16 * $features) = pack('Q*', @sections);
vec($_, 72 * 8 + 14, 1) = 1;
$_ .= $node;
