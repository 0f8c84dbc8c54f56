# SPDX-License-Identifier: GPL-2.0-only
# For perf script: print each sample.

sub process_event { print unpack('H*', $_[0]), "\n" }
