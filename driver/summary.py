"""What `neura compile` prints about a program."""

from __future__ import annotations

from collections.abc import Iterator

from neura.dialects.functions import demangle
from neura.dialects.location import location_of
from neura.dialects.neura import ArrayOp, string_attribute
from neura.dialects.placement import mapping_info_of
from neura.dialects.taskflow import tasks_in
from neura.driver.program import Program
from neura.driver.task_schedule import estimated_makespan
from neura.transforms.backend.explain import II_REASON
from neura.transforms.hyperblocks.marks import RECIPE


def summary_of(program: Program) -> Iterator[str]:
    """The function; then for each configuration what it is, its II, the bound and its cause."""
    yield f"function {demangle(program.function)}"
    units = {name: unit for unit, name in reversed(program.names.items())}
    for name in program.kernels:
        unit = units[name]
        if (info := mapping_info_of(unit)) is None:
            continue
        ops = sum(isinstance(op, ArrayOp) for op in unit.regions[0].block.ops)
        where = f" (line {location.line})" if (location := location_of(unit)) else ""
        facts = filter(None, [f"{ops} op{'s' * (ops != 1)}", string_attribute(unit, RECIPE)])
        yield f"{name}{where}: {', '.join(facts)}; bound {max(info.rec_mii, info.res_mii)}"
        yield f"  II {info.ii}: {string_attribute(unit, II_REASON) or 'as it was mapped'}"
    if (makespan := estimated_makespan(program.host)) is not None:
        tasks, grid = len(tasks_in(program.host)), program.array.grid
        yield (
            f"{tasks} task{'s' * (tasks != 1)} on {grid.rows} x {grid.columns} CGRAs: "
            f"about {makespan:,} cycles"
        )
