"""--affine-loop-tree-serialization"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

from xdsl.context import Context
from xdsl.dialects import affine
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from neura.analysis.loops import contains_loop, is_loop
from neura.transforms.loops.cuts import cut_loop, legal_cuts
from neura.transforms.loops.nests import affine_loops, body_ops


def serialize_loop_trees(root: Operation) -> None:
    for loop in affine_loops(root):
        if cuts := _cuts_between_loops(loop):
            cut_loop(loop, cuts)


def _cuts_between_loops(loop: affine.ForOp) -> list[int]:
    places = [k for k, op in enumerate(body_ops(loop)) if is_loop(op) or contains_loop(op)]
    legal = legal_cuts(loop) if len(places) > 1 else set()
    gaps = (legal.intersection(range(a + 1, b + 1)) for a, b in pairwise(places))
    return [min(gap) for gap in gaps if gap]


@dataclass(frozen=True)
class AffineLoopTreeSerializationPass(ModulePass):
    """Gives sibling loops each a copy of the loops around them, where the dependences allow.

        for %i { for %j { A }  for %k { B } }  ->  for %i { for %j { A } }  for %i { for %k { B } }

    The two stay together if B in one iteration must come before A in a later one, or uses a value
    that A computes.
    """

    name = "affine-loop-tree-serialization"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        serialize_loop_trees(op)
