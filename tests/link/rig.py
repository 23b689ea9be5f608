"""Faulty lines, and boards to put at the end of them."""

import itertools
import random
import select
import socket
import threading
from contextlib import ExitStack, contextmanager

import numpy as np

from lufe_edge.boards import find_board
from lufe_edge.device.build.firmware import build_firmware
from lufe_edge.device.run.native import open_pipes
from lufe_edge.device.run.simulator import simulate
from lufe_edge.errors import LufeError
from tests.support import require

BOOT_TEXT = b"ets Jun  8 2016 00:22:57\r\n\r\nrst:0x1 (POWERON_RESET),boot:0x13\r\n\xf6\x00\xf5\xff"


def assert_same(answers, expected):
    assert len(expected) > 0
    for name in ("rows", *expected.fields, "inputs", "scores"):
        np.testing.assert_array_equal(getattr(answers, name), getattr(expected, name), name)


class Damage:
    """Drops, flips, replaces or repeats each byte with the given chance."""

    def __init__(self, chance, seed):
        self.count = 0
        self._chance, self._random = chance, random.Random(seed)

    def __call__(self, data):
        return b"".join(map(self._one, data))

    def _one(self, byte):
        draw = self._random
        if draw.random() >= self._chance:
            return bytes([byte])
        self.count += 1
        flipped, other = byte ^ 1 << draw.randrange(8), byte ^ draw.randrange(1, 256)
        return bytes(draw.choice([[], [flipped], [other], [byte, byte]]))


class NativeBoard:
    """The real serial loop as a transport. A reset starts the program afresh."""

    name, byte_seconds = "the test board", 0.0

    def __init__(self, program):
        self._program, self._stack = program, ExitStack()
        self._pipes = self._stack.enter_context(open_pipes(program))
        self._boot_text, self._to_swallow = b"", 0

    def reset(self, swallow=25, program=None):
        self.close()
        self._pipes = self._stack.enter_context(open_pipes(program or self._program))
        self._boot_text, self._to_swallow = BOOT_TEXT, swallow

    def kill(self):
        self._pipes._process.kill()

    def close(self):
        self._stack.close()

    def read(self):
        text, self._boot_text = self._boot_text, b""
        return text or self._pipes.read()

    def write(self, data):
        self._pipes.write(data[self._to_swallow :])
        self._to_swallow = max(0, self._to_swallow - len(data))


class Line:
    """A transport whose bytes pass through `outward` and `inward`, and are kept.

    `reset` is called when the bytes written reach each number in `resets_at`.
    """

    def __init__(self, board, outward=bytes, inward=bytes, resets_at=(), reset=None):
        self.name, self.byte_seconds = board.name, board.byte_seconds
        self.outward, self.inward = outward, inward
        self.written, self.heard = bytearray(), bytearray()
        self._board, self._reset = board, reset or getattr(board, "reset", None)
        self._resets_at = sorted(resets_at)

    def read(self):
        data = self._board.read()
        self.heard += data
        return self.inward(data)

    def write(self, data):
        self.written += data
        self._board.write(self.outward(data))
        if self._resets_at and len(self.written) >= self._resets_at[0]:
            del self._resets_at[0]
            self._reset()


class Script:
    """A transport that ignores what it is sent and plays these pieces, then stays silent."""

    name, byte_seconds = "the test port", 0.0

    def __init__(self, pieces=()):
        self._pieces = itertools.chain(pieces, itertools.repeat(b""))

    def read(self):
        threading.Event().wait(0.002)
        return next(self._pieces)

    def write(self, data):
        pass


@contextmanager
def served(transport):
    """A socket:// URL on loopback that leads to a transport, for commands run as a user would."""
    stop = threading.Event()

    def pump(source, sink):
        try:
            while not stop.is_set():
                sink(source())
        except (OSError, EOFError, LufeError):
            stop.set()

    def serve():
        while not select.select([server], [], [], 0.05)[0]:
            if stop.is_set():
                return
        with server.accept()[0] as client:
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

            def receive():
                if not select.select([client], [], [], 0.05)[0]:
                    return b""
                if data := client.recv(4096):
                    return data
                raise EOFError

            back = threading.Thread(target=pump, args=(transport.read, client.sendall))
            back.start()
            pump(receive, transport.write)
            back.join()

    with socket.create_server(("127.0.0.1", 0)) as server:
        thread = threading.Thread(target=serve)
        thread.start()
        try:
            yield f"socket://127.0.0.1:{server.getsockname()[1]}"
        finally:
            stop.set()
            thread.join()


@contextmanager
def simulated(model, folder, board="uno", baud=None):
    """The firmware, running behind the board's real bootloader."""
    require("avr-gcc")
    build = build_firmware(model, find_board(board), folder, baud=baud)
    assert "warning" not in build.log
    with simulate(find_board(board), build.image, paced=False) as simulator:
        yield simulator


def read_lines(transport, count, polls=1500):
    data = b""
    while data.count(b"\r\n") < count and (polls := polls - 1):
        data += transport.read()
    return data.decode(errors="replace").split("\r\n")[:count]
