"""The passes for models. Every compilation loads this file, so it imports their work late."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ...dialects.context import array_of
from ...support.limits import MAX_WEIGHT_BYTES
from .needed import has_tensors


@dataclass(frozen=True)
class FoldTensorConstants(ModulePass):
    """Computes the tensors that depend on nothing but constants, with the bits that a run gives.

    That covers transposed, reshaped, cast and dequantized weights, and BatchNorm's factors. An op
    stays if it would fail or give a NaN, or if its result has over 4096 elements and twice
    those of its sources. Weights grow only to their limit, and to half of `memory.capacity`.

        %w = arith.constant dense<[4.0, 16.0]>
        %r = linalg.generic ins(%w) { math.sqrt }    ->    %r = arith.constant dense<[2.0, 4.0]>
    """

    name = "fold-tensor-constants"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if has_tensors(op):
            from .fold_constants import fold_tensors

            capacity = array_of(ctx).capacity
            fold_tensors(op, min(capacity // 2, MAX_WEIGHT_BYTES) if capacity else MAX_WEIGHT_BYTES)
