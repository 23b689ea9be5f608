"""Training from end to end: hold rows out, search, measure, then train on everything."""

import logging
from dataclasses import replace

from threadpoolctl import threadpool_limits

from lufe_edge.data import Table
from lufe_edge.errors import LufeError
from lufe_edge.model import Signal
from lufe_edge.progress import Progress, silent
from lufe_edge.training.effort import EFFORTS
from lufe_edge.training.fitting.predictions import Fitted, Predictions
from lufe_edge.training.fitting.recipe import Recipe
from lufe_edge.training.fitting.training_set import TrainingSet
from lufe_edge.training.options import TrainingOptions
from lufe_edge.training.partition import Narrow, Partition, partition
from lufe_edge.training.record import SearchRecord, summary
from lufe_edge.training.result import BoardFit, Candidate, PrivilegedEffect, TrainingResult
from lufe_edge.training.search.budget import Budget
from lufe_edge.training.search.space import Space
from lufe_edge.training.search.stages import FIDELITY, Outcome, Search
from lufe_edge.training.search.validation import CrossValidator
from lufe_edge.workers import keeping

log = logging.getLogger(__name__)

_OWN_ROWS_FIDELITY = 0.998  # training pushes its own rows away from the boundaries


def train_table(
    table: Table,
    options: TrainingOptions,
    *,
    test: Table | None = None,
    progress: Progress = silent,
    signal: Signal | None = None,
    narrow: Narrow | None = None,
) -> TrainingResult:
    """The best model of `table` that `options` allow, measured on `test` or on held-out rows.

    If the columns are window features, `signal` is their bank, and the budget counts its work.
    """
    with threadpool_limits(1):  # threads would change the order of sums, and so the model
        progress("Preparing", 0, 1)
        parts = partition(table, test, options, narrow, signal)
        space = Space(options, Budget.of(options), parts.seen, signal)
        with keeping(parts.folds, options.jobs, options.scheduler) as workers:
            validator = CrossValidator(parts.task, workers, len(parts.folds), progress)
            outcome = Search(space, validator).run()
        return _Training(table, parts, space, validator, progress).finish(outcome)


class _Training:
    def __init__(
        self,
        table: Table,
        parts: Partition,
        space: Space,
        validator: CrossValidator,
        progress: Progress,
    ) -> None:
        self._table, self._parts, self._task, self._space = table, parts, parts.task, space
        self._validator, self._progress = validator, progress

    def finish(self, outcome: Outcome) -> TrainingResult:
        parts, task, options = self._parts, self._task, self._space.options
        recipe, fitted, rows, final = self._train_winner(outcome.ranked)

        self._progress("Measuring on unseen rows", 0, 2)
        held_out = fitted.predict(parts.held_out)
        plain = self._predict(outcome.svm)
        effect = self._effect(outcome, plain)
        self._progress("Measuring on unseen rows", 1, 2)
        n_settings = EFFORTS[options.effort].settings
        baseline = task.baseline(parts.seen, parts.folds, parts.held_out, n_settings)
        if held_out.fidelity < FIDELITY and recipe.bits == 8:
            log.warning(
                f"At 8 bits only {held_out.fidelity:.1%} of answers match the float model's, even "
                "with refitted weights. --bits 16 would be more faithful, and larger"
            )
        if recipe.centres < (options.centres or 0):
            log.warning(f"There are rows enough for only {recipe.centres:,} centres")

        shape, budget = replace(self._space, rows=rows).shape(recipe), self._space.budget
        result = TrainingResult(
            model=task.model(final, self._validator.predictions(recipe), self._table, options),
            selector=recipe.selector,
            learner=recipe.learner,
            metric=task.metric,
            n_rows=len(rows),
            n_features=len(rows.settings.selectable),
            n_privileged=len(self._table.names) - recipe.k,
            held_out=task.scores(held_out),
            held_out_by=parts.held_out_by,
            refitted=final is not fitted,
            plain_svm=None if plain is None else task.scores(plain),
            all_features_svm=None if baseline is None else task.scores(baseline),
            privileged=effect,
            fidelity=held_out.fidelity,
            fit=BoardFit(
                budget.board,
                budget.must_fit_board,
                budget.cost(shape),
                budget.firmware_cost(shape),
                budget.misfit(shape),
            ),
            candidates=tuple(self._candidate(each, recipe) for each in self._validator.scores),
        )
        search = SearchRecord(
            recipe,
            options.task,
            task.metric,
            options.effort,
            options.seed,
            options.k,
            had_test_file=parts.final is None,
        )
        training = summary(result, task.summary(result.held_out), options)
        training["search"] = search.as_json()
        return replace(result, model=result.model.replace(training=training))

    def _fit(self, recipe: Recipe) -> Fitted | None:
        seen = self._parts.seen
        return seen.once(recipe, lambda: self._task.fit(recipe, seen))

    def _train_winner(self, ranked: list[Recipe]) -> tuple[Recipe, Fitted, TrainingSet, Fitted]:
        """The first recipe that trains well, its model to measure, and the one to save."""
        self._progress("Training the winner", 0, 1)
        for recipe in ranked:
            if fitted := self._fit(recipe):
                rows, final = self._refit(recipe) or (self._parts.seen, fitted)
                can_widen = recipe.bits == 8 and replace(recipe, bits=16) in ranked
                if not can_widen or self._stays_faithful(fitted, rows, final):
                    return recipe, fitted, rows, final
                log.info("Widening to 16 bits: at 8, the final model strayed from its float twin")
        raise LufeError(
            "Every model that was tried has all its weights at zero, so it would always give one "
            "answer",
            self._task.advice.no_model
            + (", or leave out --learner" if self._space.options.learner else ""),
        )

    def _stays_faithful(self, fitted: Fitted, rows: TrainingSet, final: Fitted) -> bool:
        """Looks at no target, and at no test file."""
        parts = self._parts
        if parts.final is not None and fitted.predict(parts.held_out).fidelity < FIDELITY:
            return False
        return final.predict(rows.examples).fidelity >= _OWN_ROWS_FIDELITY

    def _refit(self, recipe: Recipe) -> tuple[TrainingSet, Fitted] | None:
        """On every row. That selects afresh, and other features may cost more."""
        if (rows := self._parts.final) is None:
            return None
        if not replace(self._space, rows=rows).allows(recipe):
            rows = TrainingSet(rows.examples, rows.settings, features_of=self._parts.seen)
        fitted = self._task.fit(recipe, rows)
        return None if fitted is None else (rows, fitted)

    def _predict(self, recipe: Recipe | None) -> Predictions | None:
        fitted = None if recipe is None else self._fit(recipe)
        return None if fitted is None else fitted.predict(self._parts.held_out)

    def _effect(self, outcome: Outcome, plain: Predictions | None) -> PrivilegedEffect | None:
        svm, twin, task = outcome.svm, outcome.privileged, self._task
        if svm is None or twin is None or plain is None or twin.k == len(self._table.names):
            return None
        if (privileged := self._predict(twin)) is None:
            return None
        return PrivilegedEffect(
            twin.learner,
            self._validator.scores[twin] - self._validator.scores[svm],
            task.scores(plain),
            task.scores(privileged),
            task.paired_test(privileged, plain),
        )

    def _candidate(self, recipe: Recipe, chosen: Recipe) -> Candidate:
        return Candidate(
            recipe.selector,
            recipe.learner,
            recipe.k,
            recipe.centres,
            recipe.bits,
            self._validator.scores[recipe],
            self._validator.predictions(recipe).fidelity,
            self._space.cost(recipe),
            chosen=recipe == chosen,
        )
