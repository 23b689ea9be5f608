"""Seeded sequences of learning, saving, restoring and updating, run in C and in Python."""

from enum import IntEnum
from pathlib import Path

import numpy as np

from lufe_edge.codegen import c_sources
from lufe_edge.codegen.updates import update_bytes
from lufe_edge.device.heads import interface_of
from lufe_edge.device.run.batch import Job, bench
from lufe_edge.errors import LufeError
from lufe_edge.model.adapters import Examples
from tests.adapt.models import adaptable
from tests.anomaly.models import as_detector, with_guard
from tests.models import extreme_rows, random_model, random_rows, random_signal_model
from tests.regression.models import as_regressor

Op = IntEnum(
    "Op",
    "ANSWER LEARN PUT NAME FORGET SAVE RESTORE STORE RECALL UPDATE UPDATE_FROM REVERT",
    start=0,
)
TAKEN, DAMAGED, MISMATCHED = range(3)
NO_CUT = 2**31 - 1


def _detector(seed, **shape):
    model = as_detector(random_model(seed, k=5, **shape), seed=seed)
    return model.replace(head=model.head.replace(saturation_alarms=True))


def _window(seed):
    return random_signal_model(seed, window=8, hop=4, statistics=["mean", "std", "max"])


_KINDS = {
    "votes": lambda seed: with_guard(random_model(seed, k=5, n_classes=4)),
    "rbf": lambda seed: random_model(seed, k=4, centres=4, bits=8, decision="largest"),
    "two classes": lambda seed: random_model(seed, k=3, n_classes=2),
    "detector": _detector,
    "8-bit detector": lambda seed: _detector(seed, bits=8),
    "regressor": lambda seed: as_regressor(
        with_guard(random_model(seed, k=4, centres=3)), decimals=seed, knee_bits=11 * (seed % 2)
    ),
    "bare regressor": lambda seed: as_regressor(random_model(seed, k=2), interval=False, seed=seed),
    "window": lambda seed: with_guard(_window(0), seed=seed),
}
KINDS = list(_KINDS)


def of_kind(kind, seed=1):
    """Models of one kind have one shape, so each can update another."""
    return adaptable(_KINDS[kind](seed))


class Sequence:
    """Does each step in Python at once, and notes the rows and the results for the C."""

    def __init__(self, model):
        self.built = self.model = model
        self.rows, self.expected, self.longest = [], [], 64
        self.stored = None
        self._names = interface_of(model).names
        self._samples = np.empty((0, len(model.inputs)))

    def step(self, operation, number=0, values=b"", result=0, fields=None):
        words = np.array([operation, number], "<i4").tobytes()
        row = words + values.ljust(4 * len(self.model.inputs), b"\0")
        self.rows.append(np.frombuffer(row, np.float32))
        self.expected.append([*(fields or [0] * len(self._names)), result])

    def put(self, data):
        size, self.longest = 4 * len(self.model.inputs), max(self.longest, len(data))
        for start in range(0, len(data), size):
            self.step(Op.PUT, start, data[start : start + size])

    def show(self, rows, truth=None):
        """Answer each row, or with a `truth` learn it."""
        model, first = self.model, len(self._samples)
        self._samples = np.vstack([self._samples, rows])
        answers = model.answer(self._samples)
        due = {row - first: place for place, row in enumerate(answers.rows) if row >= first}
        number = 0 if truth is None else self._number(truth)
        with np.errstate(over="ignore", invalid="ignore"):
            narrow = rows.astype("<f4")
        for row, values in enumerate(narrow):
            operation = Op.ANSWER if truth is None else Op.LEARN
            if row not in due:
                self.step(operation, number, values.tobytes(), -1)
            elif truth is None:
                fields = [answers.fields[name][due[row]] for name in self._names]
                self.step(operation, number, values.tobytes(), 0, fields)
            else:
                one = [due[row]]
                examples = Examples(answers.inputs[one], answers.flags[one], [truth])
                self.model = self.model.learning(examples)
                self.step(operation, number, values.tobytes(), 1)
        if not model.front.keeps_samples:
            self._samples = self._samples[:0]

    def _number(self, truth):
        if self.model.head.task == "classify":
            return [*self.model.classes, truth].index(truth)
        is_value = self.model.head.task == "regress"
        return self.model.head.as_scaled(np.array([truth]))[0] if is_value else 0

    def name(self, name):
        """Returns whether it is a class now, or will be at its first example."""
        self.put(name.encode() + b"\0")
        try:
            none = np.zeros((1, len(self.model.features)), int)
            index = self.model.learning(Examples(none, none[0, :1], [name])).classes.index(name)
        except LufeError:
            index = -1
        self.step(Op.NAME, result=index)
        return index >= 0

    def forget(self):
        self.model = self.model.forgetting()
        self.step(Op.FORGET)

    def save(self):
        saved = self.model.saved_learning()
        self.step(Op.SAVE, result=int.from_bytes(saved[-4:], "little", signed=True))
        return saved

    def offer(self, operation, data, status, then=None):
        self.put(data)
        self.step(operation, len(data), result=status)
        if status == TAKEN:
            self.model = then
            if operation != Op.RESTORE:
                self._samples = self._samples[:0]

    def store(self):
        self.stored = self.model.saved_learning()
        self.step(Op.STORE, NO_CUT)

    def recall(self):
        if self.stored and (recalled := self.model.restoring(self.stored)):
            self.model = recalled
            self.step(Op.RECALL)

    def revert(self):
        self.model, self._samples = self.built, self._samples[:0]
        self.step(Op.REVERT)

    def run(self, target, flags=()):
        """Steps x the fields and the result, from the C."""
        head = interface_of(self.model)
        fields = (
            f"fields[{i}] = {f.as_integer(f'r.{f.member}')}" for i, f in enumerate(head.fields)
        )
        truth = "" if self.model.head.task == "anomaly" else "number"
        macros = {
            "ANSWER_TYPE": head.result_type,
            "ANSWER_ROW": head.row_call,
            "ANSWER_FIELDS": ", ".join(fields).replace("= ", "= (int32_t)"),
            "N_FIELDS": len(head.fields),
            "BUFFER_SIZE": self.longest,
            "TRUTH": truth,
            "AND_TRUTH": truth and f", {truth}",
        }
        prelude = "".join(f"#define {name} {text}\n" for name, text in macros.items())
        prelude += Path(__file__).with_name("sequence.c").read_text()
        job = Job("step(row)", prelude, extra_words=len(head.fields), result="int32_t")
        with bench(target, c_sources(self.built), flags) as compiled:
            found = compiled.measure(job, np.array(self.rows))
        return np.column_stack([found.extra, found.values])

    def mismatches(self, target, flags=()):
        """The operation and the number of each step at which the C differs."""
        wrong = np.flatnonzero((self.run(target, flags) != self.expected).any(axis=1))
        return [(Op(self.rows[step][:1].view("<i4")[0]).name, int(step)) for step in wrong]


