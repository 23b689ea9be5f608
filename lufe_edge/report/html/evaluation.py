"""The page that `evaluate --report` writes."""

from pathlib import Path

from lufe_edge.report.evaluation import Findings
from lufe_edge.report.html.page import write_page


def write_evaluation_report(findings: Findings, path: Path, *, subject: str) -> None:
    """`subject` names the data, in the page's title."""
    write_page("evaluation.html.j2", path, findings=findings, subject=subject)
