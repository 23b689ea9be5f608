"""An export is not replaced by a model that the user's program would feed wrongly."""

import re
import subprocess

import pytest

from lufe_edge.codegen import stamps
from lufe_edge.codegen.packages import Format, export
from lufe_edge.errors import LufeError
from tests.codegen.test_packages import AWKWARD, contents
from tests.events.models import event_model
from tests.models import random_model, random_signal_model
from tests.regression.models import as_regressor
from tests.support import require


def table(inputs="a b c", classes="x y z", seed=0):
    names, labels = inputs.split(), classes.split()
    return random_model(seed, k=len(names), names=names, n_classes=len(labels), classes=labels)


def at(rate, make=random_signal_model):
    model = make()
    return model.replace(front=model.front.replace(rate=rate))


def without_the_rate(header):
    """As it was written before 0.2.0."""
    text = re.sub(r"#define MODEL_SAMPLE_RATE.*\n", "", stamps.without_stamp(header.read_text()))
    header.write_text(stamps.stamped(text, header.name))


CHANGES = {
    "inputs gain 'Größe'": (table(), table("a b c Größe")),
    "inputs lose 'b'": (table(), table("a c")),
    "inputs are in another order, with 'c', 'b' in place of 'b', 'c'": (table(), table("a c b")),
    "classes gain 'w'; its classes lose 'z'": (table(), table(classes="x y w")),
    "classes are in another order": (table(), table(classes="y x z")),
    "task is regress, and was classify": (table(), as_regressor(table())),
    "sample rate is 12.5 Hz, and was 50 Hz": (at(50), at(12.5)),
    "sample rate is 50 Hz, and was not set": (at(None), at(50)),
    "sample rate is 8000 Hz, and was 100 Hz": (at(100, event_model), at(8000, event_model)),
}


@pytest.mark.slow
@pytest.mark.parametrize(("change", "format"), list(zip(CHANGES, 3 * list(Format), strict=False)))
def test_a_difference_is_named_and_nothing_is_written(change, format, tmp_path):
    old, new = CHANGES[change]
    export(old, tmp_path, "wave", format)
    before = contents(tmp_path)
    with pytest.raises(LufeError, match=f"its {change}.*--like.*--force"):
        export(new, tmp_path, "wave", format)
    assert contents(tmp_path) == before
    export(new, tmp_path, "wave", format, force=True)
    assert new.hash in next(tmp_path.rglob("wave.h")).read_text()


def test_new_weights_a_drifting_clock_and_another_name_are_no_difference(tmp_path):
    for seed in 1, 2:
        export(random_model(seed, k=9, names=AWKWARD), tmp_path, "first")
    for rate in 50, 50.3:
        export(at(rate), tmp_path, "second")
    assert "SECOND_SAMPLE_RATE 50.3 " in (tmp_path / "second.h").read_text()


@pytest.mark.parametrize("format", ["arduino", "esp-idf"])
def test_an_older_librarys_rate_is_read_from_its_example(format, tmp_path):
    export(at(50), tmp_path, format=format)
    without_the_rate(tmp_path / "src" / "model.h")
    example = next(tmp_path.rglob("*.ino" if format == "arduino" else "main.c"))
    example.write_text(
        "// The model was trained on 50 samples a second, and must be given as many."
    )
    with pytest.raises(LufeError, match="is 100 Hz, and was 50 Hz"):
        export(at(100), tmp_path, format=format)
    export(at(50), tmp_path, format=format)


def test_older_plain_files_state_no_rate_which_is_said(tmp_path, caplog):
    export(at(50), tmp_path)
    without_the_rate(tmp_path / "model.h")
    export(at(100), tmp_path)
    assert "does not state its sample rate. This model needs 100 Hz" in caplog.text


def test_a_copy_of_the_example_does_not_compile_with_an_added_input(tmp_path):
    require("cc")
    export(table(), tmp_path, format="esp-idf")
    (mine := tmp_path / "mine.c").write_text(next(tmp_path.rglob("main.c")).read_text())
    command = ["cc", "-fsyntax-only", f"-I{tmp_path / 'src'}", mine]
    subprocess.run(command, check=True)
    export(table("a b c d"), tmp_path, format="esp-idf", force=True)
    assert b"other inputs" in subprocess.run(command, capture_output=True).stderr


def test_a_read_only_file_is_kept(tmp_path):
    export(table(), tmp_path)
    (tmp_path / "model.c").chmod(0o444)
    before = contents(tmp_path)
    with pytest.raises(LufeError, match=r"model\.c is read-only"):
        export(table(seed=1), tmp_path)
    assert contents(tmp_path) == before
