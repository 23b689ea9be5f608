"""A connected board that answers rows as its model would."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from lufe_edge.arrays import Bools, Floats, Ints
from lufe_edge.device.heads import interface_of
from lufe_edge.device.link import protocol, transfer
from lufe_edge.device.link.protocol import Message, MessageKind
from lufe_edge.device.link.session import Link, Request, SessionLost
from lufe_edge.device.link.transport import DEFAULT_BAUD, DEFAULT_TIMEOUT, Transport, open_board
from lufe_edge.errors import LufeError
from lufe_edge.model import Answers, Model
from lufe_edge.model.fronts import Feed
from lufe_edge.model.heads import Fields, typed_labels


class Outbox:
    """Rows are numbered as they are sent, which counts any that the front adds to the data's."""

    def __init__(self, model: Model) -> None:
        self.done = 0  # rows that the device has taken
        self._front = model.front
        self._first = 0  # the number of the first row held
        self._n_given = 0  # rows of the data
        none = np.empty((0, len(model.inputs)))
        self._held = Feed(none, np.empty(0, bool), np.empty(0, np.int64))

    def filling(self, batches: Iterable[tuple[Floats, Bools]]) -> Iterator[None]:
        """Takes in a batch at each step, and at a last one whatever the data's end adds."""
        for values, starts in batches:
            self._add(values, starts, has_ended=False)
            yield
        self._add(self._held.values[:0], self._held.starts[:0], has_ended=True)
        yield

    def __getitem__(self, row: int) -> tuple[bytes, bool]:
        """A row's bytes, and whether it begins a recording."""
        place = row - self._first
        return self._held.values[place].astype("<f4").tobytes(), bool(self._held.starts[place])

    def source(self, row: int) -> int:
        """Its number in the data."""
        return int(self._held.sources[row - self._first])

    def since(self, row: int) -> range:
        return range(row, self._first + len(self._held.starts))

    def due(self) -> set[int]:
        """The rows that get an answer."""
        return set((self._first + self._front.due(self._held.values, self._held.starts)).tolist())

    def rewind(self) -> int:
        """Make the first row that is still needed begin a recording, and return its number."""
        row = self._first_needed()
        self._held.starts[row - self._first :][:1] = True
        return row

    def _add(self, values: Floats, starts: Bools, *, has_ended: bool) -> None:
        held = self._held
        if values.shape != (len(starts), width := held.values.shape[1]):
            raise LufeError(
                f"The values have the shape {values.shape}",
                f"Give {len(starts)} rows, each with the model's {width} inputs",
            )
        spent = self._first_needed() - self._first
        with np.errstate(over="ignore", invalid="ignore"):
            values = np.concatenate([held.values[spent:], values.astype(np.float32)])
        sources = np.append(held.sources[spent:], self._n_given + np.arange(len(starts)))
        self._n_given += len(starts)
        starts = np.concatenate([held.starts[spent:], starts])
        starts[:1] = True
        feed = self._front.feed(values, starts, has_ended=has_ended)
        self._held = Feed(feed.values, feed.starts, sources[feed.sources])
        self._first += spent

    def _first_needed(self) -> int:
        """The first row that an answer still to come rests on."""
        taken = self.done - self._first
        start = int(np.flatnonzero(self._held.starts[: taken + 1]).max(initial=0))
        return self._first + start + self._front.first_needed(self._held.values[start:taken])


# A connected board that answers rows as its model would.


log = logging.getLogger(__name__)

T = TypeVar("T")

_MOST_RESETS = 10  # in a row, with no step forward between them


@dataclass(frozen=True)
class Answer:
    """A device's answer to one row, or to one window of a signal."""

    row: int  # the input row that completed it, from 0
    fields: Fields  # the head's, each with this one value
    seconds: float  # that the device spent on it, by its own clock
    inputs: Ints  # these two are empty unless detail was asked for
    scores: Ints


