"""How hard the search tries. Effort is counted in work, never in time, so results repeat."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Effort:
    selectors: tuple[str, ...]
    feature_counts: tuple[int, ...]
    centre_counts: tuple[int, ...]
    privileged_learners: tuple[str, ...]
    settings: int  # how many of each list of settings to try
    steps: int  # of the optimiser that moves the centres
    folds: int
    verdicts: int  # small tables are split again, until about this many rows have been judged
    search_rows: int
    final_rows: int
    taught: bool = False  # whether the `teacher` selector and the `mimic` learner compete


EFFORTS = {
    "quick": Effort(
        selectors=("discriminant", "anova"),
        feature_counts=(1, 2, 4, 8, 16),
        centre_counts=(16, 32),
        privileged_learners=("svm+",),
        settings=1,
        steps=80,
        folds=3,
        verdicts=0,
        search_rows=1500,
        final_rows=5000,
    ),
    "normal": Effort(
        selectors=("discriminant", "forward", "sparse", "trees", "anova"),
        feature_counts=(1, 2, 4, 8, 16, 32, 64),
        centre_counts=(8, 16, 32, 64, 128),
        privileged_learners=("svm+",),
        settings=4,
        steps=150,
        folds=4,
        verdicts=600,
        search_rows=3000,
        final_rows=20_000,
    ),
    "thorough": Effort(
        selectors=("discriminant", "forward", "sparse", "trees", "anova", "forest", "bahsic"),
        feature_counts=(1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, 256),
        centre_counts=(4, 8, 16, 24, 32, 48, 64, 96, 128, 256),
        privileged_learners=("svm+", "dsvm+", "svm-delta+", "margin-transfer", "distill"),
        settings=8,
        steps=400,
        folds=5,
        verdicts=1200,
        search_rows=10_000,
        final_rows=100_000,
        taught=True,
    ),
}
