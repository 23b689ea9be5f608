"""Exported libraries, built by real compilers with nothing of this project in reach."""

import errno
import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from platformio.package.manifest.parser import ManifestParserFactory
from platformio.package.manifest.schema import ManifestSchema

from lufe_edge.boards import find_board
from lufe_edge.codegen.packages import Format, export
from lufe_edge.codegen.rendering import c_list, c_string
from lufe_edge.device.build.firmware import build_sketch
from lufe_edge.device.build.toolchains import ARDUINO_AVR
from lufe_edge.device.link.transport import open_serial
from lufe_edge.device.run.simulator import simulate
from lufe_edge.errors import LufeError
from lufe_edge.model import save
from tests.anomaly.models import as_detector
from tests.models import random_model, random_signal_model
from tests.support import STRICT, lufe, require

AWKWARD = ["LOW", "B1", "PI", 'a"b', "*/", "??/", "back\\", "new\nline", "Größe"]
C99, GNU11 = ["-x", "c", "-std=c99"], ["-x", "c++", "-std=gnu++11"]


def awkward_table(seed=0):
    return random_model(seed, k=9, n_classes=9, centres=4, names=AWKWARD, classes=AWKWARD)


def awkward_signal():
    model = random_signal_model(n_classes=9, classes=AWKWARD)
    channels = ["??/", "back\\", "*/\n#error"]
    return model.replace(columns=channels, front=model.front.replace(channels=channels))


def awkward_detector():
    return as_detector(awkward_table())


every_kind = pytest.mark.parametrize("make", [awkward_table, awkward_signal, awkward_detector])


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "my libraries" / "a model"


def label_of_zeros(model):
    rows = np.zeros((getattr(model.front, "window", 1), len(model.inputs)))
    return model.classes[model.answer(rows).classes[0]]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def sensors_of_zeros(model, folder):
    """For a model with more inputs than an Uno has pins. Its names are in the opposite order."""
    (path := folder / "zeros.h").write_text(f"""
#define SAMPLES_PER_SECOND {model.front.sample_rate or 100}
#define MICROSECONDS_TO_READ 0
constexpr const char *SENSOR_NAMES[] = {c_list(map(c_string, model.inputs[::-1]))};
void startSensors() {{}}
void readSensors(float *readings) {{ memset(readings, 0, 4 * {len(model.inputs)}); }}
""")
    return path


def printed_on_an_uno(sketch, libraries, build_folder, count=1):
    require("avr-gcc")
    uno = find_board("uno")
    build = build_sketch(sketch, uno, build_folder, libraries)
    assert "warning" not in build.log
    with simulate(uno, build.image, paced=False) as board, open_serial(board.port) as port:
        data = b""
        for _ in range(3000):
            if (data := data + port.read()).count(b"\r\n") >= count:
                break
    return data.decode().split("\r\n")[:count]


@pytest.mark.slow
def test_the_sketch_runs_on_a_simulated_uno(folder, tmp_path):
    model = awkward_table()
    export(model, folder, "gestures", "platformio", sensors=sensors_of_zeros(model, tmp_path))
    sketch = folder / "examples" / "ReadSensors"
    (line,) = printed_on_an_uno(sketch, [folder], tmp_path / "a build")
    assert line.split(" (")[0] == label_of_zeros(model)


@pytest.mark.slow
@every_kind
def test_the_sketch_compiles_strictly_against_the_avr_core(make, folder, tmp_path):
    require("avr-g++")
    export(model := make(), folder, format="arduino", sensors=sensors_of_zeros(model, tmp_path))
    core = [ARDUINO_AVR / "cores" / "arduino", ARDUINO_AVR / "variants" / "standard"]
    options = ["-mmcu=atmega328p", "-DF_CPU=16000000L", "-Os", "-Wall", "-Wextra", "-Werror"]
    options += [f"-I{folder / 'src'}", *(f"-I{path}" for path in core), "-c"]
    for language, source in [
        (GNU11, folder / "examples" / "ReadSensors" / "ReadSensors.ino"),
        (C99, folder / "src" / "model.c"),
    ]:
        subprocess.run(["avr-gcc", *options, *language, source], cwd=folder, check=True)


@pytest.mark.slow
@every_kind
def test_the_esp_idf_example_builds_and_runs_on_the_host(make, folder, tmp_path):
    require("cc", "c++")
    export(model := make(), folder, "gestures", "esp-idf")
    main = folder / "examples" / "read_sensors" / "main" / "main.c"
    options = [*STRICT, f"-I{folder / 'src'}"]
    subprocess.run(["c++", *options, *GNU11, "-fsyntax-only", main], check=True)
    (start := tmp_path / "start.c").write_text("void app_main(void); int main(void) {app_main();}")
    sources = [main, start, *folder.glob("src/*.c")]
    subprocess.run(["cc", *options, *C99, *sources, "-o", tmp_path / "app"], check=True)
    expected = label_of_zeros(model).encode()
    with subprocess.Popen([tmp_path / "app"], stdout=subprocess.PIPE) as app:
        try:
            assert app.stdout.read(len(expected)) == expected
        finally:
            app.kill()
    assert 'idf_component_register(SRC_DIRS "src"' in (folder / "CMakeLists.txt").read_text()


