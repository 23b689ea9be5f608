"""`--help` shows what to type, in every command."""

import re

import pytest
import typer
from typer.testing import CliRunner

from lufe_edge.cli.app import app


def help_of(*command):
    result = CliRunner().invoke(app, [*command, "--help"], prog_name="lufe-edge")
    assert result.exit_code == 0
    return re.sub(r"\x1b\[[0-9;]*m", "", result.stdout)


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
