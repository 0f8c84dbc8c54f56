#!/usr/bin/perl
# SPDX-License-Identifier: GPL-2.0-only
# usage: drop-formats.pl <recording >recording
#
# Take the tracing data out of a file or a stream.
use strict;
use warnings;

$_ = do { local $/; <STDIN> };
if (unpack('x8 Q') == 16) {
	my $at = 16;
	$at += unpack("x$at x6 S") until unpack("x$at L") == 66;
	my ($size, $data) = unpack("x$at x6 S L");
	substr($_, $at, $size + $data) = '';
} else {
	# It is feature 1, and so the first in the table. The other sections stay where they are.
	my ($offset, $size) = unpack('x40 QQ');
	my $features = unpack('x72 %32b256');
	vec($_, 72 * 8 + 1, 1) or die "there is no tracing data\n";
	vec($_, 72 * 8 + 1, 1) = 0;
	substr($_, $offset + $size + 16 * $features, 0) = "\0" x 16;
	substr($_, $offset + $size, 16) = '';
}
print;
