"""What a battery would want: the winning recipe again, on fewer sensors or at a lower rate."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from lufe_edge.codegen.cost import Shape
from lufe_edge.data.resampling import resampled
from lufe_edge.data.timing import runs_of
from lufe_edge.errors import LufeError
from lufe_edge.model import Model
from lufe_edge.progress import quietly
from lufe_edge.threads import one_thread
from lufe_edge.training.examples import Predictions
from lufe_edge.training.partition import Partition
from lufe_edge.training.preparation import Prepared, prepare
from lufe_edge.training.recipe import Recipe
from lufe_edge.training.request import Data
from lufe_edge.training.result import Saving
from lufe_edge.training.sources.sensors import MOST_SENSORS, read_by
from lufe_edge.training.tasks.base import Scores
from lufe_edge.training.trainer import Setup, Trainer
from lufe_edge.training.validation import trials_of

_MOST_SETS = 4  # of sensors
_SLOWER = 2, 4
_SHORTEST_WINDOW = 4


@dataclass(frozen=True)
class Battery:
    """It takes as long as training did, so nothing is worked out until a report asks."""

    prepared: Prepared
    setup: Setup  # once its source has chosen
    model: Model
    recipe: Recipe
    validation: Scores

    @cached_property
    def savings(self) -> list[Saving]:
        """The model itself comes first. None at all if there is nothing to try."""
        with quietly(), one_thread():
            others = [*self._fewer_sensors(), *self._lower_rates()]
        own = Saving(self._used, 1, self.validation, Shape.of(self.model))
        return [own, *others] if others else []

    @property
    def _used(self) -> tuple[str, ...]:
        return read_by(self.model.inputs, self.setup.source.sensors)

    def _fewer_sensors(self) -> Iterator[Saving]:
        source, parts, sensors = self.setup.source, self.prepared.parts, self.setup.source.sensors
        # Where each column of a table is a sensor, the trade-off against k has said it all.
        is_plain = len(sensors) == len(source.columns) and not source.bank.keeps_samples
        most = min(len(self._used) - 1, _MOST_SETS)
        if is_plain or not most or len(sensors) > MOST_SENSORS:
            return
        order = source.best_first(sensors, most, parts.seen, self.setup.judge)
        for count in range(most, max(1, len(read_by(source.always_read, sensors))) - 1, -1):
            columns = {column for name in order[:count] for column in sensors[name]}
            with suppress(LufeError):
                setup = replace(self.setup, source=source.reading_only(columns), given=None)
                yield self._tried(setup, parts, 1)

    def _lower_rates(self) -> Iterator[Saving]:
        """Through the filter of --rate, with windows that last as long."""
        samples, options, front = self.prepared.readings.table, self.setup.options, self.model.front
        rate, window = front.sample_rate or 1, getattr(front, "window", 0)
        samples = replace(samples, times=np.arange(len(samples)) / rate, clock=None)
        read = {name for sensor in self._used for name in self.setup.source.sensors[sensor]}
        for divisor in (each for each in _SLOWER if window // each >= _SHORTEST_WINDOW):
            factors = {run.rows.start: Fraction(1, divisor) for run in runs_of(samples)}
            slow = replace(resampled(samples, factors, rate / divisor), times=None)
            flags = replace(
                options,
                like=None,
                events=front.is_triggered,
                window=window // divisor,
                hop=max(1, getattr(front, "hop", 0) // divisor) if front.is_continuous else None,
                before=options.before and options.before // divisor,
                rest=options.rest and options.rest // divisor,
                rate=front.sample_rate and rate / divisor,
            )
            with suppress(LufeError):
                _, _, setup, parts, _ = prepare(Data(slow, slow), flags, None)
                setup = replace(setup, source=setup.source.reading_only(read))
                yield self._tried(setup.chosen_on(parts.seen), parts, divisor)

    def _tried(self, setup: Setup, parts: Partition, divisor: int) -> Saving:
        """By one round of cross-validation. The first fold's model gives the sensors and cost."""
        k = min(self.recipe.k, len(setup.source.selectable))
        recipe, setup = (
            replace(self.recipe, k=k),
            replace(setup, options=replace(setup.options, k=k)),
        )
        trials = [each for each in trials_of(setup, parts.searched, parts.folds) if each.is_first]
        first: Trainer = trials[0].trainer
        names = tuple(setup.source.names[c] for c in first.rows.columns[first.selected(recipe)])
        sensors = read_by(first.front(recipe).input_names(names), setup.source.sensors)
        answers = Predictions.joined([each.trainer.predict(recipe, each.test) for each in trials])
        return Saving(sensors, divisor, setup.task.scores(answers), first.shape(recipe))
