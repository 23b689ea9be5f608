"""The firmware's serial loop, built for this computer and joined to it by pipes."""

import queue
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from lufe_edge.codegen import c_sources
from lufe_edge.device.build.toolchains import host_compiler, run_tool
from lufe_edge.device.link.client import Device
from lufe_edge.device.link.transport import POLL_SECONDS
from lufe_edge.errors import LufeError
from lufe_edge.files import packaged, write_atomically
from lufe_edge.model import Model


class PipeTransport:
    """A thread does the reading, since on Windows a pipe cannot be waited on with a timeout."""

    name = "the native build"
    byte_seconds = 0.0

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin
        assert process.stdout
        self._process, self._input, self._output = process, process.stdin, process.stdout
        self._arrived: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self.reader = threading.Thread(target=self._collect, daemon=True)
        self.reader.start()

    def read(self) -> bytes:
        with suppress(queue.Empty):
            return self._arrived.get(timeout=POLL_SECONDS)
        if (status := self._process.poll()) is not None:
            raise LufeError(
                f"The native build stopped with status {status}",
                "Check the C compiler with `lufe-edge doctor`",
            )
        return b""

    def write(self, data: bytes) -> None:
        with suppress(OSError):  # the next read says why
            self._input.write(data)

    def _collect(self) -> None:
        while data := self._output.read(2**16):
            self._arrived.put(data)


def link_sources(model: Model, folder: Path) -> list[str | Path]:
    """Write the model into `folder`. Returns the compiler's arguments for all but a main."""
    for name, text in c_sources(model).items():
        write_atomically(folder / name, text)
    library = packaged("firmware") / "lib" / "lufe_link"
    return ["-std=c99", "-I", folder, "-I", library, folder / "model.c", *library.glob("*.c")]


def build_native(model: Model, folder: Path, flags: Sequence[str] = ("-O2",)) -> Path:
    program = folder / ("firmware.exe" if sys.platform == "win32" else "firmware")
    main = packaged("firmware") / "native" / "main.c"
    run_tool([*host_compiler(), *flags, *link_sources(model, folder), main, "-o", program])
    return program


@contextmanager
def open_pipes(program: Path) -> Iterator[PipeTransport]:
    pipe = subprocess.PIPE
    with subprocess.Popen([program], stdin=pipe, stdout=pipe, bufsize=0) as process:
        transport = PipeTransport(process)
        try:
            yield transport
        finally:
            process.kill()
            transport.reader.join()


@contextmanager
def connect_native(model: Model) -> Iterator[Device]:
    """Compile the model and the serial loop, start them, and talk to them as to a board."""
    with (
        tempfile.TemporaryDirectory(prefix="lufe-edge-") as folder,
        open_pipes(build_native(model, Path(folder))) as transport,
    ):
        yield Device(transport, model)
