"""Results as one HTML page, to read in a browser or to send to a colleague."""

from lufe_edge.report.html.training import write_training_report

__all__ = ["write_training_report"]
