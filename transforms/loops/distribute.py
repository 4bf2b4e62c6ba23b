"""Cuts a loop in two loops that run in turn, with buffers for the values that cross the cut."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from xdsl.context import Context
from xdsl.dialects import affine, arith, memref
from xdsl.dialects.builtin import DYNAMIC_INDEX, AnyFloat, IndexType, IntegerType, ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from neura.analysis.access import access_of, accesses_in, data_accesses_in, may_stop
from neura.analysis.dependence import Dependences, Gap, inside
from neura.analysis.loops import contains_loop, is_loop
from neura.dialects.effects import is_pure
from neura.dialects.location import locate
from neura.transforms.editing import (
    INDEX,
    erase,
    insert_before,
    is_defined_in,
    op_count,
    terminator,
)
from neura.transforms.loops.nests import affine_loops, body_ops, index_of, innermost_loops
from neura.transforms.stock.lower_affine import loop_bounds
from neura.transforms.stock.unused import remove_unused


def backward_dependences(loop: affine.ForOp) -> Iterator[tuple[int, int]]:
    """The positions of each two ops of which the later must run before the earlier's next trips."""
    index, dependences = index_of(loop), Dependences()
    ops = body_ops(loop)
    # An assertion guards all of the later trips, so none may be left for the second loop.
    yield from ((0, k) for k, op in enumerate(ops) if may_stop(op))
    place = {access: k for k, op in enumerate(ops) for access in data_accesses_in(op)}
    for late, early in dependences.pairs(place, inside(loop)):
        is_backward = place[early] < place[late]
        if is_backward and dependences.can_meet(late, early, [loop], Gap(index, index, 1, None)):
            yield place[early], place[late]


class _Body:
    """A loop's ops by position. A cut at `k` leaves the first `k` in the first loop."""

    def __init__(self, loop: affine.ForOp) -> None:
        self.loop, self.ops = loop, body_ops(loop)
        self.position = {inner: k for k, op in enumerate(self.ops) for inner in op.walk()}
        block = loop.body.block
        carried: Sequence[SSAValue] = block.args[1:]
        self.yields = dict(zip(carried, terminator(block).operands, strict=True))
        self.cheap: set[SSAValue] = {index_of(loop)}
        """Subscripts and read-only loads, which either loop can compute for itself."""
        writes = [access for access in data_accesses_in(loop) if access.writes]
        for op in self.ops:
            access = access_of(op)
            is_read_only = access and not any(access.may_alias(write) for write in writes)
            if (is_read_only or (is_pure(op) and op.result_types == (INDEX,))) and all(
                operand in self.cheap or not is_defined_in(operand, loop) for operand in op.operands
            ):
                self.cheap.update(op.results)

    def home(self, value: SSAValue) -> int:
        """The position that makes a value. For an iter_arg, that of the value which it carries."""
        for _ in self.yields:
            value = self.yields.get(value, value)
        return self.position.get(value.owner, -1) if isinstance(value.owner, Operation) else -1

    def readers(self, value: SSAValue) -> list[int]:
        places = [
            self.position[use.operation] for use in value.uses if use.operation in self.position
        ]
        return places + [self.home(arg) for arg, yielded in self.yields.items() if yielded is value]

    def values(self) -> list[SSAValue]:
        made = (result for op in self.ops for result in op.results)
        return [value for value in (*self.yields, *made) if value not in self.cheap]

    def crossing(self, cut: int) -> list[SSAValue]:
        return [v for v in self.values() if self.home(v) < cut <= max(self.readers(v), default=-1)]

    def legal_cuts(self) -> dict[int, int]:
        """Each cut that keeps the dependences, with the number of values that cross it."""
        barred, crossed = [0] * (len(self.ops) + 2), [0] * (len(self.ops) + 2)

        def mark(counts: list[int], after: int, upto: int) -> None:
            counts[after + 1] += after < upto
            counts[upto + 1] -= after < upto

        for value in self.values():
            home, readers = self.home(value), self.readers(value) or [self.home(value)]
            is_storable = isinstance(value.type, IntegerType | IndexType | AnyFloat)
            mark(crossed if is_storable else barred, home, max(readers))
            mark(barred, min(readers), home)
        for early, late in backward_dependences(self.loop):
            mark(barred, early, late)
        counts = zip(self.ops, accumulate(crossed), accumulate(barred), strict=False)
        return {k: crossing for k, (_, crossing, bar) in enumerate(counts) if not bar}

    def halving_cut(self) -> int | None:
        """The cut that leaves the larger part smallest, if that is smaller than the whole."""
        sizes = (op_count(op) * self.cheap.isdisjoint(op.results) for op in self.ops)
        work = [0, *accumulate(sizes)]
        larger = {k: max(work[k], work[-1] - work[k]) + n for k, n in self.legal_cuts().items()}
        cut = min(larger, key=larger.__getitem__, default=None)
        return cut if cut is not None and larger[cut] < work[-1] else None

    def cut_between_loops(self) -> int | None:
        """The cut with inner loops on both sides that the fewest values cross."""
        loops = [k for k, op in enumerate(self.ops) if is_loop(op) or contains_loop(op)]
        cuts = self.legal_cuts() if loops[1:] else {}
        between = (k for k in reversed(cuts) if loops[0] < k <= loops[-1])
        return min(between, key=cuts.__getitem__, default=None)


