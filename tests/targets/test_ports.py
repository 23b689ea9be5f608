from dataclasses import replace

import pytest

from lufe_edge.boards import find_board
from lufe_edge.device import flashing
from lufe_edge.device.link.ports import UsbPort, choose_port, follow_port
from lufe_edge.errors import LufeError

UNO = UsbPort("/dev/ttyACM0", "Arduino Uno", "2341:0043", "A1", "1-1")
CLONE = UsbPort("/dev/ttyUSB0", "USB Serial", "1a86:7523", None, "1-2")
MODEM = UsbPort("/dev/ttyACM1", "LTE modem", "12d1:1506", "M", "1-3")
LEONARDO = UsbPort("COM4", "Arduino Leonardo", "2341:8036")


def test_the_only_plausible_port_is_chosen():
    assert choose_port(find_board("uno"), [MODEM, UNO, LEONARDO]) == UNO.name


@pytest.mark.parametrize(
    ("ports", "words"),
    [
        ([], "No board is attached.*--build-only"),
        ([MODEM], r"No ports look like uno.*--port: /dev/ttyACM1 \(LTE modem"),
        ([UNO, MODEM, CLONE], r"2 ports look like uno.*ttyACM0 \(Arduino Uno[^/]*/dev/ttyUSB0"),
    ],
)
def test_otherwise_the_choices_are_listed(ports, words):
    with pytest.raises(LufeError, match=words):
        choose_port(find_board("uno"), ports)


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize(
    ("board", "usb_id", "right"),
    [
        ("esp32-s3", "303a:1001", "esp32-s3-devkitc-1-usb"),
        ("esp32-c3-usb", "10c4:ea60", "esp32-c3-devkitm-1"),
    ],
)
def test_a_cable_in_an_esp32s_other_socket(board, usb_id, right, named, monkeypatch):
    port = UsbPort("a port", "a board", usb_id)
    monkeypatch.setattr(flashing, "usb_ports", lambda: [port])
    with pytest.raises(LufeError, match=f"Use --board {right}, or move the cable"):
        flashing.usable_port(find_board(board), port.name if named else None, 115200)


@pytest.mark.parametrize(
    ("board", "before", "now", "expected"),
    [
        ("uno", [UNO, CLONE], [UNO, CLONE], UNO.name),
        ("uno", [UNO, CLONE], [CLONE], None),  # never the other board
        ("uno", [UNO], [replace(UNO, name="/dev/ttyACM2", socket=None)], "/dev/ttyACM2"),
        ("uno", [CLONE], [replace(CLONE, name="/dev/ttyUSB1"), UNO], "/dev/ttyUSB1"),
        ("uno", [UNO], [replace(MODEM, name=UNO.name), replace(UNO, name="/dev/x")], "/dev/x"),
        ("leonardo", [LEONARDO], [replace(LEONARDO, name="COM7"), MODEM], "COM7"),
        ("leonardo", [LEONARDO], [replace(LEONARDO, name=n) for n in ("COM7", "COM8")], None),
    ],
)
def test_a_board_is_followed_to_its_new_port(board, before, now, expected):
    assert follow_port(before[0].name, find_board(board), before, now) == expected


def test_a_port_that_is_not_usb_stays():
    assert follow_port("/dev/pts/3", find_board("uno"), [UNO], [CLONE]) == "/dev/pts/3"
