"""Runs this stage's passes on the programs that need them, and imports them for no other."""

from __future__ import annotations

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

VIEWS = ("memref.subview", "memref.expand_shape", "memref.collapse_shape", "memref.cast")


def is_tensor(value: SSAValue) -> bool:
    return value.type.name in ("tensor", "unranked_tensor")


def _is_on_tensors(op: Operation) -> bool:
    return op.dialect_name() == "linalg" or any(map(is_tensor, op.operands))


def has_tensors(module: ModuleOp) -> bool:
    """Whether the module uses tensors, or linalg on memrefs."""
    return any(map(_is_on_tensors, module.walk()))


def lower_tensors(module: ModuleOp) -> None:
    if has_tensors(module):
        from neura.transforms.linalg.to_affine import linalg_to_affine

        linalg_to_affine(module)


def lower_views(module: ModuleOp) -> None:
    if any(op.name in VIEWS or op.name == "memref.copy" for op in module.walk()):
        from neura.transforms.linalg.copy_to_loops import copies_to_loops
        from neura.transforms.linalg.fold_subview import fold_subviews

        copies_to_loops(module)
        fold_subviews(module)
