"""`lufe-edge doctor`."""

from rich.text import Text

from lufe_edge.cli.console import out
from lufe_edge.errors import CheckFailed


def doctor() -> None:
    """Check the installation, PlatformIO, the compilers, the simulators and access to the ports."""
    from lufe_edge.device.doctor import examine

    broken = []
    for finding in examine():
        mark = Text("ok ", "green") if finding.works else Text("no ", "red")
        out.print(mark, f"{finding.subject:26}", finding.detail)
        if finding.essential and not finding.works:
            broken.append(finding.subject)
    if broken:
        raise CheckFailed(f"Cannot use {', '.join(broken)}", "Follow the advice above")
