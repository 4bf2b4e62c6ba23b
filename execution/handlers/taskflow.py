"""Runs tasks, and the loop nests that their counters and hyperblocks stand for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from weakref import WeakKeyDictionary

from xdsl.ir import Block, Operation, SSAValue

from ...dialects.neura import value_type
from ...dialects.taskflow import ChannelOp, CounterTree, HyperblockOp, TaskOp, nest_of
from ..scope import Frame, Scope, Step, handles, slots_reader
from .scf import steps_between

_NESTS: WeakKeyDictionary[Scope, dict[Block, dict[Operation, CounterTree]]] = WeakKeyDictionary()
"""The counter trees of each block, by their last ops."""


@handles("taskflow.task")
def _task(op: TaskOp, scope: Scope) -> Step:
    body = scope.region(op.body)
    read, write = scope.reader(op.operands), scope.writer(op.results)

    def step(frame: Frame) -> None:
        arguments = read(frame)
        write(frame, scope.machine.run_task(op, arguments, lambda: body(frame, arguments)))

    return step


@handles("taskflow.channel")
def _channel(op: ChannelOp, scope: Scope) -> Step | None:
    return scope.forward(op.source, op.target)


@handles("taskflow.counter", "taskflow.iter_arg")
def _part_of_a_tree(op: Operation, scope: Scope) -> None:
    """A counter that triggers no hyperblock does nothing. A kernel has counters of its own."""


@handles("taskflow.hyperblock", "taskflow.iter_next")
def _tree_that_ends_here(op: Operation, scope: Scope) -> Step | None:
    """A whole tree runs as the step of its last op, by when all that it takes is defined."""
    if isinstance(op, HyperblockOp) and not op.indices:
        return _in_turn([_assign(op.restart(), scope), _hyperblock(op, scope)])
    nests = _NESTS.setdefault(scope, {})
    assert op.parent is not None
    if op.parent not in nests:
        trees = (item for item in nest_of(op.parent) if isinstance(item, CounterTree))
        nests[op.parent] = {tree.last_op: tree for tree in trees}
    if (tree := nests[op.parent].get(op)) is None:
        return None
    hyperblocks = (inner for inner in tree.ops() if isinstance(inner, HyperblockOp))
    finals = [end.final for inner in tree.walk() for end in inner.iter_nexts]
    results = [*(result for each in hyperblocks for result in each.outputs), *finals]
    return _in_turn([_clear(results, scope), _loop(tree, scope)])


def _in_turn(steps: Sequence[Step]) -> Step:
    def run(frame: Frame) -> None:
        for step in steps:
            step(frame)

    return run


def _loop(tree: CounterTree, scope: Scope) -> Step:
    counter, machine = tree.counter, scope.machine
    bounds = slots_reader(
        [scope.new_slot(b) if isinstance(b, int) else scope.slot(b) for b in counter.bounds]
    )
    index, cost = scope.slot(counter.index), machine.timing_rule.host(1)
    enter = _assign(tree.on_entry(), scope)
    steps = [
        _loop(item, scope) if isinstance(item, CounterTree) else _hyperblock(item, scope)
        for item in tree.body
    ]
    body = _in_turn([*steps, _assign(tree.on_step(), scope)])
    leave = _assign({end.final: end.current for end in tree.iter_nexts}, scope)

    def step(frame: Frame) -> None:
        enter(frame)
        for value in steps_between(*bounds(frame)):
            frame[index] = value
            machine.clock += cost  # so that a loop around one with no trips meets the limit too
            if machine.clock > machine.limit:
                raise machine.overrun()
            body(frame)
        leave(frame)

    return step


def _hyperblock(op: HyperblockOp, scope: Scope) -> Step:
    """One run. Between runs, the body's arguments keep the carried values."""
    body = scope.region(op.body)
    read = scope.reader([*op.indices, *op.carried_arguments])
    write = scope.writer([*op.carried_arguments, *op.outputs])
    return lambda frame: write(frame, body(frame, read(frame)))


def _assign(values: Mapping[SSAValue, SSAValue], scope: Scope) -> Step:
    read, write = scope.reader([*values.values()]), scope.writer([*values])
    return lambda frame: write(frame, read(frame))


def _clear(results: Sequence[SSAValue], scope: Scope) -> Step:
    """Gives results the value that they have before they are first computed."""
    types = [value_type(result.type) for result in results]
    zeros = [0.0 if type is not None and type.kind == "float" else 0 for type in types]
    write = scope.writer(results)
    return lambda frame: write(frame, zeros)
