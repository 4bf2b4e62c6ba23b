"""--lower-affine-to-neura"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from xdsl.context import Context
from xdsl.dialects import memref, scf
from xdsl.dialects.builtin import IntegerAttr, MemRefType, ModuleOp, NoneAttr, StringAttr, i1, i64
from xdsl.ir import Attribute, Block, BlockArgument, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from ...analysis.loops import is_loop
from ...dialects.effects import is_pure
from ...dialects.functions import functions_of
from ...dialects.location import locate
from ...dialects.neura import (
    ConstantOp,
    CounterOp,
    KernelOp,
    LoadIndexedOp,
    LoopControlOp,
    Source,
    StoreIndexedOp,
    YieldOp,
    element_strides,
    is_accelerated,
)
from ...dialects.semantics import constant_of
from ..dataflow.promote_arguments import argument_name
from ..kernels.outline import make_kernel
from ..loops.nests import has_bounds_fixed_in, hoist_bounds, is_perfectly_nested
from ..patterns import apply_patterns, replaces
from ..stock.lower_affine import lower_affine
from .drives import TRUE, loop_control

_HOST_ONLY = ("func.call", "llvm.call", "neura.kernel", "neura.launch", "scf.execute_region")


def _step_of(op: Operation | None) -> int:
    """The literal step of a counted loop, else 0."""
    return max(0, constant_of(op.step) or 0) if isinstance(op, scf.ForOp) else 0


def _is_innermost(loop: Operation) -> bool:
    inner = (op for op in loop.walk() if op is not loop)
    return bool(_step_of(loop)) and not any(is_loop(op) or op.name in _HOST_ONLY for op in inner)


def _band_around(innermost: scf.ForOp) -> list[scf.ForOp]:
    """The loops that one chain of loop controls can run, outermost first."""
    band = [innermost]
    while isinstance(outer := band[0].parent_op(), scf.ForOp) and _step_of(outer):
        if not is_perfectly_nested(outer, band[0]):
            break
        hoist_bounds(band, outer)
        if not all(has_bounds_fixed_in(loop, outer) for loop in band):
            break
        band.insert(0, outer)
    return band


def _flatten(band: Sequence[scf.ForOp]) -> tuple[Block, Sequence[SSAValue]]:
    """A block of the controls and of all bodies, and the next values of its arguments."""
    block = Block(arg_types=band[0].result_types)
    block.add_op(always := locate(ConstantOp.build([TRUE], [i1]), band[0]))
    enable: SSAValue = always.result
    for loop in band:
        index = loop.body.block.args[0]
        control = loop_control(enable, loop.lb, loop.ub, _step_of(loop), [index.type, i1])
        block.add_op(locate(control, loop))
        index.replace_all_uses_with(control.index)
        enable = control.valid
    for old, new in zip(band[-1].body.block.args[1:], block.args, strict=True):
        old.replace_all_uses_with(new)
    for loop in band:
        *ops, end = loop.body.block.ops
        block.add_ops([loop.body.block.detach_op(op) for op in ops if op not in band])
    return block, tuple(end.operands)


def _folded(bound: Source) -> Source:
    """A bound as a literal or an argument's name, where it is one."""
    if (literal := constant_of(bound)) is not None:
        return IntegerAttr(literal, i64)
    if isinstance(bound, BlockArgument) and bound.block.prev_block is None:
        return StringAttr(argument_name(bound))
    return bound


def _is_whole_function(band: Sequence[scf.ForOp], function: Operation) -> bool:
    if band[0].parent_op() is not function or len(function.regions[0].blocks) > 1:
        return False
    *before, last, end = function.regions[0].block.ops
    bounds = (_folded(bound) for loop in band for bound in (loop.lb, loop.ub))
    is_alone = last is band[0] and all(map(is_pure, before))
    is_fixed = all(isinstance(bound, Attribute) for bound in bounds)
    return is_alone and is_fixed and not end.operands and not last.results


@replaces(memref.LoadOp | memref.StoreOp)
def _indexed(op: memref.LoadOp | memref.StoreOp) -> Operation | None:
    type = cast(MemRefType[Attribute], op.memref.type)
    if not isinstance(type.layout, NoneAttr) or None in element_strides(type):
        return None
    kind = LoadIndexedOp if isinstance(op, memref.LoadOp) else StoreIndexedOp
    return kind.build(op.operands, op.result_types)


def _finish(unit: Operation) -> None:
    """Folds the bounds into the controls, and lowers the accesses whose types give the strides."""
    entry = unit.regions[0].blocks[0]
    for control in [op for op in entry.ops if isinstance(op, LoopControlOp)]:
        enable, start, end, step = control.sources
        control.sources = [enable, _folded(start), _folded(end), step]
    apply_patterns(unit, _indexed)
    for op in reversed(list(entry.ops)):
        if op.name == "arith.constant" and op.results[0].first_use is None:
            Rewriter.erase_op(op)


def _lower_band(band: Sequence[scf.ForOp], function: Operation) -> None:
    outer, in_place = band[0], _is_whole_function(band, function)
    block, nexts = _flatten(band)
    if in_place:
        Rewriter.inline_block(block, InsertPoint.before(outer))
        Rewriter.erase_op(outer)
        _finish(function)
        return
    block.add_op(locate(YieldOp(nexts, nexts), outer))
    kernel = make_kernel([block], outer.iter_args, outer.result_types, outer)
    Rewriter.replace_op(outer, kernel)
    _finish(kernel)


def lower_to_loop_controls(function: Operation) -> None:
    if any(isinstance(op, KernelOp | CounterOp | LoopControlOp) for op in function.walk()):
        return
    lower_affine(function)
    for loop in [op for op in function.walk() if isinstance(op, scf.ForOp) and _is_innermost(op)]:
        _lower_band(_band_around(loop), function)
    kernels = [op for op in function.walk() if isinstance(op, KernelOp)]
    if kernels and is_accelerated(function):
        mark = function.attributes.pop("accelerator")
        for kernel in kernels:
            kernel.attributes["accelerator"] = mark


@dataclass(frozen=True)
class LowerAffineToNeura(ModulePass):
    """Gives each perfect nest to a chain of loop controls, so that its body runs once a round.

    affine.for %i = 0 to 4 {           %i, %outer = loop_control(%true) {start = 0, end = 4}
      affine.for %j = 0 to 8 {    ->   %j, %inner = loop_control(%outer) {start = 0, end = 8}
        affine.load %m[%i, %j]         load_indexed %m[%i, %j]

    This is loop coalescing. A nest that is not the whole function, or that carries values, becomes
    a `neura.kernel`.
    """

    name = "lower-affine-to-neura"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in functions_of(op).values():
            lower_to_loop_controls(function)
