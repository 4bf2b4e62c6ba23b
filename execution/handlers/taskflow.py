"""Runs tasks, and the loop nests that their counters and hyperblocks stand for."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Operation

from neura.dialects.location import error_at
from neura.dialects.neura import value_type
from neura.dialects.taskflow import ChannelOp, CounterOp, HyperblockOp, Loop, TaskOp, nest_of
from neura.execution.handlers.scf import steps_between
from neura.execution.scope import Frame, Runner, Scope, Step, handles, slots_reader
from neura.target.arithmetic import Trap
from neura.target.types import Payload


@handles("taskflow.task")
def _task(op: TaskOp, scope: Scope) -> Step:
    has_nest = any(isinstance(inner, HyperblockOp) for inner in op.body.blocks[0].ops)
    body = _nest_runner(op, scope) if has_nest else scope.region(op.body)
    read, write = scope.reader(op.operands), scope.writer(op.results)

    def step(frame: Frame) -> None:
        arguments = read(frame)
        write(frame, scope.machine.run_task(op, arguments, lambda: body(frame, arguments)))

    return step


@handles("taskflow.channel")
def _channel(op: ChannelOp, scope: Scope) -> Step | None:
    return scope.forward(op.source, op.target)


@handles("taskflow.counter")
def _counter(op: CounterOp, scope: Scope) -> None:
    """A counter that triggers no hyperblock does nothing. A kernel has counters of its own."""


def _nest_runner(task: TaskOp, scope: Scope) -> Runner:
    enter = scope.writer(task.arguments)
    items = nest_of(task.body)[:-1]
    steps = [(item, step) for item in items if (step := _outermost_step(item, scope))]
    outputs = scope.reader(task.terminator.operands)

    def run(frame: Frame, arguments: Sequence[Payload]) -> Sequence[Payload]:
        enter(frame, arguments)
        for item, step in steps:
            try:
                step(frame)
            except Trap as trap:
                op = item.counter if isinstance(item, Loop) else item
                raise error_at(op, f"'{op.name}': {trap}") from None
        return outputs(frame)

    return run


def _outermost_step(item: Loop | Operation, scope: Scope) -> Step | None:
    if isinstance(item, Loop):
        return _in_turn([*(_clear(h, scope) for h in item.hyperblocks()), _loop(item, scope)])
    if isinstance(item, HyperblockOp):
        return _in_turn([_restart(item, scope), _hyperblock(item, scope)])
    return scope.step(item)


def _in_turn(steps: Sequence[Step]) -> Step:
    def run(frame: Frame) -> None:
        for step in steps:
            step(frame)

    return run


def _loop(loop: Loop, scope: Scope) -> Step:
    counter, machine = loop.counter, scope.machine
    bounds = slots_reader(
        [scope.new_slot(b) if isinstance(b, int) else scope.slot(b) for b in counter.bounds]
    )
    index = scope.slot(counter.index)
    enter = _in_turn([_restart(hyperblock, scope) for hyperblock in loop.restarts])
    body = _in_turn(
        [_loop(i, scope) if isinstance(i, Loop) else _hyperblock(i, scope) for i in loop.body]
    )

    def step(frame: Frame) -> None:
        enter(frame)
        for value in steps_between(*bounds(frame)):
            frame[index] = value
            machine.clock += 1  # so that a loop around one with no trips meets the limit too
            if machine.clock > machine.limit:
                raise machine.overrun()
            body(frame)

    return step


def _hyperblock(op: HyperblockOp, scope: Scope) -> Step:
    """One run. Between runs, the body's arguments keep the carried values."""
    body = scope.region(op.body)
    read = scope.reader([*op.indices, *op.carried_arguments])
    write = scope.writer([*op.carried_arguments, *op.outputs])
    return lambda frame: write(frame, body(frame, read(frame)))


def _restart(op: HyperblockOp, scope: Scope) -> Step:
    results = {r: init for r in op.outputs if (init := op.initial_value(r.index)) is not None}
    read = scope.reader([*op.iter_args, *results.values()])
    write = scope.writer([*op.carried_arguments, *results])
    return lambda frame: write(frame, read(frame))


def _clear(op: HyperblockOp, scope: Scope) -> Step:
    """Gives the results the value that they have before the first run."""
    types = [value_type(result.type) for result in op.outputs]
    zeros = [0.0 if type is not None and type.kind == "float" else 0 for type in types]
    write = scope.writer(op.outputs)
    return lambda frame: write(frame, zeros)
