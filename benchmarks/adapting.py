"""What an adapter gains and costs, and whether a chip learns and updates as the host does.

    python benchmarks/adapting.py DATA people|classes|teacher|fan|regressors|cost|parity

`--keep FOLDER` saves the trained models, and reuses any that are there. Prints Markdown.
"""

import argparse
import logging
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from experiment import percent, print_table, with_range

from lufe_edge.arrays import Floats, Ints
from lufe_edge.codegen import c_sources
from lufe_edge.data import read_inputs, read_table, read_unlabelled
from lufe_edge.device.run.batch import Job, bench
from lufe_edge.device.run.cost import probing_rows
from lufe_edge.device.run.running import usual_job
from lufe_edge.device.run.targets import TARGETS
from lufe_edge.evaluation.adapting import Lesson
from lufe_edge.evaluation.answered import Answered
from lufe_edge.model import Flag, Model, load, save
from lufe_edge.model.heads import Fields
from lufe_edge.training.options import Options
from lufe_edge.training.request import read
from lufe_edge.training.rig import Rig, surest
from lufe_edge.training.run import train
from tests.adapt.models import adaptable, with_everything_learnt
from tests.adapt.sequences import KINDS, of_kind, random_sequence
from tests.models import random_model

FOLDERS = {
    "dsa": "sensors",
    "hapt": "people",
    "myo_sessions": "people",
    "gas_batches": "people",
    "arm_imu": "signals",
    "ceiling_fan": "signals",
    "air_co": "regression",
    "turbine_co": "regression",
}
PEOPLE = list(FOLDERS)[:5]
CHEAP = {
    "dsa": ["rarm_acc*"],
    "hapt": ["acc*"],
    "myo_sessions": ["ch1*", "ch5*"],
    "gas_batches": ["s01*", "s09*"],
}
WINDOWS = {"arm_imu": 100, "ceiling_fan": 200}
EXAMPLES, UNLABELLED, FAN_WINDOWS, REFERENCES, STRETCH = 5, 10, 20, 24, 400
UNEQUAL = np.array([10, 5, 2, 0])  # rows of each class, in a rotation that each group starts anew


