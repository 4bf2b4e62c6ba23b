"""What `neura compile` prints about a program."""

from __future__ import annotations

from collections.abc import Iterator

from ..dialects.functions import demangle
from ..dialects.location import location_of
from ..dialects.neura import ArrayOp, string_attribute
from ..dialects.placement import mapping_info_of
from ..dialects.taskflow import tasks_in
from ..transforms.backend.explain import II_REASON
from ..transforms.hyperblocks.marks import RECIPE
from .program import Program
from .task_schedule import estimated_makespan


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
