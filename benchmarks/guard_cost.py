"""What a guard adds to model_classify on a simulated Uno, for made-up classifiers.

The time is that of a row that is unknown, which is compared with every centre.
"""

from itertools import product

from lufe_edge.codegen import c_sources
from lufe_edge.device.run.batch import Job, bench
from lufe_edge.model import Model
from tests.anomaly.models import with_guard
from tests.models import random_model, random_rows

CLASSIFIERS = {
    "linear, 2 classes": {"n_classes": 2},
    "linear, 6 classes": {"n_classes": 6},
    "RBF of 32 centres, 6 classes": {"n_classes": 6, "centres": 32},
}
CENTRES = 4, 8, 16


def flash_and_time(model: Model) -> tuple[int, int]:
    with bench("uno", c_sources(model)) as compiled:
        found = compiled.measure(Job("model_classify(row, NULL).label"), random_rows(model, 30))
    assert found.flash_bytes is not None
    assert found.counts is not None
    return found.flash_bytes, int(found.counts.max())


if __name__ == "__main__":
    print("| Classifier | Inputs | Cycles |", " | ".join(f"{n} centres" for n in CENTRES), "|")
    print("|---" * (3 + len(CENTRES)) + "|")
    for (name, shape), k in product(CLASSIFIERS.items(), (8, 16, 32)):
        model = random_model(k=k, **shape)
        flash, time = flash_and_time(model)
        guarded = (flash_and_time(with_guard(model, centres)) for centres in CENTRES)
        cells = (f"{b - flash:,} B, {t - time:,} ({t / time - 1:.0%})" for b, t in guarded)
        print(f"| {name} | {k} | {time:,} |", " | ".join(cells), "|", flush=True)
