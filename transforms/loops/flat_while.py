"""The round of a flattened nest whose inner loop is not counted."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from xdsl.dialects import arith, cf, scf
from xdsl.ir import Block, Operation, SSAValue

from ...analysis.access import access_of, accesses_in
from ...dialects.effects import is_speculatable
from ..editing import constant_before, insert_before, terminator
from ..patterns import replaces
from .flat_round import Round
from .replicate import Copy, copy_ops
from .unguard import Guard, is_same_op, run_only_if
from .updates import select


class Stage(NamedTuple):
    """A block of a loop, and how it ends."""

    block: Block
    passed: Sequence[SSAValue]
    """To the next block, or from the last to the first."""
    stays: Guard | None = None
    leaves_with: Sequence[SSAValue] = ()

    @property
    def ops(self) -> list[Operation]:
        return list(self.block.ops)[:-1]


def stages_of(loop: scf.ExecuteRegionOp) -> list[Stage] | None:
    """The blocks of a loop that is one chain of them, in which each may have a way out."""
    entry, *rest = loop.region.blocks
    if len(rest) < 2 or not isinstance(entry.first_op, cf.BranchOp):
        return None
    *blocks, end = rest
    if entry.first_op.successor is not blocks[0] or not isinstance(end.first_op, scf.YieldOp):
        return None
    stages = []
    for block, following in zip(blocks, [*blocks[1:], blocks[0]], strict=True):
        last = block.last_op
        if isinstance(last, cf.BranchOp) and last.successor is following:
            stages.append(Stage(block, last.arguments))
        elif isinstance(last, cf.ConditionalBranchOp) and {*last.successors} == {following, end}:
            stays = Guard(last.cond, last.then_block is following)
            passed, given = (last.then_arguments, last.else_arguments)[
                :: 1 if stays.outcome else -1
            ]
            known: Copy = dict(zip(end.args, given, strict=True))
            stages.append(
                Stage(block, passed, stays, [known.get(v, v) for v in end.first_op.operands])
            )
        else:
            return None
    return stages if any(stage.stays for stage in stages) else None


def _only_reads(op: Operation) -> bool:
    return not any(access.writes for access in accesses_in(op))


class WhileRound(Round):
    """Runs the inner loop up to its back edge, or else to an exit and on through the outer body.

    So the two are alternatives, and the recurrence is the longer of them and not their sum.
    """

    inner: scf.ExecuteRegionOp

    def build(self, tests: Sequence[SSAValue]) -> None:
        """The inner loop runs only under `tests`."""
        stages = stages_of(self.inner)
        assert stages is not None
        self.emit_leading()
        inits = terminator(self.inner.region.blocks[0]).operands
        carried = [self._carry_in_place(init) or self.carry_inner(init) for init in inits]
        self._certain = {} if tests else self._loads_on_every_path(stages)
        self._stays: SSAValue | None = None
        self._leaves: SSAValue | None = None
        for test in self.copies(tests):
            self._exit_unless(Guard(test, True))

        # What follows the last exit runs just in the rounds that stay, unless it feeds own state.
        is_shared = all(state in self.own for state, _ in carried)
        tail = stages[-1] if is_shared and stages[-1].stays is None else None
        staying, values, results = Block(), [now for _, now in carried], list[SSAValue]()
        for stage in stages:
            self.known |= zip(stage.block.args, values, strict=True)
            if stage is tail:
                staying.add_ops([op.clone(self.known) for op in stage.ops])
            else:
                self._emit_stage(stage)
            values = self.copies(stage.passed)
            if stage.stays:
                given = self.copies(stage.leaves_with)
                results = list(map(self._if_reached, given, results or given))
                self._exit_unless(stage.stays._replace(test=self.copies([stage.stays.test])[0]))
        self.known |= zip(self.inner.results, results, strict=True)
        for twin, load in self._certain.items():
            self.known[twin.results[0]] = self.known[load.results[0]]
            self.trailing.remove(twin)
        self.following |= zip((state for state, _ in carried), values, strict=True)
        assert self._leaves is not None
        kept = [self.following.get(state, state) for state in self.own[1:]]
        self.emit_trailing(self._leaves, staying, kept)

    def _carry_in_place(self, init: SSAValue) -> tuple[SSAValue, SSAValue] | None:
        """An outer iter_arg that only starts the inner loop can hold that loop's value too."""
        is_free = init in self.outer.body.block.args[1:] and init.has_one_use()
        return (self.known[init], self.known[init]) if is_free else None

    def _emit_stage(self, stage: Stage) -> None:
        for op in stage.ops:
            copy_ops([op], self.known, self.end)
            if self._stays and not is_speculatable(op) and op not in self._certain.values():
                copy = self.end.prev_op
                assert copy is not None
                self.known |= zip(op.results, run_only_if(self._stays, copy), strict=True)

    def _if_reached(self, own: SSAValue, earlier: SSAValue) -> SSAValue:
        if own is earlier or self._stays is None:
            return own
        return select(self._stays, own, earlier, self.end)

    def _exit_unless(self, guard: Guard) -> None:
        """Both senses are kept, since a negation would lengthen the recurrence."""
        stays, leaves = guard.holds(self.end), Guard(guard.test, not guard.outcome).holds(self.end)
        self._stays = self.emit(arith.AndIOp(self._stays, stays)) if self._stays else stays
        self._leaves = self.emit(arith.OrIOp(self._leaves, leaves)) if self._leaves else leaves

    def _loads_on_every_path(self, stages: Sequence[Stage]) -> dict[Operation, Operation]:
        """Each load after the loop that repeats one ahead of its last exit, with that one.

        One of the two runs in every round, so a single load needs to wait for no test.
        """
        testing = stages[: max(k for k, stage in enumerate(stages) if stage.stays) + 1]
        ops = [op for stage in testing for op in stage.ops]
        exits = {tuple(stage.leaves_with) for stage in stages if stage.stays}
        if len(exits) > 1 or not all(map(_only_reads, ops)):
            return {}
        equal: Copy = dict(zip(self.inner.results, exits.pop(), strict=True))
        return {
            twin: load
            for twin in filter(access_of, takewhile(_only_reads, self.trailing))
            for load in filter(access_of, ops)
            if is_same_op(twin, load, equal)
        }


@replaces(arith.CmpiOp)
def compare_both_ways(test: arith.CmpiOp) -> Operation | None:
    """Shannon expansion, so that a late flag meets only one op.

    %x + extui %c == %y    ->    select %c, %x + 1 == %y, %x == %y
    """
    total = test.lhs.owner
    if not isinstance(total, arith.AddiOp):
        return None
    for base, term in (total.operands, total.operands[::-1]):
        if isinstance(flag := term.owner, arith.ExtUIOp) and flag.input.type == test.result.type:
            more = insert_before(test, arith.AddiOp(base, constant_before(test, 1, base.type)))
            kind = test.predicate.value.data
            sides = (insert_before(test, arith.CmpiOp(x, test.rhs, kind)) for x in (more, base))
            return arith.SelectOp(flag.input, *sides)
    return None
