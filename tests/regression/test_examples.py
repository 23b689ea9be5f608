"""The examples that `export` writes for a regressor."""

import re
import subprocess

import numpy as np
import pytest

from lufe_edge.codegen.packages import export
from tests.codegen.test_packages import C99, printed_on_an_uno
from tests.link.rig import STRICT
from tests.models import random_model
from tests.regression.models import as_regressor

MODEL = as_regressor(random_model(k=3, centres=2)).replace(label_column="*/ #error")
EXPECTED = [each[0] for each in MODEL.head.cells(MODEL.answer(np.zeros((1, 3))).fields).values()]


def numbers_in(line):
    return list(map(float, re.match(r"(\S+), from (\S+) to (\S+)", line).groups()))


@pytest.mark.slow
def test_the_sketch_prints_the_value_and_its_interval_on_a_simulated_uno(tmp_path):
    export(MODEL, folder := tmp_path / "library", "level", "arduino")
    (line,) = printed_on_an_uno(folder / "examples" / "ReadSensors", [folder], tmp_path / "build")
    assert numbers_in(line) == EXPECTED


def test_the_esp_idf_example_prints_them_on_the_host(tmp_path):
    export(MODEL, folder := tmp_path / "component", "level", "esp-idf")
    (start := tmp_path / "start.c").write_text("void app_main(void); int main(void) {app_main();}")
    sources = [start, *folder.glob("examples/*/main/main.c"), *folder.glob("src/*.c")]
    app = tmp_path / "app"
    subprocess.run(["cc", *STRICT, f"-I{folder / 'src'}", *C99, *sources, "-o", app], check=True)
    with subprocess.Popen([app], stdout=subprocess.PIPE, text=True) as running:
        line = running.stdout.readline()
        running.kill()
    assert numbers_in(line) == EXPECTED
