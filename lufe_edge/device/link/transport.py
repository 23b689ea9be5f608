"""Bytes to and from a board, with no wait that lacks an end."""

import errno
import re
import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import replace
from typing import Protocol

import serial

from lufe_edge.device.link.ports import (
    UsbPort,
    no_permission,
    no_such_port,
    port_busy,
    refuse_bootloader,
    usb_port_named,
    usb_ports,
)
from lufe_edge.errors import LufeError

DEFAULT_BAUD = 115_200
DEFAULT_TIMEOUT = 10.0  # seconds; enough for any bootloader to start the program
POLL_SECONDS = 0.02

_BITS_PER_BYTE = 10
_BOOTLOADER_BAUD = 1200
_WRITE_SECONDS = 5.0
_PIECE = 256  # bytes written at once, so that no baud rate makes one write time out

if sys.platform == "win32":
    _PORT_ERRORS: tuple[type[Exception], ...] = (OSError,)
else:
    import termios

    _PORT_ERRORS = (OSError, termios.error)


class Transport(Protocol):
    name: str
    byte_seconds: float  # that one byte takes on the wire

    def read(self) -> bytes:
        """What has arrived. If nothing has, it waits about POLL_SECONDS."""

    def write(self, data: bytes) -> None: ...


class SerialTransport:
    """A port's name or a pyserial URL, opened. Most boards reset when that is done."""

    def __init__(self, name: str, baud: int) -> None:
        if baud <= _BOOTLOADER_BAUD:
            raise LufeError(
                f"{baud} baud is too slow, and {_BOOTLOADER_BAUD} starts many boards' bootloaders",
                f"Use the firmware's rate, which is {DEFAULT_BAUD} unless you changed it",
            )
        self.name = name
        self.byte_seconds = _BITS_PER_BYTE / baud
        # pyserial refuses a write timeout for RFC 2217, whose socket has one of its own.
        write_timeout = None if name.lower().startswith("rfc2217://") else _WRITE_SECONDS
        try:
            self._port = serial.serial_for_url(
                name, baud, timeout=POLL_SECONDS, write_timeout=write_timeout, exclusive=True
            )
        except (*_PORT_ERRORS, ValueError, OverflowError, re.error) as error:
            raise _cannot_open(name, error) from error

    def read(self) -> bytes:
        with self._guard():
            return self._port.read(self._port.in_waiting or 1)

    def write(self, data: bytes) -> None:
        with self._guard():
            for first in range(0, len(data), _PIECE):
                self._port.write(data[first : first + _PIECE])

    def close(self) -> None:
        with suppress(*_PORT_ERRORS):
            self._port.close()

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except serial.SerialTimeoutException as error:
            raise LufeError(
                f"{self.name} has stopped taking bytes", "Unplug the board and plug it in again"
            ) from error
        except _PORT_ERRORS as error:
            raise LufeError(
                f"The connection to {self.name} was lost",
                "Check the cable, and close any other program that uses the port",
            ) from error


class UsbTransport:
    """A board with its own USB leaves the bus when it resets. Until it is back, this is silent."""

    def __init__(self, usb: UsbPort, baud: int) -> None:
        self._usb, self._baud = usb, baud
        self._serial: SerialTransport | None = SerialTransport(usb.name, baud)
        self.name, self.byte_seconds = usb.name, self._serial.byte_seconds

    def read(self) -> bytes:
        try:
            if self._serial is not None:
                return self._serial.read()
            time.sleep(POLL_SECONDS)
            if found := next(filter(self._is_the_board, usb_ports()), None):
                self._serial = SerialTransport(found.name, self._baud)
        except LufeError:
            self.close()
        return b""

    def write(self, data: bytes) -> None:
        try:
            if self._serial is not None:
                self._serial.write(data)
        except LufeError:
            self.close()

    def close(self) -> None:
        if self._serial is not None:
            self._serial.close()
        self._serial = None

    def _is_the_board(self, port: UsbPort) -> bool:
        """Its name may have changed. Its bootloader has another USB id, and is left alone."""
        return replace(port, name=self._usb.name, description=self._usb.description) == self._usb


def open_serial(port: str, baud: int = DEFAULT_BAUD) -> AbstractContextManager[SerialTransport]:
    return closing(SerialTransport(port, baud))


def open_board(port: str, baud: int) -> AbstractContextManager[Transport]:
    """Like `open_serial`, but a USB board is found again if a reset takes its port away."""
    usb = usb_port_named(port, usb_ports())
    if usb is None:
        return open_serial(port, baud)
    refuse_bootloader(usb)
    return closing(UsbTransport(usb, baud))


def _cannot_open(port: str, error: Exception) -> LufeError:
    code = getattr(error, "errno", None)
    # On Windows pyserial gives the cause only in words, and "denied" there means in use.
    if code in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in str(error):
        return port_busy(port)
    if code == errno.EACCES:
        return no_permission(port)
    if code == errno.ENOENT or "FileNotFoundError" in str(error):
        return no_such_port(port)
    return LufeError(
        f"Cannot open {port} as a serial port: {error}", "Check the port's name and the baud rate"
    )
