"""--init-pattern"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from xdsl.context import Context
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, IntegerAttr, ModuleOp, StringAttr, i64
from xdsl.passes import ModulePass

from neura.dialects.context import array_of
from neura.transforms.fusion.mining import Miner, write_patterns


@dataclass(frozen=True)
class InitPattern(ModulePass):
    """Lists the pairs of ops that occur `min-support` times or more, and changes no graph.

    This is the first step of frequent subgraph mining. Only occurrences that share no op count.

    module attributes {neura.patterns = [{frequency = 3 : i64, pattern_name = "gep->load"}]}

    `output` names a file to write them to as patterns, of the class `fusion-class`.
    """

    name = "init-pattern"

    min_support: int = 2
    """How often a pair must occur."""
    output: str | None = None
    """A file to write the patterns to, as a `fusion:` section."""
    fusion_class: str | None = None
    """The class of the patterns in that file."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        frequent = Miner(op, array_of(ctx), self.min_support, "--init-pattern").frequent()
        op.attributes["neura.patterns"] = ArrayAttr(
            DictionaryAttr(
                {"frequency": IntegerAttr(len(pairs), i64), "pattern_name": StringAttr(name)}
            )
            for _, name, pairs in frequent
        )
        if self.output:
            names = {found.shape: found.name for found in frequent}
            write_patterns(Path(self.output), names, self.fusion_class)