def _drop_stores(ops: list[Operation]) -> None:
    for op in ops:
        if any(access.writes for access in accesses_in(op)):
            erase(op)


def distribute(loop: affine.ForOp) -> bool:
    """Splits a loop, if the dependences allow a cut that makes both parts smaller."""
    body = _Body(loop)
    return _split(body, body.halving_cut())


def separate_inner_loops(loop: affine.ForOp) -> bool:
    """Splits a loop between two of its inner loops, so that each nest can be jammed on its own."""
    body = _Body(loop)
    return _split(body, body.cut_between_loops())


def _split(body: _Body, cut: int | None) -> bool:
    if cut is None:
        return False
    loop = body.loop
    copies: dict[SSAValue, SSAValue] = {}
    crossing, (lower, upper) = body.crossing(cut), loop_bounds(loop)
    size = insert_before(
        loop, arith.SubiOp(insert_before(loop, arith.MaxSIOp(lower, upper)), lower)
    )
    buffers = [
        insert_before(loop, memref.AllocOp.get(value.type, None, [DYNAMIC_INDEX], [size]))
        for value in crossing
    ]
    first = loop.clone(copies)
    Rewriter.insert_op(first, InsertPoint.before(loop))
    for argument, result, early in zip(body.yields, loop.results, first.results, strict=True):
        if body.home(argument) < cut:
            result.replace_all_uses_with(early)
    later, end, start = body_ops(first)[cut:], terminator(first.body.block), body.ops[cut]
    written = insert_before(end, arith.SubiOp(index_of(first), lower))
    read = insert_before(start, arith.SubiOp(index_of(loop), lower))
    for value, buffer in zip(crossing, buffers, strict=True):
        store = memref.StoreOp.get(copies[value], buffer, [written])
        Rewriter.insert_op(locate(store, start), InsertPoint.before(end))
        loaded = insert_before(start, memref.LoadOp.get(buffer, [read]))
        value.replace_uses_with_if(loaded, lambda use: body.position.get(use.operation, cut) >= cut)
        Rewriter.insert_op(locate(memref.DeallocOp.get(buffer), loop), InsertPoint.after(loop))
    _drop_stores([*later, *body.ops[:cut]])
    remove_unused(loop.parent_op() or loop)
    return True


@dataclass(frozen=True)
class AffineLoopDistribute(ModulePass):
    """Cuts each innermost loop in two of about equal size, where the dependences allow.

    This is loop distribution with scalar expansion: each value that crosses the cut gets a buffer.

        for %i { %x = A(%i); B(%x) }    ->    for %i { %t[%i] = A(%i) }; for %i { B(%t[%i]) }
    """

    name = "affine-loop-distribute"

    between_loops: bool = False
    """Cut outer loops instead, between two of the loops that they hold."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for loop in affine_loops(op) if self.between_loops else innermost_loops(op):
            (separate_inner_loops if self.between_loops else distribute)(loop)
