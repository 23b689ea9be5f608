"""The files that a comparison can be written to."""

from pathlib import Path

from lufe_edge.files import write_atomically
from lufe_edge.report.compare import as_csv
from lufe_edge.study import Comparison


def write_comparison(
    comparison: Comparison,
    *,
    csv: Path | None = None,
    plots: Path | None = None,
    report: Path | None = None,
    diagnostics: bool = False,
) -> None:
    """matplotlib is slow to import, so it is loaded only for what needs it."""
    if csv:
        write_atomically(csv, as_csv(comparison))
    if plots:
        from lufe_edge.report.plots import comparison_figures, image

        for name, figure in comparison_figures(comparison, diagnostics=diagnostics).items():
            write_atomically(plots / f"{name}.png", image(figure, "png"))
    if report:
        from lufe_edge.report.html import write_comparison_report

        write_comparison_report(comparison, report, diagnostics=diagnostics)
