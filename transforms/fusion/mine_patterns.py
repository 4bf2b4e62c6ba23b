"""--init-pattern and --iter-merge-pattern"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from xdsl.context import Context
from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, IntegerAttr, ModuleOp, StringAttr, i64
from xdsl.passes import ModulePass

from ...dialects.context import array_of
from ...dialects.neura import FusedOp
from ...support.errors import NeuraError
from ...support.files import write_text
from ...target.patterns import make_pattern
from .mining import Miner
from .shapes import Shape, shape_of


@dataclass(frozen=True)
class _MiningPass(ModulePass):
    min_support: int = 2
    """How often a pair must occur."""
    output: str | None = None
    """A file to write the patterns to, as a `fusion:` section."""
    fusion_class: str | None = None
    """The class of the patterns in that file."""

    def _miner(self, ctx: Context, module: ModuleOp) -> Miner:
        return Miner(module, array_of(ctx), self.min_support, f"--{self.name}")

    def _write(self, names: Mapping[Shape, str]) -> None:
        """Writes the `fusion` section of an architecture file, with the largest patterns first."""
        if self.output:
            from ...target.architecture.writer import patterns_to_yaml

            shapes = sorted(names, key=lambda shape: -len(shape.ops))
            patterns = [make_pattern(s.ops, s.edges, names[s], self.fusion_class) for s in shapes]
            write_text(Path(self.output), patterns_to_yaml(patterns))


@dataclass(frozen=True)
class InitPattern(_MiningPass):
    """Lists the pairs of ops that occur `min-support` times or more, and changes no graph.

    This is the first step of frequent subgraph mining. Only occurrences that share no op count.

    module attributes {neura.patterns = [{frequency = 3 : i64, pattern_name = "gep->load"}]}

    `output` names a file to write them to as patterns, of the class `fusion-class`.
    """

    name = "init-pattern"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        frequent = self._miner(ctx, op).frequent()
        op.attributes["neura.patterns"] = ArrayAttr(
            DictionaryAttr(
                {"frequency": IntegerAttr(len(pairs), i64), "pattern_name": StringAttr(name)}
            )
            for _, name, pairs in frequent
        )
        self._write({found.shape: found.name for found in frequent})


@dataclass(frozen=True)
class IterMergePattern(_MiningPass):
    """Fuses the pairs that occur `min-support` times or more, in up to `max-iter` sweeps.

    This is frequent subgraph mining by pattern growth, as used to find custom instructions.

    gep; load; mul   ->   fused_op "gep->load"; mul   ->   fused_op "fused_op:gep->load->mul"

    `output` names a file to write the patterns that remain to, of the class `fusion-class`.
    """

    name = "iter-merge-pattern"

    max_iter: int = 2
    """The most sweeps."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if self.max_iter < 0:
            raise NeuraError(f"max-iter is 0 or more, not {self.max_iter}")
        miner = self._miner(ctx, op)
        for _ in range(self.max_iter):
            if not miner.merge():
                break
        mined = [o for o in op.walk() if isinstance(o, FusedOp) and o.fusion_class is None]
        self._write({shape_of([fused]): fused.pattern_name for fused in mined})
