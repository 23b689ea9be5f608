"""Skip a test whose compiler or simulator is missing."""

from lufe_edge.boards import find_board
from lufe_edge.device.build.toolchains import arduino_core, find_tool
from lufe_edge.device.run.simulator import board_program, simulated_chip
from lufe_edge.device.run.targets import find_target
from lufe_edge.errors import LufeError
from tests.support import unavailable


def require_target(name):
    """For `run_on`, `bench` and `verify --target`."""
    _require(find_target(name).check_tools)


def require_arduino():
    """For building with the system toolchain, uploading, and simulating a board."""
    _require(lambda: (find_tool("avr-gcc"), find_tool("avrdude"), arduino_core()))
    _require(lambda: (simulated_chip(find_board("uno")), board_program()))


def _require(check):
    try:
        check()
    except LufeError as error:
        unavailable(f"Something that this needs ({error.cause})")
