"""Wrote the folder 0.1.0, and shows where each file in it came from. Never run it on later code.

git worktree add ../release 577f61e
PYTHONPATH=../release python tests/release/record.py
"""

import inspect
import json
import struct
import tempfile
import zlib
from pathlib import Path

import numpy as np
import probes
from probes import PINNED, TOKEN, command, data_file, model_file
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

import lufe_edge
from lufe_edge.codegen.windows import window_layout
from lufe_edge.model import load, save
from tests.models import random_model, random_rows, random_signal_model

ON_THE_WIRE = ("linear-16-votes", "imported-svc", "signal-running", "signal-ring")
NAMES = ["still", "läuft", 'a "b", c']


def made_up():
    yield "linear-8-two", random_model(1, k=3, n_classes=2, bits=8, curved=False)
    yield "linear-8-largest", random_model(2, k=5, n_classes=4, bits=8, decision="largest")
    yield "linear-16-votes", random_model(3, k=4, classes=NAMES)
    yield "rbf-8-votes", random_model(4, k=4, n_classes=4, centres=5, bits=8)
    yield "rbf-16-two", random_model(5, k=3, n_classes=2, centres=4, curved=False)
    yield "rbf-16-largest", random_model(6, k=5, centres=4, decision="largest")
    running = random_signal_model(7, window=40, hop=15, curved=True)
    ring = random_signal_model(8, window=33, hop=4, centres=3, bits=8, decision="largest")
    assert not window_layout(running.signal).uses_ring
    assert window_layout(ring.signal).uses_ring
    yield "signal-running", running
    yield "signal-ring", ring


def write_data(name, model, rows):
    # A change of label would end a signal's window.
    labels = np.resize(model.classes[1:2] if model.signal else model.classes[:2], len(rows))
    lines = [
        ",".join(["" if np.isnan(value) else f"{value:.4g}" for value in row] + [label])
        for row, label in zip(rows, labels, strict=True)
    ]
    if model.signal:
        lines.insert(50, "")
    text = "\n".join([",".join([*model.inputs, "label"]), *lines, ""])
    data_file(name).write_text(text, encoding="utf-8")


def write_models():
    for name, model in made_up():
        save(model, model_file(name))
        if model.signal:
            rows = random_rows(model, 140)
            rows[3, 0], rows[42, 1], rows[135, 2] = np.nan, 50, -np.inf
        else:
            rows = random_rows(model, 14)
            rows[8:, 0] = np.nan, np.inf, -3.4e38, 1e-45, -0.0, 1e6
            rows[11:, -1] = -np.inf, np.nan, -1e6
        write_data(name, model, rows)
        yield name

    y = np.arange(90) % 3
    X = 100 * (np.random.default_rng(0).normal(size=(90, 4)) + 2 * np.eye(4)[y]) + 500
    made = {
        name: lufe_edge.from_sklearn(make_pipeline(StandardScaler(), svm).fit(X[:15], y[:15]))
        for name, svm in {"imported-svc": SVC(), "imported-linear": LinearSVC()}.items()
    }
    made["trained"] = lufe_edge.train(X, y, k=3, effort="quick", unsure_below=80)
    for name, model in made.items():
        model.save(model_file(name))
        saved = load(model_file(name))
        write_data(name, saved, X[-12:, saved.indices])
        yield name


def frame(kind, sequence, body=b"", token=TOKEN):
    content = struct.pack("<BH", kind, sequence) + body
    content += struct.pack("<I", zlib.crc32(content, token))
    marks = bytes.fromhex("f5f6f70a0d1b202164")
    escaped = b"".join(bytes([0xF7, b ^ 0x80] if b in marks else [b]) for b in content)
    return b"\xf5" + escaped + b"\xf6"


