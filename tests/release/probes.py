"""Ways to watch lufe-edge through its public surface alone.

`record.py` ran these on the release, and the tests run them on today's code.
"""

import inspect
import json
import re
import subprocess
import zlib
from pathlib import Path

import numpy as np
import typer
from typer.testing import CliRunner

import lufe_edge
from lufe_edge.cli.app import app
from lufe_edge.files import packaged

PINNED = Path(__file__).parent / "0.1.0"
FIRMWARE = packaged("firmware")
TOKEN = 0x12345678
ANSWER = 0x83
PREDICT_FLAGS = ("", "--json", "--float")
ESTIMATORS = (
    *("SVM", "SVMPlus", "SVMDeltaPlus", "DSVMPlus", "MarginTransfer", "Distillation"),
    *("MultiTaskNetwork", "LUFeClassifier"),
)


def pinned(name):
    return json.loads((PINNED / f"{name}.json").read_text(encoding="utf-8"))


def model_file(name):
    return PINNED / f"{name}.model.json"


def data_file(name):
    return PINNED / f"{name}.csv"


def command(*arguments):
    result = CliRunner().invoke(app, [str(word) for word in arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def predictions(model, data, flags):
    return command("predict", model, data, *flags.split()).splitlines()


def samples(name):
    """Each row of a model's data, with whether a blank line came before it."""
    blocks = data_file(name).read_text(encoding="utf-8").partition("\n")[2].split("\n\n")
    return [
        (block > 0 and row == 0, [cell or "nan" for cell in line.split(",")[:-1]])
        for block, text in enumerate(blocks)
        for row, line in enumerate(text.splitlines())
    ]


def build(name, folder, *sources):
    command("export", model_file(name), "-o", folder / "c")
    program = folder / "program"
    warnings = ["-std=c99", "-Wall", "-Wextra", "-Werror"]
    exported = ["-I", folder / "c", *(folder / "c").glob("*.c")]
    subprocess.run(["cc", *warnings, *exported, *sources, "-o", program], check=True)
    return program


def run(program, sent):
    return subprocess.run([program], input=sent, capture_output=True, check=True, timeout=60).stdout


def application_output(name, folder):
    program = build(name, folder, Path(__file__).with_name("program.c"))
    rows = "".join(f"{restart:d} {' '.join(cells)}\n" for restart, cells in samples(name))
    return run(program, rows.encode()).decode().splitlines()


def build_firmware(name, folder):
    link = FIRMWARE / "lib" / "lufe_link"
    return build(name, folder, "-I", link, *link.glob("*.c"), FIRMWARE / "native" / "main.c")


def replies(received):
    """Each frame's content in hex, with an answer's time blanked, and the token of its checksum."""
    found = []
    for escaped in re.findall(rb"\xf5([^\xf5\xf6]*)\xf6", received):
        frame = re.sub(rb"(?s)\xf7(.)", lambda pair: bytes([pair[1][0] ^ 0x80]), escaped)
        content, checksum = frame[:-4], int.from_bytes(frame[-4:], "little")
        [token] = [token for token in (0, TOKEN) if zlib.crc32(content, token) == checksum]
        if content[0] == ANSWER:
            content = content[:6] + bytes(4) + content[10:]
        found.append(f"{token:08x}:{content.hex()}")
    return found


def command_line():
    """For each command, its arguments in order and each spelling of each flag."""
    group = typer.main.get_command(app)
    found = {}
    for name, each in {"": group, **group.commands}.items():
        options = [p for p in each.params if p.param_type_name == "option"]
        found[name] = {
            "arguments": [p.nargs for p in each.params if p not in options],
            "required": [p.opts[0] if p in options else p.name for p in each.params if p.required],
            "flags": {
                spelling: "switch" if p.is_flag else "repeatable" if p.multiple else "value"
                for p in options
                for spelling in (*p.opts, *p.secondary_opts)
            },
        }
    return found


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    return {
        "positional": [p.name for p in named if p.kind != p.KEYWORD_ONLY],
        "keywords": [p.name for p in named if p.kind == p.KEYWORD_ONLY],
        "required": [p.name for p in named if p.default is p.empty],
        "takes_any_keyword": any(p.kind == p.VAR_KEYWORD for p in parameters),
    }


def small_table():
    rng = np.random.default_rng(0)
    y = np.arange(60) % 2
    return rng.normal(size=(60, 4)) + 2 * y[:, None], y


def fitted(name, **parameters):
    X, y = small_table()
    if name == "LUFeClassifier":
        return lufe_edge.LUFeClassifier("anova", lufe_edge.SVMPlus(), k=2).fit(X, y)
    return getattr(lufe_edge, name)(**parameters).fit(X[:, :2], y, X_star=X[:, 2:])
