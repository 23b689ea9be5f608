"""Requests and replies in order, each once, over a line that loses and damages bytes.

Every fault has one cure. The host pings until the device answers, which proves that the line is
empty, and then sends again whatever has no reply. Only a reset needs more: a new session.
"""

import itertools
import re
import secrets
import time
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from lufe_edge.device.link import protocol
from lufe_edge.device.link.protocol import NO_SESSION, SEQUENCES, Message, MessageKind, Welcome
from lufe_edge.device.link.transport import Transport
from lufe_edge.errors import LufeError

_MOST_PENDING = 16
_LEAST_PATIENCE = 0.05  # seconds of silence before a ping; it grows to suit the device
_CALL_INTERVALS = (0.1, 0.1, 0.2, 0.4, 0.5)  # between pings or greetings; the last repeats
_LONGEST_TICK = 0.5  # seconds between two looks at the clock, while this process is running
_SHORT_MESSAGES = 64  # bytes, at most, of a ping or greeting with its reply
_QUOTED = 40  # bytes of what a strange device printed


class SessionLost(Exception):
    """The device has forgotten the session, and any samples with it. Greet it again."""


@dataclass(frozen=True)
class Request:
    kind: int
    body: bytes
    reply_size: int  # bytes, to allow time for
    last_for_now: bool = False  # a later request would wipe out what this one's reply needs
    seconds: float = 0  # that the device is known to need for it


@dataclass
class _Pending:
    request: Request
    sequence: int
    frame: bytes
    sent: int = 0  # bytes of the frame
    reply: Message | None = None


class _Stopwatch:
    """Seconds, less any that this process spent suspended: those are not the device's fault."""

    def __init__(self) -> None:
        self._seconds, self._last_look = 0.0, time.monotonic()

    def __call__(self) -> float:
        now = time.monotonic()
        self._seconds += min(now - self._last_look, _LONGEST_TICK)
        self._last_look = now
        return self._seconds


