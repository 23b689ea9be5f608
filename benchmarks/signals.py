"""arm_imu with 6, 3 and 2 channels: accuracy on unseen people, and what it costs on an Uno."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from experiment import print_table

from lufe_edge.boards import find_board
from lufe_edge.codegen import c_sources
from lufe_edge.codegen.cost import Shape, model_bound
from lufe_edge.data import Table, read_inputs, read_like, read_table
from lufe_edge.device.run.batch import bench
from lufe_edge.device.run.parity import verify_target
from lufe_edge.device.run.running import usual_job
from lufe_edge.model import Model
from lufe_edge.training import TrainingOptions, TrainingResult, Windowing, train_model
from lufe_edge.training.signals.bank import whole_bank

UNO = find_board("uno")
SEARCH = TrainingOptions(k=16, board=UNO)
WINDOWS = Windowing(window=100, hop=50)
TIMED_SAMPLES = 500


def only(table: Table, channels: tuple[str, ...]) -> Table:
    columns = np.array([table.names.index(name) for name in channels])
    return replace(table, names=channels, values=table.dense(columns), full_width=())


def costs(model: Model, test: Path) -> list[str]:
    """Measured with the chip's limits lifted, since the whole bank does not fit."""
    with bench("uno", c_sources(model)) as compiled:
        found = compiled.measure(usual_job(model), read_inputs(test, model).dense()[:TIMED_SAMPLES])
    assert found.counts is not None
    figures = round(found.counts.mean()), found.counts.max(), found.flash_bytes, found.ram_bytes
    return [f"{figure:,}" for figure in figures]


def main(folder: Path) -> None:
    test_file = folder / "arm_imu.test.csv.gz"
    samples = read_table(folder / "arm_imu.train.csv.gz", group="group", recording="recording")

    def trained(table: Table, options: TrainingOptions, count: int | None) -> TrainingResult:
        windowing = replace(WINDOWS, max_channels=count)
        return train_model(table, options, windowing, test=read_like(test_file, table))

    accuracy, cost, parity = [], [], []
    for count in (6, 3, 2):
        chosen = trained(samples, SEARCH, count)
        model = chosen.model
        kept = samples if count == len(samples.names) else only(samples, model.inputs)
        svm_plus = replace(SEARCH, learner="svm+")
        with_dropped = trained(samples, svm_plus, count)
        without = None if kept is samples else trained(kept, svm_plus, None)
        results = chosen.held_out, with_dropped.plain_svm, without and without.held_out
        shares = (f"{r.accuracy:.1%}" if r else "" for r in (*results, with_dropped.held_out))
        accuracy.append([count, ", ".join(model.inputs), *shares])

        width = len(whole_bank(kept, WINDOWS.window, WINDOWS.hop)[1])
        everything = TrainingOptions(k=width, kernel="linear", learner="softmax", effort="quick")
        kind = model.scorer.name
        cost.append([count, f"16 selected; {kind}", *costs(model, test_file)])
        whole = trained(kept, everything, None).model
        cost.append([count, f"all {width}; linear", *costs(whole, test_file)])

        if kept is samples:
            print(f"Bound: {model_bound(Shape.of(model), UNO)}; firmware {chosen.fit.firmware}")
            rows = read_inputs(test_file, model)
            for target in ("native", "uno", "cortex-m4", "rv32"):
                verdict = verify_target(target, model, rows.dense(), rows.starts(), rows.labels)
                worst = verdict.costs and verdict.costs.worst
                parity.append([target, len(verdict.host), len(verdict.mismatches), worst or ""])

    learners = ["Default search", "Plain SVM", "SVM+ without the dropped", "SVM+ with them"]
    print_table(["Channels", "Kept", *learners], accuracy)
    print_table(["Channels", "Features", "Mean cycles", "Worst cycles", "Flash", "RAM"], cost)
    print_table(["Target", "Windows", "Mismatches", "Worst sample"], parity)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    main(parser.parse_args().data / "signals")
