import pytest

import lufe_edge
from lufe_edge import LufeError
from tests.training.tables import blobs

FLAGS = {"k": 2, "folds": 2, "inner_folds": 2, "C": 1.0}


@pytest.mark.slow
def test_a_teacher_is_always_compared_with_its_two_controls():
    X, y = blobs(60, features=6, apart=1)
    taught = lufe_edge.compare(X, y, selector="taught", learner="taught", control="none", **FLAGS)
    alone = lufe_edge.compare(
        X, y, selector="untaught", learner=["untaught", "self-taught"], **FLAGS
    )
    for name in "untaught", "self-taught":
        control = taught.scores.query(f"learner == 'taught' and control == '{name}'")
        same = alone.scores.query(f"learner == '{name}'")
        assert len(control) == 2
        for column in "accuracy", "train_accuracy":
            assert control[column].tolist() == same[column].tolist()


def test_a_teachers_controls_need_a_teacher():
    X, y = blobs(60)
    with pytest.raises(LufeError, match="a control for the learner 'taught'"):
        lufe_edge.compare(X, y, control="untaught")
    with pytest.raises(LufeError, match="'taught' is linear"):
        lufe_edge.compare(X, y, learner="taught", kernel="rbf")
