import io

from rich.table import Table
from rich.text import Text

from lufe_edge.terminal import PlainConsole


def test_escape_sequences_are_shown_wherever_they_stand():
    console = PlainConsole(file=io.StringIO(), width=80)
    table = Table("\x1b]0;title\x07")
    table.add_row("\x9b2J\u202e")
    console.print("[red]\x1b[2J\r", Text("\x1b[1m"), table)
    printed = console.file.getvalue()
    assert printed.replace("\n", "").isprintable()
    for shown in r"[red]\u001b[2J\u000d", r"\u001b[1m", r"\u001b]0;title\u0007", r"\u009b2J\u202e":
        assert shown in printed
