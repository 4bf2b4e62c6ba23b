"""Splits a loop that is too big for the array in two, and passes values between them in memory.

for %i { %x = A(%i)  B(%x) }  ->  for %i { %t[%i] = A(%i) }  for %i { B(%t[%i]) }
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate

from xdsl.dialects import affine, memref
from xdsl.dialects.builtin import AnyFloat, IndexType, IntegerType
from xdsl.ir import SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from neura.analysis.integers import length_of
from neura.analysis.linear import Linear
from neura.analysis.loops import outermost_loops
from neura.analysis.ranges import Ranges
from neura.dialects.location import locate
from neura.dialects.taskflow import TaskOp
from neura.transforms.editing import inline_before, insert_before, op_count, substitute
from neura.transforms.loops.cuts import cut_loop, cuts_that_keep_order, live_spans
from neura.transforms.loops.distribute import distribute
from neura.transforms.loops.nests import body_ops, index_of, innermost_loops
from neura.transforms.stock.affine_maps import map_of
from neura.transforms.tasks.convert_affine import wrap_in_task
from neura.transforms.tasks.edges import TaskNames
from neura.transforms.tasks.stages import inherited_attributes

_FEWEST_OPS = 6
"""A body this small gains nothing: the loads and stores between its halves outweigh the cut."""


def _loops_around(loop: affine.ForOp) -> list[affine.ForOp]:
    """The loop and the affine loops directly around it, outermost first."""
    chain = [loop]
    while isinstance(parent := chain[0].parent_op(), affine.ForOp):
        chain.insert(0, parent)
    return chain


def _crossing(spans: dict[SSAValue, tuple[int, int]], cut: int) -> list[SSAValue]:
    return [value for value, (first, last) in spans.items() if first < cut <= last]


def _can_spill(values: Sequence[SSAValue], loop: affine.ForOp) -> bool:
    is_scalar = all(isinstance(v.type, IntegerType | IndexType | AnyFloat) for v in values)
    return not values or (is_scalar and bool(Ranges().constant_range(loop)))


def _best_cut(loop: affine.ForOp) -> int | None:
    """The cut that leaves the larger half smallest, counting the accesses that it adds."""
    spans, ends = live_spans(loop), [0, *accumulate(map(op_count, body_ops(loop)))]
    larger = {}
    for cut in sorted(cuts_that_keep_order(loop)):
        if _can_spill(crossing := _crossing(spans, cut), loop):
            larger[cut] = max(ends[cut], ends[-1] - ends[cut]) + len(crossing)
    best = min(larger, key=larger.__getitem__, default=None)
    return best if best is not None and larger[best] < ends[-1] - 1 else None


def _cut(loop: affine.ForOp, cut: int) -> Sequence[affine.ForOp]:
    """Distributes the loop, with a buffer for each value that crosses the cut."""
    ranges, values = Ranges(), _crossing(live_spans(loop), cut)
    chain = _loops_around(loop)
    known = {each: indices for each in chain if (indices := ranges.constant_range(each))}
    forms = [(Linear.of(index_of(each)) - r.start) // r.step for each, r in known.items()]
    map, operands = map_of(forms)
    later = list(loop.body.block.ops)[cut:]
    first, loads = later[0], {}
    for value in values:
        shape = [length_of(indices) for indices in known.values()]
        buffer = insert_before(chain[0], memref.AllocaOp.get(value.type, shape=shape))
        store = affine.StoreOp(value, buffer, operands, map)
        loads[value] = locate(affine.LoadOp(buffer, operands, map), first)
        Rewriter.insert_op(locate(store, first), InsertPoint.before(first))
    Rewriter.insert_op(list(loads.values()), InsertPoint.before(first))
    reloaded: dict[SSAValue, SSAValue] = {value: load.result for value, load in loads.items()}
    substitute((inner for op in later for inner in op.walk()), reloaded)
    return cut_loop(loop, [cut + len(values)])


def split_largest_loop(task: TaskOp) -> bool:
    """Splits the largest innermost loop, and those around it that allow it. False if it cannot."""
    loop = max(innermost_loops(task), key=op_count, default=None)
    if loop is None or op_count(loop) < _FEWEST_OPS:
        return False
    if (cut := _best_cut(loop)) is None:
        return distribute(loop)  # its buffers serve one run of the loop, so those around it stay
    second = _cut(loop, cut)[1]
    while isinstance(outer := second.parent_op(), affine.ForOp):
        cut = body_ops(outer).index(second)
        crossing = _crossing(live_spans(outer), cut)
        if cut not in cuts_that_keep_order(outer) or not _can_spill(crossing, outer):
            break
        second = _cut(outer, cut)[1]
    return True


def separate_loops(task: TaskOp, names: TaskNames) -> list[TaskOp]:
    """Replaces an open task by one for each of its outermost loops. The host runs the rest."""
    loops = outermost_loops(task)
    if len(loops) < 2:
        return [task]
    stem, attributes = task.task_name.data, inherited_attributes(task)
    inline_before(task.body.block, task)
    tasks = [wrap_in_task(loop, names.fresh(stem)) for loop in loops]
    for each in tasks:
        each.attributes |= attributes
    return tasks
