"""Runs this stage's passes on the programs that need them, and imports them for no other."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import MemRefType, ModuleOp, NoneAttr
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ...dialects.functions import functions_of
from ...dialects.stock.layouts import is_static
from .queries import ALLOCATIONS, VIEWS, is_tensor, repeated_allocations

_PLAIN = (
    *ALLOCATIONS,
    *(f"memref.{name}" for name in ("load", "store", "global", "get_global", "dealloc")),
)
_EXPANDED = (
    *("ub.poison", "cf.switch", "math.ipowi", "scf.parallel", "affine.parallel"),
    *("affine.vector_load", "affine.vector_store", "memref.atomic_rmw", "memref.dma_start"),
    *("memref.dma_wait", "memref.assume_alignment", "memref.alloca_scope"),
)


def _is_on_tensors(op: Operation) -> bool:
    return op.dialect_name() == "linalg" or any(map(is_tensor, (*op.operands, *op.results)))


def has_tensors(module: ModuleOp) -> bool:
    """Whether the module uses tensors, or linalg on memrefs."""
    return any(map(_is_on_tensors, module.walk()))


def lower_tensors(module: ModuleOp) -> None:
    if has_tensors(module):
        from .to_affine import linalg_to_affine

        linalg_to_affine(module, marks_results=True)


def expand_ops(root: Operation) -> None:
    if any(op.name in _EXPANDED or op.dialect_name() == "index" for op in root.walk()):
        from ..stock.expand_ops import expand_stock_ops

        expand_stock_ops(root)


def _needs_descriptor(op: Operation) -> bool:
    if op.dialect_name() == "memref" and op.name not in _PLAIN:
        return True
    types = [type for type in (*op.operand_types, *op.result_types) if isinstance(type, MemRefType)]
    passes_on = bool(op.regions or op.successors) or op.name == "arith.select"
    return any(
        not isinstance(type.layout, NoneAttr) or (passes_on and not is_static(type))
        for type in types
    )


def lower_views(module: ModuleOp) -> None:
    expand_ops(module)
    for function in functions_of(module).values():
        if any(op.name in VIEWS or op.name == "memref.copy" for op in function.walk()):
            from ..patterns import apply_patterns
            from .copy_to_loops import CopyToLoops
            from .fold_subview import fold_subviews

            apply_patterns(function, CopyToLoops())
            fold_subviews(function)
        if repeated_allocations(function):
            from .rotate import rotate_buffers

            rotate_buffers(function)
        if any(map(_needs_descriptor, function.walk())):
            from .flatten import flatten_memrefs

            flatten_memrefs(function)


@dataclass(frozen=True)
class ExpandStockOps(ModulePass):
    """Writes the less common ops of MLIR's dialects in terms of those that all passes know.

    They are the index dialect, ub.poison, math.ipowi, cf.switch, parallel loops, vector accesses,
    and memref's atomic_rmw, dma_start, dma_wait, assume_alignment and alloca_scope.

        scf.parallel (%i) = ... init (%zero) { ...; scf.reduce(%x) { addf } }
          ->  scf.for %i = ... iter_args(%sum = %zero) { ...; yield %sum + %x }
    """

    name = "expand-stock-ops"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        expand_ops(op)


@dataclass(frozen=True)
class LowerMemrefViews(ModulePass):
    """--expand-stock-ops, --convert-copy-to-affine-loops, --fold-subview, --rotate-buffers and
    --flatten-memrefs, each only where it has work. It belongs after inlining.
    """

    name = "lower-memref-views"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        lower_views(op)
