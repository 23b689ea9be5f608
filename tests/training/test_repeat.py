"""A model's recipe, validated again."""

import numpy as np
import pytest

from lufe_edge.data import from_arrays
from lufe_edge.errors import LufeError
from lufe_edge.model import load, save
from lufe_edge.training.revalidation import cross_validate
from tests.models import random_model
from tests.signals.recordings import recordings
from tests.training.tables import blobs, table_of, train


@pytest.mark.slow
@pytest.mark.parametrize("test", [None, table_of(*blobs(seed=1))])
def test_a_saved_recipe_scores_what_the_search_saw(test, tmp_path):
    table = table_of(*blobs(600, apart=1.2))
    result = train(table, test, seed=5, kernel="rbf", centres=4, selector="sparse", k=3)
    save(result.model, tmp_path / "model.json")
    again = cross_validate(table, load(tmp_path / "model.json"))
    assert (
        again.pooled.score
        == next(each.score for each in result.search.candidates if each.chosen)
        < 1
    )
    for fold, scores in zip(again.folds, again.scores, strict=True):
        assert np.char.add("c", scores.truth.astype(str)).tolist() == list(
            again.table.labels[fold.test]
        )


@pytest.mark.slow
def test_a_signal_models_recipe_is_validated_on_the_channels_that_it_kept():
    samples = from_arrays(recordings(4, 24), "label", recordings="take", ignore=["lab"])
    flags = {"kernel": "linear", "k": 1, "learner": "softmax", "max_channels": 1}
    model = train(samples, window=4, hop=4, **flags).model
    score = cross_validate(samples, model).pooled.score
    assert round(score, 4) == model.training["validation_score"] < 1


def test_a_model_with_no_recipe_is_refused():
    table = table_of(*blobs())
    model = random_model()
    with pytest.raises(LufeError, match="does not say how it was trained"):
        cross_validate(table, model)
