"""--transform-to-steer-control"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from xdsl.context import Context
from xdsl.dialects.builtin import StringAttr, i1
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...analysis.predicates import is_strict
from ...dialects.location import error_at, locate
from ...dialects.neura import (
    ArrayOp,
    CarryOp,
    CtrlMovOp,
    FusedOp,
    GrantPredicateOp,
    PhiOp,
    PhiStartOp,
    ReserveOp,
    Source,
    op_class,
    payload_type,
    producer_of,
)
from ..accelerated_pass import AcceleratedPass
from ..dataflow.dead_code import remove_dead_ops
from ..dataflow.graph_block import graph_block
from ..dataflow.guards import BOOLEAN
from ..patterns import apply_patterns, replaces
from .headers import (
    Header,
    headers_in,
    negated,
    starting_once,
    ungated,
)
from .truth import Holds, Truth, are_opposite


def _emit(name: str, sources: Sequence[Source], type: Attribute, before: Operation) -> SSAValue:
    op = locate(op_class(name).build(sources, [type]), before)
    Rewriter.insert_op(op, InsertPoint.before(before))
    return op.result


def _value(source: Source, type: Attribute, before: Operation) -> SSAValue:
    return source if isinstance(source, SSAValue) else _emit("constant", [source], type, before)


class _Carry(NamedTuple):
    """A header that becomes a carry. With no `test`, it goes on whenever its feed is true."""

    header: Header
    test: SSAValue | None


class _Steering:
    def __init__(self, block: Block) -> None:
        assert block.last_op is not None
        self.block, self.end, self.truth = block, block.last_op, Truth(block)
        self.delayed: dict[SSAValue, SSAValue] = {}

    def run(self) -> None:
        carries = [_Carry(header, self._test_of(header)) for header in self._exclusive_headers()]
        carried = {carry.header.phi for carry in carries}
        phis = [o for o in self.block.ops if isinstance(o, PhiOp | PhiStartOp) and o not in carried]
        # Old ops stay until all new ones are made, since `truth` knows only the old values.
        new: dict[ArrayOp, SSAValue] = {phi: self._merge(phi) for phi in phis}
        may_restart = self._may_restart(carries)
        new |= {carry.header.phi: self._carry(carry, may_restart) for carry in carries}
        for phi, value in new.items():
            phi.result.replace_all_uses_with(value)
        for phi in new:
            Rewriter.erase_op(phi)

    def _exclusive_headers(self) -> list[Header]:
        """The headers whose initial and carried values are never true in one round."""
        headers, once = headers_in(self.block), {h.phi for h in starting_once(self.block)}
        # A loop with a flag that keeps itself set lets its values run on past the next entry.
        # Even where values stop, such a flag is true, as 0, in the round after the loop.
        runs_on = any(Holds(h.phi.result) in self.truth.of(h.feed) for h in headers)
        return [
            header
            for header in headers
            if header.phi in once or not (runs_on or payload_type(header.feed.type) == i1)
        ]

    def _test_of(self, header: Header) -> SSAValue | None:
        """A condition that holds in just the rounds in which the header's feed is true."""
        atoms = self.truth.of(header.feed)
        tests = [atom.test for atom in atoms if isinstance(atom, Holds)]
        fitting = [test for test in tests if self.truth.when_holding(test) == atoms]
        return next((test for test in fitting if isinstance(test, SSAValue)), None)

    def _may_restart(self, carries: Sequence[_Carry]) -> bool:
        """Whether this is one loop that can begin again, unseen, while its return is under way."""
        reserves = [op for op in self.block.ops if isinstance(op, ReserveOp)]
        ops = [op.definition for op in self.block.ops if isinstance(op, ArrayOp)]
        return (
            len(reserves) == len(carries)
            and len({carry.test for carry in carries}) == 1
            and all(c.test and c.header.constant_start is not None for c in carries)
            and not any(definition.has_effects for definition in ops)
        )

    def _delay(self, value: SSAValue, like: Operation) -> SSAValue:
        """A reserve that gives a value one round later."""
        if value not in self.delayed:
            reserve = locate(ReserveOp(value.type), like)
            Rewriter.insert_op(reserve, InsertPoint.at_start(self.block))
            self.block.insert_op_before(locate(CtrlMovOp(value, reserve.result), like), self.end)
            self.delayed[value] = reserve.result
        return self.delayed[value]

    def _carry(self, carry: _Carry, may_restart: bool) -> SSAValue:
        (phi, initial, feed), type = carry.header, carry.header.phi.result.type
        if may_restart and (start := carry.header.constant_start) is not None:
            initial = _value(start, type, phi)
        elif isinstance(initial, Attribute):
            initial = _emit("grant_once", [initial], type, phi)
        test = self._delay(carry.test or _emit("extract_predicate", [feed], BOOLEAN, self.end), phi)
        if (carried := ungated(feed)) is phi.result:
            return _emit("invariant", [initial, test], type, phi)
        later = self._delay(carried, phi) if isinstance(carried, SSAValue) else carried
        return _emit("carry", [initial, test, later], type, phi)

    def _merge(self, phi: ArrayOp) -> SSAValue:
        type, sources = phi.result.type, list(phi.sources)
        if isinstance(phi, PhiStartOp) and isinstance(sources[0], Attribute):
            sources[0] = _emit("grant_once", [sources[0]], type, phi)
        elif len(sources) == 2 and (arms := self._arms(*sources)):
            return _emit("merge", arms, type, phi)
        merged = sources.pop()
        for source in reversed(sources):
            is_true = _emit("extract_predicate", [_value(source, type, phi)], BOOLEAN, phi)
            merged = _emit("merge", [is_true, source, merged], type, phi)
        return _value(merged, type, phi)

    def _arms(self, first: Source, second: Source) -> list[Source] | None:
        """The condition and the two values of a merge that equals a phi of these sources."""
        grant, other, of = producer_of(first), producer_of(second), self.truth.of
        if not isinstance(grant, GrantPredicateOp):
            return None
        value, test = grant.sources
        if isinstance(other, GrantPredicateOp) and are_opposite(test, other.sources[1]):
            second = other.sources[0]
        elif not (of(test) <= of(second) and of(value) <= of(second) | {Holds(test)}):
            return None
        inner = negated(test)
        return [test, value, second] if inner is None else [inner, second, value]


