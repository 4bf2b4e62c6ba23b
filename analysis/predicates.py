"""What the analyses need to know of a dataflow graph, where predicates have replaced branches."""

from __future__ import annotations

from typing import NamedTuple

from xdsl.ir import Block, BlockArgument, Operation, OpResult, SSAValue

from ..dialects import neura

_GRANTS = (neura.GrantPredicateOp, neura.TrueSteerOp, neura.FalseSteerOp)
_NOT_STRICT = (
    *(neura.PhiOp, neura.PhiStartOp, neura.CarryOp, neura.InvariantOp, neura.MergeOp),
    *(neura.GrantAlwaysOp, neura.CounterOp, neura.LoopControlOp),
)


def is_strict(op: Operation) -> bool:
    """Whether an op is false whenever one of its sources is."""
    others = (*_NOT_STRICT, neura.FusedOp, neura.ExtractPredicateOp)
    return isinstance(op, neura.ArrayOp) and not isinstance(op, others)


class Round(NamedTuple):
    """The number of a graph's round, as an atom of linear forms."""

    graph: Block


def _across_wire(value: SSAValue) -> SSAValue | None:
    """The same value on the other side of a move, a `part`, or the edge of a fused op."""
    if isinstance(value, BlockArgument):
        owner = value.block.parent_op()
        return owner.operands[value.index] if isinstance(owner, neura.FusedOp) else None
    if isinstance(value, OpResult) and isinstance(value.op, neura.FusedOp):
        end = value.op.body.last_op
        return end.outputs[value.index] if isinstance(end, neura.YieldOp) else None
    if isinstance(value, OpResult) and value.op.name == "neura.part" and value.op.operands:
        return value.op.operands[0]
    return value.owner.value if isinstance(value.owner, neura.DataMovOp) else None


def payload_origin(value: SSAValue) -> SSAValue:
    """The value whose payload this one has whenever it is true: looks through moves and grants."""
    while True:
        owner, source = value.owner, _across_wire(value)
        if isinstance(owner, _GRANTS) and isinstance(owner.sources[0], SSAValue):
            source = owner.sources[0]
        if source is None:
            return value
        value = source


class Guard(NamedTuple):
    """A value is true only in rounds in which `value` is, and if that is a condition, `holds`."""

    value: SSAValue
    holds: bool | None = None


def _as_guard(condition: SSAValue, holds: bool) -> Guard:
    op = (condition := payload_origin(condition)).owner
    if isinstance(op, Operation) and op.name == "neura.not" and op.operands:
        return _as_guard(op.operands[0], not holds)
    if isinstance(op, neura.ExtractPredicateOp) and holds and op.operands:
        index = payload_origin(op.operands[0])
        if isinstance(index.owner, neura.CounterOp):
            return Guard(index)
    return Guard(condition, holds)


class Guards:
    """For each op of a graph, what must hold in the rounds in which all its sources are true."""

    def __init__(self, graph: Block) -> None:
        self._of_value: dict[SSAValue, dict[Guard, None]] = {}
        for op in graph.walk():
            if isinstance(op, (*_NOT_STRICT, neura.GrantOnceOp, neura.ReserveOp)):
                self._of_value |= {result: {Guard(result): None} for result in op.results}
            elif isinstance(op, neura.ArrayOp) and not isinstance(op, neura.FusedOp):
                self._of_value |= dict.fromkeys(op.results, self._passed_on(op))

    def of(self, op: Operation) -> dict[Guard, None]:
        """An ordered set."""
        found: dict[Guard, None] = {}
        for value in op.operands:
            while (source := _across_wire(value)) is not None:
                value = source
            found |= self._of_value.get(value, {})
        return found

    def _passed_on(self, op: neura.ArrayOp) -> dict[Guard, None]:
        found = {} if isinstance(op, neura.ExtractPredicateOp) else self.of(op)
        if isinstance(op, _GRANTS) and isinstance(condition := op.sources[1], SSAValue):
            found[_as_guard(condition, not isinstance(op, neura.FalseSteerOp))] = None
        return found
