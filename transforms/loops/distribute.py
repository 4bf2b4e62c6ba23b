"""Loop distribution: cuts a loop in two that run in turn, where no dependence is reversed.

Each value that crosses the cut gets a buffer with an element for every iteration, which is known as
scalar expansion.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from xdsl.context import Context
from xdsl.dialects import affine, arith, memref
from xdsl.dialects.builtin import DYNAMIC_INDEX, AnyFloat, IndexType, IntegerType, ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from ...analysis.access import access_of, data_accesses_in, may_stop
from ...analysis.dependence import Dependences, Gap, inside
from ...analysis.integers import length_of
from ...analysis.linear import Linear
from ...analysis.loops import contains_loop, is_in_loop, is_loop
from ...analysis.ranges import Ranges
from ...dialects.effects import is_pure
from ...dialects.location import locate
from ..editing import (
    INDEX,
    erase,
    free_values,
    insert_before,
    is_defined_in,
    op_count,
    terminator,
)
from ..hyperblocks.marks import leave_allocation_to_host
from ..stock.affine_maps import map_of
from ..stock.lower_affine import loop_bounds
from ..stock.unused import keep_results, remove_unused
from .nests import (
    affine_loops,
    body_ops,
    has_effect,
    index_of,
    innermost_loops,
)


def _backward_dependences(loop: affine.ForOp) -> Iterator[tuple[int, int]]:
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


def _inner_loop_positions(loop: affine.ForOp) -> list[int]:
    return [k for k, op in enumerate(body_ops(loop)) if is_loop(op) or contains_loop(op)]


class _Body:
    """A loop's ops by position. A cut at `k` leaves the first `k` in the first loop."""

    def __init__(self, loop: affine.ForOp, repeats_arithmetic: bool = False) -> None:
        """`repeats_arithmetic` has both loops compute even data from cheap values, not pass it."""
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
            is_arithmetic = is_pure(op) and (repeats_arithmetic or op.result_types == (INDEX,))
            if (is_read_only or is_arithmetic) and all(
                value in self.cheap or not is_defined_in(value, loop) for value in free_values([op])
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
        for early, late in _backward_dependences(self.loop):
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
        loops = _inner_loop_positions(self.loop)
        cuts = self.legal_cuts() if loops[1:] else {}
        between = (k for k in reversed(cuts) if loops[0] < k <= loops[-1])
        return min(between, key=cuts.__getitem__, default=None)


def _expand(
    value: SSAValue, nest: Sequence[affine.ForOp], start: Operation
) -> tuple[Operation, Operation]:
    """A store of a value of `nest[-1]` to a new buffer, and the load of it, for before `start`.

    If that loop has constant bounds, the buffer has a dimension for each loop of `nest` that does.
    """
    ranges, loop = Ranges(), nest[-1]
    known = {each: indices for each in nest if (indices := ranges.constant_range(each))}
    if loop not in known:
        lower, upper = loop_bounds(loop)
        end = insert_before(loop, arith.MaxSIOp(lower, upper))
        size = insert_before(loop, arith.SubiOp(end, lower))
        allocation = memref.AllocOp.get(value.type, None, [DYNAMIC_INDEX], [size])
        buffer = _allocate(allocation, loop)
        leave_allocation_to_host(allocation)
        place = insert_before(start, arith.SubiOp(index_of(loop), lower))
        return memref.StoreOp.get(value, buffer, [place]), memref.LoadOp.get(buffer, [place])
    shape = [length_of(indices) for indices in known.values()]
    kind = memref.AllocOp if is_in_loop(nest[0]) else memref.AllocaOp  # allocas would pile up
    buffer = _allocate(kind.get(value.type, shape=shape), nest[0])
    trips = [(Linear.of(index_of(each)) - r.start) // r.step for each, r in known.items()]
    map, operands = map_of(trips)
    return affine.StoreOp(value, buffer, operands, map), affine.LoadOp(buffer, operands, map)


def _allocate(allocation: Operation, loop: affine.ForOp) -> SSAValue:
    """A buffer that lasts for one run of the loop."""
    buffer = insert_before(loop, allocation)
    if isinstance(allocation, memref.AllocOp):
        Rewriter.insert_op(locate(memref.DeallocOp.get(buffer), loop), InsertPoint.after(loop))
    return buffer


def _cut(body: _Body, cut: int, around: Sequence[affine.ForOp] = ()) -> affine.ForOp:
    """Makes a legal cut, with buffers that the loops `around` index too. Gives the second loop."""
    loop, start, block = body.loop, body.ops[cut], body.loop.body.block
    is_early = [body.home(argument) < cut for argument in body.yields]
    loads = []
    for value in body.crossing(cut):
        store, load = _expand(value, [*around, loop], start)
        Rewriter.insert_op(locate(store, start), InsertPoint.before(start))
        value.replace_uses_with_if(
            load.results[0], lambda use: body.position.get(use.operation, -1) >= cut
        )
        loads.append(locate(load, start))
    boundary = block.get_operation_index(start)
    Rewriter.insert_op(loads, InsertPoint.before(start))
    Rewriter.insert_op(first := loop.clone(), InsertPoint.before(loop))
    for result, early, is_firsts in zip(loop.results, first.results, is_early, strict=True):
        if is_firsts:
            result.replace_all_uses_with(early)
    _trim(first, body_ops(first)[boundary:], is_early)
    _trim(loop, body_ops(loop)[:boundary], [not is_firsts for is_firsts in is_early])
    second = block.parent_op()
    assert isinstance(second, affine.ForOp)
    return second


def _trim(part: affine.ForOp, foreign: Sequence[Operation], carries: list[bool]) -> None:
    """Drops the other loop's ops and iter_args from a copy of the whole, but for cheap values."""
    block = part.body.block
    for k in (k for k, is_own in enumerate(carries) if not is_own):
        terminator(block).operands[k] = block.args[1 + k]
    for op in filter(has_effect, foreign):
        erase(op)
    remove_unused(part)
    if not all(carries):
        keep_results(part, carries)


def _cut_where(loop: affine.ForOp, choose: Callable[[_Body], int | None]) -> bool:
    if (cut := choose(body := _Body(loop))) is not None:
        _cut(body, cut)
    return cut is not None


def distribute(loop: affine.ForOp) -> bool:
    """Splits a loop, if the dependences allow a cut that makes both parts smaller."""
    return _cut_where(loop, _Body.halving_cut)


def separate_inner_loops(loop: affine.ForOp) -> bool:
    """Splits a loop between two of its inner loops, so that each nest can be jammed on its own."""
    return _cut_where(loop, _Body.cut_between_loops)


def distribute_nest(loop: affine.ForOp) -> bool:
    """As `distribute`, and then cuts each loop around it between the parts, while that is legal."""
    around: list[affine.ForOp] = []
    while isinstance(outer := (around[0] if around else loop).parent_op(), affine.ForOp):
        around.insert(0, outer)
    if (cut := (body := _Body(loop)).halving_cut()) is None:
        return False
    second = _cut(body, cut, around)
    while around:
        body = _Body(around.pop())
        if (cut := body.position[second]) not in body.legal_cuts():
            break
        second = _cut(body, cut, around)
    return True


def separate_all_inner_loops(loop: affine.ForOp) -> None:
    """Splits a loop between each two of its inner loops where that needs no buffer."""
    if len(_inner_loop_positions(loop)) < 2:
        return
    remove_unused(loop)  # so that the op after each cut outlasts the cuts before it
    body = _Body(loop, repeats_arithmetic=True)
    free = {cut for cut, crossing in body.legal_cuts().items() if not crossing}
    gaps = (
        free.intersection(range(a + 1, b + 1)) for a, b in pairwise(_inner_loop_positions(loop))
    )
    for start in [body.ops[min(gap)] for gap in gaps if gap]:
        body = _Body(loop, repeats_arithmetic=True)
        loop = _cut(body, body.position[start])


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


@dataclass(frozen=True)
class AffineLoopTreeSerializationPass(ModulePass):
    """Gives sibling loops each a copy of the loops around them, where the dependences allow.

        for %i { for %j { A }  for %k { B } }  ->  for %i { for %j { A } }  for %i { for %k { B } }

    This is loop distribution with no buffers. The two stay together if B in one iteration must come
    before A in a later one, or uses a value that A computes.
    """

    name = "affine-loop-tree-serialization"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for loop in affine_loops(op):
            separate_all_inner_loops(loop)
