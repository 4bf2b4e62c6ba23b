"""Cuts a loop into several, each with a stretch of its body and nothing passed between them."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, pairwise

from xdsl.dialects import affine
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from neura.dialects.effects import is_pure
from neura.dialects.location import locate
from neura.transforms.editing import erase, free_values, terminator
from neura.transforms.loops.distribute import backward_dependences
from neura.transforms.loops.nests import body_ops, index_of
from neura.transforms.stock.unused import is_needed_anyway, remove_unused


def data_values(root: Operation) -> set[SSAValue]:
    """The values under `root` that a copy of a loop could not compute again from its indices."""
    data: set[SSAValue] = set()
    for op in root.walk():
        if not is_pure(op) or not data.isdisjoint(op.operands):
            data.update(op.results)
        for block in (block for region in op.regions for block in region.blocks):
            data.update(block.args[isinstance(op, affine.ForOp) :])
    return data


def _free_cuts(size: int, spans: Iterator[tuple[int, int]]) -> set[int]:
    """The places 1 to size - 1 that separate no span's first op from its last."""
    steps = [0] * (size + 2)
    for first, last in spans:
        if first < last:
            steps[first + 1] += 1
            steps[last + 1] -= 1
    return {cut for cut, open in enumerate(accumulate(steps)) if 0 < cut < size and not open}


def cuts_that_keep_order(loop: affine.ForOp) -> set[int]:
    """Each k such that all iterations of the body's first k ops may run before any of the rest."""
    ops, backward = body_ops(loop), backward_dependences(loop)
    carried = set(loop.body.block.args[1:])
    users = (k for k, op in enumerate(ops) if not carried.isdisjoint(free_values([op])))
    last_cut = next(users, len(ops))
    return {cut for cut in _free_cuts(len(ops), backward) if cut <= last_cut}


def live_spans(loop: affine.ForOp) -> dict[SSAValue, tuple[int, int]]:
    """For each data value of the body, the places of its definition and of its last use."""
    data, ops = data_values(loop), list(loop.body.block.ops)
    defined: dict[SSAValue, int] = {
        result: k for k, op in enumerate(ops) for result in op.results if result in data
    }
    used = ((value, k) for k, op in enumerate(ops) for value in free_values([op]))
    return {value: (defined[value], k) for value, k in used if value in defined}


def legal_cuts(loop: affine.ForOp) -> set[int]:
    """The cuts that keep every dependence, and that no data value crosses."""
    spans = iter(live_spans(loop).values())
    return cuts_that_keep_order(loop) & _free_cuts(len(body_ops(loop)), spans)


def has_effect(op: Operation) -> bool:
    return any(map(is_needed_anyway, op.walk()))


def cut_loop(loop: affine.ForOp, cuts: Collection[int]) -> Sequence[affine.ForOp]:
    """Replaces the loop by one for each stretch between legal cuts. The last has its results."""
    ops, parts = body_ops(loop), []
    for start, end in pairwise([0, *sorted(cuts), len(ops)]):
        is_last = end == len(ops)
        part = _copy(loop, ops[:end], is_last)
        for op in body_ops(part)[:start]:
            if has_effect(op):
                erase(op)
        Rewriter.insert_op(part, InsertPoint.before(loop))
        remove_unused(part)
        parts.append(part)
    Rewriter.replace_op(loop, [], parts[-1].results)
    return parts


def _copy(loop: affine.ForOp, ops: Sequence[Operation], carries: bool) -> affine.ForOp:
    inits = list(loop.inits) if carries else []
    body = Block(arg_types=[index_of(loop).type, *(init.type for init in inits)])
    copies: dict[SSAValue, SSAValue] = dict(zip(loop.body.block.args, body.args, strict=False))
    body.add_ops([op.clone(copies) for op in ops])
    body.add_op(terminator(loop.body.block).clone(copies) if carries else affine.YieldOp.get())
    return loop_like(loop, inits, body)


def loop_like(loop: affine.ForOp, inits: Sequence[SSAValue], body: Block) -> affine.ForOp:
    """A loop with the bounds and attributes of `loop`."""
    operands = loop.lowerBoundOperands, loop.upperBoundOperands, inits
    maps = loop.lowerBoundMap, loop.upperBoundMap
    types = [init.type for init in inits]
    new = affine.ForOp.from_region(*operands, types, *maps, Region(body), loop.step)
    new.attributes |= loop.attributes
    return locate(new, loop)
