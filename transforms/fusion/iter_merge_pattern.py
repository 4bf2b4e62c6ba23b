"""--iter-merge-pattern"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from neura.dialects.context import array_of
from neura.dialects.neura import FusedOp
from neura.support.errors import NeuraError
from neura.transforms.fusion.mining import Miner, write_patterns
from neura.transforms.fusion.shapes import shape_of


@dataclass(frozen=True)
class IterMergePattern(ModulePass):
    """Fuses the pairs that occur `min-support` times or more, in up to `max-iter` sweeps.

    This is frequent subgraph mining by pattern growth, as used to find custom instructions.

    gep; load; mul   ->   fused_op "gep->load"; mul   ->   fused_op "fused_op:gep->load->mul"

    `output` names a file to write the patterns that remain to, of the class `fusion-class`.
    """

    name = "iter-merge-pattern"

    min_support: int = 2
    """How often a pair must occur."""
    max_iter: int = 2
    """The most sweeps."""
    output: str | None = None
    """A file to write the patterns to, as a `fusion:` section."""
    fusion_class: str | None = None
    """The class of the patterns in that file."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if self.max_iter < 0:
            raise NeuraError(f"max-iter is 0 or more, not {self.max_iter}")
        miner = Miner(op, array_of(ctx), self.min_support, "--iter-merge-pattern")
        for _ in range(self.max_iter):
            if not miner.merge():
                break
        if self.output:
            mined = [o for o in op.walk() if isinstance(o, FusedOp) and o.fusion_class is None]
            names = {shape_of([fused]): fused.pattern_name for fused in mined}
            write_patterns(Path(self.output), names, self.fusion_class)
