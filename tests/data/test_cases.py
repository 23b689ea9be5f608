"""Each form in which people save readings gives the model that a plain CSV of them gives."""

import io
import json
from functools import cache

import numpy as np
import pandas as pd
import pytest

import lufe_edge
from lufe_edge.model import load
from tests.data.samples import save, text
from tests.data.test_folders import zipped
from tests.data.test_signal_formats import CLASSES, EACH, WHOLE, joined, recordings
from tests.support import lufe

pytestmark = pytest.mark.slow

RECIPE = {"k": 2, "selector": "anova", "learner": "svm", "kernel": "linear", "effort": "quick"}
FLAGS = [f"--{name}={value}" for name, value in RECIPE.items() if name != "k"]
WINDOW = 12
# Recordings x samples x channels. Jogging is the livelier.
DATA = recordings(samples=WINDOW, channels=2) // np.repeat([1, 4], 4)[:, None, None]
ROWS = [(*row, label) for each, label in zip(DATA, CLASSES, strict=True) for row in each]


def lines(form, rows=ROWS):
    return text(*(form.format(*row) for row in rows))


def by_class(form, head=""):
    return {
        f"{name}.txt": head + lines(form, [row for row in ROWS if row[2] == name])
        for name in ("jog", "sit")
    }


def by_take(path, write):
    takes = enumerate(zip(CLASSES, DATA, strict=True))
    return {path.format(label, number): write(each) for number, (label, each) in takes}


def timed(column):
    return text("time,x", *(f"{10 * step},{value}" for step, value in enumerate(column)))


def as_csv(samples):
    return text("x1,x2", joined("\n", samples))


def workbook():
    with pd.ExcelWriter(content := io.BytesIO()) as book:
        for day, rows in enumerate([ROWS[:30], ROWS[30:]]):
            frame = pd.DataFrame(rows, columns=["x1", "x2", "label"])
            frame.to_excel(book, sheet_name=f"day {day}", index=False)
    return content.getvalue()


CLIPS = by_take("clip{1}.csv", as_csv)
# The ranges of one log that holds every row, with their labels.
RANGES = [(WINDOW * n, WINDOW * (n + 1), label) for n, label in enumerate(CLASSES)]
LOG = {"log.csv": text("x1,x2") + lines("{},{}")}
EDGE_IMPULSE = [{"startIndex": a, "endIndex": b - 1, "label": c} for a, b, c in RANGES]
LABEL_STUDIO = [{"start": a, "end": b, "timeserieslabels": [c]} for a, b, c in RANGES]

# The files, and the flags that they need.
TABLES = {
    "--path": (by_take("{1}-{0}-raw.csv", as_csv), {"path": "*-{label}-*"}),
    "--rename": ({"a.csv": lines("{},{},{}").replace("jog", "run", 5)}, {"rename": "run=jog"}),
    "a table of files": (CLIPS | {"key.csv": lines("{},{}", zip(CLIPS, CLASSES, strict=True))}, {}),
    "a table of ranges": (
        LOG | {"log_labels.csv": "start_row,end_row,label\n" + lines("{},{},{}", RANGES)},
        {},
    ),
    "Label Studio": (LOG | {"p.json": json.dumps([{"csv": "log.csv", "label": LABEL_STUDIO}])}, {}),
    "Edge Impulse's ranges": (
        LOG | {"info.labels": json.dumps({"structuredLabels": {"log.csv": EDGE_IMPULSE}})},
        {},
    ),
    "a sheet a day": ({"a.xlsx": workbook()}, {}),
    "a file saved twice": (
        by_class("{},{}") | {"jog (1).txt": by_class("{},{}")["jog.txt"]},
        {},
    ),
    "a packed clock and a second one": (
        {
            "a.csv": "stamp,t [s],x1,x2,label\n"
            + lines(
                "20250301_12{3:02}{4:02},{5},{0},{1},{2}",
                [(*r, *divmod(n, 60), n) for n, r in enumerate(ROWS)],
            )
        },
        {},
    ),
    "numbered takes": (by_take("{}_{}.csv", as_csv), {}),
    "a zip of them": ({"a.zip": zipped(by_take("logs/{}_{}.csv", as_csv))}, {}),
    "a semicolon at each line's end": ({"a.txt": lines("7,{2},{0},{1};")}, {"y": "x2"}),
    "commas after semicolons": ({"a.csv": "x1;x2;room;;,,\n" + lines("{},0;{},0;{};;,")}, {}),
    "a label that is not last": (
        {"a.csv": "Label_Tag,x1,x2,step\n" + lines("{2},{0},{1},0")},
        {},
    ),
    "status lines": (
        {"a.csv": lines("{},{},{}", ROWS[:9]) + "sensor timeout\n" + lines("{},{},{}", ROWS[9:])},
        {"skip_bad_rows": True},
    ),
    "name:value": (by_class("x1:{}\tx2:{}"), {}),
    "name = value": (by_class("x1: {}, x2 = {}"), {}),
    "one value a line": (by_class("Reading:\n x1 = {}\n x2 = {}\n"), {}),
    "the logging sketch": (by_class("x1:{:.4f},x2:{:.4f}"), {}),
    "svmlight with doses": (
        {"a.dat": lines("{2};50.0 1:{0} 2:{1}", [(*r[:2], int(r[2] == "sit")) for r in ROWS])},
        {},
    ),
}
SIGNALS = {
    **{
        form: (by_take(f"{{}}.{{}}.{ending}", write), {"window": WINDOW})
        for form, (ending, write, _) in EACH.items()
        if form in ("WAV", "Edge Impulse", "NumPy", "MATLAB")
    },
    **{form: ({f"a.{form}": WHOLE[form](DATA)}, {}) for form in ("ts", "arff")},
    "a file for each sensor": (
        by_take("{}/{}/Accelerometer.csv", lambda each: timed(each[:, 0]))
        | by_take("{}/{}/Gyroscope.csv", lambda each: timed(each[:, 1])),
        {"window": WINDOW},
    ),
    "a window on each line": (
        by_take("{}.{}.csv", lambda each: text(" ".join(map(str, each.flat)))),
        {"channels": 2},
    ),
}


