"""Isolates tasks and draws the edges between them, and the reverse.

A transform works on *open* tasks: these have no inputs and no memory outputs, and their bodies use
the host's values directly. Closing them derives every edge afresh from what the bodies access, so
no transform has to repair edges itself.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from xdsl.dialects import arith
from xdsl.dialects.builtin import IntegerAttr, i1
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...analysis.access_summary import AccessSummary, may_be_same, summarize
from ...analysis.alias import MemoryObject, is_exclusive, objects_of
from ...analysis.ranges import TaskRanges
from ...dialects.location import locate
from ...dialects.semantics import constant_of
from ...dialects.taskflow import ChannelOp, TaskOp, YieldOp, is_memory, tasks_in
from ...dialects.taskflow.task import is_opaque
from ..editing import free_values, inline_before, substitute


def make_open_task(name: str, ops: Sequence[Operation], outputs: Sequence[SSAValue]) -> TaskOp:
    """An open task of ops that are in no block."""
    body = Region(Block([*ops, YieldOp((), outputs)]))
    return TaskOp(name, (), (), (), [output.type for output in outputs], body)


def _rebuilt(task: TaskOp, memory: Sequence[SSAValue], values: Sequence[SSAValue]) -> TaskOp:
    """A task with these inputs that takes over the body. Its outputs follow the body's yield."""
    end, body = task.terminator, Region()
    task.body.move_blocks(body)
    types = end.memory_results.types, end.value_results.types
    return locate(TaskOp(task.task_name.data, memory, values, *types, body, task.attributes), task)


def _open(task: TaskOp) -> None:
    for output in task.memory_outputs:
        output.replace_all_uses_with(task.input_behind(output))
    end, entry = task.terminator, task.body.blocks[0]
    Rewriter.replace_op(end, YieldOp((), end.value_results))
    for argument in reversed(entry.args):
        argument.replace_all_uses_with(task.operands[argument.index])
        entry.erase_arg(argument)
    opened = _rebuilt(task, (), ())
    Rewriter.replace_op(task, opened, [*[None] * len(task.memory_outputs), *opened.results])


def open_tasks(root: Operation) -> None:
    for task in tasks_in(root):
        for channel in {v.owner: 0 for v in task.operands if isinstance(v.owner, ChannelOp)}:
            _remove_channels(channel)
        _open(task)


def _remove_channels(channel: Operation | Block) -> None:
    while isinstance(channel, ChannelOp) and channel.parent:
        source = channel.source
        Rewriter.replace_op(channel, [], [source])
        channel = source.owner


def inline_tasks(root: Operation) -> None:
    """Puts the body of each single-block task in the task's place."""
    open_tasks(root)
    for task in tasks_in(root):
        if len(task.body.blocks) == 1:
            inline_before(task.body.block, task)
    close_tasks(root)


@contextmanager
def opened(root: Operation) -> Iterator[None]:
    """The tasks below `root` are open inside the `with`. Old task ops are not valid after it."""
    open_tasks(root)
    yield
    close_tasks(root)


def close_tasks(root: Operation) -> None:
    """Gives every task below `root`, all of them open, its inputs and its edges."""
    ranges = TaskRanges()
    groups = tasks_by_block(root)
    graphs = [task_graph([(t, summarize([t], ranges)) for t in tasks]) for tasks in groups]
    captured = [op for graph in graphs for node in graph for op in _close(node)]
    for op in dict.fromkeys(captured):
        if not op.results[0].uses:
            Rewriter.erase_op(op)


def tasks_by_block(root: Operation) -> list[list[TaskOp]]:
    """The tasks in groups that edges can join. The host orders one group against another."""
    groups: dict[Block | None, list[TaskOp]] = defaultdict(list)
    for task in tasks_in(root):
        groups[task.parent].append(task)
    return list(groups.values())


@dataclass(eq=False)
class Node:
    """An open task, and the earlier tasks of its block that it must wait for."""

    task: TaskOp
    number: int
    summaries: list[AccessSummary]
    edges: dict[tuple[Node, MemoryObject | None], None] = field(default_factory=dict)
    """Each earlier task that memory orders it after, with the object as that task knows it."""
    producers: dict[Node, None] = field(default_factory=dict)
    """The tasks at the far end of all its edges, values included."""
    ancestors: int = 0
    """A bit for itself and each task before it through edges, to leave out transitive edges."""
    wanted: dict[MemoryObject | None, SSAValue | None] = field(default_factory=dict)
    """The objects that later tasks need an edge for; once closed, with the output to use."""
    sources: dict[SSAValue, SSAValue] = field(default_factory=dict)
    """Once closed, the host's value behind each memory output."""


class _History:
    """The reads and writes so far that a later task may have to wait for."""

    def __init__(self) -> None:
        self._entries: dict[tuple[object, bool], list[tuple[Node, AccessSummary]]] = defaultdict(
            list
        )
        self._targets: dict[MemoryObject | None, None] = {}
        self._shared: dict[MemoryObject | None, None] = {}

    def rivals(self, summary: AccessSummary) -> list[tuple[Node, AccessSummary]]:
        """The earlier accesses that conflict with this one, latest first."""
        is_own = summary.target is not None and is_exclusive(summary.target)
        targets = {summary.target: None} | (self._shared if is_own else self._targets)
        found = [
            entry
            for target in targets
            if may_be_same(target, summary.target)
            for writes in ((True, False) if summary.writes else (True,))
            for entry in self._entries[target, writes]
            if entry[1].overlaps(summary)
        ]
        return sorted(found, key=lambda entry: -entry[0].number)

    def add(self, node: Node, summary: AccessSummary) -> None:
        self._targets[summary.target] = None
        if summary.target is None or not is_exclusive(summary.target):
            self._shared[summary.target] = None
        for writes in (True, False) if summary.writes else ():
            entries = self._entries[summary.target, writes]
            entries[:] = [entry for entry in entries if not summary.covers(entry[1])]
        self._entries[summary.target, summary.writes].append((node, summary))


