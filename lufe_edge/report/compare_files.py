"""The files that a comparison can be written to."""

from dataclasses import dataclass
from pathlib import Path

from lufe_edge.files import write_atomically
from lufe_edge.outputs import PAGE, PLOT, SCORES, check_outputs
from lufe_edge.report.compare import as_csv
from lufe_edge.study import Comparison


@dataclass(frozen=True)
class ComparisonFiles:
    csv: Path | None = None
    plots: Path | None = None  # a folder
    report: Path | None = None
    inputs: tuple[object, ...] = ()  # of the comparison, which none of these may replace
    force: bool = False

    def check(self) -> None:
        """For before the work. Of the plots, only the first has its name by then."""
        plot = self.plots and self.plots / "scores.png"
        outputs = (self.csv, SCORES), (self.report, PAGE), (plot, PLOT)
        check_outputs(outputs, self.inputs, force=self.force)

    def write(self, comparison: Comparison, *, diagnostics: bool = False) -> None:
        """matplotlib is slow to import, so it is loaded only for what needs it."""
        self.check()
        if self.csv:
            write_atomically(self.csv, as_csv(comparison))
        if self.report:
            from lufe_edge.report.html import write_comparison_report

            write_comparison_report(comparison, self.report, diagnostics=diagnostics)
        if self.plots:
            from lufe_edge.report.plots import comparison_figures, image

            named = comparison_figures(comparison, diagnostics=diagnostics)
            figures = {self.plots / f"{name}.png": figure for name, figure in named.items()}
            check_outputs(((path, PLOT) for path in figures), self.inputs, force=self.force)
            for path, figure in figures.items():
                write_atomically(path, image(figure, "png"))
