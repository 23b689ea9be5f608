"""Which part of a path is the class and which the person; --rename; and files best passed over."""

import io
import re
import shlex

import numpy as np
import pytest
from scipy.io import wavfile

import lufe_edge
from lufe_edge.data import ReadOptions, labelling_for, read_like, read_table
from lufe_edge.data.folder.assembly import list_files
from lufe_edge.data.read.content import members_of_folder
from lufe_edge.errors import LufeError
from lufe_edge.training.sources.recordings import check_recordings
from tests.data.samples import CLEAN, HEADER, LABELS, ROWS, save, text, unzipped
from tests.data.test_folders import N, log, values
from tests.support import lufe
from tests.training.tables import prepared

QUICK = {"k": 2, "selector": "anova", "learner": "svm", "kernel": "linear", "effort": "quick"}


def logs(*paths):
    return {f"{path}.csv": log(n) for n, path in enumerate(paths)}


def crossed(form, classes=("stir", "pour"), people=("alder", "birch", "cedar")):
    cases = [(c, p, n) for c in classes for p in people for n in (1, 2)]
    return {form.format(c=c, p=p, n=n): (c, p) for c, p, n in cases}


def meaning(table):
    """Each file's class and person, by its path."""
    rows = zip(table.recordings, table.labels, table.groups, strict=True)
    return {table.recording_names[r]: (c, table.group_names[g]) for r, c, g in rows}


def assert_means(table, expected):
    found = {name.removeprefix("export/")[:-4]: each for name, each in meaning(table).items()}
    assert found == expected


@pytest.mark.parametrize(
    ("form", "pattern"),
    [
        ("{p}/{c}", "{group}/{label}"),
        ("{p}/{c}_hand{n}_{p}", "{group}/{label}_*"),
        ("{c}_{p}_{n}", "{label}_{group}_*"),
        ("{p}-{c}-{n}", "{group}-{label}-*"),
        ("{p}/{c}/{n}", "{group}/{label}/*"),
        ("{p}/{c}{n}", "{group}/*"),
        ("{c}/{p}_{n}", "{label}/{group}_*"),
    ],
)
@pytest.mark.slow
@unzipped
def test_two_meanings_stop_and_each_offered_pattern_gives_its_classes(lay_out, form, pattern):
    assert_stops_and_offers(lay_out, crossed(form), pattern)


@pytest.mark.parametrize(
    ("form", "classes", "people", "pattern"),
    [
        ("{p}/{c}_{p}_R0{n}", "D01 D02 F01", "SA01 SA02 SE01", "{group}/{label}_*"),
        ("{p}/{c}/{n}", "a01 a02", "ann bo cy", "{group}/{label}/*"),
        ("{p}/{c}_{p}_{n}", "0 1 2", "01 02", "{group}/{label}_*"),
        ("{p}/{c}_{n}", "A B C", "ann bo", "{group}/{label}_*"),
        ("{p}/{c}_{n}", "gehen sitzen", "Proband1 Proband2", "{group}/{label}_*"),
        ("{p}/{c}{n}", "walk sit", "Ann_Lee Bo_Li", "{group}/*"),
        ("{c}_{p}_{n}", "walk sit", "01 02 03", "{label}_{group}_*"),
        ("{p}_{c}_{n}", "walk sit", "Tester1 Tester2", "{group}_{label}_*"),
        ("{p}A{c}T0{n}", "01 02 03", "S01 S02", "{group}A{label}T*"),
    ],
)
@pytest.mark.slow
@unzipped
def test_codes_and_numbers_may_be_classes_or_people(lay_out, form, classes, people, pattern):
    assert_stops_and_offers(lay_out, crossed(form, classes.split(), people.split()), pattern)


def test_sizes_are_neither_codes_nor_takes(lay_out):
    sizes = ["1x2", "1x4", "2x2", "2x4"]
    table = read_table(lay_out(logs(*(f"{size}/take{n}" for size in sizes for n in (1, 2)))))
    assert sorted(set(table.labels)) == sizes


def test_a_stray_file_hides_no_second_meaning(lay_out):
    with pytest.raises(LufeError, match="more than one way"):
        read_table(lay_out(logs(*crossed("{p}/{c}"), "alder/old/stir")))


def test_keep_numbers_keeps_them_as_its_notice_says(lay_out):
    names = ["pour_1", "pour_2", "stir_1", "stir_2"]
    table = read_table(lay_out(logs(*names)), options=ReadOptions(keep_numbers=True))
    assert sorted(set(table.labels)) == names


