"""Cells to a `Table`: which columns are the label, the clock and the features."""