@dataclass(frozen=True)
class Study:
    data: Path
    keep: Path | None
    seeds: range

    def frame(self, name: str, half: str) -> pd.DataFrame:
        return pd.read_csv(self.data / FOLDERS[name] / f"{name}.{half}.csv.gz")

    def model(self, title: str, name: str, rows: pd.DataFrame, seed: int, **flags: Any) -> Model:
        path = self.keep and self.keep / f"{name}.{title}.{seed}.json"
        if path and path.exists():
            return load(path)
        size = WINDOWS.get(name)
        options = Options.of(
            board="uno", adaptable=True, jobs=1, seed=seed, window=size, hop=size, **flags
        )
        # With rows to test on, none are held out and nothing is refitted. No choice rests on them.
        model = train(read(rows, options, test=rows.iloc[: len(rows) // 4]), options).model
        if path:
            save(model, path)
        return model


def lessons(model: Model, rows: pd.DataFrame) -> Iterator[Lesson]:
    """One for each group."""
    answered = Answered.of(model, read_inputs(rows, model))
    table = answered.table
    truths = table.targets if table.labels is None else table.labels
    assert truths is not None
    groups = np.zeros(len(table)) if table.groups is None else table.groups
    whole = Lesson(answered.features, answered.fields["flags"], truths)
    return (whole.take(groups == group) for group in np.unique(groups))


def fields(model: Model, lesson: Lesson) -> Fields:
    return model.fields_of(lesson.inputs, model.scorer.scores(lesson.inputs), lesson.flags)


def people(study: Study) -> None:
    """Each test group's first examples of each class adapt, and its sixth and later ones test."""
    rows, means = [], []
    checks: dict[str, list[list[float]]] = {name: [] for name in PEOPLE}
    for name in PEOPLE:
        known, new, by_seed = study.frame(name, "train"), study.frame(name, "test"), []
        for seed in study.seeds:
            model, scores = study.model("all", name, known, seed, k=16), []
            for lesson in lessons(model, new):
                turns = lesson.turns()[0]
                tested = lesson.take(turns >= EXAMPLES)
                models = [lesson.take(turns < count).taught_to(model) for count in (0, 1, EXAMPLES)]
                scores.append([tested.score(each) for each in models])
                checks[name].append(_honesty(models[0], tested) + _honesty(models[-1], tested))
            by_seed.append(scores)
        found = np.array(by_seed)  # seeds x groups x counts
        means.append(found.mean(axis=1))
        gains = found[..., 1:] - found[..., :1]
        lost = (f"{n:.1f} of {found.shape[1]}" for n in (gains < 0).sum(axis=1).mean(axis=0))
        worst = map(percent, (-gains.min(axis=(0, 1))).clip(min=0) + 0)
        rows.append([f"`{name}`", *map(with_range, means[-1].T), *lost, *worst])
    rows.append(["Mean", *map(with_range, np.mean(means, axis=0).T), *[""] * 4])
    counts = "None", "One", "Five", "Groups that lost, one", "five", "Worst loss, one", "five"
    print_table(["Set", *counts], rows)
    print_table(
        ["Set", "Confidence, before", "Right", "Unknown", "Confidence, after", "Right", "Unknown"],
        ([f"`{name}`", *map(percent, np.mean(each, axis=0))] for name, each in checks.items()),
    )


def _honesty(model: Model, tested: Lesson) -> list[float]:
    found = fields(model, tested)
    right = np.array(model.classes)[found["classes"]] == tested.truths
    unknown = found["flags"] & Flag.UNKNOWN > 0
    return [found["confidence"].mean() / 100, right.mean(), unknown.mean()]


def classes(study: Study) -> None:
    """Each class is left out of training in turn. Only its examples are given."""
    rows = []
    for name in "dsa", "arm_imu":
        known, new, results = study.frame(name, "train"), study.frame(name, "test"), []
        for label in known.label.unique():
            rest = known[known.label != label]
            model = study.model(f"no-{label}", name, rest, 0, k=16, effort="quick")
            by_group = []
            for lesson in lessons(model, new):
                is_new, is_late = lesson.truths == label, lesson.turns()[0] >= EXAMPLES
                learnt = lesson.take(is_new & ~is_late).taught_to(model)
                own, others = lesson.take(is_new & is_late), lesson.take(~is_new & is_late)
                by_group.append([own.score(learnt), others.score(model) - others.score(learnt)])
            results.append(np.mean(by_group, axis=0))
        found, lost = np.transpose(results)
        rows.append(
            [f"`{name}`", *map(percent, (found.mean(), found.min(), lost.mean(), lost.max()))]
        )
    print_table(["Set", "Found", "The worst class", "The others lose", "At worst"], rows)


def teacher(study: Study) -> None:
    """The device reads 8 features of a cheap sensor. Each group's first rows have no labels."""
    found = np.array([[_taught(study, name, seed) for seed in study.seeds] for name in CHEAP])
    who = "Not adapted", "Its own labels", "A teacher on its features", "`--teacher`", "True labels"
    for title, table in zip(("Equal", "Unequal"), found.transpose(2, 0, 1, 3), strict=True):
        rows = [*zip((f"`{name}`" for name in CHEAP), table, strict=True), ("Mean", table.mean(0))]
        print_table([title, *who], ([name, *map(with_range, each.T)] for name, each in rows))


def _taught(study: Study, name: str, seed: int) -> Floats:
    """Equal and unequal classes x the sources of labels."""
    known, new = study.frame(name, "train"), study.frame(name, "test")
    cheap = [
        column for column in known.columns if any(fnmatch(column, glob) for glob in CHEAP[name])
    ]
    model = study.model("cheap", name, known[[*cheap, "label", "group"]], seed, k=8, effort="quick")
    tables = read_table(known[[*model.inputs, "label"]]), read_table(known)
    rigs, scores = [Rig.of(model, table) for table in tables], []
    for place, (_, rows) in enumerate(new.groupby("group")):
        [lesson] = lessons(model, rows)
        turns, kinds = lesson.turns()[0], np.unique(lesson.truths, return_inverse=True)[1]
        for counts in UNLABELLED, UNEQUAL[(kinds + place) % len(UNEQUAL)]:
            given, bare = lesson.take(turns < counts), rows[turns < counts].drop(columns="label")
            by_rigs = (
                r.lesson(read_unlabelled(bare, t)) for r, t in zip(rigs, tables, strict=True)
            )
            shown = given.take(np.arange(0)), _self_labelled(model, given), *by_rigs, given
            scores.append(
                [lesson.take(turns >= UNLABELLED).score(s.taught_to(model)) for s in shown]
            )
    return np.asarray(np.reshape(scores, (-1, 2, 5)).mean(axis=0))


def _self_labelled(model: Model, given: Lesson) -> Lesson:
    scores = model.scorer.scores(given.inputs) / model.scorer.unit
    rows, labels = surest(model.head.probabilities(fields(model, given), scores))
    return replace(given.take(rows), truths=np.array(model.classes)[labels])


def fan(study: Study) -> None:
    """Shown a speed's first windows in either file, and judged on the rest of the test file."""
    known, new, rows = study.frame("ceiling_fan", "train"), study.frame("ceiling_fan", "test"), []
    for speed in "low", "med", "high":
        normal, shares = sorted({"off", "low", "med", "high"} - {speed}), []
        rest, flags = known[known.label.isin(normal)], {"task": "anomaly", "normal": normal}
        for seed in study.seeds:
            model = study.model(f"no-{speed}", "ceiling_fan", rest, seed, **flags)
            [earlier], [tested] = lessons(model, known), lessons(model, new)
            shown = (each.take(each.truths == speed) for each in (tested, earlier))
            models = model, *(each.take(np.arange(FAN_WINDOWS)).taught_to(model) for each in shown)
            alarms = [fields(each, tested)["classes"] for each in models]
            own = (tested.truths == speed) & (tested.turns()[0] >= FAN_WINDOWS)
            weighted = np.char.endswith(tested.truths.astype(str), "weight")
            trained = alarms[0][np.isin(tested.truths, normal)].mean()
            shares.append([trained, *(a[kind].mean() for a in alarms for kind in (own, weighted))])
        rows.append([speed, *map(with_range, np.transpose(shares))])
    pairs = "Before", "Shown the test file's", "Shown the training file's"
    header = (title for pair in pairs for title in (f"{pair}: that speed", "with a weight"))
    print_table(["Left out", "Trained speeds", *header], rows)


def regressors(study: Study) -> None:
    """Each stretch of the test file starts afresh. The rows that are no references test."""
    rows = []
    for name in "air_co", "turbine_co":
        known, new = study.frame(name, "train"), study.frame(name, "test")
        privileged = [column for column in known.columns if column.startswith("ref_")]
        flags = {"task": "regress", "label": "target", "privileged": privileged, "effort": "quick"}
        models = [study.model("all", name, known, seed, **flags) for seed in study.seeds]
        for length, is_spread in product((STRETCH, len(new)), (True, False)):
            last = length - 1 if is_spread else REFERENCES - 1
            given = np.linspace(0, last, REFERENCES).astype(int)
            found = np.array([_referred(model, new, length, given) for model in models])
            rmse = (f"{each:.3g}" for each in found[:, :2].mean(axis=0))
            fall = with_range(1 - found[:, 1] / found[:, 0])
            how = f"{'Spread over' if is_spread else 'The first of'} {length:,}"
            rows.append([f"`{name}`", how, *rmse, fall, *map(percent, found[:, 2:].mean(axis=0))])
    header = "RMSE, before", "after", "It fell by, %", "In the interval, before", "after"
    print_table(["Set", "References", *header], rows)


def _referred(model: Model, rows: pd.DataFrame, length: int, given: Ints) -> Floats:
    [lesson], found = lessons(model, rows), []
    for start in range(0, len(lesson) - length + 1, length):
        tested = lesson.take(start + np.setdiff1d(np.arange(length), given))
        pair = model, lesson.take(start + given).taught_to(model)
        cells = [each.head.cells(fields(each, tested)) for each in pair]
        ends = np.array([[each["low"], each["high"]] for each in cells], float)
        covered = ((ends[:, 0] <= tested.truths) & (tested.truths <= ends[:, 1])).mean(axis=1)
        found.append([*(tested.score(each) ** 2 for each in pair), *covered])
    return np.asarray(np.mean(found, axis=0) ** [0.5, 0.5, 1, 1])


_EVERY_CALL = """
#include "model.h"
static volatile uint8_t storage, asked;
static uint8_t get(size_t at) { return (uint8_t)(storage + at); }
static void set(size_t at, uint8_t byte) { storage = (uint8_t)(byte + at); }
static int every_call(const float *row) {
    if (asked) {
        model_forget();
        model_learn(row, model_class_named((const char *)row));
        if (STORES) model_store(get, set, 0), model_recall(get, 0);
        return model_restore(model_save(), asked);
    }
    return model_classify(row, NULL).label;
}
"""


def cost(study: Study) -> None:
    """On the Uno, for 8 classes and 16 features, with every slot in use."""
    rows = []
    for decision, centres in ("largest", 0), ("votes", 0), ("largest", 32), ("votes", 32):
        bare = random_model(k=16, n_classes=8, decision=decision, centres=centres)
        ready, probes = adaptable(bare), probing_rows(bare)
        found = []
        for model, job in (
            (bare, usual_job(bare)),
            (ready, usual_job(bare)),
            *((ready, Job("every_call(row)", f"#define STORES {n}{_EVERY_CALL}")) for n in (0, 1)),
            (with_everything_learnt(ready), usual_job(bare)),
        ):
            with bench("uno", c_sources(model)) as compiled:
                run = compiled.measure(job, probes)
            found.append([run.flash_bytes, run.ram_bytes, np.max(np.asarray(run.counts))])
        answering, learning, storing, learnt = np.array(found[1:]) - np.array(found[0])
        sizes = len(ready.saved_learning()), learnt[1], answering[0], learning[0], storing[0]
        rows.append(
            [
                f"{bare.scorer.name}, {decision}",
                *map("{:,}".format, sizes),
                f"{learnt[2] / 16e3:.2f}",
            ]
        )
    print_table(
        ["Model", "State", "All RAM", "Flash to answer", "To learn and save", "To store", "ms"],
        rows,
    )


def parity(study: Study) -> None:
    """For each target and kind, a seeded sequence. Every other one is updatable."""
    rows = []
    for first, target in enumerate(TARGETS):
        steps = mismatches = 0
        for seed, kind in enumerate(KINDS, first * (len(KINDS) + 1)):
            built, *others = (of_kind(kind, each) for each in (1, 2, 3))
            sequence = random_sequence([built.replace(updatable=seed % 2 == 0), *others], seed)
            steps += len(sequence.rows)
            mismatches += len(sequence.mismatches(target))
        rows.append([target, f"{steps:,}", mismatches])
    print_table(["Target", "Calls", "Mismatches"], rows)
    sys.exit(any(row[-1] for row in rows))


if __name__ == "__main__":
    tables = {
        each.__name__: each for each in (people, classes, teacher, fan, regressors, cost, parity)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("table", choices=tables)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    tables[arguments.table](Study(arguments.data, arguments.keep, range(arguments.seeds)))
