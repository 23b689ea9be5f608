"""Time and size of the models that release 0.1.0 saved, then and now, on their own rows.

It fails if any is slower now. The counts hold for avr-gcc 5.4 and arm-none-eabi-gcc 12.2.
"""

import sys

import pandas as pd

from lufe_edge.codegen import c_sources
from lufe_edge.device.run.batch import bench
from lufe_edge.device.run.running import usual_job
from lufe_edge.model import load
from tests.release.probes import data_file, model_file

TARGETS = "uno", "cortex-m4"

# What the release's `run_on` gave on each target: the slowest row's time, and the bytes of flash.
RELEASE = {
    "imported-linear": ((1365, 732), (280, 367)),
    "imported-svc": ((6230, 1732), (1009, 1013)),
    "linear-16-votes": ((1574, 884), (380, 475)),
    "linear-8-largest": ((1490, 766), (395, 431)),
    "linear-8-two": ((613, 528), (169, 279)),
    "rbf-16-largest": ((2764, 1490), (570, 791)),
    "rbf-16-two": ((1716, 1288), (352, 619)),
    "rbf-8-votes": ((3401, 1570), (716, 855)),
    "signal-ring": ((193878, 7012), (34885, 3591)),
    "signal-running": ((51166, 6994), (7953, 3543)),
    "trained": ((1132, 760), (237, 351)),
}


def compare() -> list[str]:
    """Prints a table, and returns what has become slower."""
    slower = []
    print("| Model | Uno cycles | Uno flash | M4 instructions | M4 flash | Files | Lines |")
    print("|---" * 7 + "|")
    for name, recorded in RELEASE.items():
        model = load(model_file(name))
        table = pd.read_csv(data_file(name))[list(model.inputs)]
        rows = table.apply(pd.to_numeric, errors="coerce").to_numpy(float)
        sources, cells = c_sources(model), []
        for target, (time, flash) in zip(TARGETS, recorded, strict=True):
            with bench(target, sources) as compiled:
                now = compiled.measure(usual_job(model), rows)
            assert now.counts is not None
            cells += [f"{time:,} to {now.counts.max():,}", f"{flash:,} to {now.flash_bytes:,}"]
            if now.counts.max() > time:
                slower.append(f"On {target}, {name} is slower than in the release")
        lines = sum(text.count("\n") for text in sources.values())
        print(f"| `{name}` |", " | ".join(cells), f"| {len(sources)} | {lines:,} |", flush=True)
    return slower


if __name__ == "__main__":
    sys.exit("\n".join(compare()) or None)
