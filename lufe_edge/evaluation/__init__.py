"""Splits, folds, metrics and their intervals, for `train`, `evaluate` and `compare` alike."""