class Link:
    """`timeout` is how many seconds the device may go without a useful reply."""

    def __init__(self, transport: Transport, timeout: float) -> None:
        self.name = transport.name
        self.repairs = 0  # times that the line had to be cleared
        self._transport = transport
        self._timeout = timeout
        self._now = _Stopwatch()
        self._finder = protocol.FrameFinder()
        self._frames: deque[bytes] = deque()
        self._heard = b""  # the latest bytes since the last good frame, for error messages
        self._session = NO_SESSION
        self._backlog = 0
        self._sequence = 0
        self._pending: deque[_Pending] = deque()
        self._patience = _LEAST_PATIENCE
        self._deadline = 0.0

    def greet(self) -> Welcome:
        """Begin a new session, in which nothing from an earlier one can pass the checksum."""
        self._session = secrets.randbelow(2**32 - 1) + 1
        self._sequence = 0
        self._pending.clear()
        greeting = protocol.hello(self._session).encode(NO_SESSION)
        self._deadline = self._now() + self._timeout
        for frame in self._call(greeting):
            reply = Message.decode(frame, self._session)
            if reply is not None and reply.kind == MessageKind.WELCOME:
                welcome = Welcome.decode(reply.body)
                self._backlog, self._heard = welcome.backlog, b""
                return welcome
        raise self._no_greeting()

    def exchange(self, requests: Iterable[Request]) -> Iterator[Message]:
        """The reply to each request. The next ones are on their way while the device works."""
        if self._pending:
            raise SessionLost  # an earlier exchange was left half done
        requests = iter(requests)
        self._send_more(requests)
        while self._pending:
            reply = self._await(self._pending[0])
            self._pending.popleft()
            self._send_more(requests)
            yield reply

    def _send_more(self, requests: Iterator[Request]) -> None:
        pending = self._pending
        while len(pending) < _MOST_PENDING and not (pending and pending[-1].request.last_for_now):
            if (request := next(requests, None)) is None:
                break
            frame = Message(request.kind, self._sequence, request.body).encode(self._session)
            pending.append(_Pending(request, self._sequence, frame))
            self._sequence = (self._sequence + 1) % SEQUENCES
        self._transmit()

    def _transmit(self) -> None:
        """The device reads the oldest request as it comes. Of the rest it can hold its backlog."""
        unanswered = [entry for entry in self._pending if entry.reply is None]
        room = self._backlog + (len(unanswered[0].frame) if unanswered else 0)
        data = b""
        for entry in unanswered:
            piece = entry.frame[entry.sent : max(room, 0)]
            entry.sent += len(piece)
            data += piece
            room -= len(entry.frame)
        self._transport.write(data)

    def _await(self, oldest: _Pending) -> Message:
        began, needed = self._now(), self._seconds_needed(oldest)
        self._renew_deadline(oldest)
        while oldest.reply is None:
            frame = self._next_frame(began + self._patience + needed)
            reply = None if frame is None else self._take(frame)
            if oldest.reply is None and self._shows_a_loss(reply):
                self._clear_the_line()
                if oldest.reply is None:
                    began = self._now()
                self._transmit()
        slowness = self._now() - began - needed
        suitable = max(_LEAST_PATIENCE, 3 * slowness, 0.95 * self._patience)
        self._patience = min(suitable, self._timeout / 2)  # leaves time to repair a loss
        return oldest.reply

    def _seconds_needed(self, entry: _Pending) -> float:
        size = len(entry.frame) + entry.request.reply_size
        return size * self._transport.byte_seconds + entry.request.seconds

    def _renew_deadline(self, entry: _Pending) -> None:
        self._deadline = self._now() + self._timeout + 2 * self._seconds_needed(entry)

    def _shows_a_loss(self, reply: Message | None) -> bool:
        """Silence, damage, a refusal or a later request's reply do. An old reply does not."""
        if reply is None or reply.kind == MessageKind.REFUSED:
            return True
        return self._answered_by(reply) is not None

    def _clear_the_line(self) -> None:
        self.repairs += 1
        ping = Message(MessageKind.PING, self.repairs % SEQUENCES)
        for frame in self._call(ping.encode(self._session)):
            reply = self._take(frame)
            if reply and reply.kind == MessageKind.PONG and reply.sequence == ping.sequence:
                for entry in self._pending:
                    entry.sent = 0
                return
        raise self._no_reply()

    def _take(self, frame: bytes) -> Message | None:
        """Decode a frame, and file it with the request that it answers."""
        reply = Message.decode(frame, self._session)
        if reply is None:
            if (plain := Message.decode(frame, NO_SESSION)) and plain.kind == MessageKind.REFUSED:
                raise SessionLost
        elif (entry := self._answered_by(reply)) and entry.reply is None:
            entry.reply, self._heard = reply, b""
            self._renew_deadline(entry)
        return reply

    def _answered_by(self, reply: Message) -> _Pending | None:
        if reply.kind not in protocol.ACCEPTANCES:
            return None
        return next((entry for entry in self._pending if entry.sequence == reply.sequence), None)

    def _call(self, frame: bytes) -> Iterator[bytes]:
        """Send a short frame again and again until the deadline, and yield all that comes back."""
        on_wire = (self._backlog + _SHORT_MESSAGES) * self._transport.byte_seconds
        for interval in itertools.chain(_CALL_INTERVALS, itertools.repeat(_CALL_INTERVALS[-1])):
            if (now := self._now()) >= self._deadline:
                return
            self._transport.write(protocol.LEAVE_BOOTLOADER + frame)
            until = min(now + interval + on_wire, self._deadline)
            while (heard := self._next_frame(until)) is not None:
                yield heard

    def _next_frame(self, deadline: float) -> bytes | None:
        while not self._frames:
            if self._now() >= deadline:
                return None
            data = self._transport.read()
            self._heard = (self._heard + data)[-_QUOTED:]
            self._frames += self._finder.frames(data)
        return self._frames.popleft()

    def _no_greeting(self) -> LufeError:
        if not self._heard:
            return LufeError(
                f"{self.name} sent nothing in {self._timeout:g} s",
                "Check the port and --baud, and that `lufe-edge flash` has put a model there",
            )
        if re.fullmatch(rb"[ -~\t\r\n]+", self._heard):
            return LufeError(
                f"{self.name} prints {self._heard.decode()!r}, but does not answer the greeting",
                "It runs another program: put the model there with `lufe-edge flash`",
            )
        return LufeError(
            f"{self.name} sends bytes that make no sense",
            "Check that --baud is the firmware's rate, or run `lufe-edge flash` again",
        )

    def _no_reply(self) -> LufeError:
        if self._heard:
            return LufeError(
                f"No request got through to {self.name} and back whole in {self._timeout:g} s",
                "Try another cable, or flash and stream with a lower --baud",
            )
        return LufeError(
            f"{self.name} has been silent for {self._timeout:g} s",
            "Check the board's power and cable, or raise --timeout if one answer takes that long",
        )
