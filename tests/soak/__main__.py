"""Try every point of every scenario: `python -m tests.soak`."""

import argparse
import re
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from tests.soak.scenarios import SCENARIOS
from tests.soak.trial import distinct, points
from tests.soak.worker import local_aws, result_of


def summary(results):
    return f"{results.total()} points tried: " + ", ".join(f"{n} {x}" for x, n in results.items())


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.soak")
    parser.add_argument("scenarios", nargs="*", help=f"some of: {', '.join(SCENARIOS)}")
    parser.add_argument("--distinct", action="store_true", help="skip points that repeat others")
    parser.add_argument("--only", default="", help="a pattern for the points' names")
    parser.add_argument("--jobs", type=int, help="how many processes; one per core by default")
    options, total = parser.parse_args(), Counter()
    plain = points(local_aws(), "whole_answer")
    with ProcessPoolExecutor(options.jobs, get_context("spawn")) as pool:
        for scenario in options.scenarios or SCENARIOS:
            every = points(local_aws(), scenario)
            chosen = distinct(every, plain) if options.distinct else every
            chosen = [point for point in chosen if re.search(options.only, str(point))]
            total += (results := Counter(pool.map(result_of, chosen)))
            print(f"{scenario} ({len(every)} points): {summary(results)}", flush=True)
    print(summary(total))
    return bool(total["BROKEN"])


if __name__ == "__main__":
    sys.exit(main())
