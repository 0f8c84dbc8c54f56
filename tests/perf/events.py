# SPDX-License-Identifier: GPL-2.0-only
# For perf script: print each sample.


def process_event(event):
    sample = event["sample"]
    print(event["ev_name"], sample["tid"], sample["ip"], sample["period"], len(event["callchain"]))


def trace_unhandled(name, context, fields):
    print(name, sorted((key, str(value)) for key, value in fields.items()))
