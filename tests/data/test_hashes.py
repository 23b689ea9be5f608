"""The whole way from a saved form to a model."""

import json

import pytest

from lufe_edge.data import read_table
from lufe_edge.training.options import Options
from lufe_edge.training.request import Data
from lufe_edge.training.run import train
from tests.data.samples import CLEAN, FORMS, HEADER, ROWS, save, text, with_cell
from tests.support import lufe, require

OPTIONS = Options(k=3, selector="anova", learner="svm", kernel="linear", effort="quick")


@pytest.fixture(scope="module")
def hash_of(tmp_path_factory):
    path = tmp_path_factory.mktemp("forms") / "data.csv"

    def hash_of(content):
        table = read_table(save(path, content))
        return train(Data(table, table), OPTIONS).model.hash  # spares a search in each fold

    return hash_of


@pytest.fixture(scope="module")
def clean_hash(hash_of):
    return hash_of(CLEAN)


@pytest.mark.slow
@pytest.mark.parametrize("form", list(FORMS)[:3])
def test_a_saved_form_gives_the_clean_files_hash(hash_of, clean_hash, form):
    """test_forms.py shows that every form gives the same table."""
    assert hash_of(FORMS[form]) == clean_hash


def test_one_misread_cell_would_change_the_hash(hash_of, clean_hash):
    assert hash_of(with_cell(7, 0, "12")) != clean_hash


@pytest.mark.slow
def test_a_folder_of_logs_with_a_gap_trains_predicts_and_verifies(tmp_path):
    require("cc")
    logs, model = tmp_path / "logs", tmp_path / "model.json"
    for index, label in enumerate(["-1", "Größe", "007"]):
        lines = [line.rpartition(",")[0] for line in [HEADER, *ROWS[index::3], ",,1,2,"]]
        save(logs / f"{label}.txt", text(*lines).replace(",", "\t").encode("utf-16"))
    lufe("train", logs, "-o", model, "-k", 3, "--effort", "quick")
    answers = lufe("predict", model, logs).stdout.splitlines()[1:]
    assert len(answers) == 63
    assert {answer.partition(",")[0] for answer in answers} == {"-1", "Größe", "007"}
    assert "missing" in answers[-1]
    verdict = json.loads(lufe("verify", model, logs, "--target", "native", "--json").stdout)
    assert (verdict["rows"], verdict["mismatches"]) == (63, 0)
