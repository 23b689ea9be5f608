import json
import re
import subprocess
from configparser import ConfigParser

import pytest
from platformio.package.vcsclient import VCSClientFactory

from lufe_edge.boards import Evidence, all_boards, find_board
from lufe_edge.device.run.targets import TARGETS
from lufe_edge.errors import LufeError
from lufe_edge.files import packaged
from tests.support import lufe, require

OWN_BOARD = """
name = "Blue Pill"
cpu = "cortex-m0"
clock_hz = 72_000_000
flash = 65_536
ram = 20_480
platform = "ststm32"
board = "bluepill_f103c8"
usb_ids = ["0483:57AB"]
"""


@pytest.mark.parametrize(
    ("name", "board_id", "flash", "ram"),
    [
        ("uno", "uno", 32256, 2048),
        ("MEGA", "megaatmega2560", 253952, 8192),
        ("nano", "nanoatmega328new", 30720, 2048),
        ("esp32", "esp32dev", 1310720, 327680),
        ("uno-r4", "uno_r4_minima", 262144 - 0x4000, 32768 - 0x2000 - 0x400 - 0x100),
        ("pico2", "rpipico2", 4194304 - 4096, 524288),
        ("teensy", "teensy40", 2031616, 524288),
        ("nucleo", "nucleo_f411re", 524288, 131072),
        ("xiao", "xiao-nrf52840", 811008, 237568),
        ("esp8266", "nodemcuv2", 1044464, 81920),
    ],
)
def test_a_board_is_found_by_id_or_alias(name, board_id, flash, ram):
    board = find_board(name)
    assert (board.id, board.flash, board.ram) == (board_id, flash, ram)


def test_every_name_means_one_board_and_twins_exist():
    boards = all_boards()
    names = [name for board in boards for name in (board.id, *board.aliases)]
    assert len(set(names)) == len(names)
    assert all(find_board(board.twin).twin == board.id for board in boards if board.twin)


@pytest.mark.parametrize("chip", ["esp32-s3", "esp32-c3"])
def test_native_usb_profiles_redirect_serial(chip):
    uart, usb = find_board(chip), find_board(f"{chip}-usb")
    assert usb.board == uart.board
    assert set(usb.build_flags) == {"-DARDUINO_USB_MODE=1", "-DARDUINO_USB_CDC_ON_BOOT=1"}
    assert not uart.build_flags
    assert not set(uart.usb_ids) & set(usb.usb_ids)


def test_no_board_claims_more_than_can_be_run():
    for board in all_boards():
        if board.avr:
            assert board.tested == (Evidence.FLASHED if board.avr.bootloader else Evidence.BUILT)
        else:
            assert board.tested == Evidence.INSTRUCTION_SET
            assert board.cpu in TARGETS


def test_every_platform_is_pinned():
    for board in all_boards():
        assert re.search(r"[@#](\d+\.\d+\.\d+|[0-9a-f]{40})$", board.platform), board.id


def test_the_xiaos_pin_is_a_tag_that_platformio_can_fetch(tmp_path):
    """A repository here stands in for Seeed's, with the one tag that is known to be there."""
    require("git")
    who = "-c", "user.name=test", "-c", "user.email=test@example.com"
    commit = [*who, "commit", "--no-gpg-sign", "--allow-empty", "-m", "Release"]
    for words in ["init"], commit, ["tag", "--no-sign", "1.0.0"]:
        subprocess.run(["git", *words], cwd=tmp_path, check=True, capture_output=True)
    tag = find_board("xiao").platform.partition("#")[2]
    (clone := tmp_path / "clone").mkdir()
    assert VCSClientFactory.new(str(clone), f"git+{tmp_path.as_uri()}#{tag}").export()


def test_the_stock_environments_agree_with_the_board_files():
    settings = ConfigParser()
    settings.read(packaged("firmware") / "platformio.ini")
    for name in ("uno", "megaatmega2560", "esp32dev"):
        board = find_board(name)
        assert dict(settings[f"env:{name}"]) == {"platform": board.platform, "board": board.board}


@pytest.mark.parametrize("name", ["pill.toml", "my pill (2).TOML", "Größe.toml", ".toml"])
def test_a_user_can_describe_a_board_in_notepad(tmp_path, name):
    (tmp_path / name).write_text(OWN_BOARD, encoding="utf-8-sig", newline="\r\n")
    board = find_board(tmp_path / name)
    assert (board.board, board.flash, board.usb_ids) == ("bluepill_f103c8", 65536, ("0483:57ab",))
    assert board.tested == Evidence.NOTHING


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("ram = 20_480", "", "ram: field required"),
        ("ram = 20_480", "ram = 0", "ram: input should be greater than 0"),
        ("ram = 20_480", "ram = 20 KB", "is not TOML"),
        ("flash", "flsah", "flsah: extra inputs"),
        ("ram = 20_480", 'ram = 1\nsettings = ["serial"]', "settings.0: string should match"),
        ("cortex-m0", "z80", "cpu: input should be 'avr'"),
        ("ststm32", r"ststm32\nextra_scripts = x.py", "platform: string should match"),
    ],
)
def test_a_faulty_board_file_is_refused_by_field(tmp_path, old, new, words):
    (tmp_path / "pill.toml").write_text(OWN_BOARD.replace(old, new))
    with pytest.raises(LufeError, match=words):
        find_board(tmp_path / "pill.toml")


def test_an_unknown_board_gets_the_choices(tmp_path):
    with pytest.raises(LufeError, match=r"no board called 'due'.*leonardo"):
        find_board("due")
    with pytest.raises(LufeError, match="Cannot read"):
        find_board(tmp_path / "absent.toml")


def test_the_command_says_what_was_run_for_each():
    lines = {line.split()[0]: line for line in lufe("boards").stdout.splitlines() if line}
    assert "flashed in simulation" in lines["uno"]
    assert "built only" in lines["leonardo"]
    assert "instruction set only" in lines["esp32-s3-devkitc-1-usb"]
    listed = json.loads(lufe("boards", "--json").stdout)
    assert [board["id"] for board in listed] == [board.id for board in all_boards()]
