"""Describes an op of the IR as an `Action`, which is what runs and what instruction files hold."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from xdsl.dialects.builtin import SymbolRefAttr
from xdsl.ir import BlockArgument, Operation, SSAValue

from ..analysis.loops import ops_outside
from ..dialects import neura
from ..dialects.location import error_at
from ..dialects.semantics import constant_of, required_type
from ..target.instructions.model import (
    LOOPS,
    Action,
    Constant,
    Global,
    Immediate,
    Operand,
    Parameter,
    Value,
)

_LOOP_OPS = (neura.CounterOp, neura.LoopControlOp)
_PASSING_OPS = (neura.DataMovOp, neura.ConstantOp, neura.GrantOnceOp, neura.GrantAlwaysOp)


def folded_constant(source: neura.Source, user: Operation) -> Constant:
    """The operand for a literal, an argument's name or a global's symbol."""
    if isinstance(source, SymbolRefAttr):
        return Global(source.root_reference.data)
    if argument := neura.argument_of(source, user):
        return Parameter(argument.number, argument.dimension)
    if (payload := constant_of(source)) is None:
        raise error_at(user, f"the array has no constant {source}")
    return Immediate(payload)


def _origin(source: neura.Source) -> neura.Source:
    """Looks through moves, constants and grants, and out of fused ops."""
    while isinstance(source, SSAValue):
        owner = source.owner
        if isinstance(owner, _PASSING_OPS):
            source = owner.sources[0] if isinstance(owner, neura.ArrayOp) else owner.value
        elif isinstance(source, BlockArgument) and isinstance(
            fused := source.block.parent_op(), neura.FusedOp
        ):
            source = fused.operands[source.index]
        else:
            break
    return source


class Describer:
    """Describes the ops of one function or kernel."""

    def __init__(self, unit: Operation) -> None:
        self._entry = unit.regions[0].first_block
        self._loops: dict[Operation, tuple[int, int | None]] = {}
        ops = own_ops(unit)
        assertions = (op for op in ops if isinstance(op, neura.AssertOp))
        self._ranks = {op: rank for rank, op in enumerate(assertions)}
        loops = [op for op in ops if isinstance(op, _LOOP_OPS)]
        self._number_counters([op for op in loops if isinstance(op, neura.CounterOp)])
        for op in loops:
            if isinstance(op, neura.LoopControlOp):
                self._number_loop_control(op)

    def _number_counters(self, counters: list[neura.CounterOp]) -> None:
        ids = sorted({counter.counter_id for counter in counters})
        chain = dict(zip(ids, [None, *ids], strict=False))
        is_tree = any("parent_id" in counter.attributes for counter in counters)
        for counter in counters:
            own = counter.counter_id
            parent = neura.int_attribute(counter, "parent_id") if is_tree else chain[own]
            if parent is not None and not (parent in chain and parent < own):
                raise error_at(counter, f"parent_id {parent} is not a counter_id below {own}")
            self._loops[counter] = own, parent

    def _number_loop_control(self, op: neura.LoopControlOp) -> None:
        enable = _origin(op.enable)
        feeder = enable.owner if isinstance(enable, SSAValue) else None
        parent = self._loops.get(feeder) if isinstance(feeder, neura.LoopControlOp) else None
        number = max((own for own, _ in self._loops.values()), default=-1) + 1
        self._loops[op] = number, parent and parent[0]

    def action(self, op: neura.ArrayOp, operand_for: Callable[[SSAValue], Operand]) -> Action:
        """What `op` does. `operand_for` says where each of its SSA operands is to be found."""
        sources = op.sources
        action = Action(
            op.definition.name,
            tuple(
                operand_for(s) if isinstance(s, SSAValue) else folded_constant(s, op)
                for s in sources
            ),
            tuple(required_type(source, op) for source in sources),
            tuple(required_type(value, op) for value in op.values),
            op.kind,
            **self._settings(op),
        )
        if action.name not in LOOPS:
            return action
        bounds = (self._bound(source, op) for source in sources[-3:])
        return replace(action, sources=(*action.sources[:-3], *bounds))

    def _settings(self, op: neura.ArrayOp) -> dict[str, Any]:
        if isinstance(op, neura.AddressingOp):
            return {"strides": op.strides, "offset": op.offset}
        if isinstance(op, _LOOP_OPS):
            return dict(zip(("loop", "parent"), self._loops[op], strict=True))
        if isinstance(op, neura.ReturnValueOp):
            return {"first_result": op.first_result}
        if isinstance(op, neura.AllocaOp):
            return {"size": op.size}
        if isinstance(op, neura.AssertOp):
            return {"message": op.message, "rank": self._ranks[op]}
        if isinstance(op, neura.CallOp):
            return {"callee": op.callee}
        return self._body(op) if isinstance(op, neura.FusedOp) else {}

    def _body(self, op: neura.FusedOp) -> dict[str, Any]:
        numbers: dict[SSAValue, int] = {value: k for k, value in enumerate(op.body.args)}
        count, body, outputs = len(numbers), [], []
        for member in op.body.ops:
            if isinstance(member, neura.ArrayOp):
                body.append(self.action(member, lambda value: Value(numbers[value])))
                numbers.update((value, k) for k, value in enumerate(member.values, count))
                count += len(member.values)
            elif isinstance(member, neura.DataMovOp):
                numbers[member.result] = numbers[member.value]
            elif isinstance(member, neura.YieldOp):
                outputs = [numbers[value] for value in member.outputs if value in numbers]
            elif not isinstance(member, neura.OrderOp):
                raise error_at(member, f"'{member.name}' cannot be part of a fused op")
        return {"body": tuple(body), "outputs": tuple(outputs)}

    def _bound(self, source: neura.Source, loop: neura.ArrayOp) -> Constant:
        source = _origin(source)
        if isinstance(source, BlockArgument) and source.block is self._entry:
            return Parameter(source.index)
        if isinstance(source, SSAValue) and constant_of(source) is None:
            raise error_at(loop, f"the bounds of '{loop.name}' must be literals or arguments")
        return folded_constant(source, loop)


def own_ops(unit: Operation) -> list[Operation]:
    """The ops of a function or kernel at any depth, but not those of kernels inside it."""
    return ops_outside(unit, lambda op: isinstance(op, neura.KernelOp))
