"""Two experiments of Serra-Toro, Traver and Pla (2014), on a far smaller grid than theirs.

p-values are by the paper's own test, a one-sided paired t-test over the 12 draws, and the paper's
are in brackets.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
from experiment import Bench, main, percent, print_table
from scipy.spatial.distance import cdist
from scipy.stats import ttest_rel

from lufe_edge.arrays import Floats
from lufe_edge.data import Table, read_like, read_table
from lufe_edge.study.comparison import Comparison
from lufe_edge.study.dataset import Dataset, sample, splitter
from lufe_edge.study.settings import Method, MethodGrid, Procedure
from lufe_edge.study.tasks import truth_of
from lufe_edge.training.options import Options

DRAWS = 12
PROCEDURE = Procedure.of(
    "thesis",
    scaling="unit",
    kernel="rbf",
    privileged_kernel="rbf",
    C=(1.0, 10.0, 100.0),
    privileged_reg=(0.01, 1.0, 100.0),
    gamma_scale=(0.25, 1.0, 4.0),
    refine=1,
    noise_copies=3,
)

PAIRINGS = "SVM+ over SVM", "Separable over SVM", "Random over SVM", "SVM+ over random"
PAPER_BANANAS = {  # by training size, for each of PAIRINGS
    50: (0.000, 0.000, 0.000, 0.000),
    70: (0.000, 0.000, 0.000, 0.085),
    90: (0.002, 0.017, 0.088, 0.085),
    100: (0.000, 0.012, 0.000, 0.070),
    150: (0.000, 0.074, 0.003, 0.051),
    200: (0.302, 0.511, 0.053, 0.799),
}


def read_digits(data: Path) -> Dataset:
    folder = data / "mnist-plus"
    table = read_table(folder / "train.csv.gz", privileged=["poetic_*"])
    held_out = (read_like(folder / f"{name}.csv.gz", table) for name in ("validation", "test"))
    return Dataset.of("digits", table, *held_out, options=Options(shuffled=True))


def make_bananas(count: int, random: np.random.Generator) -> Table:
    """Two interlocking arcs of radius 5 under unit noise, then the distance to each arc."""

    def arc(which: int, along: Floats) -> Floats:
        angle = np.pi * (0.375 - 1.25 * along if which else 0.125 + 1.25 * along)
        return np.asarray(5 * np.column_stack([np.sin(angle), np.cos(angle)]) - 3.75 * which)

    X = random.normal(np.vstack([arc(which, random.random(count // 2)) for which in (0, 1)]))
    distances = [cdist(X, arc(which, np.linspace(0, 1, 2000))).min(axis=1) for which in (0, 1)]
    values, labels = np.column_stack([X, *distances]), np.repeat(["1", "2"], count // 2)
    return Table("bananas", ("x", "y", "to_first", "to_second"), values, labels)


def bananas(bench: Bench) -> None:
    generator = np.random.default_rng(0)
    train, validation, test = (make_bananas(count, generator) for count in (400, 1500, 1500))
    data = Dataset("bananas", train, 2, validation, test)
    controls = ("separable", "random", "noise")
    grid = MethodGrid(
        k=(data.n_features,), controls=controls, train_sizes=tuple(PAPER_BANANAS), repeats=DRAWS
    )
    result = bench.compare([data], grid, replace(PROCEDURE, scaling="none"))
    errors, tests = [], []
    for size, theirs in PAPER_BANANAS.items():
        plus = Method("anova", data.n_features, "svm+", train_size=size)
        separable, random = replace(plus, control="separable"), replace(plus, control="random")
        methods = plus.plain, plus, separable, random, replace(plus.plain, control="noise")
        errors.append([size, *(percent(1 - result.mean(method)) for method in methods)])
        pairs = (plus, plus.plain), (separable, plus.plain), (random, plus.plain), (plus, random)
        ours = (paired_p(result, *pair) for pair in pairs)
        cells = (f"{o:.3f} ({t:.3f})" for o, t in zip(ours, theirs, strict=True))
        tests.append([size, *cells, f"{result.gain(plus, plus.plain).p:.3f}"])
    print_table(["Rows", "SVM", "SVM+", "Separable", "Random", "SVM with noise"], errors)
    print_table(["Rows", *PAIRINGS, "SVM+ and SVM, by `compare`'s test"], tests)


def paired_p(result: Comparison, better: Method, worse: Method) -> float:
    scores = (result.folds(method)["accuracy"] for method in (better, worse))
    return float(ttest_rel(*scores, alternative="greater").pvalue)


def trade(bench: Bench) -> None:
    """Half of the validation rows may become training rows, which have no poetic description."""
    data = read_digits(bench.data)
    assert data.validation is not None
    validation, k = data.validation, data.n_features
    spare, kept = (validation.take(rows) for rows in splitter(validation).folds(2, seed=0)[0])

    def error(learner: str, extra: int, pool: Table, validation_rows: int) -> str:
        draws = []
        for draw in range(DRAWS):
            train = sample(data.train, 90, draw)
            if extra:
                more = sample(spare, extra, draw)
                values = np.vstack([train.values[:, :k], more.values])
                labels = np.concatenate([truth_of(train), truth_of(more)])
                train = Table(train.source, more.names, values, labels)
            tuning = sample(pool, validation_rows, draw)
            draws.append(replace(data, name=str(draw), train=train, validation=tuning))
        result = bench.compare(
            draws, MethodGrid(k=(k,), learners=(learner,), controls=()), PROCEDURE
        )
        return percent(1 - result.mean(Method("anova", k, learner)))

    sizes = (50, 100, 400, 1000, 2000)
    rows = [
        [f"SVM, {90 + extra} rows", *(error("svm", extra, kept, size) for size in sizes), ""]
        for extra in (10, 20, 50, 100)
    ]
    for learner in ("svm", "svm+"):
        errors = [error(learner, 0, kept, size) for size in sizes]
        whole = error(learner, 0, validation, len(validation))
        rows.insert(0, [f"{learner.upper()}, 90 rows", *errors, whole])
    print_table(["Validation rows", *map(str, sizes), str(len(validation))], rows)


if __name__ == "__main__":
    main(__doc__, {"bananas": bananas, "trade": trade})
