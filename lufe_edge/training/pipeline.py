"""Training from end to end: hold rows out, search, measure, then train on everything."""

import logging
from collections.abc import Callable
from dataclasses import replace

from pydantic import JsonValue
from threadpoolctl import threadpool_limits

from lufe_edge.arrays import Ints
from lufe_edge.data import Table
from lufe_edge.errors import LufeError
from lufe_edge.model import Model, Signal
from lufe_edge.progress import Progress, silent
from lufe_edge.training.baseline import all_features_svm
from lufe_edge.training.budget import Budget
from lufe_edge.training.calibration import calibrate
from lufe_edge.training.effort import EFFORTS
from lufe_edge.training.fitting import Fitted, fit
from lufe_edge.training.lesson import Lesson
from lufe_edge.training.options import TrainingOptions
from lufe_edge.training.plan import Plan, make_plan
from lufe_edge.training.recipe import Recipe
from lufe_edge.training.result import (
    BoardFit,
    Candidate,
    Evaluation,
    PrivilegedEffect,
    TrainingResult,
)
from lufe_edge.training.search import FIDELITY, Outcome, Search
from lufe_edge.training.space import Space
from lufe_edge.training.trials import Jury, judge

log = logging.getLogger(__name__)

_OWN_ROWS_FIDELITY = 0.998  # training pushes its own rows away from the boundaries


def train_table(
    table: Table,
    options: TrainingOptions,
    *,
    test: Table | None = None,
    progress: Progress = silent,
    signal: Signal | None = None,
    narrow: Callable[[Table], Table] | None = None,
) -> TrainingResult:
    """The best model of `table` that `options` allow, measured on `test` or on held-out rows.

    If the columns are window features, `signal` is their bank, and the budget counts its work.
    `narrow` is shown the rows that the search may see, and may mark more columns as privileged.
    """
    with threadpool_limits(1):  # threads would change the order of sums, and so the model
        progress("Preparing", 0, 1)
        plan = make_plan(table, test, options, narrow, signal)
        label_size = max(len(label.encode()) for label in plan.classes) + 1
        effort = EFFORTS[options.effort]
        space = Space(options, effort, Budget.of(options), plan.lesson, signal, label_size)
        jury = Jury(plan.folds, options.jobs, progress)
        return _Training(table, plan, space, jury, progress).run()