@pytest.mark.slow
def test_two_models_live_in_one_sketch(tmp_path):
    first = random_model(1, classes=["up", "down", "still"], bits=8)
    second = random_signal_model(n_classes=2, classes=["quiet", "loud"])
    libraries = [tmp_path / "motion", tmp_path / "sound"]
    for model, library in zip((first, second), libraries, strict=True):
        export(model, library, library.name, "arduino")
    (sketch := tmp_path / "Both").mkdir()
    (sketch / "Both.ino").write_text("""
#include <motion.h>
#include <sound.h>
void setup() {
  float zeros[MOTION_N_VALUES + SOUND_N_VALUES] = {0};
  char label[MOTION_LABEL_SIZE + SOUND_LABEL_SIZE];
  Serial.begin(115200);
  Serial.println(motion_label(motion_predict(zeros), label));
  while (!sound_push(zeros)) {}
  Serial.println(sound_label(sound_result().label, label));
}
void loop() {}
""")
    lines = printed_on_an_uno(sketch, libraries, tmp_path / "build", count=2)
    assert lines == [label_of_zeros(first), label_of_zeros(second)]


def test_the_manifests_are_complete(tmp_path):
    for format in ("arduino", "platformio"):
        export(awkward_table(), tmp_path / format, "gestures", format)
        manifest = ManifestParserFactory.new_from_dir(str(tmp_path / format)).as_dict()
        assert (manifest["name"], manifest["version"]) == ("gestures", "1.0.0")
        ManifestSchema().load_manifest(manifest)  # as PlatformIO does when it installs one
        assert [example["name"] for example in manifest["examples"]] == ["ReadSensors"]
    lines = (tmp_path / "arduino" / "library.properties").read_text().splitlines()
    needed = {"name", "version", "author", "maintainer", "sentence", "paragraph", "url"}
    assert needed <= {
        key for key, value in (each.split("=") for each in lines if "=" in each) if value
    }
    assert json.loads((tmp_path / "platformio" / "library.json").read_text())["frameworks"] == "*"


def test_the_command_writes_a_flat_folder_that_builds(folder, tmp_path):
    require("cc")
    save(model := awkward_table(), tmp_path / "model.json")
    assert "include model.h" in lufe("export", tmp_path / "model.json", "-o", folder).stdout
    (tmp_path / "main.c").write_text(
        '#include "model.h"\n'
        "int main(void) { static float v[MODEL_N_INPUTS]; return 10 + model_predict(v); }\n"
    )
    command = ["cc", *STRICT, "-I", folder, *folder.glob("*.c"), "main.c", "-o", "app"]
    subprocess.run(command, cwd=tmp_path, check=True)
    status = subprocess.run([tmp_path / "app"]).returncode
    assert model.classes[status - 10] == label_of_zeros(model)


@pytest.mark.parametrize("format", Format)
def test_a_second_export_replaces_the_first_and_nothing_else(format, tmp_path):
    export(awkward_table(1), tmp_path / "used", format=format)
    (tmp_path / "used" / "notes.txt").write_text("mine")
    export(awkward_table(2), tmp_path / "used", format=format)
    fresh = export(awkward_table(2), tmp_path / "fresh", format=format)
    expected = {
        tmp_path / "used" / p.relative_to(tmp_path / "fresh"): p.read_bytes() for p in fresh
    }
    assert contents(tmp_path / "used") == expected | {tmp_path / "used" / "notes.txt": b"mine"}


def test_an_edited_example_is_kept_unless_forced(folder, caplog):
    export(awkward_table(), folder, format="arduino")
    sketch = folder / "examples" / "ReadSensors" / "ReadSensors.ino"
    sketch.write_bytes(edited := sketch.read_bytes().replace(b"115200", b"9600"))
    export(model := awkward_table(1), folder, format="arduino")
    assert sketch.read_bytes() == edited
    assert "Kept your changes" in caplog.text
    assert model.hash in (folder / "src" / "model.h").read_text()
    assert sketch in export(model, folder, format="arduino", force=True)
    assert sketch.read_bytes() != edited
    assert sketch.with_name("ReadSensors.ino.old").read_bytes() == edited


@pytest.mark.parametrize(
    ("format", "path"), [("c", "model.c"), ("arduino", "README.md"), ("esp-idf", "CMakeLists.txt")]
)
def test_somebody_elses_file_stops_the_export(format, path, tmp_path):
    (tmp_path / path).write_text("My project uses lufe-edge")
    with pytest.raises(LufeError, match=f"{path} exists, and lufe-edge did not write it"):
        export(random_model(), tmp_path, format=format)
    assert contents(tmp_path) == {tmp_path / path: b"My project uses lufe-edge"}


def test_a_full_disk_leaves_things_as_they_were(tmp_path, monkeypatch):
    export(random_model(1), tmp_path / "old")
    before, write_bytes = contents(tmp_path), Path.write_bytes

    def fill_up(path, data):
        if b"lufe_flash_u8(address)" in data:
            raise OSError(errno.ENOSPC, "No space left on device")
        return write_bytes(path, data)

    monkeypatch.setattr(Path, "write_bytes", fill_up)
    for name in ("old", "new"):
        with pytest.raises(LufeError, match="No space left"):
            export(random_model(2), tmp_path / name)
    assert contents(tmp_path) == before
    assert not (tmp_path / "new").exists()


def test_bad_arguments(tmp_path):
    (tmp_path / "file").touch()
    for arguments, message in [
        ((tmp_path / "new", "../up"), "cannot be used in C"),
        ((tmp_path / "new", "model", "zip"), "no format 'zip'. Choose one of c, arduino"),
        ((tmp_path / "file",), "Cannot write to"),
    ]:
        with pytest.raises(LufeError, match=message):
            export(random_model(), *arguments)
    assert not (tmp_path / "new").exists()
