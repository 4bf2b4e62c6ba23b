"""--separate-epilogues"""

from __future__ import annotations

from dataclasses import dataclass
from math import prod

from xdsl.context import Context
from xdsl.dialects import affine, arith, memref
from xdsl.dialects.builtin import DYNAMIC_INDEX, AnyFloat, IntegerType
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...analysis.access import accesses_in
from ...analysis.cost import expected_trips
from ...analysis.dependence import Dependences
from ...analysis.linear import Linear
from ...dialects.location import locate
from ..editing import constant_before, erase, insert_before
from ..stock.affine_maps import IndexForms, map_of, may_wrap, value_of
from ..stock.unused import remove_unused
from .block import may_block
from .nest_pass import NestPass
from .nests import body_ops, chain_of, index_of, step_of, trip_count
from .peel import Chain, homes_of

_LONG_SUM = 32
"""Terms. A shorter sum has too few rounds to repay the way through a buffer."""
_MANY_SUMS = 64
"""Fewer do not repay another launch."""


def _around_sum(chain: Chain) -> Chain:
    """The loops around the outermost one that has results."""
    return chain[: next((k for k, loop in enumerate(chain) if loop.results), 0)]


def _epilogue(loop: affine.ForOp) -> list[Operation]:
    ops = body_ops(outer) if (outer := loop.parent_op()) else []
    return ops[ops.index(loop) + 1 :]


def _extent(loop: affine.ForOp) -> tuple[Linear, Linear] | None:
    """The first index and the number of indices, of a loop that steps by 1."""
    lowers, uppers = IndexForms().bounds(loop)
    if step_of(loop) > 1 or len(lowers + uppers) > 2 or may_wrap(uppers[0] - lowers[0]):
        return None
    return lowers[0], uppers[0] - lowers[0]


def _can_separate(chain: Chain) -> bool:
    if not (outer := _around_sum(chain)) or not may_block(chain):
        return False
    loop = chain[len(outer)]
    writes = {access.op for access in accesses_in(chain[0]) if access.writes}
    return (
        homes_of(loop) is None
        and all(isinstance(type, IntegerType | AnyFloat) for type in loop.result_types)
        and bool(writes)
        and writes.issubset(_epilogue(loop))
        and all(map(_extent, outer))
        and all(map(Dependences().is_parallel, outer))
    )


def _sizes(outer: Chain) -> tuple[list[int], list[SSAValue]]:
    """The shape of a buffer with an element for each iteration, and its run-time sizes."""
    nest, shape, sizes = outer[0], list[int](), list[SSAValue]()
    for _, count in filter(None, map(_extent, outer)):
        shape.append(DYNAMIC_INDEX if count.terms else max(0, count.constant))
        if count.terms:
            size = arith.MaxSIOp(value_of(count, nest), constant_before(nest, 0))
            sizes.append(insert_before(nest, size))
    return shape, sizes


def _subscripts(outer: Chain) -> list[Linear]:
    firsts = (first for first, _ in filter(None, map(_extent, outer)))
    return [Linear.of(index_of(loop)) - first for loop, first in zip(outer, firsts, strict=True)]


def _separate(chain: Chain) -> None:
    nest, depth = chain[0], len(_around_sum(chain))
    Rewriter.insert_op(twin := nest.clone(), InsertPoint.after(nest))
    later = chain_of(twin)
    loop, repeated, (shape, sizes) = chain[depth], later[depth], _sizes(chain[:depth])
    for op in reversed(_epilogue(loop)):
        erase(op)
    (stored, own), (loaded, others) = (map_of(_subscripts(c[:depth])) for c in (chain, later))
    sums = []
    for result in loop.results:
        buffer = insert_before(nest, memref.AllocOp.get(result.type, None, shape, sizes))
        store = affine.StoreOp(result, buffer, own, stored)
        Rewriter.insert_op(locate(store, loop), InsertPoint.after(loop))
        sums.append(insert_before(repeated, affine.LoadOp(buffer, others, loaded)))
        Rewriter.insert_op(locate(memref.DeallocOp.get(buffer), nest), InsertPoint.after(twin))
    Rewriter.replace_op(repeated, [], sums)
    remove_unused(nest)
    remove_unused(twin)


@dataclass(frozen=True)
class SeparateEpilogues(NestPass):
    """Moves what a nest does with its finished sums into a second nest, behind a buffer.

    This is loop distribution with scalar expansion. In one kernel such an epilogue takes its slots
    in every round of the sum, once for each cell of a block.

        for %i, %j { %s = for %k { .. }; %c[%i, %j] = %s * %x }
          ->  for %i, %j { %t[%i, %j] = for %k { .. } }; for %i, %j { %c[%i, %j] = %t[%i, %j] * %x }
    """

    name = "separate-epilogues"
    only_enables = True

    def may_apply(self, ctx: Context, nest: Operation) -> bool:
        outer = _around_sum(chain := chain_of(nest))
        terms = prod(trip_count(loop) or _LONG_SUM for loop in chain[len(outer) :])
        sums = prod(trip_count(loop) or expected_trips(loop) for loop in outer)
        has_many = len(outer) > 1 and sums >= _MANY_SUMS
        return has_many and terms >= _LONG_SUM and _can_separate(chain)

    def rewrite(self, ctx: Context, nest: Operation) -> bool:
        if applies := _can_separate(chain := chain_of(nest)):
            _separate(chain)
        return applies
