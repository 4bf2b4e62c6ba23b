"""--reroll-loops"""

from __future__ import annotations

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, BlockArgument, Operation, OpResult, SSAValue
from xdsl.passes import ModulePass

from ...analysis.cfg import NaturalLoop, incoming, successors
from ...analysis.evolution import block_of
from ...analysis.linear import Linear
from ...dialects import llvm
from ...dialects.effects import is_speculatable
from ...dialects.functions import functions_to_compile
from ...dialects.llvm import Edge
from ...dialects.semantics import constant_of
from ..editing import erase_unreachable_blocks, move_before, terminator
from .blocks import (
    edges_of,
    outside_uses,
    set_edges,
    values_of,
)
from .emitter import Emitter
from .raising.induction import Inductions
from .symbolic import SymbolicRun

_LONGEST_PATH = 8
_LARGEST_FACTOR = 64


class _SingleBlockLoop(NamedTuple):
    """One block, which repeats until a counter from 0 meets `bound`."""

    block: Block
    counter: BlockArgument
    stride: int
    bound: SSAValue
    again: Edge
    out: Edge


def _equality(block: Block) -> tuple[llvm.ICmpOp, Edge, Edge] | None:
    """The comparison that ends a block, the edge for equal, and the other."""
    branch = terminator(block)
    test = branch.cond.owner if isinstance(branch, llvm.CondBrOp) else None
    if not isinstance(test, llvm.ICmpOp) or test.relation not in ("eq", "ne"):
        return None
    first, second = edges_of(branch)
    return (test, first, second) if test.relation == "eq" else (test, second, first)


def _as_loop(block: Block) -> _SingleBlockLoop | None:
    entries = [values for source, values in incoming(block) if source is not block]
    if len(entries) != 1 or (ending := _equality(block)) is None:
        return None
    test, out, again = ending
    if again.block is not block or out.block is block:
        return None
    inductions = Inductions(NaturalLoop(block, [block], {block: None}), entries[0])
    tested, bound = inductions.offset_of(test.operands[0]), test.operands[1]
    step = tested and inductions.steps.get(tested.variable)
    if not tested or not step or step.distance != tested.distance or step.distance.terms:
        return None
    assert isinstance(step.variable, BlockArgument)
    is_plain = constant_of(entries[0][step.variable.index]) == 0 and inductions.is_invariant(bound)
    return (
        _SingleBlockLoop(block, step.variable, step.distance.constant, bound, again, out)
        if is_plain
        else None
    )


class _Mismatch(Exception):
    """The code is not an unrolled loop and its remainder."""


def _require(condition: object) -> None:
    if not condition:
        raise _Mismatch


