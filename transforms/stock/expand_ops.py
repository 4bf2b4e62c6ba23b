"""The patterns of --expand-stock-ops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from xdsl.dialects import affine, arith, cf, math, memref, ub
from xdsl.dialects.builtin import MemRefType, i64
from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern
from xdsl.transforms.canonicalization_patterns.scf import replace_op_with_region

from ...analysis.linear import Linear
from ...dialects import llvm
from ...dialects.location import error_at
from ...dialects.neura import value_type
from ...dialects.semantics import constant_of
from ...dialects.stock import index
from ...dialects.stock.adoption import adopt
from ...dialects.stock.arith import IndexCastUIOp
from ...dialects.stock.dma import DmaStartOp, DmaWaitOp, Element
from ...dialects.stock.memref import AssumeAlignmentOp, AtomicRMWOp
from ..editing import constant_before, insert_before
from ..patterns import Replace, apply_patterns, replaces
from .affine_maps import IndexForms
from .buffers import (
    Contents,
    contents_of,
    empty_memref,
    loop_nest,
    zero_before,
)
from .cf_to_llvm import llvm_branch
from .sequential import (
    AffineParallelToLoops,
    ScfParallelToLoops,
    arith_before,
)
from .views import Forms, collapsed, of_row, placed


def _index_to_arith(op: Any) -> Operation | SSAValue | None:
    """index.divs %a, %b    ->    arith.divsi %a, %b : index"""
    if isinstance(op, index.BinaryOp):
        return arith_before(op, op.ARITH, *op.operands)
    if isinstance(op, index.CmpOp):
        return arith.CmpiOp(op.lhs, op.rhs, op.pred.data)
    if isinstance(op, index.CastSOp):
        kind = arith.IndexCastOp if op.is_signed else IndexCastUIOp
        return kind.create(operands=op.operands, result_types=op.result_types)
    if isinstance(op, index.SizeOfOp):
        return constant_before(op, op.BITS)
    return arith.ConstantOp(op.value) if op.dialect_name() == "index" else None


@replaces(ub.PoisonOp)
def _refine_poison(op: ub.PoisonOp) -> Operation | SSAValue | None:
    """Poison may be refined to any value."""
    if isinstance(type := op.result.type, MemRefType):
        return empty_memref(type, op)
    if type.name.startswith("llvm."):
        return llvm.PoisonOp.make([], type)
    return zero_before(op, type) if value_type(type) else None


class AtomicToAccesses(RewritePattern):
    """One thread runs, so a load and a store are atomic.

    %old = memref.atomic_rmw addf %x, %m[%i]    ->    %old = load %m[%i]; store %old + %x, %m[%i]
    """

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: AtomicRMWOp, rewriter: PatternRewriter) -> None:
        old, combine = (
            insert_before(op, memref.LoadOp.get(op.memref, op.indices)),
            op.reduction.arith,
        )
        new = arith_before(op, combine, old, op.value) if combine else op.value
        rewriter.replace(op, memref.StoreOp.get(new, op.memref, op.indices), [old])


def _run_from(start: Element, anchor: Operation) -> tuple[Contents, Linear]:
    """The buffer as one row, and the number of the element in it."""
    whole = contents_of(start.buffer, anchor)
    groups = [list(range(len(whole.sizes)))] if whole.sizes else []
    (number,) = placed(of_row(whole.sizes).place, [*map(Linear.of, start.indices)])
    return whole.seen_as(collapsed(groups, whole.sizes)), number


class TransferToLoop(RewritePattern):
    """dma_start %a[%i], %b[%j], %n, %tag[..]    ->    for %k { %b[%j + %k] = %a[%i + %k] }"""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: DmaStartOp, rewriter: PatternRewriter) -> None:
        *ends, count = op.transfer()
        (source, read), (target, written) = (_run_from(end, op) for end in ends)

        def body(at: Operation, indices: Forms, _: Sequence[SSAValue]) -> Sequence[SSAValue]:
            target.store(at, [written + indices[0]], source.load(at, [read + indices[0]]))
            return ()

        loop_nest(op, [Linear.of(count)], body)
        rewriter.erase(op)


class DropHints(RewritePattern):
    """A transfer has ended before anything waits for it, and no access needs alignment."""

    @op_type_rewrite_pattern
    def match_and_rewrite(
        self, op: DmaWaitOp | AssumeAlignmentOp, rewriter: PatternRewriter
    ) -> None:
        rewriter.replace(op, [], op.operands[: len(op.results)])


class InlineAllocaScope(RewritePattern):
    """Its buffers then live longer than they must."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: memref.AllocaScopeOp, rewriter: PatternRewriter) -> None:
        replace_op_with_region(rewriter, op, op.scope)


