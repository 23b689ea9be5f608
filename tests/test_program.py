"""What every command shares: its help, and its standard streams in whatever state they are."""

import io
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from rich.table import Table
from rich.text import Text
from typer.testing import CliRunner

from lufe_edge.cli.app import app
from lufe_edge.model import save
from lufe_edge.terminal import PlainConsole
from tests.data import samples
from tests.models import random_model
from tests.support import lufe


@pytest.fixture
def shell(tmp_path):
    if not Path("/dev/full").exists():
        pytest.skip("needs /dev/full")
    model = random_model(k=2)
    save(model, tmp_path / "model.json")
    (tmp_path / "rows.csv").write_text(",".join(model.inputs) + "\n" + "1,2\n" * 20_000)

    def run(line):
        command = ["sh", "-c", f'"$0" -m lufe_edge {line}', sys.executable]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")

    return run


@pytest.mark.slow
@pytest.mark.parametrize("line", ["predict model.json rows.csv", "boards"])
def test_a_full_disk_is_named(shell, line):
    result = shell(f"{line} > /dev/full")
    assert result.returncode == 2
    assert result.stderr.splitlines()[-1].startswith("error: ")
    assert "No space left on device" in result.stderr.splitlines()[-1]


@pytest.mark.slow
def test_a_reader_that_leaves_early_is_no_error(shell):
    result = shell("predict model.json rows.csv | head -n 1")
    assert len(result.stdout.splitlines()) == 1
    assert "error" not in result.stderr.lower()


@pytest.mark.slow
def test_closed_input_is_empty(shell):
    assert (
        shell("predict model.json - <&-").stderr == shell("predict model.json - < /dev/null").stderr
    )


@pytest.mark.slow
def test_closed_output_does_not_stop_an_export(shell, tmp_path):
    assert shell("export model.json -o out >&-").returncode == 0
    assert list((tmp_path / "out").glob("*.h"))


# `--help` shows what to type, in every command.


def help_of(*command):
    result = CliRunner().invoke(app, [*command, "--help"], prog_name="lufe-edge")
    assert result.exit_code == 0
    return re.sub(r"\x1b\[[0-9;]*m", "", result.stdout)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["", *typer.main.get_command(app).commands])
def test_no_python_types_or_braces_are_shown(command):
    text = re.sub(r"\{(group|label)\}", "", help_of(*command.split()))  # as --path takes them
    assert "--help" in text
    assert not re.findall(r"<[a-z]|[{}]|\[\[|\.{4}|\blist\[", text), text


@pytest.mark.parametrize(
    "usage",
    ["predict [OPTIONS] MODEL [DATA]", "compare [OPTIONS] DATA...", "simulate [OPTIONS] [MODEL]"],
)
def test_usage_names_the_arguments(usage):
    lines = [line.strip() for line in help_of(usage.split()[0]).splitlines()]
    assert f"Usage: lufe-edge {usage}" in lines


def test_an_option_shows_what_follows_it():
    text = help_of("flash")
    assert re.search(r"--baud +N\b", text)
    assert re.search(r"--build-only +Do not", text)


def test_escape_sequences_are_shown_wherever_they_stand():
    console = PlainConsole(file=io.StringIO(), width=80)
    table = Table("\x1b]0;title\x07")
    table.add_row("\x9b2J\u202e")
    console.print("[red]\x1b[2J\r", Text("\x1b[1m"), table)
    printed = console.file.getvalue()
    assert printed.replace("\n", "").isprintable()
    for shown in r"[red]\u001b[2J\u000d", r"\u001b[1m", r"\u001b]0;title\u0007", r"\u009b2J\u202e":
        assert shown in printed


@pytest.mark.slow
def test_no_command_passes_them_on(tmp_path):
    escape = "\x1b]0;mine\x07\x9b2J"
    content = samples.CLEAN.replace("walk", f"walk{escape}").replace("accel", f"accel{escape}")
    samples.save(tmp_path / "data.csv", content)
    recipe = "-k 2 --selector anova --learner svm --kernel linear --effort quick"
    for command in (
        f"train data.csv -o model.json {recipe}",
        "inspect model.json",
        "predict model.json data.csv --details",
        "predict model.json data.csv --json",
        "evaluate model.json data.csv",
        "evaluate model.json data.csv --json",
    ):
        run = lufe(*command.split(), cwd=tmp_path)
        assert (run.stdout + run.stderr).replace("\n", "").isprintable(), command
        assert "1b]0;mine" in run.stdout + run.stderr, command