class Device:
    """A device that has shown, by its hash, that it runs `model`. Get one from `connect`.

    If that has learnt nothing, `self.model` has whatever the device has learnt. With `replacing`,
    a device that can be made to run exactly `model` is.
    """

    def __init__(
        self,
        transport: Transport,
        model: Model,
        timeout: float = DEFAULT_TIMEOUT,
        *,
        replacing: bool = False,
    ) -> None:
        self.model = model
        self.resets = 0  # that were ridden out
        self._head = interface_of(model)
        self._reply_kind, self._answer_at = (
            (MessageKind.EVENT, protocol.EVENT_COUNT.size)
            if model.front.is_triggered
            else (self._head.reply_kind, 0)
        )
        self._link = Link(transport, timeout)
        if replacing:
            self._riding_out_resets(self._replace)
        self.welcome = self._greet()

    def teach(self, model: Model) -> None:
        """Store what `model`, which is this one with other learning, has learnt."""

        def send() -> None:
            self._link.greet()
            transfer.send_learning(self._link, model)

        self._riding_out_resets(send)
        self.model = model
        self._greet()

    @property
    def repairs(self) -> int:
        """How often damage or silence made it check the line and send again."""
        return self._link.repairs

    @property
    def classes_(self) -> NDArray[Any]:
        return typed_labels(self.model.classes)

    def predict(self, X: Any) -> NDArray[Any]:
        """The answer to each row, or window, of a data frame, an array or a file."""
        from lufe_edge.data import read_inputs  # only this needs pandas

        table = read_inputs(X, self.model, for_device=True)
        answers = list(self.stream([(table.dense(), table.starts())]))
        return self.model.head.predictions(self._joined(answers))

    def answer(self, values: Floats, starts: Bools | None = None) -> Answers:
        """The device's side of `Model.answer`, with quantised inputs and scores."""
        marks = np.zeros(len(values), bool) if starts is None else starts
        return self.gathered(list(self.stream([(values, marks)], detail=True)))

    def gathered(self, answers: list[Answer]) -> Answers:
        """Answers that were streamed with detail, as arrays."""
        inputs = np.array([answer.inputs for answer in answers], np.int64)
        scores = np.array([answer.scores for answer in answers], np.int64)
        return Answers(
            rows=np.array([answer.row for answer in answers], np.int64),
            fields=self._joined(answers),
            inputs=inputs.reshape(-1, len(self.model.features)),
            scores=scores.reshape(-1, self.model.scorer.n_scores),
        )

    def stream(
        self, batches: Iterable[tuple[Floats, Bools]], *, detail: bool = False
    ) -> Iterator[Answer]:
        """Answers as they arrive, to batches of `model.inputs` with their marks for new recordings.

        Each batch is answered in full before the next is asked for. An event that its recording
        cuts short is answered once that is known to have ended.
        """
        rows = Outbox(self.model)
        last_good = None
        for _ in rows.filling(batches):
            try:
                for row, reply in self._deliver(rows, detail):
                    yield self._decode(rows.source(row), reply, detail)
                    last_good = rows.source(row)
            except LufeError as error:
                where = "before any answer" if last_good is None else f"after row {last_good + 1}"
                raise LufeError(f"Stopped {where}: {error.cause}", error.remedy) from error

    def _joined(self, answers: list[Answer]) -> Fields:
        return {
            name: np.array([answer.fields[name][0] for answer in answers], np.int64)
            for name in self._head.names
        }

    def _deliver(self, rows: Outbox, detail: bool) -> Iterator[tuple[int, Message]]:
        """Each reply that is due, with its row. A reset costs time, and nothing else."""
        first, fruitless_resets = rows.done, 0
        while True:
            due = rows.due()
            requests = (self._request(rows, row, row in due, detail) for row in rows.since(first))
            try:
                for row, reply in enumerate(self._link.exchange(requests), first):
                    if row == rows.done:
                        rows.done, fruitless_resets = row + 1, 0
                        if row in due or reply.kind == MessageKind.EVENT:
                            yield row, reply
                return
            except SessionLost:
                if (fruitless_resets := fruitless_resets + 1) > _MOST_RESETS:
                    raise self._keeps_resetting() from None
                log.debug("%s lost the session before row %d", self._link.name, rows.done + 1)
                self.resets += 1
                self._greet()
                first = rows.rewind()

    def _request(self, rows: Outbox, row: int, is_due: bool, detail: bool) -> Request:
        body, restart = rows[row]
        kind = MessageKind.VALUES + protocol.RESTART * restart + protocol.WITH_DETAIL * detail
        reply_size = protocol.FRAMING + self._answer_at + self._head.reply.size
        reply_size += self._detail_size if detail and is_due else 0
        # A window can be asked for again only until the next sample is pushed.
        return Request(kind, body, reply_size, is_due and self.model.front.keeps_samples)

    @property
    def _detail_size(self) -> int:
        return 2 * len(self.model.features) + 4 * self.model.scorer.n_scores

    def _decode(self, row: int, reply: Message, detail: bool) -> Answer:
        head = self._answer_at + self._head.reply.size
        if reply.kind != self._reply_kind or len(reply.body) < head + detail * self._detail_size:
            raise LufeError(
                f"The board on {self._link.name} gave no answer where one was due",
                "Run `lufe-edge flash` again",
            )
        *values, microseconds = self._head.reply.unpack_from(reply.body, self._answer_at)
        fields = dict(zip(self._head.names, np.array(values, np.int64)[:, None], strict=True))
        inputs = np.frombuffer(reply.body, "<i2", detail * len(self.model.features), head)
        n_scores = detail * self.model.scorer.n_scores
        scores = np.frombuffer(reply.body, "<i4", n_scores, head + inputs.nbytes)
        numbers = inputs.astype(np.int64), scores.astype(np.int64)
        return Answer(row, fields, microseconds / 1e6, *numbers)

    def _riding_out_resets(self, work: Callable[[], T]) -> T:
        for _ in range(_MOST_RESETS):
            with suppress(SessionLost):
                return work()
            self.resets += 1
        raise self._keeps_resetting()

    def _keeps_resetting(self) -> LufeError:
        return LufeError(
            f"The board on {self._link.name} keeps resetting",
            "Check its power supply, and that the model fits its RAM",
        )

    def _replace(self) -> None:
        (welcome, held), name = self._ask(), self._link.name
        if held is None and not welcome.takes_updates:
            raise LufeError(
                f"The board on {name} runs the model with hash {welcome.hash}, not this one, "
                f"{self.model.hash}, and takes no updates",
                "Put this one there with `lufe-edge flash`, and add --updatable for the next time",
            )
        if held is None or (welcome.takes_updates and welcome.hash != self.model.hash):
            transfer.send_update(self._link, self.model)
        elif held.hash != self.model.hash:
            transfer.send_learning(self._link, self.model)
        if welcome.learns and (held is None or held.hash not in (self.model.hash, welcome.hash)):
            log.info(f"Whatever the board on {name} had learnt is replaced by what this model has")

    def _greet(self) -> protocol.Welcome:
        (welcome, held), name, model = (
            self._riding_out_resets(self._ask),
            self._link.name,
            self.model,
        )
        if held is None:
            command = "update" if welcome.takes_updates else "flash"
            raise LufeError(
                f"The board on {name} runs the model with hash {welcome.hash},"
                f" not this one, {model.hash}",
                f"Put this one there with `lufe-edge {command}`, or name the model that it runs",
            )
        if held.hash != model.hash:
            if model.required_adapter().learnt:
                raise LufeError(
                    f"The board on {name} runs this model, but has not learnt what this file has",
                    "Send it with `lufe-edge update`, or name the model from before `adapt`",
                )
            log.info(f"The board on {name} has learnt {held.required_adapter().learnt_words(held)}")
            self.model = held
        if welcome.learns:  # samples are numbered from a session's start
            self._link.greet()
        return welcome

    def _ask(self) -> tuple[protocol.Welcome, Model | None]:
        """In a new session: what the device says of itself, and the model as it holds it."""
        welcome = self._link.greet()
        if welcome.version != protocol.VERSION:
            raise LufeError(
                f"The board on {self._link.name} speaks version {welcome.version} of the protocol,"
                f" not {protocol.VERSION}",
                "Upgrade lufe-edge, or run `lufe-edge flash` again",
            )
        return welcome, transfer.held_model(self._link, welcome, self.model)


@contextmanager
def connect(
    port: str,
    model: Model,
    *,
    baud: int = DEFAULT_BAUD,
    timeout: float = DEFAULT_TIMEOUT,
    replacing: bool = False,
) -> Iterator[Device]:
    """The board on a port or a pyserial URL, once it has shown that it runs `model`.

    `timeout` is how many seconds it may take to start, and then to give each answer.
    """
    with open_board(port, baud) as transport:
        device = Device(transport, model, timeout, replacing=replacing)
        try:
            yield device
        finally:
            with suppress(LufeError):
                transport.write(b"\n")  # ends any half-sent frame, so that a typed line is read
