"""No command destroys a file that it did not make."""

import os
import subprocess

import pytest

from lufe_edge import Model, load
from lufe_edge.codegen.packages import Format, export
from lufe_edge.errors import LufeError
from lufe_edge.model import save
from lufe_edge.outputs import MODEL, PAGE, check_outputs
from tests.data import samples
from tests.models import random_model
from tests.support import lufe, require

PRECIOUS = b"a week of work\n"
TRAINED = random_model(k=2, names=["light", "accel"], classes=samples.CLASSES)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "in_the_way"),
    [
        ("train data.csv -o notes.txt", "notes.txt"),
        ("train data.csv -o new.json --report notes.txt", "notes.txt"),
        ("train logs -o logs/walk.csv", "logs/walk.csv"),
        ("compare data.csv --csv notes.txt", "notes.txt"),
        ("compare data.csv --report notes.txt", "notes.txt"),
        ("compare data.csv --plots .", "scores.png"),
        ("compare data.csv --journal notes.txt", "notes.txt"),
        ("evaluate model.json data.csv --report notes.txt", "notes.txt"),
        ("demo -o .", "digits.json"),
        ("demo -o .", "digits.test.csv"),
        ("export model.json -o .", "model.c"),
        ("flash model.json --board uno --build-only -o .", "platformio.ini"),
        ("record --port loop:// --label a -o notes.txt", "notes.txt"),
    ],
)
def test_each_command_refuses_and_leaves_the_bytes_alone(tmp_path, command, in_the_way):
    samples.save(tmp_path / "data.csv", samples.CLEAN)
    save(TRAINED, tmp_path / "model.json")
    samples.save(tmp_path / in_the_way, PRECIOUS)
    before = contents(tmp_path)
    refusal = lufe(*command.split(), status=2, cwd=tmp_path).stderr
    assert in_the_way in refusal or "in use" in refusal
    assert contents(tmp_path) == before


def test_what_may_be_replaced(tmp_path):
    model, empty = tmp_path / "logs" / "model.json", samples.save(tmp_path / "empty", "")
    save(TRAINED, model)
    outputs = (model, MODEL), (empty, PAGE), (model.with_name("new.html"), PAGE), (None, PAGE)
    check_outputs(outputs, [model.parent, "-", None])
    with pytest.raises(LufeError, match="not a report"):
        check_outputs([(model, PAGE)])


@pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")
def test_what_only_force_replaces(tmp_path):
    save(TRAINED, tmp_path / "input.json")
    samples.save(tmp_path / "logs" / "empty.csv", "")
    os.link(tmp_path / "input.json", tmp_path / "hard")
    (tmp_path / "soft").symlink_to("input.json")
    os.mkfifo(tmp_path / "pipe")
    causes = {
        "hard": "this run",
        "soft": "this run",
        "logs/empty.csv": "holds the data",
        "pipe": "regular",
    }
    for name, cause in causes.items():
        arguments = [(tmp_path / name, MODEL)], [tmp_path / "input.json", tmp_path / "logs"]
        with pytest.raises(LufeError, match=f"{cause}.*--force"):
            check_outputs(*arguments)
        check_outputs(*arguments, force=True)
    (tmp_path / "loop").symlink_to("loop")
    impossible = {"loop": "itself", ".": "a folder", "hard/a": "no folder", "a a": "this run"}
    for names, cause in impossible.items():
        with pytest.raises(LufeError, match=cause):
            check_outputs([(tmp_path / name, PAGE) for name in names.split()], force=True)


@pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")
def test_a_link_is_followed_and_a_pipe_is_written_to(tmp_path):
    (tmp_path / "latest.json").symlink_to("runs/first.json")
    save(TRAINED, tmp_path / "latest.json")
    assert (tmp_path / "latest.json").is_symlink()
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    save(TRAINED, tmp_path / "pipe")
    assert os.read(reader, 2**16) == (tmp_path / "runs" / "first.json").read_bytes()
    os.close(reader)


def test_python_refuses_as_the_commands_do(tmp_path):
    model, notes = Model(TRAINED), samples.save(tmp_path / "notes.txt", PRECIOUS)
    with pytest.raises(LufeError, match="not a model"):
        model.save(notes)
    assert notes.read_bytes() == PRECIOUS
    model.save(notes, force=True)
    model.save(notes)
    assert load(notes).hash == model.hash


def test_a_read_only_model_is_replaced_only_by_force(tmp_path):
    save(random_model(), path := tmp_path / "model.json")
    path.chmod(0o444)
    data, before = samples.save(tmp_path / "data.csv", samples.CLEAN), path.read_bytes()
    assert "read-only" in lufe("train", data, "-o", path, status=2).stderr
    with pytest.raises(LufeError, match=r"read-only.*--force"):
        Model(TRAINED).save(path)
    assert path.read_bytes() == before
    Model(TRAINED).save(path, force=True)
    assert load(path).hash == TRAINED.hash


@pytest.mark.slow
@pytest.mark.parametrize("format", Format)
def test_an_edit_to_any_generated_file_stops_an_export(tmp_path, format):
    written = export(TRAINED, tmp_path, format=format)
    fresh = contents(tmp_path)
    for path in (path for path in written if "examples" not in path.parts):
        path.write_bytes(fresh[path] + b"mine\n")
        with pytest.raises(LufeError, match=f"{path.name} has been edited"):
            export(TRAINED, tmp_path, format=format)
        assert contents(tmp_path) == fresh | {path: fresh[path] + b"mine\n"}
        path.write_bytes(fresh[path])
    for path in (path for path in written if "examples" not in path.parts):
        path.write_bytes(fresh[path].replace(b"\n", b"\r\n"))  # which is no edit
    export(TRAINED, tmp_path, format=format)
    written[0].write_bytes(PRECIOUS)
    export(TRAINED, tmp_path, format=format, force=True)
    assert contents(tmp_path) == fresh


@pytest.mark.slow
@pytest.mark.parametrize("names", [("g", "g_tables", "g"), ("g_tables", "g", "g_tables")])
def test_a_model_named_like_anothers_tables(tmp_path, names):
    require("cc")
    columns = {"g": ["a", "b"], "g_tables": ["a", "b", "c"]}
    for name in names:
        export(random_model(k=len(columns[name]), names=columns[name]), tmp_path, name)
    (tmp_path / "main.c").write_text(
        '#include "g.h"\n#include "g_tables.h"\n'
        "int main(void) { return 10 * G_N_INPUTS + G_TABLES_N_INPUTS; }\n"
    )
    subprocess.run(["cc", "-Werror", "g.c", "g_tables.c", "main.c"], cwd=tmp_path, check=True)
    assert subprocess.run([tmp_path / "a.out"]).returncode == 23
