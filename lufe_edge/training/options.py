"""What the user may ask of training. Whatever is left as None is chosen by validation."""

import math
from dataclasses import dataclass

from lufe_edge.boards import Board
from lufe_edge.errors import LufeError, check_ranges
from lufe_edge.learn.kernels import KERNELS, Kernel
from lufe_edge.learn.learners import PRIVILEGED, STUDENTS
from lufe_edge.learn.selectors import WITHOUT_TEACHER
from lufe_edge.learn.solver import require_cvxopt
from lufe_edge.model import Bits
from lufe_edge.model.fields import MAX_INPUTS
from lufe_edge.training.recipe import EFFORTS, Recipe, needs_cvxopt
from lufe_edge.training.tasks import TASKS

MOST_CENTRES = 2048  # learning them takes memory by the square of their number


@dataclass(frozen=True)
class Like:
    """What `--like` takes from an earlier model, in place of a search."""

    recipe: Recipe
    features: tuple[str, ...]
    rate: float | None = None  # at which the bands among them were named


@dataclass(frozen=True, kw_only=True)
class TrainingOptions:
    """Each field is the flag of `lufe-edge train` with the same name."""

    task: str = "classify"
    like: Like | None = None
    k: int | None = None
    selector: str | None = None
    learner: str | None = None
    kernel: Kernel | None = None
    centres: int | None = None
    bits: Bits | None = None
    board: Board | None = None
    max_flash: int | None = None  # bytes
    max_ram: int | None = None  # bytes
    max_latency: float | None = None  # milliseconds
    rate: float | None = None  # samples a second
    no_copies: bool = False
    no_privileged: bool = False
    has_unlabelled: bool = False  # set by training, when it is given such rows
    metric: str | None = None
    unsure_below: int = 0  # percent
    no_unknown: bool = False
    false_alarms: float | None = None  # percent
    normal: tuple[str, ...] = ()
    shuffled: bool = False
    effort: str = "normal"
    seed: int = 0
    jobs: int = 1
    scheduler: str | None = None

    def __post_init__(self) -> None:
        self._require_among(task=tuple(TASKS))
        self._refuse_those_of_other_tasks()
        choices = TASKS[self.task].choices
        if self.learner == "mtl":
            raise LufeError(
                "The learner 'mtl' is a baseline for compare, and cannot be deployed",
                f"Choose from {', '.join(choices['learner'])}",
            )
        self._require_among(**choices, kernel=KERNELS, bits=(8, 16), effort=tuple(EFFORTS))
        if self.no_privileged:
            self._refuse_privilege()
        if needs_cvxopt(self.learner):
            require_cvxopt(f"The learner {self.learner}")
        check_ranges(
            ("-k", self.k, 1, MAX_INPUTS),
            ("--centres", self.centres, 1, MOST_CENTRES),
            ("--unsure-below", self.unsure_below, 0, 100),
            ("--seed", self.seed, 0, 2**32 - 1),
        )
        for flag, limit in (
            ("--max-flash", self.max_flash),
            ("--max-ram", self.max_ram),
            ("--max-latency", self.max_latency),
            ("--rate", self.rate),
        ):
            if limit is not None and not 0 < limit < math.inf:
                raise LufeError(f"{flag} cannot be {limit}", "Give a number above zero")
        if self.false_alarms is not None and not 0 < self.false_alarms <= 50:
            raise LufeError(
                f"--false-alarms cannot be {self.false_alarms}",
                "Give a percentage above 0 and up to 50, such as 1 or 0.1",
            )
        if self.jobs == 0:
            raise LufeError("--jobs cannot be 0", "Give a number of processes, or -1 for all cores")
        if self.kernel == "linear" and self.centres is not None:
            raise LufeError("A linear model has no centres", "Drop --centres, or use --kernel rbf")

    @property
    def kernels(self) -> tuple[Kernel, ...]:
        if self.kernel is not None:
            return (self.kernel,)
        return KERNELS if self.centres is None else ("rbf",)

    @property
    def wants_guard(self) -> bool:
        return TASKS[self.task].is_guarded and not self.no_unknown

    @property
    def wants_copies(self) -> bool:
        return TASKS[self.task].takes_copies and not self.no_copies

    def _refuse_those_of_other_tasks(self) -> None:
        own = TASKS[self.task].own_options
        for name, task in TASKS.items():
            for option in task.own_options:
                if getattr(self, option) and option not in own:
                    raise LufeError(
                        f"--{option.replace('_', '-')} does not apply to --task {self.task}",
                        f"Leave it out, or give --task {name}",
                    )

    def _refuse_privilege(self) -> None:
        named = self if self.like is None else self.like.recipe
        selectors, learners = (*WITHOUT_TEACHER, "untaught"), (*PRIVILEGED, *STUDENTS)
        for name, known in (named.selector, selectors), (named.learner, learners):
            if name in known:
                raise LufeError(
                    f"--no-privileged leaves out {name!r}, with all else that has a teacher, "
                    "synthetic rows or privileged features",
                    "Drop that flag, or " + ("--like" if self.like else "choose another"),
                )

    def _require_among(self, **choices: tuple[object, ...]) -> None:
        for name, known in choices.items():
            if (value := getattr(self, name)) is not None and value not in known:
                raise LufeError(
                    f"--{name} cannot be {value!r}", f"Choose from {', '.join(map(str, known))}"
                )
