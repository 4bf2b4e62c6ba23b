"""Runs the body of a function or a kernel: once, or once a round."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Operation

from ..dialects import neura
from ..dialects.functions import Function, result_types
from ..dialects.llvm.understood import refuse_unknown
from ..dialects.location import error_at
from ..target.arithmetic import Trap
from ..target.instructions.model import Value
from ..target.types import Payload
from .actions import Describer, own_ops
from .behaviours import Launch
from .library import with_own_copies
from .machine import Callee, Machine
from .scope import ROUND, Runner, Scope


def _result_count(unit: Operation) -> int:
    """How many values a function or kernel gives."""
    if isinstance(unit, neura.KernelOp):
        return len(unit.results)
    assert isinstance(unit, Function)
    return len(result_types(unit))


def compile_unit(machine: Machine, unit: Operation) -> Callee:
    """The function from the arguments of a function or kernel to its results."""
    refuse_unknown(unit)
    describer = Describer(unit)
    actions = {
        op: describer.action(op, lambda _: Value(0))
        for op in own_ops(unit)
        if isinstance(op, neura.ArrayOp)
    }
    scope = Scope(Launch(machine, actions.values(), neura.is_dataflow(unit)), actions)
    body = scope.region(unit.regions[0])
    run = (_dataflow if neura.is_dataflow(unit) else _plain)(unit, scope, body)

    def start(arguments: Sequence[Payload]) -> Sequence[Payload]:
        try:
            scope.launch.start(arguments)
            return run(arguments)
        except Trap as trap:
            raise error_at(unit, str(trap)) from None

    return with_own_copies(machine, unit, start)


def _dataflow(unit: Operation, scope: Scope, body: Runner) -> Callee:
    launch, count = scope.launch, _result_count(unit)

    def run(arguments: Sequence[Payload]) -> Sequence[Payload]:
        frame = scope.new_frame()
        body(frame, arguments)
        while not (failure := launch.failures and launch.failures.first):
            if launch.last_round is not None and frame[ROUND] >= launch.last_round:
                return launch.results(count)
            frame[ROUND] += 1
            body(frame, ())
        raise error_at(failure.culprit, f"'{failure.culprit.name}': {failure.trap}")

    return run


def _plain(unit: Operation, scope: Scope, body: Runner) -> Callee:
    launch, count = scope.launch, _result_count(unit)
    carried = len(unit.iter_args_init) if isinstance(unit, neura.KernelOp) else 0

    def results(yielded: Sequence[Payload]) -> Sequence[Payload]:
        if len(yielded) < count:
            raise Trap(f"the body gives {len(yielded)} values, where {count} are needed")
        return yielded[len(yielded) - count :]

    def rounds(arguments: Sequence[Payload]) -> Sequence[Payload]:
        frame, loops = scope.new_frame(), launch.rounds
        inputs, spine = tuple(arguments[: len(arguments) - carried]), loops.spine
        last = None
        for round in range(loops.count):
            if spine is None or loops.index(spine, round) is not None:
                frame[ROUND] = round
                last = body(frame, arguments)
                arguments = (*inputs, *last[:carried])
            elif round > launch.machine.limit:
                raise launch.machine.overrun()
        return _without_trips(unit, arguments[len(inputs) :]) if last is None else results(last)

    if launch.loops:
        return rounds
    return lambda arguments: results(body(scope.new_frame(), arguments))


def _without_trips(unit: Operation, inits: Sequence[Payload]) -> Sequence[Payload]:
    """Each result is the init of the iter_arg that it would have been the next value of."""
    if not _result_count(unit):
        return ()
    ends = [block.last_op for block in unit.regions[0].blocks]
    end = next((op for op in ends if isinstance(op, neura.YieldOp)), None)
    numbers = [end.iter_arg_of(k) for k in range(len(end.outputs))] if end else [None]
    if None in numbers:
        raise Trap("the loops have no trips, and a result has no iter_arg to take its init from")
    return [inits[k] for k in numbers if k is not None]
