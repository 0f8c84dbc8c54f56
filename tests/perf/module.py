# SPDX-License-Identifier: GPL-2.0-only
# usage: module.py RECORDING
#
# Print each sample, through perf's Python module.
import sys

import perf


def show(sample):
    print(sample.sample_tid, sample.sample_ip, sample.sample_period, getattr(sample, "common_pid", ""))


perf.session(perf.data(sys.argv[1]), sample=show).process_events()