def _drop_hidden_grants(block: Block) -> None:
    """Removes the grants whose results only reach carries that wait for the same condition."""
    waits_for: dict[Operation, Source | None] = {}
    for op in reversed(list(block.ops)):
        if isinstance(op, CtrlMovOp):
            waits_for[op] = _awaited_test(op)
        elif isinstance(op, ArrayOp) and is_strict(op) and not op.definition.has_effects:
            tests = {waits_for.get(use.operation) for r in op.results for use in r.uses}
            waits_for[op] = tests.pop() if len(tests) == 1 else None
            if isinstance(op, GrantPredicateOp) and list(op.operands[1:]) == [waits_for[op]]:
                Rewriter.replace_op(op, [], [op.operands[0]])


def _awaited_test(move: CtrlMovOp) -> SSAValue | None:
    """The condition of the carries that read a move's value, if nothing else reads it."""
    tests: set[SSAValue | None] = set()
    for user in (use.operation for use in move.target.uses if use.operation is not move):
        delayed = user.sources[1] if isinstance(user, CarryOp) else move.target
        reserve = delayed.owner if isinstance(delayed, SSAValue) else None
        is_carried = isinstance(reserve, ReserveOp) and delayed is not move.target
        tests.add(reserve.feeds[0].value if is_carried and isinstance(reserve, ReserveOp) else None)
    return tests.pop() if len(tests) == 1 else None


@replaces(GrantPredicateOp)
def _steer(grant: GrantPredicateOp) -> Operation:
    value, test = grant.sources
    inner = negated(test)
    name, test = ("true_steer", test) if inner is None else ("false_steer", inner)
    return op_class(name).build([value, test], [grant.result.type])


@dataclass(frozen=True)
class TransformToSteerControl(AcceleratedPass):
    """Replaces phis and grants with carries, invariants, merges and steers.

    This is the steering control of ordered dataflow machines such as RipTide.

        %i = phi_start %init, %r                    %i = carry %init, %c_before, %next_before
        ctrl_mov (grant_predicate %next, %c) -> %r  ->  ctrl_mov %c -> %c_before; ctrl_mov %next ...
        grant_predicate %i, (not %c)                false_steer %i, %c
    """

    name = "transform-to-steer-control"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        block, mode = graph_block(unit, "--transform-to-steer-control"), StringAttr("steering")
        if unit.attributes["dataflow_mode"] == mode:
            return
        if fused := next((op for op in block.ops if isinstance(op, FusedOp)), None):
            raise error_at(
                fused, "a fused op cannot be steered", "steer the graph before fusing it"
            )
        _Steering(block).run()
        remove_dead_ops(unit)
        _drop_hidden_grants(block)
        apply_patterns(unit, _steer, ops=block.ops)
        remove_dead_ops(unit)
        unit.attributes["dataflow_mode"] = mode
