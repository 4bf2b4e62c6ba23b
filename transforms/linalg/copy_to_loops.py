"""--convert-copy-to-affine-loops"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import memref
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from neura.transforms.editing import erase
from neura.transforms.linalg.buffers import contents_of


def copies_to_loops(root: Operation) -> None:
    for op in [op for op in root.walk() if isinstance(op, memref.CopyOp)]:
        if op.source is not op.destination:
            contents_of(op.source, op).copy_to(contents_of(op.destination, op), op)
        erase(op)


@dataclass(frozen=True)
class ConvertCopyToAffineLoops(ModulePass):
    """Turns each memref.copy into a loop nest, which can then become a task.

    memref.copy %a, %b    ->    affine.for %i = 0 to 8 { affine.store (affine.load %a[%i]), %b[%i] }
    """

    name = "convert-copy-to-affine-loops"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        copies_to_loops(op)
