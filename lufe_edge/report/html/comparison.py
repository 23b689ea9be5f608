"""The page that `compare --report` writes."""

from pathlib import Path

from lufe_edge.report.compare import sections, verdict
from lufe_edge.report.html.page import write_page
from lufe_edge.report.plots import comparison_figures
from lufe_edge.study import Comparison

_TITLES = {
    "scores": "How the scores spread",
    "gains": "Gain over the plain learner",
    "k": "Against the number of features",
    "learning-curves": "Against the number of rows",
    "diagnostics": "What goes with a gain",
}


def write_comparison_report(
    comparison: Comparison, path: Path, *, diagnostics: bool = False
) -> None:
    """The verdict, then the tables and plots behind it."""
    figures = comparison_figures(comparison, diagnostics=diagnostics)
    write_page(
        "comparison.html.j2",
        path,
        comparison=comparison,
        verdict=verdict(comparison) or [f"Only plain {comparison.svm}s were compared."],
        tables=sections(comparison, diagnostics=diagnostics),
        figures={_TITLES[name]: figure for name, figure in figures.items()},
    )
