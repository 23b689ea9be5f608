import os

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
    monkeypatch.setattr(doctor, "TARGETS", {})
    real_access = os.access
    monkeypatch.setattr(os, "access", lambda path, mode: path == "mine" or real_access(path, mode))
    *_, mine, theirs = doctor.examine()
    assert (mine.works, mine.detail) == (True, "Uno; could be uno")
    assert (theirs.works, theirs.essential) == (False, True)
    assert "dialout" in theirs.detail