def assert_stops_and_offers(lay_out, expected, pattern):
    source = lay_out(logs(*expected))
    with pytest.raises(LufeError, match="more than one way") as stop:
        read_table(source)
    offers = dict(
        re.findall(r"--path (\S+) for the classes ('.*?')(?:, and|;|\.$| and)", str(stop.value))
    )
    assert shlex.quote(pattern) in offers
    assert len(offers) > 1
    for offered, classes in offers.items():
        table = read_table(source, options=ReadOptions(path=shlex.split(offered)[0]))
        assert sorted(set(table.labels))[:4] == re.findall("'(.*?)'", classes)
    table = read_table(source, options=ReadOptions(path=pattern))
    assert_means(table, expected)
    assert not table.roles.group_guessed
    assert_means(read_like(source, table), expected)


@pytest.mark.parametrize("people", ["ann ann bo cy cy di di", "01 01 02 03 03 04 04"])
def test_people_need_not_each_have_every_class(lay_out, people):
    paths = map(
        "{}/{}".format, people.split(), ["walk", "run", "walk", "run", "sit", "sit", "walk"]
    )
    with pytest.raises(LufeError, match=r"'\{group\}/\{label\}' for the classes 'run', 'sit'"):
        read_table(lay_out(logs(*paths)))


def test_digits_by_speaker_offer_their_pattern(tmp_path):
    for path, content in logs(*crossed("{c}_{p}_{n}", classes="012")).items():
        save(tmp_path / path, content)
    with pytest.raises(LufeError, match=r"'\{label\}_\{group\}_\*' for the classes '0', '1', '2'"):
        read_table(tmp_path)


@pytest.mark.parametrize("form", ["{p}/{c}_{n}", "{c}/{p}_{n}", "{p}_{c}_{n}", "{c}_{n}/{p}"])
@unzipped
def test_numbered_people_are_groups(lay_out, form):
    expected = crossed(form, people=("subject1", "subject2", "subject3"))
    assert_means(read_table(lay_out(logs(*expected))), expected)


def test_names_under_plain_classes_are_groups(lay_out):
    expected = crossed("{c}/{p}_{n}", classes=("walk", "sit"))
    assert_means(read_table(source := lay_out(logs(*expected))), expected)
    assert read_table(source, options=ReadOptions(path="*/*")).groups is None


@pytest.mark.parametrize(
    ("paths", "classes"),
    [
        ("stir/monday stir/friday pour/monday pour/friday", "pour stir"),
        ("fan_low fan_high pump_low pump_high", "fan_high fan_low pump_high pump_low"),
        ("subject1/a subject2/b", "subject1 subject2"),
        ("0.5.1k7w 0.5.2k7w 2.5.1k7w 2.1k7w", "0.5 2 2.5"),
        ("load_0.5_1 load_0.5_2 load_1.5_1", "load_0.5 load_1.5"),
        ("0.0625.1k7w 0.0625.2k7w 0.125.1k7w", "0.0625 0.125"),
        ("stir/1 stir/2 pour/1 pour/2", "pour stir"),
        ("stir/t1 stir/t2 pour/t1 pour/t2", "pour stir"),
        ("stir/day1/1 stir/day2/1 stir/day1/2 stir/day2/2 pour/day1/1 pour/day1/2", "pour stir"),
        ("fan1.1 fan1.2 fan2.1", "fan1 fan2"),
    ],
)
@unzipped
def test_plain_layouts_need_no_flag(lay_out, paths, classes):
    table = read_table(lay_out(logs(*paths.split())))
    assert (sorted(set(table.labels)), table.groups) == (classes.split(), None)


def test_files_are_listed_unread_with_the_labels_that_reading_gives(tmp_path):
    expected = crossed("{p}/{c}_{n}")
    for path in expected:
        save(tmp_path / "train" / f"{path}.wav", b"not read")
    save(tmp_path / "test" / "di" / "stir_1.wav", b"not read")

    def listing(known, **flags):
        members, options = members_of_folder(tmp_path), ReadOptions(**flags)
        return list_files(members, str(tmp_path), options, known, zipped=False, ending=".wav")

    with pytest.raises(LufeError, match="more than one way"):
        listing(None)
    files, _, has_test_half = listing(None, path="{group}/{label}_*")
    assert {str(m.path)[:-4]: (meaning.label, group) for m, meaning, group in files} == expected
    ((_, meaning, group),) = listing(("stir",), trained_path="{group}/{label}_*").files
    assert (has_test_half, meaning.label, group) == (True, "stir", "di")


