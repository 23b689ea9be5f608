"""Check the bounds in lufe_edge/codegen/cost against builds of varied models.

Each cell says how far the bounds lie above the measurements: the median, then the range. It fails
if any lies below. Run it after a change to the runtime. Measurements are kept in the cache folder,
so a second run builds only the models whose C has changed.
"""

import argparse
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat

import numpy as np

from lufe_edge.device.run.targets import TARGETS
from tests.costs.checking import MEASURES, ratios
from tests.costs.varied import VARIED, varied_model

CHIPS = [name for name, target in TARGETS.items() if target.compiler]


def check(targets: Sequence[str], kinds: Sequence[str], seeds: range, jobs: int) -> list[str]:
    """Prints a table, and returns the bounds that were passed."""
    cases = [(kinds[seed % len(kinds)], seed) for seed in seeds]
    models = [varied_model(*case) for case in cases]
    passed = []
    print("| Target | Models |", " | ".join(MEASURES), "|\n" + "|---" * (len(MEASURES) + 2) + "|")
    for target in targets:
        with ThreadPoolExecutor(jobs) as pool:
            found = dict(zip(cases, pool.map(ratios, models, repeat(target)), strict=True))
        groups = {kind: [found[case] for case in cases if case[0] == kind] for kind in kinds}
        for name, group in (groups | {"in all": list(found.values())}).items():
            cells = (_spread([each[m] for each in group if m in each]) for m in MEASURES)
            print(f"| {target} | {len(group)} {name} |", " | ".join(cells), "|", flush=True)
        passed += [
            f"On {target}, varied_model{case} passes its {measure} bound by {1 / ratio - 1:.1%}"
            for case in cases
            for measure, ratio in found[case].items()
            if ratio < 1
        ]
    return passed


def _spread(values: Sequence[float]) -> str:
    if not values:
        return ""
    return "{:.0%} ({:.0%} to {:.0%})".format(*np.percentile(values, [50, 0, 100]) - 1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--targets", nargs="+", choices=CHIPS, default=CHIPS)
    parser.add_argument("--kind", nargs="+", choices=VARIED, default=list(VARIED))
    parser.add_argument("--models", type=int, default=200, help="for each target")
    parser.add_argument("--seed", type=int, default=0, help="of the first model")
    parser.add_argument("--jobs", type=int, default=1, help="builds at a time")
    arguments = parser.parse_args()
    seeds = range(arguments.seed, arguments.seed + arguments.models)
    sys.exit("\n".join(check(arguments.targets, arguments.kind, seeds, arguments.jobs)) or None)
