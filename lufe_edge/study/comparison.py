"""The results of a comparison, and the questions that can be put to them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property

import numpy as np
import pandas as pd

from lufe_edge.arrays import Floats
from lufe_edge.study import significance
from lufe_edge.study.dataset import Dataset
from lufe_edge.study.settings import Method, MethodGrid, Procedure
from lufe_edge.study.tasks import TASKS, truth_of
from lufe_edge.study.trial import TrialResult

SIGNIFICANCE = 0.05
_LEADING_COLUMNS = ["dataset", "selector", "learner", "control", "fold"]


@dataclass(frozen=True)
class Gain:
    """One method's score less another's, from -1 to 1."""

    mean: float
    p: float  # NaN where no test is possible
    wins: int  # of data sets if there are several, otherwise of folds
    losses: int

    @property
    def significant(self) -> bool:
        return self.p < SIGNIFICANCE


@dataclass(frozen=True, eq=False)
class Comparison:
    datasets: tuple[Dataset, ...]
    grid: MethodGrid
    procedure: Procedure
    scores: pd.DataFrame  # a row for each data set, method and fold
    hits: dict[tuple[str, Method], list[str]]  # with a test table: each fold's, packed, in hex

    @classmethod
    def of(
        cls,
        datasets: Sequence[Dataset],
        grid: MethodGrid,
        procedure: Procedure,
        results: list[tuple[str, Method, int, TrialResult]],
    ) -> "Comparison":
        rows: list[TrialResult] = []
        hits: dict[tuple[str, Method], list[str]] = {}
        for name, method, fold, outcome in results:
            rows.append({"dataset": name, "fold": fold} | asdict(method) | outcome)
            if "hits" in outcome:
                hits.setdefault((name, method), []).append(rows[-1].pop("hits"))
        scores = pd.DataFrame(rows)
        leading = [*_LEADING_COLUMNS, TASKS[grid.task].metric]
        scores = scores[[*leading, *scores.columns.drop(leading)]]
        return cls(tuple(datasets), grid, procedure, scores, hits)

    @property
    def methods(self) -> list[Method]:
        return self.grid.methods()

    @property
    def svm(self) -> str:
        """What the plain learner is called."""
        return TASKS[self.grid.task].plain.upper()

    @property
    def test_name(self) -> str:
        """Which test `gain` applies."""
        if len(self.datasets) > 1:
            return "Wilcoxon signed-rank test over data sets"
        if self.hits:
            return "paired t-test over test rows, or their groups"
        return "paired t-test over folds, corrected for their overlap"

    def on(self, dataset: Dataset) -> "Comparison":
        """The results for one of the data sets."""
        scores = self.scores[self.scores["dataset"] == dataset.name]
        hits = {key: value for key, value in self.hits.items() if key[0] == dataset.name}
        return Comparison((dataset,), self.grid, self.procedure, scores, hits)

    def folds(self, method: Method) -> pd.DataFrame:
        return self._by_method[method]

    def by_dataset(self, method: Method, column: str | None = None) -> Floats:
        """A column's mean over folds for each data set; by default the metric that was tuned."""
        by_dataset = self.folds(method).groupby("dataset", sort=False)
        return by_dataset[column or self.procedure.metric].mean().to_numpy(dtype=np.float64)

    def mean(self, method: Method, column: str | None = None) -> float:
        return float(self.by_dataset(method, column).mean())

    def gain(self, method: Method, over: Method) -> Gain:
        metric = self.procedure.metric
        if len(self.datasets) > 1:
            differences = self.by_dataset(method) - self.by_dataset(over)
            p = significance.wilcoxon(differences)
        else:
            folds = self.folds(method)
            differences = folds[metric].to_numpy() - self.folds(over)[metric].to_numpy()
            if test := self.datasets[0].test:
                p = significance.paired_rows(self._credit(method) - self._credit(over), test.groups)
            else:
                share = folds["test_rows"].sum() / folds["train_rows"].sum()
                p = significance.corrected_t(differences, share)
        signs = np.sign(differences.round(12))
        return Gain(float(differences.mean()), p, int((signs > 0).sum()), int((signs < 0).sum()))

    def friedman(self, methods: Sequence[Method]) -> tuple[Floats, float]:
        """Mean ranks over the data sets, and p. It takes three methods or more."""
        return significance.friedman(np.column_stack([self.by_dataset(m) for m in methods]))

    def diagnostics(self, method: Method) -> dict[str, Floats]:
        """For each data set, what might foretell a privileged method's gain (Taylor 2018, 6.2)."""
        plain, selected = method.plain, self.by_dataset(method.plain)
        measures = {
            "HSIC, selected and labels": self.by_dataset(plain, "hsic_selected_labels"),
            "HSIC, unselected and labels": self.by_dataset(plain, "hsic_unselected_labels"),
            "HSIC, selected and unselected": self.by_dataset(plain, "hsic_selected_unselected"),
            f"{self.svm} on selected, less on all": selected
            - self.by_dataset(plain.on_all_features),
        }
        if "unselected" in self.grid.controls:
            reverse = self.by_dataset(replace(plain, control="unselected"))
            measures[f"{self.svm} on unselected"] = reverse
            measures[f"{self.svm} on unselected, less on selected"] = reverse - selected
        return measures

    @cached_property
    def _by_method(self) -> dict[Method, pd.DataFrame]:
        names = [field.name for field in fields(Method)]
        groups = (rows for _, rows in self.scores.groupby(names, sort=False))
        return {Method(*rows[names].iloc[0]): rows for rows in groups}

    def _credit(self, method: Method) -> Floats:
        """By fold and test row: numbers whose mean over the rows is that fold's score."""
        (dataset,) = self.datasets
        assert dataset.test is not None
        task, truth = TASKS[self.grid.task], truth_of(dataset.test)
        packed = map(bytes.fromhex, self.hits[dataset.name, method])
        return np.array([task.credit(each, truth, self.procedure.balanced) for each in packed])