@pytest.mark.slow
def test_a_column_of_labels_leaves_no_doubt_and_keeps_the_people(lay_out):
    rows = CLEAN.splitlines()
    paths = crossed("{p}/{c}")
    source = lay_out({f"{path}.csv": text(rows[0], *rows[n + 1 :]) for n, path in enumerate(paths)})
    assert set(read_table(source).labels) == set(LABELS)
    table = read_table(source, options=ReadOptions(path="{group}/*"))
    assert (set(table.labels), len(table.group_names)) == (set(LABELS), 3)
    table = read_table(source, options=ReadOptions(path="*/{label}"))
    assert set(table.labels) == {"stir", "pour"}


def test_a_pattern_passes_over_halves_and_sensors(lay_out):
    paths = [
        f"{h}/{p}/{c}_{s}"
        for h, p in (("train", "a"), ("train", "b"), ("test", "c"))
        for c in ("stir", "pour")
        for s in ("acc", "gyro")
    ]
    source = lay_out(logs(*paths))
    table = read_table(source, options=ReadOptions(path="{group}/{label}_*"))
    test = read_like(source, table)
    assert (table.values.shape, table.group_names, test.group_names) == (
        (4 * N, 6),
        ("a", "b"),
        ("c",),
    )


@pytest.mark.parametrize(
    ("pattern", "message"),
    [("{label}_{group}_*", "does not fit 1 file, such as '.*odd'"), ("{person}_*", "cannot be")],
)
def test_a_bad_pattern_is_refused(lay_out, pattern, message):
    with pytest.raises(LufeError, match=message):
        read_table(lay_out(logs("a_b_1", "c_d_1", "odd")), options=ReadOptions(path=pattern))


def test_rename_merges_swaps_and_refuses_a_slip(read):
    swapped = read(CLEAN, options=ReadOptions.of(rename=["idle=walk", "walk=idle"]))
    assert swapped.labels[:3].tolist() == ["walk", "Größe", "idle"]
    assert read_like(swapped.source, swapped).labels.tolist() == swapped.labels.tolist()
    assert set(read(CLEAN, options=ReadOptions.of(rename={"Idle": "walk"})).labels) == {
        "walk",
        "Größe",
    }
    with pytest.raises(LufeError, match=r"names 'idel', which no row has.*among 'idle'"):
        read(CLEAN, options=ReadOptions.of(rename="idel=walk"))
    with pytest.raises(LufeError, match="only one name"):
        ReadOptions.of(rename="idle")


@pytest.mark.slow
def test_a_model_reads_later_folders_as_it_read_its_own(tmp_path, caplog):
    sizes, rows = {"stir": 1, "whisk": 1, "pour": 9}, ["x,y,z,subject,label"]
    for n, (path, (c, p)) in enumerate(sorted(crossed("{p}_{c}_{n}", classes=sizes).items())):
        lines = [",".join(map(str, row)) for row in values(n) * sizes[c]]
        for name in f"data/{path}", f"by-class/{c}/{n}", f"other/clip{n}":
            save(tmp_path / f"{name}.csv", text("x,y,z", *lines))
        rows += [*(f"{line},{p},{c.replace('whisk', 'stir')}" for line in lines), ""]
    data, saved = tmp_path / "data", tmp_path / "model.json"
    flags = [f"--{name}={value}" for name, value in QUICK.items() if name != "k"]
    said = lufe(
        "train",
        data,
        "-o",
        saved,
        "-k",
        2,
        "--window",
        10,
        *flags,
        "--path",
        "{group}_{label}_*",
        "--rename",
        "whisk=stir",
    )
    assert "groups, each held out in turn" in said.stdout
    model = lufe_edge.load(saved)
    assert (
        model.hash
        == lufe_edge.train(save(tmp_path / "plain.csv", text(*rows)), window=10, **QUICK).hash
    )
    assert model.score(data) == model.score(tmp_path / "by-class") > 0.95
    assert len(model.predict(tmp_path / "other")) == len(model.predict(data))
    with pytest.raises(LufeError, match="label"):
        model.score(tmp_path / "other")
    assert "do not fit '{group}_{label}_*'" in caplog.text
    assert lufe_edge.train(data, like=saved).hash == model.hash


@pytest.mark.parametrize("copy", ["jog.txt", "jog (1).csv", "Copy of jog.csv", "old/jog.csv"])
def test_a_file_saved_twice_is_passed_over(lay_out, caplog, copy):
    table = read_table(lay_out(logs("jog", "sit") | {copy: log(0).replace(",", ";")}))
    assert table.labels.tolist() == ["jog"] * N + ["sit"] * N
    assert "1 file saved twice" in caplog.text


