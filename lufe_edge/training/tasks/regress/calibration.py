"""How wide a regressor's interval must be, from the errors of models like it on unseen rows."""

import numpy as np

from lufe_edge.evaluation.regression import width_for
from lufe_edge.model.heads.value import COVERAGE
from lufe_edge.training.effort import Effort
from lufe_edge.training.fitting.predictions import Predictions
from lufe_edge.training.fitting.training_set import TrainingSet
from lufe_edge.training.tasks.regress.fitting import Regressor
from lufe_edge.training.tasks.regress.scores import RegressorScores


def interval_width(fitted: Regressor, validation: Predictions, effort: Effort) -> float:
    """The half-width, as a multiple of the error that the model foretells.

    The search's own folds train on far fewer rows than the saved model, and would make it too
    wide. So the recipe is cross-validated afresh on all its rows, if they allow that.
    """
    examples, settings = fitted.rows.examples, fitted.rows.settings
    n_folds = effort.folds * (2 if len(examples) <= effort.search_rows else 1)
    found = []
    for train, test in map(examples.split, examples.splitter.folds(n_folds, settings.seed)):
        if (twin := TrainingSet(train, settings).fit(fitted.recipe)) is not None:
            found.append(twin.predict(test))
    widths = RegressorScores.of(Predictions.joined(found or [validation])).widths
    return width_for(widths[~np.isnan(widths)], COVERAGE)
