"""How hard the search tries. Effort is counted in work, never in time, so results repeat."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Effort:
    feature_counts: tuple[int, ...]
    centre_counts: tuple[int, ...]
    settings: int  # how many of each list of settings to try
    steps: int  # of the optimiser that moves the centres
    folds: int
    tested_rows: int  # small tables are split again, until about this many have been tested
    inner_folds: int  # at most, in a search that is itself being cross-validated
    search_rows: int
    final_rows: int


EFFORTS = {
    "quick": Effort(
        feature_counts=(1, 2, 4, 8, 16),
        centre_counts=(16, 32),
        settings=1,
        steps=80,
        folds=3,
        tested_rows=0,
        inner_folds=1,
        search_rows=1500,
        final_rows=5000,
    ),
    "normal": Effort(
        feature_counts=(1, 2, 4, 8, 16, 32, 64),
        centre_counts=(8, 16, 32, 64, 128),
        settings=4,
        steps=150,
        folds=4,
        tested_rows=600,
        inner_folds=2,
        search_rows=3000,
        final_rows=20_000,
    ),
    "thorough": Effort(
        feature_counts=(1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256),
        centre_counts=(4, 8, 16, 24, 32, 48, 64, 96, 128, 256),
        settings=8,
        steps=400,
        folds=5,
        tested_rows=1200,
        inner_folds=5,
        search_rows=10_000,
        final_rows=100_000,
    ),
}
