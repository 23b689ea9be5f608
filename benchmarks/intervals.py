"""How often the interval that `train` reports holds its model's accuracy on fresh data.

    python benchmarks/intervals.py [--draws N] [--first-seed N] [--logs NAME...] [--shuffled]

The logs are invented, so no data is needed. --shuffled shows what a random split would report.
Prints Markdown.
"""

import argparse
import logging
from statistics import fmean

from tests.evaluation.coverage import NOISE, draw, independent

LOGS = {kind.__name__: kind for kind in (*NOISE, independent)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=40)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--logs", nargs="+", choices=LOGS, default=list(LOGS))
    parser.add_argument("--shuffled", action="store_true")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.draws)

    print("| Log | Covered | Mean reported | Mean on fresh data | Widest, over binomial |")
    print("|---|--:|--:|--:|--:|")
    for kind in map(LOGS.__getitem__, arguments.logs):
        draws = [draw(kind, seed, shuffled=arguments.shuffled) for seed in seeds]
        print(
            f"| {kind.__name__} | {sum(each.covered for each in draws)} of {len(draws)} "
            f"| {fmean(each.reported for each in draws):.1%} "
            f"| {fmean(each.truth for each in draws):.1%} "
            f"| {max(each.widening for each in draws):.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
