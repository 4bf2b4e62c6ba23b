"""The attributes that bind a task to CGRAs."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, IntegerAttr, StringAttr, i32, i64
from xdsl.ir import Attribute, Operation

from ...target.array import Array
from ...target.fabric import Point
from ...target.grid import Footprint, footprint_name, grid_of, parse_footprint
from ..location import error_at
from ..nesting import ancestors

ALLOCATION = "task_allocation_info"
ESTIMATE = "taskflow.estimated_cycles"
"""On a function whose tasks are allocated: the expected makespan."""
SPAN_KEYS = ("estimated_start", "estimated_end")
BINDING_KEYS = (
    ALLOCATION,
    "cgra_count",
    "cgra_shape",
    "compiled_ii",
    "steps",
    "trip_count",
    *SPAN_KEYS,
)
_KEYS = ("cgra_positions", "read_sram_locations", "write_sram_locations")


class Allocation(NamedTuple):
    """Where a task runs and where its buffers are, as (column, row) on the grid."""

    cgras: tuple[Point, ...]
    reads: tuple[Point, ...] = ()
    """The SRAM of each buffer that the task reads. These are its first memory inputs."""
    writes: tuple[Point, ...] = ()


def allocation_of(task: Operation, array: Array) -> Allocation | None:
    """The task's allocation, checked against the grid, if it has one."""
    if (info := task.attributes.get(ALLOCATION)) is None:
        return None
    entries = info.data if isinstance(info, DictionaryAttr) else {}
    allocation = Allocation(*(_points(task, entries.get(key, ArrayAttr(()))) for key in _KEYS))
    if not allocation.cgras:
        raise error_at(task, f"'{ALLOCATION}' needs a list 'cgra_positions' that is not empty")
    for column, row in (point for points in allocation for point in points):
        if (column, row) not in grid_of(array).numbers:
            raise error_at(
                task,
                f"the {array.grid.rows} x {array.grid.columns} grid has no CGRA "
                f"at row {row}, column {column}",
            )
    return allocation


def _points(task: Operation, listed: Attribute) -> tuple[Point, ...]:
    points = []
    for entry in listed.data if isinstance(listed, ArrayAttr) else [listed]:
        fields = entry.data if isinstance(entry, DictionaryAttr) else {}
        column, row = fields.get("col"), fields.get("row")
        if not (isinstance(column, IntegerAttr) and isinstance(row, IntegerAttr)):
            raise error_at(task, f"a place in '{ALLOCATION}' has a 'col' and a 'row', not {entry}")
        points.append((column.value.data, row.value.data))
    return tuple(points)


def set_allocation(task: Operation, allocation: Allocation) -> None:
    def listed(points: Iterable[Point]) -> Attribute:
        return ArrayAttr(
            DictionaryAttr({"col": IntegerAttr(x, i32), "row": IntegerAttr(y, i32)})
            for x, y in points
        )

    entries = dict(zip(_KEYS, map(listed, allocation), strict=True))
    task.attributes[ALLOCATION] = DictionaryAttr(entries)


def array_for(op: Operation, array: Array) -> Array:
    """The array that `op` runs on: the CGRAs of the task that it is or lies in, as one."""
    task = next((own for own in (op, *ancestors(op)) if ALLOCATION in own.attributes), None)
    if task is None or len(array.fabrics) == 1:
        return array
    allocation = allocation_of(task, array)
    return grid_of(array).joined(allocation.cgras) if allocation else array


def footprint_of(task: Operation) -> Footprint:
    """The arrangement of CGRAs that the task asks for: its `cgra_shape`, else its `cgra_count`."""
    shape, count = task.attributes.get("cgra_shape"), task.attributes.get("cgra_count")
    if shape is None:
        shape = StringAttr(f"1x{count.value.data if isinstance(count, IntegerAttr) else 1}")
    footprint = parse_footprint(shape.data) if isinstance(shape, StringAttr) else None
    if footprint is None:
        raise error_at(
            task, f'\'cgra_shape\' reads like "1x2" or "2x2[(0,0)(1,0)(0,1)]", not {shape}'
        )
    return footprint


def set_footprint(task: Operation, footprint: Footprint) -> None:
    task.attributes["cgra_count"] = IntegerAttr(len(footprint), i32)
    task.attributes["cgra_shape"] = StringAttr(footprint_name(footprint))


def set_timing(task: Operation, ii: int, steps: int, trips: int) -> None:
    numbers = {"compiled_ii": ii, "steps": steps, "trip_count": trips}
    task.attributes |= {key: IntegerAttr(min(n, 2**31 - 1), i32) for key, n in numbers.items()}


def set_expected_span(task: Operation, start: int, end: int) -> None:
    cycles = zip(SPAN_KEYS, (start, end), strict=True)
    task.attributes |= {key: IntegerAttr(min(cycle, 2**62), i64) for key, cycle in cycles}