class VectorAccessToLanes(RewritePattern):
    """affine.vector_load %m[%i]    ->    a vector of affine.load %m[%i], %m[%i + 1], ..."""

    @op_type_rewrite_pattern
    def match_and_rewrite(
        self, op: affine.VectorLoadOp | affine.VectorStoreOp, rewriter: PatternRewriter
    ) -> None:
        type = (op.results or op.operands)[0].type
        if (held := value_type(type)) is None or not op.map.data.results:
            raise error_at(op, f"'{op.name}' needs a vector of one dimension, in a memref of some")
        *outer, last = IndexForms().applied(op.map.data, op.indices)
        buffer, vector = contents_of(op.memref, op), zero_before(op, type) if op.results else None
        for lane in range(held.lanes):
            place, number = [*outer, last + lane], constant_before(op, lane, i64)
            if vector is None:
                taken = llvm.OPS["llvm.extractelement"].make(
                    [op.operands[0], number], llvm.scalar_of(type)
                )
                buffer.store(op, place, insert_before(op, taken))
            else:
                sources = [vector, buffer.load(op, place), number]
                vector = insert_before(op, llvm.OPS["llvm.insertelement"].make(sources, type))
        rewriter.replace(op, [], [] if vector is None else [vector])


class IntegerPowerToProducts(RewritePattern):
    """Exponentiation by squaring: a loop over the exponent's bits, unless it is a constant."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: math.IPowIOp, rewriter: PatternRewriter) -> None:
        (base, exponent), type = op.operands, op.results[0].type
        if (held := value_type(type)) is None or held.lanes:
            return
        zero, one = (constant_before(op, n, type) for n in (0, 1))

        def step(at: Operation, _: Forms, carried: Sequence[SSAValue]) -> Sequence[SSAValue]:
            power, square, rest = carried
            is_even = insert_before(
                at, arith.CmpiOp(arith_before(at, "arith.andi", rest, one), zero, "eq")
            )
            factor = insert_before(at, arith.SelectOp(is_even, one, square))
            return (
                arith_before(at, "arith.muli", power, factor),
                arith_before(at, "arith.muli", square, square),
                arith_before(at, "arith.shrui", rest, one),
            )

        carried: Sequence[SSAValue] = one, base, exponent
        if isinstance(known := constant_of(exponent), int) and known >= 0:
            for _ in range(known.bit_length()):
                carried = step(op, (), carried)
        else:
            carried = loop_nest(op, [Linear(held.bits)], step, carried)
        # A negative power rounds to 0, unless the base is 1 or -1.
        shifted, two = (
            arith_before(op, "arith.addi", base, one),
            arith_before(op, "arith.addi", one, one),
        )
        is_large = insert_before(op, arith.CmpiOp(shifted, two, "ugt"))
        is_negative = insert_before(op, arith.CmpiOp(exponent, zero, "slt"))
        vanishes = arith_before(op, "arith.andi", is_large, is_negative)
        rewriter.replace(op, arith.SelectOp(vanishes, zero, carried[0]))


def expand_stock_ops(root: Operation) -> None:
    for op in root.walk():
        adopt(op)
    apply_patterns(
        root,
        *(
            Replace(Operation, _index_to_arith),
            _refine_poison,
            IntegerPowerToProducts(),
        ),
        Replace(cf.SwitchOp, llvm_branch),  # of which --legalize-llvm makes a chain of tests
        *(ScfParallelToLoops(), AffineParallelToLoops(), VectorAccessToLanes()),
        *(AtomicToAccesses(), TransferToLoop(), DropHints(), InlineAllocaScope()),
    )
