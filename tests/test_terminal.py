import io

import pytest
from rich.table import Table
from rich.text import Text

from lufe_edge.terminal import PlainConsole
from tests.data import samples
from tests.support import lufe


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
