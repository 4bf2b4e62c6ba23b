"""All the fusion that `neura compile` does."""

from __future__ import annotations

from xdsl.ir import Operation

from neura.target.array import Array
from neura.transforms.fusion.fuse_classes import fuse_classes
from neura.transforms.fusion.fuse_pattern import fuse_arithmetic, split_multiply_adds
from neura.transforms.lowering.fold_addresses import fold_addresses


def fuse(unit: Operation, array: Array) -> None:
    """Fits a dataflow graph with no moves yet to the array's indexed accesses and fused ops.

    Declared patterns choose before `mul_add` and its kin do, and both see the source's own
    multiply-adds as two ops.
    """
    fold_addresses(unit, array)
    split_multiply_adds(unit)
    fuse_classes(unit, array)
    fuse_arithmetic(unit, array)
