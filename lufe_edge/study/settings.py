"""What to compare, and how."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, Self

from lufe_edge.errors import LufeError, check_ranges
from lufe_edge.learn.kernels import KERNELS
from lufe_edge.learn.learners import PLAIN
from lufe_edge.study.controls import CONTROLS, FAKE_PRIVILEGE, SVM_CONTROLS, TEACHER_CONTROLS
from lufe_edge.study.options import Scoring, Tuning
from lufe_edge.study.tasks import TASKS

ALL_FEATURES = "all"  # stands where a selector's name would
SHIPPED = "model"  # stands where a learner's name would, for the recipe of --like
SCALINGS = ("standard", "unit", "none")

_SEVEN_DECADES = (1e-3, 1e-2, 1e-1, 1.0, 1e1, 1e2, 1e3)
PROTOCOLS: dict[str, dict[str, Any]] = {
    "nested": {},
    "thesis": {
        "folds": 10,
        "inner_folds": 5,
        "C": _SEVEN_DECADES,
        "privileged_reg": _SEVEN_DECADES,
        "delta": (math.inf,),
    },
}


@dataclass(frozen=True)
class Method:
    """One line of a comparison."""

    selector: str
    k: int  # 0 with ALL_FEATURES
    learner: str = "svm"
    control: str = "none"
    unselected: float = 100  # the best per cent of the unselected features; if negative, the worst
    train_size: float = 1  # up to 1, a share of the training rows; above, a count
    task: str = "classify"

    @property
    def is_privileged(self) -> bool:
        """Whether it learns from real privileged features."""
        return self.learner not in (*PLAIN, SHIPPED) and self.control == "none"

    @property
    def plain(self) -> Self:
        """The plain SVM on the same features and rows."""
        return replace(self, learner=TASKS[self.task].plain, control="none", unselected=100)

    @property
    def as_trained(self) -> Self:
        """A teacher's control learns on features that no teacher chose."""
        is_spoilt = self.control in TEACHER_CONTROLS and self.selector == "taught"
        return replace(self, selector="untaught") if is_spoilt else self

    @property
    def takes_features(self) -> bool:
        """As they are. The other learners are given a kernel's factor."""
        return self.learner in ("mtl", "taught")

    @property
    def on_all_features(self) -> Self:
        return replace(self.plain, selector=ALL_FEATURES, k=0)


@dataclass(frozen=True, kw_only=True)
class Procedure(Scoring, Tuning):
    """How every method is trained and scored. `Procedure.of` starts from a protocol's values.

    The protocol "thesis" tunes after selecting; "nested" selects again in each inner fold.
    """

    @classmethod
    def of(cls, protocol: str = "nested", **changes: Any) -> Self:
        _check_names("protocol", [protocol], PROTOCOLS)
        return cls(protocol=protocol, **(PROTOCOLS[protocol] | changes))

    def __post_init__(self) -> None:
        _check_names("protocol", [self.protocol], PROTOCOLS)
        _check_names("task", [self.task], TASKS)
        if self.balanced and not TASKS[self.task].has_classes:
            raise LufeError("--balanced weighs classes, and there are none", "Leave it out")
        _check_names("scaling", [self.scaling], SCALINGS)
        _check_names("kernel", [self.kernel, self.privileged_kernel], KERNELS)
        for name in "C", "privileged_reg", "gamma_scale", "privileged_gamma_scale":
            _check_positive(name, getattr(self, name))
        _check_positive("delta", [1 if delta == math.inf else delta for delta in self.delta])
        _check_positive("step", [self.step])
        _check_positive("noise_copies", [self.noise_copies])
        if self.privileged_rank is not None:
            _check_positive("privileged_rank", [self.privileged_rank])
        check_ranges(("--refine", self.refine, 0, 10), ("--seed", self.seed, 0, 2**32 - 1))
        if min(self.folds, self.inner_folds) < 2:
            raise LufeError("Cross-validation needs at least 2 folds", "Ask for more folds")

    @property
    def metric(self) -> str:
        return "balanced_accuracy" if self.balanced else TASKS[self.task].metric


@dataclass(frozen=True, kw_only=True)
class MethodGrid:
    """Every combination of these is run, beside a plain SVM on all and on the selected features."""

    k: tuple[int, ...]
    task: str = "classify"
    selectors: tuple[str, ...] = ("anova",)
    learners: tuple[str, ...] = ("svm+",)
    controls: tuple[str, ...] = ("shuffled",)
    unselected: tuple[float, ...] = (100,)
    train_sizes: tuple[float, ...] = (1,)
    repeats: int = 1  # with new folds, or new draws of the training rows
    shipped: Method | None = None

    def __post_init__(self) -> None:
        _check_names("selector", self.selectors, TASKS[self.task].selectors)
        _check_names("learner", self.learners, TASKS[self.task].learners)
        _check_names("control", self.controls, CONTROLS)
        if "taught" not in self.learners and (named := set(self.controls) & set(TEACHER_CONTROLS)):
            raise LufeError(
                f"{min(named)!r} is a control for the learner 'taught'", "Add that to --learner"
            )
        _check_positive("k", self.k)
        _check_positive("the training size", self.train_sizes)
        _check_positive("repeats", [self.repeats])
        if not all(abs(share) <= 100 for share in self.unselected):
            raise LufeError(
                "A share of the unselected features is out of range", "Give 0 to 100 per cent"
            )

    def methods(self) -> list[Method]:
        return list(dict.fromkeys([*self._combinations(), *filter(None, [self.shipped])]))

    def including(self, shipped: Method) -> Self:
        """With a model's recipe, and the other methods at its selector and k too."""
        selectors = tuple(dict.fromkeys([*self.selectors, shipped.selector]))
        k = tuple(dict.fromkeys([*self.k, shipped.k]))
        return replace(self, k=k, selectors=selectors, shipped=shipped)

    def controls_of(self, learner: str) -> list[str]:
        """Those that a privileged learner must beat. A teacher always has its own two."""
        fakes = [control for control in self.controls if control in FAKE_PRIVILEGE]
        return [*TEACHER_CONTROLS, *fakes] if learner == "taught" else fakes

    def _combinations(self) -> Iterator[Method]:
        learners = [learner for learner in self.learners if learner not in PLAIN]
        for size, selector, k in product(self.train_sizes, self.selectors, self.k):
            plain = Method(selector, k, train_size=size, task=self.task).plain
            yield from (plain.on_all_features, plain)
            yield from (replace(plain, control=c) for c in self.controls if c in SVM_CONTROLS)
            yield from (replace(plain, learner=name) for name in self.learners if name in PLAIN)
            for learner, share in product(learners, self.unselected):
                for control in ("none", *self.controls_of(learner)):
                    yield replace(plain, learner=learner, control=control, unselected=share)


def _check_names(kind: str, names: Collection[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise LufeError(f"There is no {kind} {name!r}", f"Choose from {', '.join(known)}")


def _check_positive(name: str, values: Collection[float]) -> None:
    for value in values or [0]:
        if not 0 < value < math.inf:
            raise LufeError(f"{value:g} is not a valid value for {name}", "Give a number above 0")
