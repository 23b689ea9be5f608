"""Boards whose bootloader is a USB device of its own. The bus and the uploader are stand-ins."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from lufe_edge.boards import find_board
from lufe_edge.device import doctor, flashing
from lufe_edge.device.build.firmware import Build
from lufe_edge.device.build.project import Project, Toolchain
from lufe_edge.device.link import ports, transport
from lufe_edge.device.link.client import connect
from lufe_edge.device.link.ports import UsbPort
from lufe_edge.errors import LufeError
from tests.models import random_model

MODEL = random_model()
PICO, LEONARDO = find_board("pico"), find_board("leonardo")
SKETCH = UsbPort("a port", "Arduino Leonardo", "2341:8036", socket="1-2")
CATERINA = replace(SKETCH, usb_id="2341:0036")


@pytest.fixture
def mount(tmp_path, monkeypatch):
    """Mounts a drive as a Pico's boot ROM shows it."""
    mounted = [SimpleNamespace(mountpoint=tmp_path)]
    monkeypatch.setattr(ports, "disk_partitions", lambda: mounted)

    def mount(name, board_id="RPI-RP2"):
        (drive := tmp_path / name).mkdir()
        (drive / "INFO_UF2.TXT").write_text(f"UF2 Bootloader v3.0\nBoard-ID: {board_id}\n")
        mounted.append(SimpleNamespace(mountpoint=drive))
        return drive

    return mount


@pytest.fixture
def pico_build(tmp_path, monkeypatch):
    monkeypatch.setenv("LUFE_EDGE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(flashing, "usb_ports", list)
    monkeypatch.setattr(flashing, "confirm", lambda *arguments: "its new port")
    project = Project(tmp_path / "project", PICO, Toolchain.PLATFORMIO)
    project.products.mkdir(parents=True)
    (project.products / "firmware.uf2").write_bytes(b"UF2\n")
    return Build(project, 0, 0)


def without_picotools_driver(monkeypatch, meanwhile=lambda: None):
    def run(*arguments, timeout):
        meanwhile()
        return False, "No accessible RP2040 devices in BOOTSEL mode\n*** [upload] Error 1\n"

    monkeypatch.setattr(Project, "run", run)


def test_a_new_pico_has_no_port_and_takes_the_image_on_its_drive(pico_build, mount):
    drive, pico_2 = mount("RPI-RP2"), mount("RP2350", "RP2350")
    assert flashing.usable_port(PICO, None, 115200) is None
    assert flashing.upload_and_confirm(pico_build, MODEL, None, 115200) == "its new port"
    assert (drive / "firmware.uf2").read_bytes() == b"UF2\n"
    assert not list(pico_2.glob("*.uf2"))


def test_a_failed_upload_goes_on_by_the_drive_that_it_brought_up(pico_build, mount, monkeypatch):
    another_board = mount("first")
    without_picotools_driver(monkeypatch, lambda: mount("second"))
    flashing.upload_and_confirm(pico_build, MODEL, "a port", 115200)
    assert (another_board.with_name("second") / "firmware.uf2").exists()
    assert not list(another_board.glob("*.uf2"))


def test_with_no_drive_the_image_is_kept_and_named(pico_build, mount, monkeypatch):
    without_picotools_driver(monkeypatch)
    with pytest.raises(LufeError, match=r"bootloader.*kept as.*BOOTSEL") as raised:
        flashing.upload_and_confirm(pico_build, MODEL, "a port", 115200)
    kept = Path(str(raised.value).split("kept as ")[1].partition(", to copy")[0])
    assert kept.read_bytes() == b"UF2\n"
    assert not kept.is_relative_to(pico_build.project.folder)


def test_a_new_teensy_is_flashed_with_no_port(monkeypatch):
    monkeypatch.setattr(flashing, "usb_ports", lambda: [SKETCH])
    assert flashing.usable_port(find_board("teensy"), None, 115200) is None


@pytest.fixture
def opened(monkeypatch):
    """The USB id that each port had when it was opened. None of them opens."""
    bus, ids = [CATERINA], []

    def refuse(name, baud):
        ids.append(bus[0].usb_id)
        raise LufeError("It is a stand-in", "Look at the list")

    monkeypatch.setattr(transport, "SerialTransport", refuse)
    monkeypatch.setattr(transport, "usb_ports", lambda: bus)
    return bus, ids


def test_after_an_upload_a_leonardo_is_greeted_only_once_its_sketch_runs(opened, monkeypatch):
    bus, ids = opened
    sightings = iter([CATERINA] * 3)

    def look():
        bus[0] = next(sightings, SKETCH)
        return bus

    monkeypatch.setattr(flashing, "usb_ports", look)
    monkeypatch.setattr(flashing, "_RETRY_SECONDS", 0.001)
    monkeypatch.setattr(flashing, "RETURN_SECONDS", 0.5)
    with pytest.raises(LufeError, match="stand-in"):
        flashing.confirm(MODEL, LEONARDO, SKETCH.name, 115200, [SKETCH])
    assert set(ids) == {SKETCH.usb_id}


@pytest.mark.parametrize("usb_id", [CATERINA.usb_id, "2341:0037"], ids=["Leonardo", "Micro"])
def test_no_other_command_opens_a_leonardos_bootloader(opened, usb_id):
    opened[0][0] = replace(CATERINA, usb_id=usb_id)
    with pytest.raises(LufeError, match="bootloader of leonardo"), connect(CATERINA.name, MODEL):
        pass
    assert opened[1] == []


def test_doctor_names_both_kinds_of_bootloader(mount, tmp_path, monkeypatch):
    (port := tmp_path / "port").touch()
    monkeypatch.setattr(doctor, "usb_ports", lambda: [replace(CATERINA, name=str(port))])
    drive = mount("RPI-RP2")
    details = {finding.subject: finding.detail for finding in doctor.attached()}
    assert "flash --board pico`" in details[str(drive)]
    assert "a bootloader" in details[str(port)]
