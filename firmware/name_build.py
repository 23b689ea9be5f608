"""Run by PlatformIO. The firmware's greeting then names its board and its Arduino core."""

import re

from platformio.package.version import get_original_version
from SCons.Script import DefaultEnvironment

LONGEST = 64  # characters; the cost of the firmware allows for no more

env = DefaultEnvironment()


def core():
    for package in env.PioPlatform().dump_used_packages():
        if package["name"].startswith("framework-"):
            # PlatformIO numbers a core's version 2.0.17 as 3.20017.x.
            version = package["version"].partition("+")[0]
            name = package["name"].removeprefix("framework-")
            return f"{name}@{get_original_version(version) or version}"
    return env.BoardConfig().get("build.core_name", "")


# Nothing is left that a shell would read, on any system.
text = re.sub(r"[^\w@./-]", "_", f"{env['PIOENV'][:32]}/{core()}", flags=re.ASCII)
env.Append(CPPDEFINES=[("LUFE_BUILD", env.StringifyMacro(text[:LONGEST]))])