def requests(name):
    rows = [(new, np.array(cells, "<f4").tobytes()) for new, cells in probes.samples(name)]
    first, leave_bootloader = rows[0][1], bytes.fromhex("1b0100010e1104")
    yield frame(4, 0, first)  # before any session
    yield leave_bootloader + frame(1, 7, struct.pack("<IB", TOKEN, 1), token=0)
    yield leave_bootloader + frame(2, 0xF5F6)
    for number, (restart, values) in enumerate(rows):
        yield frame(4 + (number % 3 == 1) + 2 * restart, number, values)
    for number in (len(rows) - 1, 1, len(rows) + 5):  # the last again, an old one, an early one
        yield frame(4, number, rows[-1][1])
    yield frame(4, len(rows), first, token=1)  # damaged
    yield frame(4, len(rows), first[:-1])  # too short
    yield frame(0x7F, 9)  # of no known kind
    yield frame(1, 0, struct.pack("<IB", TOKEN, 2) + bytes(11), token=0)  # from a later host
    yield ",".join(probes.samples(name)[0][1]).encode() + b"\n" + frame(2, 1)


def typed_lines(name):
    for number, (restart, cells) in enumerate(probes.samples(name)):
        line = [", ", " ", "\t"][number % 3].join(cells) + ["\n", "\r\n", "\r"][number % 3]
        yield "\r\n" * restart + line
    yield "1.5 -2e-3\n"
    for first in ("x", "", "NaN", "-Infinity", "+.5E1"):
        yield ",".join([first, *cells[1:]]) + "\n"


def behaviour(name, folder):
    model, data = model_file(name), data_file(name)
    found = {
        "inspect": json.loads(command("inspect", model, "--json")),
        "predict": {f: probes.predictions(model, data, f) for f in probes.PREDICT_FLAGS},
        "program": probes.application_output(name, folder),
    }
    if name in ON_THE_WIRE:
        firmware = probes.build_firmware(name, folder)
        sent, typed = b"".join(requests(name)), "".join(typed_lines(name))
        found["frames"] = {"sent": sent.hex(), "received": probes.run(firmware, sent).hex()}
        found["typed"] = {"sent": typed, "received": probes.run(firmware, typed.encode()).decode()}
    return found


def python_interface():
    calls, members = {}, {}
    for name in lufe_edge.__all__:
        thing = getattr(lufe_edge, name)
        if inspect.isfunction(thing) or name in probes.ESTIMATORS or name == "LufeError":
            calls[name] = probes.signature(thing)
        if name in ("Model", "Comparison"):
            members[name] = [member for member in dir(thing) if member[0] != "_"]
        elif name in probes.ESTIMATORS:
            methods = ("fit", "predict", "scores", "decision_function", "predict_proba", "score")
            members[name] = [method for method in methods if hasattr(thing, method)]
        for member in members.get(name, ()):
            if inspect.isfunction(method := getattr(thing, member)):
                calls[f"{name}.{member}"] = probes.signature(method)
    return {"names": lufe_edge.__all__, "members": members, "calls": calls}


def interface(names):
    def verified(name, target):
        arguments = model_file(name), data_file(name), "--target", target, "--json"
        return json.loads(command("verify", *arguments))

    runs = [("trained", "native"), ("trained", "uno"), ("signal-running", "cortex-m4")]
    compared = lufe_edge.compare(*probes.small_table(), k=2, folds=2, C=[1.0])
    return {
        "models": names,
        "commands": probes.command_line(),
        "python": python_interface(),
        "verify": {f"{name} {target}": verified(name, target) for name, target in runs},
        "boards": json.loads(command("boards", "--json")),
        "compare_columns": list(compared.scores),
    }


def write(name, content):
    text = json.dumps(content, indent=1, ensure_ascii=False) + "\n"
    (PINNED / f"{name}.json").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    PINNED.mkdir()
    models = list(write_models())
    for each in models:
        with tempfile.TemporaryDirectory() as scratch:
            write(each, behaviour(each, Path(scratch)))
    write("interface", interface(models))
