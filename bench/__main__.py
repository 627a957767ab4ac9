"""Run the named benchmarks, or all of them, and exit with 1 if a budget is missed."""

import argparse
import pkgutil
import sys
from importlib import import_module

import bench
from bench.kit.report import machine, report

NAMES = [found.name for found in pkgutil.iter_modules(bench.__path__) if not found.ispkg and found.name != "__main__"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
    parser.add_argument("--repeats", type=int, default=1, metavar="N", help="take N times as many samples")
    options = parser.parse_args()
    names = options.names or NAMES
    if options.repeats < 1:
        parser.error("--repeats must be 1 or more.")
    if unknown := [name for name in names if name not in NAMES]:
        parser.error(f"there is no benchmark named {unknown[0]}. Choose from {', '.join(NAMES)}.")
    print(machine())
    met = [report(name, import_module(f"bench.{name}").measure(options.repeats)) for name in names]
    sys.exit(0 if all(met) else 1)


main()
