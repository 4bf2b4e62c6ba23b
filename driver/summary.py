"""What `neura compile` prints about a program."""

from __future__ import annotations

from collections.abc import Iterator

from xdsl.ir import Operation

from ..analysis.loops import is_for, is_loop, ops_outside
from ..dialects.functions import demangle, select_function
from ..dialects.location import location_of
from ..dialects.neura import ArrayOp, KernelOp, int_attribute, is_fallback, string_attribute
from ..dialects.placement import mapping_info_of
from ..dialects.taskflow import tasks_in
from ..support.wording import counted
from ..target.hardware import Scratchpad
from ..transforms.backend.explain import II_REASON
from ..transforms.hyperblocks.marks import HOST_REASON, ITERATIONS
from .mapped import remarks_on
from .program import Program
from .task_schedule import estimated_makespan


def _where(op: Operation) -> str:
    return f" (line {location.line})" if (location := location_of(op)) else ""


def _pace(kernel: Operation, ii: int) -> str:
    if not (iterations := int_attribute(kernel, ITERATIONS)):
        return ""
    cycles = f"{ii / iterations:.3g}"
    return f" ({cycles} cycle{'s' * (cycles != '1')} a source iteration)"


def _host_loops(program: Program) -> Iterator[str]:
    entry = select_function(program.mapped or program.host, program.function)
    if entry in program.names:  # the whole function is one kernel
        return
    for loop in filter(is_loop, ops_outside(entry, lambda op: isinstance(op, KernelOp))):
        if is_fallback(loop):
            continue
        uncounted = "it holds other loops, and its trips are not known when it starts"
        reason = "it holds kernels of its own" if is_for(loop) else uncounted
        yield f"host loop{_where(loop)}: {string_attribute(loop, HOST_REASON) or reason}"


def _memory(memory: Scratchpad) -> str:
    size = f"{memory.capacity:,} bytes" if memory.capacity else ""
    if not memory.banks:
        return f"memory is ideal: no access waits{size and f'; it holds {size}'}"
    banks = counted(memory.banks, "bank")
    return (
        f"memory has {size and f'{size} in '}{banks}, interleaved by {memory.interleave_bytes} "
        "bytes: accesses that meet in one stall the array"
    )


def summary_of(program: Program) -> Iterator[str]:
    """The function; then for each configuration what it is, its II, the bound and its cause.

    The loops that the host runs follow, each with the reason, and last the kind of memory.
    """
    yield f"function {demangle(program.function)}"
    for name, unit in program.units.items():
        if (info := mapping_info_of(unit)) is None:
            continue
        ops = sum(isinstance(op, ArrayOp) for op in unit.regions[0].block.ops)
        facts = [counted(ops, "op"), *remarks_on(unit)]
        yield f"{name}{_where(unit)}: {', '.join(facts)}; bound {max(info.rec_mii, info.res_mii)}"
        reason = string_attribute(unit, II_REASON) or "as it was mapped"
        yield f"  II {info.ii}{_pace(unit, info.ii)}: {reason}"
    yield from dict.fromkeys(_host_loops(program))
    if (makespan := estimated_makespan(program.host)) is not None:
        tasks, grid = len(tasks_in(program.host)), program.array.grid
        yield (
            f"{counted(tasks, 'task')} on {grid.rows} x {grid.columns} CGRAs: "
            f"about {makespan:,} cycles"
        )
    yield _memory(program.array.memory)
