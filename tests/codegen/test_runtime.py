"""The generated C against the Python model, on the host, under ASan and UBSan."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

from lufe_edge.codegen import c_sources
from lufe_edge.errors import LufeError
from lufe_edge.model.fronts.window import MAX_WINDOW
from lufe_edge.model.heads.classes import decide
from tests.models import extreme_rows, random_model, random_rows, random_signal_model
from tests.support import SANITISED, STRICT, require, slow_after

AWKWARD = ["LOW", 'a"b', "*/", "/*", "??/", "back\\", "new\nline", "Größe", "%s", "\u202e1"]


def export(folder, model, name="model"):
    for file, text in c_sources(model, name).items():
        (folder / file).write_text(text, encoding="utf-8")


def build(folder, main, *flags):
    require("gcc")
    sources = [*folder.glob("*.c"), main]
    command = ["gcc", "-std=c99", *STRICT, *flags, "-I", folder, *sources, "-o", folder / "main"]
    subprocess.run(command, check=True)
    return folder / "main"


def driver(folder, model):
    export(folder, model)
    program = build(folder, Path(__file__).with_name("driver.c"), *SANITISED)

    def run(mode, rows):
        with np.errstate(over="ignore"):
            data = rows.astype(np.float32 if mode == "f" else np.int32).tobytes()
        output = subprocess.run([program, mode], input=data, stdout=subprocess.PIPE, check=True)
        return np.array([line.split() for line in output.stdout.splitlines()], dtype=np.int64)

    return run


def as_printed(answers):
    fields = answers.classes, answers.confidence, answers.flags, answers.inputs, answers.scores
    return np.column_stack(fields)


def drawn_model(seed):
    rng = np.random.default_rng(seed)
    model = random_model(
        seed,
        k=int(rng.choice([1, 2, 3, 7, 16, 33])),
        n_classes=int(rng.choice([2, 3, 5, 9])),
        centres=int(rng.choice([1, 2, 9, 40])) * (seed % 2),
        bits=(8, 16)[seed // 2 % 2],
        decision=("votes", "largest")[seed // 4 % 2],
        curved=seed % 3 > 0,
    )
    return model if seed % 5 else model.replace(head=model.head.replace(calibration=None))


@pytest.mark.parametrize("seed", slow_after(1, range(8)))
def test_random_models_on_extreme_inputs(seed, tmp_path):
    model = drawn_model(seed)
    scorer, k = model.scorer, len(model.features)
    run = driver(tmp_path, model)
    rng = np.random.default_rng(seed)

    rows = np.vstack([random_rows(model, 200, seed), extreme_rows(model, 800, seed)])
    assert np.array_equal(run("f", rows), as_printed(model.answer(rows)))

    readings = rng.integers(-(2**31), 2**31, (500, k)) >> rng.integers(0, 32, (500, k))
    readings[:3] = [[-(2**31)], [2**31 - 1], [0]]
    inputs, flags = model.conversion.from_integers(readings)
    printed = run("i", readings)
    assert np.array_equal(printed[:, 3 : 3 + k], inputs)
    assert np.array_equal(printed[:, 2] & 7, flags)

    # No conversion gives these, but no accumulator may overflow on them either.
    top = 2 ** (model.bits - 1)
    made_up = rng.choice([-top, top - 1], (300, k)) >> rng.integers(0, 4, (300, 1))
    if scorer.kind == "linear":
        made_up[: len(scorer.weights)] = np.where(scorer.weights > 0, -top, top - 1)
    assert np.array_equal(run("q", made_up)[:, 3 + k :], scorer.scores(made_up))


@pytest.mark.slow
@pytest.mark.parametrize("decision", ["votes", "largest"])
def test_ties(decision, tmp_path):
    model = random_model(k=3, n_classes=4, decision=decision)
    shape = model.scorer.weights.shape
    weights = np.random.default_rng(0).integers(-1, 2, shape)
    model = model.replace(scorer=model.scorer.replace(weights=weights, biases=[0] * shape[0]))
    inputs = np.indices((3, 3, 3)).reshape(3, -1).T - 1
    expected = decide(inputs @ weights.T, decision, 4)
    assert np.array_equal(driver(tmp_path, model)("q", inputs)[:, 0], expected)
    assert expected[13] == 0  # all inputs zero, so every score ties


@pytest.mark.slow
@pytest.mark.parametrize(("window", "hop"), [(2, 1), (100, 30), (MAX_WINDOW, MAX_WINDOW // 2)])
def test_signals(window, hop, tmp_path):
    model = random_signal_model(window, window=window, hop=hop, centres=window % 3)
    run = driver(tmp_path, model)
    time = np.arange(window + hop)[:, None]
    samples = np.vstack(
        [
            random_rows(model, 5 * window),
            *(10.0 * (-1) ** (time >> level) * [1, -1, 1] for level in (0, 2, 4, 20)),
            np.full((window + hop, 3), -1e9),
            np.zeros((window + hop, 3)),
            extreme_rows(model, window),
            random_rows(model, 2 * window),
        ]
    )
    assert np.array_equal(run("f", samples), as_printed(model.answer(samples)))
    readings = np.random.default_rng(0).integers(-11, 12, (3 * window, 3))
    assert np.array_equal(run("i", readings), as_printed(model.answer(readings.astype(float))))


def test_users_text_stays_text(tmp_path):
    export(tmp_path, random_model(k=10, n_classes=10, names=AWKWARD, classes=AWKWARD))
    main = tmp_path / "main.txt"
    main.write_text(r"""
        #include <stdio.h>
        #include "model.h"
        int main(void) {
            const char *names[] = MODEL_VALUE_NAMES;
            char label[MODEL_LABEL_SIZE];
            for (int i = 0; i < 10; i++) printf("%s|%s|", names[i], model_label(i, label));
            return *model_label(10, label) + *model_label(-1, label);
        }
    """)
    printed = subprocess.check_output([build(tmp_path, main, "-xc", *SANITISED)]).decode()
    assert printed == "".join(f"{text}|{text}|" for text in AWKWARD)


def test_an_export_holds_only_what_its_model_uses():
    plain = random_model()
    plain = plain.replace(head=plain.head.replace(calibration=None))
    for word, model in [
        ("rbf", random_model(centres=3)),
        ("confidence", random_model()),
        ("window", random_signal_model()),
    ]:
        assert any(word in file for file in c_sources(model))
        assert not any(word in file for file in c_sources(plain))


def test_tables_refuse_a_runtime_of_another_format(tmp_path):
    require("gcc")
    export(tmp_path, random_model())
    runtime = tmp_path / "lufe.h"
    runtime.write_text(runtime.read_text().replace("LUFE_FORMAT ", "LUFE_FORMAT 9"))
    result = subprocess.run(["gcc", "-fsyntax-only", tmp_path / "model.c"], capture_output=True)
    assert b"export every model again" in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    "compiler",
    [
        "g++ -xc++ -std=gnu++11 -Wno-pedantic",
        "clang -std=c99 -Wconversion -Wshadow",
        *(f"avr-gcc -std=c99 -mmcu=atmega328p {level}" for level in ("-O0", "-Og", "-O3")),
        "avr-gcc -std=c99 -mmcu=attiny85 -Os",
        "arm-none-eabi-gcc -std=c99 -mcpu=cortex-m4 -mthumb -O0",
    ],
)
def test_it_compiles_without_warnings(compiler, tmp_path):
    require(compiler.split()[0])
    export(tmp_path, random_model(k=5, bits=8, decision="largest"), "first")
    export(tmp_path, random_signal_model(window=32, centres=7), "second")
    program, *flags = compiler.split()
    subprocess.run(
        [program, *STRICT, *flags, "-c", "first.c", "second.c"], cwd=tmp_path, check=True
    )


@pytest.mark.parametrize("name", ["", "2nd", "a-b", "Größe", "../up", "lufe", "stdint", "Main"])
def test_a_name_that_c_cannot_take_is_refused(name):
    with pytest.raises(LufeError, match="The name"):
        c_sources(random_model(), name)