def trained(folder, files, **flags):
    """With no more work than a hash needs."""
    paths = [save(folder / name, content) for name, content in files.items()]
    data = paths[0] if len(paths) == 1 else folder
    return lufe_edge.train(data, test=data, no_unknown=True, **RECIPE, **flags)


@pytest.fixture(scope="module")
def hash_of(tmp_path_factory):
    @cache
    def hash_of(plain, **flags):
        return trained(tmp_path_factory.mktemp("plain"), {"plain.csv": plain}, **flags).hash

    return hash_of


@pytest.mark.parametrize("form", TABLES)
def test_a_table_has_the_hash_of_its_plain_csv(tmp_path, hash_of, form):
    files, flags = TABLES[form]
    model = trained(tmp_path / "saved", files, **flags)
    spelt = dict(zip(("jog", "sit"), model.classes_, strict=True))
    rows = lines("{},{},{}", [(*row[:2], spelt[row[2]]) for row in ROWS])
    plain = text(",".join([*sorted(model.inputs), "label"])) + rows
    assert model.hash == hash_of(plain)


@pytest.mark.parametrize("form", SIGNALS)
def test_a_signal_has_the_hash_of_its_plain_csv(tmp_path, hash_of, form):
    files, flags = SIGNALS[form]
    model = trained(tmp_path / "saved", files, no_copies=True, **flags)
    model.save(tmp_path / "model.json")
    header = text(",".join([*load(tmp_path / "model.json").columns, "label", "recording"]))
    rows = lines("{},{},{},{}", [(*row, place // WINDOW) for place, row in enumerate(ROWS)])
    assert model.hash == hash_of(header + rows, window=WINDOW, no_copies=True)


def beacons(seed, gap):
    """Each room hears its own two of four beacons, and every one of them equally loud."""
    strengths = np.random.default_rng(seed).integers(-85, -55, (80, 4)).astype(object)
    rooms = np.arange(80) % 4
    strengths[(np.arange(4) - rooms[:, None]) % 4 > 1] = gap
    return text("a,b,c,d,room", joined("\n", np.column_stack([strengths, rooms])))


def test_that_a_value_is_absent_is_evidence(tmp_path):
    model, data = tmp_path / "model.json", save(tmp_path / "now.csv", beacons(0, "-"))
    assert "--missing -" in lufe("train", data, "-o", model, status=2).stderr
    lufe("train", data, "-o", model, "--missing", "-", *FLAGS, "-k", 4)
    for gap in "-", "":  # the model remembers its marker
        later = save(tmp_path / "later.csv", beacons(1, gap))
        assert json.loads(lufe("evaluate", model, later, "--json").stdout)["accuracy"] >= 0.95


def test_train_shows_what_it_understood_and_tests_on_the_testing_half(tmp_path):
    write = EACH["Edge Impulse"][1]
    for half, factor in ("training", 1), ("testing", -1):
        for name, content in by_take("{}.{}.json", lambda x, f=factor: write(f * x)).items():
            save(tmp_path / "export" / half / name, content)
    run = lufe(
        "train", "export", "-o", "model.json", "--window", WINDOW, "-k2", *FLAGS, cwd=tmp_path
    )
    said = " ".join(run.stdout.split())
    assert "8 recordings of 2 classes ('jog', 'sit'), with 2 channels at 250 Hz" in said
    assert "8 windows of export" in run.stdout
