"""What a model may cost, and whether a given one does."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from lufe_edge.boards import Board, find_board
from lufe_edge.codegen.cost import Cost, Shape, firmware_bound, firmware_stack, model_bound
from lufe_edge.codegen.cost.on_board import Pace, avr_table_breach, eeprom_size, pace, stored_bytes
from lufe_edge.device.run.cost import model_cost
from lufe_edge.errors import CheckFailed
from lufe_edge.model import Model
from lufe_edge.training.options import Options

SKETCH_RAM = 512  # bytes left for the user's own code
SKETCH_FLASH = 2048
_REFERENCE_BOARD = "uno"


@dataclass(frozen=True)
class Budget:
    board: Board  # whose costs count
    must_fit_board: bool  # false where no board was named, and the Uno only gives the costs
    max_flash: int | None = None
    max_ram: int | None = None
    max_latency: float | None = None
    rate: float | None = None  # of a signal's samples, which the board must keep up with

    @classmethod
    def of(cls, options: Options, rate: float | None = None) -> Self:
        limits = options.max_flash, options.max_ram, options.max_latency
        return cls(
            find_board(options.board or _REFERENCE_BOARD), bool(options.board), *limits, rate
        )

    def cost(self, shape: Shape) -> Cost:
        """Of the model alone."""
        return model_bound(shape, self.board)

    def firmware_cost(self, shape: Shape) -> Cost:
        """With the Arduino core and the serial loop."""
        return firmware_bound(shape, self.board)

    def allows(self, shape: Shape) -> bool:
        is_over = self._flags_needed(self.cost(shape))
        return not is_over and not (self.must_fit_board and self.misfit(shape))

    def misfit(self, shape: Shape) -> str | None:
        """Why the firmware would not fit the board with room for a sketch, if it would not."""
        cost, queued = self.firmware_cost(shape), self.queued(shape)
        if queued is not None and queued.slots is None:
            return _too_slow(queued)
        for memory, needed, size, spare in (
            ("flash", cost.flash, self.board.flash, SKETCH_FLASH),
            ("RAM", cost.ram + (queued.more_ram if queued else 0), self.board.ram, SKETCH_RAM),
        ):
            if needed > size - spare:
                return (
                    f"it needs {needed:,} bytes of {memory}, and {max(0, size - spare):,} are "
                    f"available once {spare:,} are left for your sketch"
                )
        if (stored := stored_bytes(shape)) > (room := eeprom_size(self.board) or stored):
            return f"it needs {stored:,} bytes of EEPROM, and {room:,} are available"
        stack = firmware_stack(shape, self.board)
        if self.board.stack is not None and stack > self.board.stack:
            return f"it needs {stack:,} bytes of stack, and {self.board.stack:,} are available"
        return avr_table_breach(shape) if self.board.cpu == "avr" else None

    def queued(self, shape: Shape) -> Pace | None:
        """How samples fare in a queue, if the slowest takes longer than the rate allows each."""
        if self.rate is None or self.cost(shape).milliseconds * self.rate <= 1000:
            return None
        return pace(shape, self.board, self.rate)

    def room(self, shape: Shape) -> tuple[float, float, float]:
        """The bytes of flash and of RAM, and the cycles for each sample, that it could grow by."""
        cost, board = self.cost(shape), self.board
        flash, ram = (
            (self.max_flash or math.inf) - cost.flash,
            (self.max_ram or math.inf) - cost.ram,
        )
        if not self.must_fit_board:
            return flash, ram, math.inf
        firmware, queued = self.firmware_cost(shape), self.queued(shape)
        flash = min(flash, board.flash - SKETCH_FLASH - firmware.flash)
        ram = min(ram, board.ram - SKETCH_RAM - firmware.ram - (queued.more_ram if queued else 0))
        if self.rate is None:
            return flash, ram, math.inf
        return flash, ram, board.clock_hz / self.rate - pace(shape, board, self.rate).cycles

    def refusal(self, smallest: Iterable[Shape]) -> CheckFailed:
        """Says what the nearest of these shapes needs."""
        shapes = sorted(smallest, key=self._excess)
        fitting = [shape for shape in shapes if not (self.must_fit_board and self.misfit(shape))]
        shape = (fitting or shapes)[0]
        model = f"smallest model with these flags ({shape.scorer.size})"
        if not fitting:
            return CheckFailed(
                f"The {model} does not fit the {self.board.name}: {self.misfit(shape)}",
                "Lower -k, --centres or --bits, or leave them out, or choose a larger board"
                + ", or leave out --adaptable" * bool(shape.learnt_bytes)
                + (". A lower --rate or a longer --hop saves time" if self.queued(shape) else ""),
            )
        cost = self.cost(shape)
        return CheckFailed(
            f"The {model} is over budget: it may take {cost.flash:,} bytes of flash, "
            f"{cost.ram:,} of RAM and {cost.milliseconds:.3g} ms on the {self.board.name}",
            f"The nearest budget that works is {' '.join(self._flags_needed(cost))}",
        )

    def check_build(self, model: Model) -> None:
        """Another compiler may pass the bounds that the search went by, and with them a limit."""
        if not (self.max_flash or self.max_ram or self.max_latency):
            return
        if needed := self._flags_needed(model_cost(model, self.board)):
            raise CheckFailed(
                "As the installed compiler builds it, the model is over budget",
                f"It needs {' '.join(needed)}. Raise that limit, or lower -k or --centres",
            )

    def _limits(self, cost: Cost) -> list[tuple[str, float, float]]:
        limits = (
            ("--max-flash", cost.flash, self.max_flash),
            ("--max-ram", cost.ram, self.max_ram),
            ("--max-latency", cost.milliseconds, self.max_latency),
        )
        return [(flag, needed, limit) for flag, needed, limit in limits if limit is not None]

    def _flags_needed(self, cost: Cost) -> list[str]:
        return [
            f"{flag} {math.ceil(needed * 1000) / 1000:.10g}"
            for flag, needed, limit in self._limits(cost)
            if needed > limit
        ]

    def _excess(self, shape: Shape) -> tuple[float, int]:
        ratios = (needed / limit for _, needed, limit in self._limits(self.cost(shape)))
        return max(ratios, default=0), self.cost(shape).flash


def _too_slow(queued: Pace) -> str:
    if queued.load < 1:
        return "more samples could arrive while it works out one answer than a queue can hold"
    return (
        f"it needs up to {queued.cycles:,.0f} cycles for each sample, and the rate leaves "
        f"{queued.cycles / queued.load:,.0f}"
    )
