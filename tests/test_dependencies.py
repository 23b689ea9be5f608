"""What pyproject.toml asks for, on computers other than this one."""

import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

PROJECT = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text("utf-8"))
WANTED = list(map(Requirement, PROJECT["project"]["dependencies"]))


def mac(darwin):
    return "darwin", "arm64", f"Darwin Kernel Version {darwin}.6.0: Mon Jul 29 21:14:30 PDT 2024"


LINUX, WINDOWS_ON_ARM = ("linux", "x86_64", "#1 SMP"), ("win32", "ARM64", "10.0.26100")


@pytest.mark.parametrize(
    ("python", "computer", "versions"),
    [
        ("3.11", LINUX, [">=1.3.1"]),
        ("3.14", mac(24), [">=1.3.1"]),
        ("3.12", mac(23), ["==1.3.2"]),  # macOS 14
        ("3.13", mac(23), []),
        ("3.15", LINUX, []),
        ("3.12", WINDOWS_ON_ARM, []),
    ],
)
def test_cvxopt_is_asked_for_only_where_it_has_a_wheel(python, computer, versions):
    names = "sys_platform", "platform_machine", "platform_version"
    there = dict(zip(names, computer, strict=True), python_version=python)
    asked = [each for each in WANTED if each.name == "cvxopt" and each.marker.evaluate(there)]
    assert [str(each.specifier) for each in asked] == versions


def test_every_dependency_states_its_lowest_version():
    assert all(each.specifier for each in WANTED)


def test_what_platformios_esptool_imports_is_installed_with_it():
    assert {"intelhex", "pyserial"} <= {each.name for each in WANTED if not each.marker}