class _Training:
    def __init__(
        self, table: Table, plan: Plan, space: Space, jury: Jury, progress: Progress
    ) -> None:
        self._table, self._plan, self._space, self._jury = table, plan, space, jury
        self._progress, self._search = progress, Search(space, jury)
        self._fits: dict[Recipe, Fitted | None] = {}

    def run(self) -> TrainingResult:
        plan, space = self._plan, self._space
        outcome = self._search.run()
        recipe, fitted, lesson, final = self._finish(outcome.ranked)

        self._progress("Measuring on unseen rows", 0, 2)
        verdicts = judge(fitted, plan.unseen)
        plain = self._evaluate(outcome.svm)
        effect = self._effect(outcome, plain)
        self._progress("Measuring on unseen rows", 1, 2)
        ceiling = all_features_svm(
            self._jury.folds, plan.lesson, plan.unseen, space.effort.settings
        )
        if verdicts.fidelity < FIDELITY and recipe.bits == 8:
            log.warning(
                f"At 8 bits only {verdicts.fidelity:.1%} of answers match the float model's, even "
                "with refitted weights. --bits 16 would be more faithful, and larger"
            )
        if recipe.centres < (space.options.centres or 0):
            log.warning(f"There are rows enough for only {recipe.centres:,} centres")

        shape, budget = replace(space, lesson=lesson).shape(recipe), space.budget
        result = TrainingResult(
            model=self._model(recipe, final),
            selector=recipe.selector,
            learner=recipe.learner,
            metric=plan.metric,
            n_rows=len(lesson.rows),
            n_features=len(lesson.terms.selectable),
            n_privileged=len(self._table.names) - recipe.k,
            held_out=self._evaluation(verdicts.answers),
            held_out_by=plan.held_out_by,
            refitted=final is not fitted,
            plain_svm=plain,
            all_features_svm=self._evaluation(ceiling),
            privileged=effect,
            fidelity=verdicts.fidelity,
            fit=BoardFit(
                budget.board,
                budget.must_fit_board,
                budget.cost(shape),
                budget.firmware_cost(shape),
                budget.misfit(shape),
            ),
            candidates=tuple(self._candidate(each, recipe) for each in self._jury.verdicts),
        )
        return replace(result, model=result.model.replace(training=_summary(result, space.options)))

    def _fit(self, recipe: Recipe) -> Fitted | None:
        if recipe not in self._fits:
            self._fits[recipe] = fit(recipe, self._plan.lesson)
        return self._fits[recipe]

    def _finish(self, ranked: list[Recipe]) -> tuple[Recipe, Fitted, Lesson, Fitted]:
        """The first recipe that trains well, its model to measure, and the one to save."""
        self._progress("Training the winner", 0, 1)
        for recipe in ranked:
            if fitted := self._fit(recipe):
                lesson, final = self._refit(recipe) or (self._plan.lesson, fitted)
                can_widen = recipe.bits == 8 and replace(recipe, bits=16) in ranked
                if not can_widen or self._stays_faithful(fitted, lesson, final):
                    return recipe, fitted, lesson, final
                log.info("Widening to 16 bits: at 8, the final model strayed from its float twin")
        raise LufeError(
            "Every model that was tried has all its weights at zero, so it would always give one "
            "answer",
            "Check that the features tell the classes apart"
            + (", or leave out --learner" if self._space.options.learner else ""),
        )

    def _stays_faithful(self, fitted: Fitted, lesson: Lesson, final: Fitted) -> bool:
        """Looks at no label, and at no test file."""
        if self._plan.final is not None and judge(fitted, self._plan.unseen).fidelity < FIDELITY:
            return False
        return judge(final, lesson.rows).fidelity >= _OWN_ROWS_FIDELITY

    def _refit(self, recipe: Recipe) -> tuple[Lesson, Fitted] | None:
        """On every row. That selects afresh, and other features may cost more."""
        if (lesson := self._plan.final) is None:
            return None
        if not replace(self._space, lesson=lesson).allows(recipe):
            lesson.adopt_features(self._plan.lesson)
        fitted = fit(recipe, lesson)
        return None if fitted is None else (lesson, fitted)

    def _evaluation(self, answers: Ints) -> Evaluation:
        unseen = self._plan.unseen
        return Evaluation(unseen.labels, answers, unseen.n_classes, self._plan.metric)

    def _evaluate(self, recipe: Recipe | None) -> Evaluation | None:
        if recipe is None or (fitted := self._fit(recipe)) is None:
            return None
        return self._evaluation(judge(fitted, self._plan.unseen).answers)

    def _effect(self, outcome: Outcome, plain: Evaluation | None) -> PrivilegedEffect | None:
        svm, twin = outcome.svm, outcome.privileged
        if svm is None or twin is None or plain is None or twin.k == len(self._table.names):
            return None
        if (privileged := self._evaluate(twin)) is None:
            return None
        gain = self._search.score(twin) - self._search.score(svm)
        return PrivilegedEffect(twin.learner, gain, plain, privileged)

    def _candidate(self, recipe: Recipe, chosen: Recipe) -> Candidate:
        return Candidate(
            recipe.selector,
            recipe.learner,
            recipe.k,
            recipe.centres,
            recipe.bits,
            self._search.score(recipe),
            self._jury.verdicts[recipe].fidelity,
            self._space.cost(recipe),
            chosen=recipe == chosen,
        )

    def _model(self, recipe: Recipe, fitted: Fitted) -> Model:
        table, verdicts = self._table, self._jury.verdicts[recipe]
        calibration = calibrate(
            verdicts.margins, verdicts.right, fitted.integer.unit, self._space.options.unsure_below
        )
        return Model(
            columns=table.columns,
            features=tuple(table.names[column] for column in fitted.columns),
            classes=self._plan.classes,
            label_column=table.label_column,
            group_column=table.group_column,
            recording_column=table.recording_column,
            floating=fitted.floating,
            integer=fitted.integer.replace(calibration=calibration),
        )


def _summary(result: TrainingResult, options: TrainingOptions) -> dict[str, JsonValue]:
    summary: dict[str, JsonValue] = {
        "selector": result.selector,
        "learner": result.learner,
        "rows": result.n_rows,
        "seed": options.seed,
        "effort": options.effort,
        "metric": result.metric,
        "held_out_rows": result.held_out.n_rows,
        "accuracy": round(result.held_out.accuracy, 4),
        "balanced_accuracy": round(result.held_out.balanced_accuracy, 4),
        "float_agreement": round(result.fidelity, 4),
    }
    return summary if options.board is None else summary | {"board": options.board.id}
