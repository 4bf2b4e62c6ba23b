"""--tosa-to-affine-conversion and --tosa-to-taskflow-conversion"""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ..manager import run_passes


@dataclass(frozen=True)
class TosaToAffineConversion(ModulePass):
    """Lowers a TOSA model to affine loops on memrefs. It needs the `models` extra.

    torch-mlir has turned TOSA into linalg as the file was read, so what is left to do is
    --linalg-to-affine-conversion.
    """

    name = "tosa-to-affine-conversion"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        run_passes(ctx, op, ["--linalg-to-affine-conversion"])


@dataclass(frozen=True)
class TosaToTaskflowConversion(ModulePass):
    """--tosa-to-affine-conversion, and then --convert-affine-to-taskflow."""

    name = "tosa-to-taskflow-conversion"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        run_passes(ctx, op, ["--tosa-to-affine-conversion", "--convert-affine-to-taskflow"])
