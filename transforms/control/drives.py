"""The three ways in which a loop control takes over a counted loop's index."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from xdsl.dialects.builtin import IntegerAttr, StringAttr, i1, i64
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects.location import locate
from ...dialects.neura import (
    CtrlMovOp,
    GrantOnceOp,
    GrantPredicateOp,
    LoopControlOp,
    PhiOp,
    PhiStartOp,
    ReserveOp,
    Source,
    op_class,
    predicated,
)
from ...dialects.semantics import constant_of
from ...target.arithmetic import wrap
from ..dataflow.guards import BOOLEAN
from .counted_loop import CountedLoop

TRUE = IntegerAttr(1, i1)


def loop_control(
    enable: Source, start: Source, end: Source, step: int, types: Sequence[Attribute]
) -> LoopControlOp:
    direction = {"iterationType": StringAttr("increment" if step > 0 else "decrement")}
    return LoopControlOp.build([enable, start, end, IntegerAttr(step, i64)], types, direction)


def _as_i64(constant: Attribute) -> Attribute:
    literal = constant_of(constant)
    return constant if literal is None else IntegerAttr(literal, i64)


@dataclass
class Drive:
    """Rewrites a loop's index, and says in which rounds the new values are true.

    The *body* rounds are those that another round of the loop follows. One more ends the loop.
    """

    block: Block
    loop: CountedLoop
    goes_on: list[SSAValue]
    in_body: list[SSAValue] = field(default_factory=list)
    in_loop: list[SSAValue] = field(default_factory=list)
    overrunning: list[SSAValue] = field(default_factory=list)
    """Values that stay true after the loop, unlike those that they replace."""
    moves: list[CtrlMovOp] = field(default_factory=list)

    def replace_index_and_test(self) -> SSAValue | None:
        """For a loop that tests first: the control's second result is the test.

        Each of the three gives the condition that the loop still runs, or None if it does not fit.
        """
        start, end = self.loop.header.constant_start, self._end_before_test()
        if start is None or end is None:
            return None
        index, valid = self._control(start, end, self.loop.index.type).results
        ended = self._emit("not", [valid], BOOLEAN)
        for old in self.loop.goes_on + self.loop.ends:
            old.replace_all_uses_with(valid if old in self.loop.goes_on else ended)
        self.loop.index.replace_all_uses_with(index)
        for user in [use.operation for use in index.uses]:
            if isinstance(user, GrantPredicateOp) and list(user.sources) == [index, valid]:
                user.result.replace_all_uses_with(index)
        self.goes_on, self.in_body, self.in_loop = [valid], [index], [index]
        self.overrunning = [valid]
        return self._went_on()

    def replace_index(self) -> SSAValue | None:
        """For a known number of rounds: the test stays, as ordinary ops on the control's index."""
        start, end = self.loop.header.constant_start, self._end_after(self.loop.rounds())
        if start is None or end is None:
            return None
        self.in_loop = [self._control(start, end, self.loop.index.type).index]
        self.loop.index.replace_all_uses_with(self.in_loop[0])
        return self._went_on()

    def count_freely(self) -> SSAValue:
        """For any bounds: the control counts on, and a flag remembers that the test has failed."""
        loop, free = self.loop, self._free_index()
        running = self._not_stopped()
        gated = self._emit("grant_predicate", [free, running], free.type)
        counting = loop.stepping.union(loop.tests)
        loop.index.replace_uses_with_if(free, lambda use: use.operation in counting)
        loop.index.replace_all_uses_with(gated)
        self.overrunning = [free]
        return running

    def _end_after(self, trips: int | None) -> Attribute | None:
        start = self.loop.header.constant_start
        if trips is None or start is None or (first := constant_of(start)) is None:
            return None
        end = first + trips * self.loop.step
        return IntegerAttr(end, i64) if wrap(end, 64) == end else None

    def _end_before_test(self) -> Attribute | None:
        loop = self.loop
        if loop.tests_next:
            return None
        start = loop.header.constant_start
        first = None if start is None else constant_of(start)
        starts_far_from_ends = loop.bits == 64 and first is not None and abs(first) < 2**62
        cannot_wrap = abs(loop.step) == 1 or starts_far_from_ends
        if cannot_wrap and loop.kind == ("slt" if loop.step > 0 else "sgt"):
            return loop.constant_bound
        rounds = loop.rounds()
        return self._end_after(None if rounds is None else rounds - 1)

    def _free_index(self) -> SSAValue:
        """The index of each round, were the loop never to end. False if it is not entered."""
        loop, type = self.loop, self.loop.index.type
        start: Source | None = loop.header.constant_start
        limit = IntegerAttr(2**63 - 1 if loop.step > 0 else -(2**63), i64)
        wide = type if loop.bits == 64 else predicated(i64)
        count = self._control(IntegerAttr(0, i64), limit, wide).index
        if loop.bits < 64:
            count = self._emit("cast", [count], type, "trunc")
        if start is None:
            reserve = self._at_top(ReserveOp(type))
            start = self._emit("phi_start", [loop.header.initial, reserve], type)
            self._carry(start, reserve)
        return count if constant_of(start) == 0 else self._emit("add", [count, start], type)

    def _went_on(self) -> SSAValue:
        reserve = ReserveOp(BOOLEAN)
        once = GrantOnceOp.build([TRUE], [BOOLEAN])
        self._carry(self.goes_on[0], reserve.result)
        return self._at_top(
            reserve, once, PhiStartOp.build([once.result, reserve.result], [BOOLEAN])
        )

    def _not_stopped(self) -> SSAValue:
        """Set until the round after the test fails. Its recurrence is one phi, which holds a 0."""
        reserve = ReserveOp(BOOLEAN)
        running = self._at_top(reserve, PhiOp.build([reserve.result, TRUE], [BOOLEAN]))
        test, end = self.goes_on[0], self.block.last_op
        ends = self.loop.ends[0] if self.loop.ends else self._emit("not", [test], BOOLEAN, at=end)
        zero = self._emit("grant_predicate", [test, ends], BOOLEAN, at=end)
        self._carry(self._emit("phi", [zero, reserve.result], BOOLEAN, at=end), reserve.result)
        return running

    def _control(self, start: Attribute, end: Attribute, type: Attribute) -> LoopControlOp:
        op = loop_control(TRUE, _as_i64(start), _as_i64(end), self.loop.step, [type, BOOLEAN])
        self._insert([op], self.loop.header.phi)
        return op

    def _emit(
        self,
        name: str,
        sources: Sequence[Source],
        type: Attribute,
        kind: str = "",
        at: Operation | None = None,
    ) -> SSAValue:
        op = op_class(name).build(sources, [type], kind=kind)
        return self._insert([op], at or self.loop.header.phi)

    def _at_top(self, *ops: Operation) -> SSAValue:
        return self._insert(ops, self.block.first_op)

    def _carry(self, value: SSAValue, reserve: SSAValue) -> None:
        self.moves.append(move := locate(CtrlMovOp(value, reserve), self.loop.header.phi))
        Rewriter.insert_op(move, InsertPoint(self.block, self.block.last_op))

    def _insert(self, ops: Sequence[Operation], before: Operation | None) -> SSAValue:
        located = [locate(op, self.loop.header.phi) for op in ops]
        Rewriter.insert_op(located, InsertPoint(self.block, before))
        return ops[-1].results[0]