def random_sequence(models, seed, rounds=40):
    """The first model is built. If it is updatable, the others come as updates."""
    rng, sequence = np.random.default_rng(seed), Sequence(models[0])
    length, saved = getattr(models[0].front, "window", 1), [models[0].saved_learning()]

    def rows(count):
        make = extreme_rows if rng.uniform() < 0.25 else random_rows
        return make(sequence.model, count * length, int(rng.integers(2**31)))

    def spoilt(data):
        if rng.integers(2):
            return data[: rng.integers(len(data))]
        place = int(rng.integers(6, len(data)))
        return data[:place] + bytes([data[place] ^ 1 << rng.integers(8)]) + data[place + 1 :]

    def learn():
        truth = rng.normal() * 10.0 ** rng.integers(-2, 12 if rng.uniform() < 0.2 else 3)
        if sequence.model.head.task == "classify":
            new = ["new", "é" * 10, "a third", "x" * 21, ""]
            truth = str(rng.choice([*sequence.model.head.classes * 3, *new]))
            if not sequence.name(truth):
                return
        sequence.show(rows(rng.choice([1, 2, 5, 14, 70], p=[0.3, 0.3, 0.2, 0.17, 0.03])), truth)

    def restore():
        data = saved[rng.integers(len(saved))]
        if (restored := sequence.model.restoring(data)) and rng.integers(2):
            sequence.offer(Op.RESTORE, spoilt(data), DAMAGED)
        else:
            sequence.offer(Op.RESTORE, data, TAKEN if restored else MISMATCHED, restored)

    def update():
        model = models[rng.integers(len(models))]
        model = model.restoring(saved[-1]) or model  # an adapted model is one like any other
        if rng.uniform() < 0.3:
            sequence.offer(Op.UPDATE, spoilt(update_bytes(model)), DAMAGED)
        else:
            sequence.offer(Op.UPDATE + rng.integers(2), update_bytes(model), TAKEN, model)

    steps = [*[learn] * 12, sequence.forget, restore, restore, sequence.store, sequence.recall]
    steps += [update, update, update, sequence.revert] * models[0].updatable
    for _ in range(rounds):
        steps[rng.integers(len(steps))]()
        saved.append(sequence.save())
        sequence.show(rows(4))
    return sequence
