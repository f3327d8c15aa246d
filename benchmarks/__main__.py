"""`make bench`, or `make bench ARGS="turns cold"` for some of it."""

import importlib
import logging
import os
import sys

from deskmate.aws.telemetry import logger

NAMES = (
    "turns",
    "cold",
    "features",
    "growth",
    "relay",
    "files",
    "memory",
    "cost",
    "admin",
    "burst",
)


def main(names: list[str]) -> None:
    if unknown := set(names).difference(NAMES):
        sys.exit(f"No benchmark is called {unknown.pop()}. Choose from: {' '.join(NAMES)}")
    os.environ["POWERTOOLS_METRICS_DISABLED"] = "true"
    logger.setLevel(logging.ERROR)
    for name in names or NAMES:
        module = importlib.import_module(f"benchmarks.{name}")
        print(f"\n{name}: {module.__doc__.splitlines()[0]}", flush=True)
        for label, figure in module.measure():
            print(f"  {label:<62} {figure}", flush=True)


main(sys.argv[1:])