def test_people_who_share_a_recording_are_named_in_training(lay_out, caplog):
    files = logs(*crossed("{p}/{c}_{n}", people=("s1", "s2", "s3", "s4")))
    files["s4/stir_1.csv"] = files["s2/stir_1.csv"]
    prepared(read_table(lay_out(files)))
    assert "count as one: 's2', 's4'" in caplog.text


def test_a_sensors_file_saved_twice_is_passed_over(lay_out):
    files = logs(
        *(f"{c}_Tag_{s}_25Hz_2.0.1" for c in ("jog", "sit") for s in ("Accelerometer", "Gyroscope"))
    )
    files["jog_Tag_Accelerometer_25Hz_2.0.11.csv"] = log(0)
    assert read_table(lay_out(files)).values.shape == (2 * N, 6)


def test_a_cut_off_file_is_skipped_as_its_refusal_advises(lay_out, caplog):
    files = {}
    for n, name in enumerate(["jog_1", "jog_2", "sit_1", "sit_2"]):
        np.save(array := io.BytesIO(), values(n))
        files[f"{name}.npy"] = array.getvalue()[: 300 if n == 1 else None]
    source = lay_out(files)
    with pytest.raises(LufeError, match=r"jog_2\.npy.*--skip-bad-rows"):
        read_table(source)
    assert len(read_table(source, options=ReadOptions(skip_bad_rows=True))) == 3 * N
    assert "jog_2.npy, which is cut off" in caplog.text


def test_a_refusal_does_not_advise_the_flag_that_was_given(read, tmp_path):
    table = read(CLEAN)
    later = save(
        tmp_path / "later.csv", text(HEADER, *(f"ovf,{row.partition(',')[2]}" for row in ROWS))
    )
    for skips in False, True:
        with pytest.raises(LufeError, match="holds 'ovf'") as stop:
            read_like(later, table, options=ReadOptions(skip_bad_rows=skips))
        assert ("--skip-bad-rows" in stop.value.remedy) != skips


def scaled(tmp_path, sizes, level=0):
    for n, (name, size) in enumerate(sizes.items()):
        rows = (values(n) / (10 if level else 1) + [0, 0, level]) * size
        save(tmp_path / f"{name}.csv", text("x,y,z", *(",".join(map(str, row)) for row in rows)))
    return read_table(tmp_path)


@pytest.mark.parametrize(
    ("odd", "level"),
    [({"jog_2": 8000}, 0), ({"jog_2": 1e-3, "sit_3": 1e-3}, 0), ({"jog_2": 9.81}, 1)],
)
def test_a_file_in_another_unit_stops_training(tmp_path, odd, level):
    sizes = {f"{c}_{n}": 1 for c in ("jog", "sit") for n in (1, 2, 3)} | odd
    with pytest.raises(LufeError, match=r"jog_2\.csv.* times (larger|smaller)"):
        check_recordings(scaled(tmp_path, sizes, level), 10)


@pytest.mark.parametrize("sizes", [(1, 1, 1, 5000), (1, 1, 300, 600), (1, 1, 1, 1, 1, 10)])
def test_a_class_may_be_far_stronger_than_another(tmp_path, sizes):
    names = [f"{'shake' if size > 100 or n > 3 else 'still'}_{n}" for n, size in enumerate(sizes)]
    table = scaled(tmp_path, dict(zip(names, sizes, strict=True)))
    check_recordings(table, 10)
    assert set(table.labels) == {"shake", "still"}


def test_a_target_before_its_window_is_asked_about(read):
    rng = np.random.default_rng(0)
    targets, windows = rng.uniform(20, 90, 30).round(1), rng.normal(size=(30, 12)).round(2)
    how = {"labelling": labelling_for("regress"), "options": ReadOptions(channels=3)}
    first, last = (
        text(*(" ".join(map(str, row)) for row in np.column_stack(parts)))
        for parts in ([targets, windows], [windows, targets])
    )
    with pytest.raises(LufeError, match="Give --label x1 if it is"):
        read(first, **how)
    for table in read(first, label="x1", **how), read(last, **how):
        np.testing.assert_array_equal(table.targets[::4], targets)
        np.testing.assert_array_equal(table.values, windows.reshape(-1, 3))


def test_sound_is_not_classified_sample_by_sample(tmp_path):
    for n, name in enumerate(["hum", "whine"]):
        wavfile.write(tmp_path / f"{name}.wav", 8000, (1000 * values(n)[:, 0]).astype(np.int16))
    with pytest.raises(LufeError, match=r"--sound.*--window"):
        lufe_edge.train(tmp_path)
