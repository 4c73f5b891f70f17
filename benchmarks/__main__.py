"""Runs the measures, printing the details of each as it ends, and then one table of them all."""

import argparse
import signal
import sys
import time
import traceback
from importlib import import_module

from benchmarks.harness.lab import open_lab
from benchmarks.harness.processes import forget_own_deployment
from benchmarks.harness.report import print_environment, print_results

MEASURES = (
    "throughput",
    "duplicates",
    "partitions",
    "slots",
    "enqueue",
    "importing",
    "nights",
    "sources",
    "commands",
    "exporting",
    "ads",
    "memory",
)


def main():
    options = _parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    forget_own_deployment()
    results, broken = [], []
    with open_lab(quick=options.quick, rounds=options.rounds, sqlite=options.sqlite) as lab:
        for name in options.measures or MEASURES:
            module, began = import_module(f"benchmarks.{name}"), time.monotonic()
            print(f"\n## {name}\n\n{module.__doc__.strip()}", flush=True)
            try:
                results += module.measure(lab)
            except Exception:  # one broken measure must not cost the figures of the others
                traceback.print_exc()
                broken.append(name)
            print(f"\nMeasured in {time.monotonic() - began:.0f} s.", flush=True)
        print("\n## Results" + (" (--quick: too small to judge the targets by)" if options.quick else ""))
        print_results(results)
        print_environment(lab)
    if broken:
        sys.exit(f"Failed to measure: {', '.join(broken)}")


def _parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("measures", nargs="*", metavar="MEASURE", help=f"by default {', '.join(MEASURES)}; also tuning")
    parser.add_argument("--quick", action="store_true", help="small sizes and one round, to check the harness")
    parser.add_argument("--rounds", type=int, metavar="N", help="by default 1 to 5, fewer for the largest sizes")
    parser.add_argument("--sqlite", action="store_true", help="use SQLite where a measure names no database")
    options = parser.parse_args()
    if unknown := set(options.measures).difference(MEASURES, ["tuning"]):
        parser.error(f"no such measure: {', '.join(sorted(unknown))}")
    if options.rounds is not None and options.rounds < 1:
        parser.error("--rounds must be at least 1")
    return options


if __name__ == "__main__":
    main()