def task_graph(tasks: Sequence[tuple[TaskOp, list[AccessSummary]]]) -> list[Node]:
    """The RAW, WAR and WAW dependences among the open tasks of one block, and those of values."""
    history, nodes, with_values = _History(), list[Node](), dict[Operation | Block, Node]()
    for number, (task, summaries) in enumerate(tasks):
        node = Node(task, number, summaries, ancestors=1 << number)
        for summary in node.summaries if len(tasks) > 1 else ():
            implied = 0
            for earlier, rival in history.rivals(summary):
                if not implied >> earlier.number & 1:
                    implied |= earlier.ancestors
                    node.edges[earlier, rival.target] = earlier.wanted[rival.target] = None
        for summary in node.summaries if len(tasks) > 1 else ():
            history.add(node, summary)
        suppliers = [with_values.get(v.owner) for v in free_values([task])] if with_values else []
        node.producers = dict.fromkeys([*(n for n, _ in node.edges), *filter(None, suppliers)])
        for producer in node.producers:
            node.ancestors |= producer.ancestors
        nodes.append(node)
        with_values |= {task: node} if task.results else {}
    return nodes


def buffers_of(task: TaskOp, summaries: list[AccessSummary], writes: bool) -> list[SSAValue]:
    """The host's memrefs and pointers that an open task reads, or writes, in order of access."""
    buffers = {v: objects_of(v) for v in free_values([task]) if is_memory(v)}
    targets = [summary.target for summary in summaries if summary.writes == writes]
    found = (v for t in targets for v, objects in buffers.items() if t is None or t in objects)
    return list(dict.fromkeys(found))


def _close(node: Node) -> list[Operation]:
    """Replaces the open task. Returns the host's constants that it now has copies of."""
    task, written = node.task, buffers_of(node.task, node.summaries, writes=True)
    free = free_values([task])
    read = buffers_of(task, node.summaries, writes=False)
    memory = list(dict.fromkeys([*read, *written, *filter(is_memory, free)]))
    literals = [value for value in free if is_literal(value)]
    values = [value for value in free if not is_memory(value) and not is_literal(value)]
    memory_inputs, value_inputs = _inputs(node, memory, values)
    entry = task.body.blocks[0]
    arguments = [entry.insert_arg(v.type, n) for n, v in enumerate(memory_inputs + value_inputs)]
    inside: dict[SSAValue, SSAValue] = dict(zip(memory, arguments, strict=False))
    inside |= zip(values, arguments[len(memory_inputs) :], strict=False)
    originals = [value.owner for value in literals if isinstance(value.owner, Operation)]
    Rewriter.insert_op([op.clone(inside) for op in originals], InsertPoint.at_start(entry))
    substitute(task.body.walk(), inside)

    carriers = {target: _carrier(target, memory) for target in node.wanted}
    yielded = [value for value in memory if value in written or value in carriers.values()]
    used = [result for result in task.results if result.uses]
    end = task.terminator
    outputs = [end.operands[result.index] for result in used]
    if None in carriers.values():
        token = arith.ConstantOp(IntegerAttr(1, i1))
        Rewriter.insert_op(token, InsertPoint.before(end))
        outputs.append(token.result)
    Rewriter.replace_op(end, YieldOp([inside[value] for value in yielded], outputs))
    closed = node.task = _rebuilt(task, memory_inputs, value_inputs)
    renamed = dict(zip(used, closed.value_outputs, strict=False))
    Rewriter.replace_op(task, closed, [renamed.get(result) for result in task.results])
    node.sources = dict(zip(closed.memory_outputs, yielded, strict=True))
    for target, carrier in carriers.items():
        node.wanted[target] = closed.results[-1 if carrier is None else yielded.index(carrier)]
    return originals


def is_literal(value: SSAValue) -> bool:
    """Whether a task gets its own copy of the value, instead of an input."""
    return constant_of(value) is not None and not is_opaque(value) and not is_memory(value)


def _carrier(target: MemoryObject | None, memory: list[SSAValue]) -> SSAValue | None:
    """The memory input whose output stands for an edge. With none at all, an i1 does."""
    own = (value for value in memory if target in objects_of(value))
    return next(own, memory[0] if memory else None)


def _inputs(
    node: Node, memory: list[SSAValue], values: list[SSAValue]
) -> tuple[list[SSAValue], list[SSAValue]]:
    """Each buffer comes through an edge if it has one. Further edges are further inputs."""
    through: dict[SSAValue, SSAValue] = {}
    further: dict[SSAValue, None] = {}
    for earlier, target in node.edges:
        output = earlier.wanted[target]
        assert output is not None
        source = earlier.sources.get(output)
        if (
            source is None
            or source not in memory
            or through.setdefault(source, output) is not output
        ):
            further[output] = None
    return (
        [*(through.get(value, value) for value in memory), *filter(is_memory, further)],
        [*values, *(output for output in further if not is_memory(output))],
    )


class TaskNames:
    """Names that no task below `root` has yet."""

    def __init__(self, root: Operation) -> None:
        self._taken = {task.task_name.data for task in tasks_in(root)}
        self._next: dict[str, int] = defaultdict(int)

    def fresh(self, stem: str) -> str:
        while (name := f"{stem}_{self._next[stem]}") in self._taken:
            self._next[stem] += 1
        self._taken.add(name)
        return name