class _UnrolledLoop:
    """An unrolled loop, the guard that skips it, and the loop for the trips that are left."""

    def __init__(self, main: _SingleBlockLoop) -> None:
        self.main, self.names = main, dict[Hashable, int]()
        self.between: dict[Block, None] = {}
        self.zero_tests: dict[Block, None] = {}
        """The blocks that skip the remainder loop when it has no trips."""
        self.guard, self.enters = self._find_guard()
        self.start = SymbolicRun(self.names)
        into_main, past_main = edges_of(self.guard)[:: -1 if self.enters else 1]
        self.main_starts = self._follow(self.start.fork(), into_main)[1]
        block, self.rest_starts = self._follow(self.start.fork(), past_main)
        rest = _as_loop(block)
        if rest is None or rest.stride != 1 or block is main.block:
            raise _Mismatch
        self.rest = rest

    def _find_guard(self) -> tuple[Operation, int]:
        use = next(
            use for use in self.main.block.uses if use.operation.parent is not self.main.block
        )
        for _ in range(_LONGEST_PATH):
            if isinstance(use.operation, llvm.CondBrOp):
                return use.operation, use.index
            if (
                use.operation.parent is None
                or (above := use.operation.parent.get_unique_use()) is None
            ):
                break
            use = above
        raise _Mismatch

    def _follow(
        self, run: SymbolicRun, edge: Edge, to_join: bool = False
    ) -> tuple[Block, list[Linear]]:
        """Executes blocks symbolically from `edge` up to the next loop, assuming that the remainder
        has trips. With `to_join`, stops at the first block with several predecessors instead."""
        for _ in range(_LONGEST_PATH):
            block, arguments = edge.block, run.terms(edge.arguments)
            if not block.has_one_use() if to_join else block in successors(block):
                return block, arguments
            _require(all(map(is_speculatable, list(block.ops)[:-1])))
            run.enter(block, arguments)
            self.between[block] = None
            if len(successors(block)) == 1:
                edge = edges_of(terminator(block))[0]
            elif (ending := _equality(block)) and not to_join:
                self.zero_tests[block], edge = None, ending[2]
            else:
                break
        raise _Mismatch

    def check(self) -> None:
        """One trip of the main loop must do what `stride` trips of the other do, from one state."""
        main, rest, wide, narrow = self.main, self.rest, self.start.fork(), self.start.fork()
        state = [wide.symbol(argument) for argument in main.block.args]
        wide.enter(main.block, state)
        histories = list(zip(self.main_starts, wide.terms(main.again.arguments), strict=True))
        block, handed = self._follow(wide, main.out)
        _require(block is rest.block and len(self.zero_tests) == 1)
        pairs = list(zip(self.rest_starts, handed, strict=True))
        del pairs[rest.counter.index]
        _require(all(pair in histories for pair in pairs))
        carried = [state[histories.index(pair)] for pair in pairs]
        for copy in range(main.stride):
            carried.insert(rest.counter.index, narrow.symbol(("trip", copy)))
            narrow.enter(rest.block, carried)
            carried = narrow.terms(rest.again.arguments)
            del carried[rest.counter.index]
        _require(narrow.effects == wide.effects and carried == [last for _, last in pairs])
        ending = _equality(next(iter(self.zero_tests)))
        assert ending is not None
        tested, zero = ending[0].operands
        _require(tested is rest.bound and constant_of(zero) == 0)
        _require(self._follow(wide, ending[1], True) == self._follow(narrow, rest.out, True))
        self._check_closed()

    def _check_closed(self) -> None:
        """Only the guard enters these blocks, and no value of theirs is used after them."""
        blocks = [self.main.block, self.rest.block, *self.between]
        sources = {source for block in blocks for source, _ in incoming(block)}
        _require(sources <= {self.guard.parent, *blocks} and self.guard.parent not in blocks)
        _require(not outside_uses(values_of(blocks), {op for block in blocks for op in block.ops}))
        _require(self.main.bound.type == self.rest.bound.type)
        for bound in (self.main.bound, self.rest.bound):
            inputs = bound.op.operands if isinstance(bound, OpResult) else [bound]
            _require(
                block_of(bound) not in blocks or all(block_of(v) not in blocks for v in inputs)
            )

    def merge(self) -> None:
        """Always skips the main loop, and gives its trips to the other."""
        for bound in (self.main.bound, self.rest.bound):
            if isinstance(bound, OpResult) and bound.op.parent in self.between:
                move_before(bound.op, self.guard)
        emit = Emitter(self.guard)
        unrolled, test = emit(self.main.bound), emit(self.guard.operands[0])
        total = (
            unrolled.unless(test, 0) if self.enters else unrolled.where(test, 0)
        ) + self.rest.bound
        for block in (self.rest.block, *self.zero_tests):
            branch = terminator(block)
            old = branch.operands[0].owner
            assert isinstance(old, llvm.ICmpOp)
            first, second = (total.ssa if v is self.rest.bound else v for v in old.operands)
            branch.operands[0] = (
                Emitter(branch).insert(llvm.ICmpOp.of(old.relation, first, second)).result
            )
        skip = edges_of(self.guard)[1 - self.enters]
        set_edges(self.guard, [skip])


def reroll_loops(function: Operation) -> None:
    region = function.regions[0]
    for block in [block for block in region.blocks if block in successors(block)]:
        main = _as_loop(block)
        if main is None or not 1 < main.stride <= _LARGEST_FACTOR:
            continue
        with suppress(_Mismatch):
            pair = _UnrolledLoop(main)
            pair.check()
            pair.merge()
    erase_unreachable_blocks(region)


@dataclass(frozen=True)
class RerollLoops(ModulePass):
    """Loop rerolling: undoes clang's run-time unrolling, before --raise-to-affine.

    A nest with a main loop and a remainder loop cannot be flattened or jammed. The two become one
    where symbolic execution shows that the main body is several copies of the other.

        for (i = 0; i < n - n % 2; i += 2) { A(i); A(i + 1); }  ->  for (i = 0; i < n; i++) A(i);
        for (; i < n; i++) A(i);
    """

    name = "reroll-loops"

    function: str | None = None
    """The function to work on. By default `kernel`, or if there is none, all but `main`."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in functions_to_compile(op, self.function):
            reroll_loops(function)
