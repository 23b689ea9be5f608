"""Each failure's message, from a replay of what the tools print.

avrdude's words were recorded from version 7.1, on pseudo-terminals and simulated boards. The others
are the lines that esptool, PlatformIO and the linker are known to print.
"""

import subprocess
from pathlib import Path

import pytest

from lufe_edge.boards import find_board
from lufe_edge.device.build.firmware import Build, build_firmware
from lufe_edge.device.build.project import Project, Toolchain
from lufe_edge.errors import LufeError
from tests.models import random_model

PORT = "/dev/ttyUSB0"
NO_DTR = 'avrdude OS error: ioctl("TIOCMGET"): Inappropriate ioctl for device\n'
NO_SYNC = f"""{NO_DTR}avrdude error: programmer is not responding
avrdude warning: attempt 1 of 10: not in sync: resp=0x00
"""
ESPTOOL_CANNOT_OPEN = (
    f"A fatal error occurred: Could not open {PORT}, the port is busy or doesn't exist.\n"
)


def avrdude_cannot_open(why):
    return f"""avrdude OS error: cannot open port {PORT}: {why}
avrdude error: unable to open programmer arduino on port {PORT}
"""


UPLOADS = {
    "no permission": ("uno", avrdude_cannot_open("Permission denied"), "no permission.*dialout"),
    "busy": ("uno", avrdude_cannot_open("Device or resource busy"), "busy.*serial monitor"),
    "unplugged": ("uno", avrdude_cannot_open("No such file or directory"), "no port /dev/ttyUSB0"),
    "old Nano as new": ("nano", NO_SYNC, "the other one. Try --board nanoatmega328 "),
    "new Nano as old": ("nano-old", NO_SYNC, "the other one. Try --board nanoatmega328new "),
    "silent Uno": ("uno", NO_SYNC, "No Arduino Uno bootloader answered.*pins 0 and 1"),
    "Uno as Mega": (
        "mega",
        f"{NO_DTR}avrdude error: timeout\navrdude error: timeout communicating with programmer\n",
        "No Arduino Mega 2560 bootloader answered.*Check --board",
    ),
    "ESP32 running its program": (
        "esp32",
        "Connecting......\n\nA fatal error occurred: Failed to connect to ESP32: Wrong boot mode"
        " detected (0x13)! The chip needs to be in download mode.\n*** [upload] Error 2\n",
        "not in boot mode.*BOOT button",
    ),
    "ESP32 silent": (
        "esp32-s3",
        "A fatal error occurred: Failed to connect to ESP32-S3: No serial data received.\n",
        "not in boot mode.*BOOT button",
    ),
    "another ESP32": (
        "esp32",
        "A fatal error occurred: This chip is ESP32-C3 not ESP32. Wrong --chip argument?\n",
        "not that of esp32dev.*--board",
    ),
    "ESP32 locked": (
        "esp32",
        f"{ESPTOOL_CANNOT_OPEN}([Errno 11] Could not exclusively lock port {PORT})\n",
        "is busy",
    ),
    "ESP32 busy on Windows": (
        "esp32",
        f"{ESPTOOL_CANNOT_OPEN}(could not open port: PermissionError(13, 'Access is denied.'))\n",
        "is busy",
    ),
    "ESP32 without permission": (
        "esp32",
        f"{ESPTOOL_CANNOT_OPEN}([Errno 13] Permission denied: '{PORT}')\n",
        "no permission",
    ),
    "no USB bootloader": (
        "leonardo",
        "Waiting for the new upload port...\nError: Couldn't find a board on the selected port.\n",
        "did not start its bootloader.*reset button",
    ),
    "a missing uploader": (
        "esp32",
        "Error: [Errno 2] No such file or directory: 'esptool.py'\n",
        "The upload failed: .*esptool.py",
    ),
    "something new": ("uno", "Uploading\nError: the moon is full.\n", "failed: Error: the moon"),
}

NO_NETWORK = "Platform Manager: Installing atmelavr\nHTTPClientError: \n"

BUILDS = {
    "no network": ("uno", NO_NETWORK, "could not download.*--toolchain system", 2),
    "no network, and no AVR": ("esp32", NO_NETWORK, "espressif32.*if need be \\(full", 2),
    "Apple silicon": (
        "uno",
        "sh: toolchain-atmelavr/bin/avr-g++: Bad CPU type in executable\n*** Error 126\n",
        "for Intel Macs.*install-rosetta.*--toolchain system",
        2,
    ),
    "no intelhex": (
        "esp32",
        "ModuleNotFoundError: No module named 'intelhex'\n*** [bootloader.bin] Error 1\n",
        "pip install intelhex",
        2,
    ),
    "unknown board": ("pico", "UnknownBoard: Unknown board ID 'pico'\n", "no board 'pico'", 2),
    "over the size": (
        "uno",
        "Error: The program size (32500 bytes) is greater than maximum allowed (32256 bytes)\n",
        "needs 32,500 bytes of flash, and uno has 32,256",
        1,
    ),
    "flash overflows": (
        "nano33ble",
        "ld: region `FLASH' overflowed by 1000 bytes\n",
        "needs 984,040 bytes of flash",
        1,
    ),
    "an AVR's flash overflows": (
        "uno",
        "ld: region `text' overflowed by 1000 bytes\n",
        "needs 33,768 bytes of flash, and uno has 32,256",
        1,
    ),
    "RAM overflows": (
        "uno",
        "ld: address 0x800a00 of firmware.elf section `.bss' is not within region `data'\n",
        "needs 2,304 bytes of RAM.*uno has 2,048",
        1,
    ),
    "compiler error": ("uno", "a.c:1:2: error: stray '#'\n", "failed: a.c:1:2: error: stray", 2),
}


def replay(monkeypatch, log):
    failed = subprocess.CompletedProcess([], 1, log.encode())
    monkeypatch.setattr(subprocess, "run", lambda *arguments, **options: failed)


def assert_one_line_with_log(error, log):
    assert "\n" not in str(error)
    assert log in Path(error.remedy.split("(full log: ")[1].removesuffix(")")).read_text()


@pytest.mark.parametrize(("board", "log", "words"), UPLOADS.values(), ids=UPLOADS)
def test_a_failed_upload(board, log, words, tmp_path, monkeypatch):
    build = Build(Project(tmp_path, find_board(board), Toolchain.PLATFORMIO), 0, 0)
    replay(monkeypatch, log)
    with pytest.raises(LufeError, match=words) as raised:
        build.upload(PORT)
    assert_one_line_with_log(raised.value, log)


@pytest.mark.parametrize(("board", "log", "words", "status"), BUILDS.values(), ids=BUILDS)
def test_a_failed_build(board, log, words, status, tmp_path, monkeypatch):
    replay(monkeypatch, log)
    with pytest.raises(LufeError, match=words) as raised:
        build_firmware(random_model(), find_board(board), tmp_path, "platformio")
    assert raised.value.exit_code == status
    assert_one_line_with_log(raised.value, log)
