"""A model's bounds beside what its build takes."""

import json
import tempfile
from pathlib import Path

from lufe_edge.codegen import c_sources
from lufe_edge.codegen.cost import Shape, firmware_bound
from lufe_edge.codegen.cost.on_board import CYCLES_PER_UNIT
from lufe_edge.device.build.firmware import build_firmware
from lufe_edge.device.build.toolchains import cached
from lufe_edge.device.run.batch import bench
from lufe_edge.device.run.cost import probing_rows
from lufe_edge.device.run.running import QUANTIZE, usual_job
from lufe_edge.device.run.targets import RUNNER, find_target

MEASURES = ("flash", "RAM", "stack", "time", "mean time")


def measured(model, target, flags=()):
    """Kept on disk until the C or its compiler changes, so trying other bounds builds nothing."""
    sources, job, rows = c_sources(model), usual_job(model), probing_rows(model)
    command = [*find_target(target).compile_command(), *flags]
    built = Path(command[0]).stat().st_mtime
    tools = [*command, str(built), *sorted(RUNNER.glob("*.*")), Path(__file__)]

    def measure(path):
        with bench(target, sources, flags) as compiled:
            found = _measure(compiled, job, rows, Shape.of(model).front)
        path.write_text(json.dumps(found, default=float))

    ingredients = [*tools, *sources.values(), repr(job), rows.tobytes().hex()]
    return json.loads(cached("costs.json", ingredients, measure).read_text())


def _measure(compiled, job, rows, front):
    whole = compiled.measure(job, rows)
    found = {"flash": whole.flash_bytes, "RAM": whole.ram_bytes, "stack": whole.stack_bytes}
    if whole.counts is None:
        return found
    if front.keeps_samples:
        settled = whole.counts[min(front.rows_in_answer, len(rows) // 2) :]
        whole_hops = settled[: len(settled) - len(settled) % front.rows_per_answer]
        return found | {"time": whole.counts.max(), "mean time": whole_hops.mean()}
    if not compiled.target.mcu:
        return found | {"time": whole.counts.max()}
    # Where the bounds are tight, allow for a row that is the slowest in both steps at once.
    converting = compiled.measure(QUANTIZE, rows).counts
    return found | {"time": converting.max() + (whole.counts - converting).max()}


def bounds(model, target):
    shape, chip = Shape.of(model), find_target(target)
    bound = shape.bound(chip.cpu)
    scale = CYCLES_PER_UNIT[chip.cpu] if chip.unit == "cycles" else 1
    return {
        "flash": shape.table_bytes + bound.code,
        "RAM": bound.state + bound.stack,
        "stack": bound.stack,
        "time": scale * bound.time,
        "mean time": scale * shape.mean_time(chip.cpu),
    }


def ratios(model, target, flags=()):
    """Each bound over its measurement, which is 1 or more where the bound holds."""
    stated = bounds(model, target)
    return {name: stated[name] / found for name, found in measured(model, target, flags).items()}


def firmware_ratios(model, board):
    """The same for the whole firmware. Its stack is not measured, so both sides count the bound."""
    bound = firmware_bound(Shape.of(model), board)
    with tempfile.TemporaryDirectory() as folder:
        build = build_firmware(model, board, Path(folder))
    ram = build.ram_bytes + build.stack_bytes
    return {"flash": bound.flash / build.flash_bytes, "RAM": bound.ram / ram}
