"""Times tasks on a grid of CGRAs, where those with no edge between them run at the same time.

Tasks are computed one after another, each on a clock of its own. That gives what the grid would,
because two that overlap in time and conflict in memory stop the run with an error.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from xdsl.ir import Operation

from ..dialects.taskflow import TaskOp
from ..dialects.taskflow.allocation import ALLOCATION, Allocation, allocation_of
from ..dialects.taskflow.order import host_waits_after, producers_of
from ..support.ranges import Range, RangeMap
from ..target.arithmetic import Trap
from ..target.array import Array
from ..target.fabric import Point
from ..target.grid import grid_of
from ..target.types import Payload
from .accesses import WatchedMemory
from .memory import object_of
from .simulator import Simulation
from .timeline import HOST, TaskRun


class _Run(NamedTuple):
    """One run of a task, by when it ended."""

    end: int
    name: str


_NEVER = _Run(0, "")


class GridTimeline:
    """The host hands each task to its CGRAs and goes on, until it needs memory or a result."""

    def __init__(self, machine: Simulation, array: Array) -> None:
        """Takes over the timing of the machine's tasks."""
        self._machine, self._memory = machine, WatchedMemory(machine.memory.allocator)
        machine.run_task = self._run_task
        machine.memory = self._memory
        self._grid = grid_of(array)
        self._is_in_task = False
        self._free = dict.fromkeys(self._grid.numbers, 0)
        self._ends: dict[Operation, int] = {}
        self._homes: dict[int, Point] = {}
        self._holders = RangeMap[tuple[Point, ...]](())
        """By address, the CGRAs that have a copy. With none, it is where the task expects it."""
        self._writers, self._readers = RangeMap(_NEVER), RangeMap(_NEVER)

    def _run_task(
        self, task: Operation, arguments: Sequence[Payload], body: Callable[[], Sequence[Payload]]
    ) -> Sequence[Payload]:
        assert isinstance(task, TaskOp)
        allocation = allocation_of(task, self._grid.array)
        if allocation is None or self._is_in_task:
            return body()
        _, written = self._memory.take_accesses()
        self._holders.update(written, lambda *_: ())  # what the host writes counts as untouched
        buffers = map(object_of, arguments[: len(task.memory_inputs)])
        self._homes = dict(reversed(list(zip(buffers, allocation.reads, strict=False))))
        host_clock = self._machine.clock
        inputs_ready = (self._ends.get(producer, 0) for producer in producers_of(task))
        start = max(host_clock, *inputs_ready, *(self._free[cgra] for cgra in allocation.cgras))
        results = self._run_from(start, allocation, body)
        self._account(task, start, allocation)
        waits = host_waits_after(task, lambda op: ALLOCATION in op.attributes)
        self._machine.skip_to(max(self._free.values()) if waits else host_clock, HOST)
        return results

    def _run_from(
        self, start: int, allocation: Allocation, body: Callable[[], Sequence[Payload]]
    ) -> Sequence[Payload]:
        numbers = [self._grid.numbers[cgra] for cgra in allocation.cgras]
        shared = numbers if len(numbers) > 1 else []  # a joined array's configuration spans all
        self._machine.skip_to(start, numbers[0])
        self._machine.cgra, self._is_in_task = numbers[0], True
        self._machine.unload(shared)
        results = body()
        self._machine.unload(shared)
        self._machine.cgra, self._is_in_task = 0, False
        return results

    def _account(self, task: TaskOp, start: int, allocation: Allocation) -> None:
        """Adds the time that the task waited for data, and notes where its data now is."""
        read, written = self._memory.take_accesses()
        name, cgras = task.task_name.data, allocation.cgras
        self._refuse_race(name, start, read, written)
        waited = self._grid.fetch_cycles(self._fetch(read, cgras), cgras)
        self._machine.stalls += waited
        run = _Run(self._machine.clock + waited, name)
        if run.end > self._machine.limit:
            raise self._machine.overrun()
        self._holders.update(written, lambda *_: cgras[:1])
        self._writers.update(written, lambda *_: run)
        self._readers.update(read, lambda _, earlier: max(run, earlier))
        self._ends[task] = run.end
        self._free |= dict.fromkeys(cgras, run.end)
        if timeline := self._machine.timeline:
            timeline.advance(self._machine.clock, "host")
            timeline.advance(run.end, "stalls")
            numbers = tuple(self._grid.numbers[cgra] for cgra in cgras)
            timeline.add_task(TaskRun(task, numbers, start, run.end))

    def _fetch(self, read: list[Range], cgras: tuple[Point, ...]) -> Counter[Point]:
        """Copies bytes to the task's SRAM. Returns how many came from each nearest holder."""

        @cache
        def route(holders: tuple[Point, ...]) -> tuple[Point, tuple[Point, ...]]:
            source = self._grid.nearest(holders, cgras)
            return source, holders if source in cgras else (*holders, cgras[0])

        def fetch(piece: Range, holders: tuple[Point, ...]) -> tuple[Point, ...]:
            start, end = piece
            source, holders = route(holders or (self._homes.get(object_of(start), cgras[0]),))
            sizes[source] += end - start
            return holders

        sizes = Counter[Point]()
        self._holders.update(read, fetch)
        return sizes

    def _refuse_race(self, name: str, start: int, read: list[Range], written: list[Range]) -> None:
        rivals = {*self._writers.values(read + written), *self._readers.values(written)}
        if (last := max(rivals, default=_NEVER)).end > start:
            raise Trap(
                f"the task '{name}' starts in cycle {start} and shares memory with "
                f"'{last.name}', which runs until cycle {last.end}; no edge orders the two"
            )
