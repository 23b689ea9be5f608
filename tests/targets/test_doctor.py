import os
import platform
import sys

import pytest

from lufe_edge.device import doctor
from lufe_edge.device.link.ports import UsbPort
from lufe_edge.device.run.targets import TARGETS
from tests.support import lufe
from tests.targets.tools import require_arduino, require_target


@pytest.mark.slow
def test_working_tools_are_found():
    require_arduino()
    for target in TARGETS:
        require_target(target)
    findings = {finding.subject: finding for finding in doctor.examine()}
    subjects = ["flash", "simulate", *(f"verify --target {target}" for target in TARGETS)]
    assert all(findings[subject].works for subject in subjects)


@pytest.mark.slow
def test_missing_tools_come_with_their_packages(monkeypatch):
    monkeypatch.setenv("PATH", "")
    report = lufe("doctor").stdout
    assert "no  verify --target rv32" in report
    assert "sudo apt install gcc-riscv64-unknown-elf" in report


def test_a_port_without_permission_is_an_essential_fault(monkeypatch):
    ports = [UsbPort("mine", "Uno", "2341:0043"), UsbPort("theirs", "Uno", "2341:0043")]
    monkeypatch.setattr(doctor, "usb_ports", lambda: ports)
    real_access = os.access
    monkeypatch.setattr(os, "access", lambda path, mode: path == "mine" or real_access(path, mode))
    *_, mine, theirs = doctor.attached()
    assert (mine.works, mine.detail) == (True, "Uno; could be uno")
    assert (theirs.works, theirs.essential) == (False, True)
    assert "dialout" in theirs.detail


def faults():
    return {found.subject: found.detail for found in doctor.installed() if not found.works}


@pytest.mark.parametrize(
    ("module", "subject"), [("cvxopt", "train --learner svm+"), ("intelhex", "flash an ESP32")]
)
def test_a_missing_library_comes_with_what_it_costs(module, subject, monkeypatch):
    assert subject not in faults()
    monkeypatch.setitem(sys.modules, module, None)
    assert f"pip install {module}" in faults()[subject]


def test_a_library_that_is_too_old_is_named(monkeypatch):
    monkeypatch.setattr(doctor, "requires", lambda name: ["numpy>=2", "pydantic>=99"])
    assert 'pip install "pydantic>=99"' in faults()["installation"]


@pytest.mark.parametrize("status", [0, 1])
def test_apple_silicon_is_asked_for_rosetta(status, tmp_path, monkeypatch):
    (tmp_path / "arch").write_text(f"#!/bin/sh\nexit {status}\n")
    (tmp_path / "arch").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    monkeypatch.setattr(platform, "machine", lambda: "arm64")
    assert ("--install-rosetta" in faults().get("flash on Apple silicon", "")) == bool(status)
