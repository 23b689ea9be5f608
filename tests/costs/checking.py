"""A model's bounds beside what its build takes."""

from lufe_edge.codegen import c_sources
from lufe_edge.codegen.cost import Shape
from lufe_edge.device.run.batch import bench
from lufe_edge.device.run.probing import probing_rows
from lufe_edge.device.run.running import QUANTIZE, time_bound, usual_job
from lufe_edge.device.run.targets import find_target

MEASURES = ("flash", "RAM", "stack", "time", "mean time")


def measured(model, target):
    rows, front = probing_rows(model), Shape.of(model).front
    with bench(target, c_sources(model)) as compiled:
        whole = compiled.measure(usual_job(model), rows)
        found = {"flash": whole.flash_bytes, "RAM": whole.ram_bytes, "stack": whole.stack_bytes}
        if whole.counts is None:
            return found
        if front.keeps_samples:
            settled = whole.counts[front.rows_in_answer :]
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
    return {
        "flash": shape.table_bytes + bound.code,
        "RAM": bound.state + bound.stack,
        "stack": bound.stack,
        "time": time_bound(shape, chip),
        "mean time": time_bound(shape, chip) * shape.mean_time(chip.cpu) / bound.time,
    }


def ratios(model, target):
    """Each bound over its measurement, which is 1 or more where the bound holds."""
    stated = bounds(model, target)
    return {name: stated[name] / found for name, found in measured(model, target).items()}
