"""The order, dominators and natural loops of a region's blocks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from xdsl.ir import Block, Region, SSAValue

from ..dialects.dominance import (
    Dominators as Dominators,
    edge_arguments as edge_arguments,
    reverse_postorder as reverse_postorder,
    successors as successors,
)
from ..dialects.location import error_at


def incoming(block: Block) -> list[tuple[Block, Sequence[SSAValue]]]:
    """Each edge into a block: where it comes from, and the arguments that it passes."""
    return [
        (use.operation.parent, edge_arguments(use.operation, use.index))
        for use in block.uses
        if use.operation.parent is not None
    ]


@dataclass(eq=False)
class NaturalLoop:
    header: Block
    latches: list[Block]
    blocks: dict[Block, None]
    """In reverse postorder, inner loops' included."""
    parent: NaturalLoop | None = None
    children: list[NaturalLoop] = field(default_factory=list)

    @property
    def exits(self) -> list[tuple[Block, Block]]:
        """The edges that leave the loop."""
        return [(a, b) for a in self.blocks for b in successors(a) if b not in self.blocks]


@dataclass
class LoopForest:
    dominators: Dominators
    loops: list[NaturalLoop]
    """Outer loops come before those in them."""
    innermost: dict[Block, NaturalLoop]

    def around(self, block: Block) -> list[NaturalLoop]:
        """The loops that hold a block, outermost first."""
        found, loop = [], self.innermost.get(block)
        while loop is not None:
            found.append(loop)
            loop = loop.parent
        return found[::-1]


def loop_forest(region: Region) -> LoopForest:
    """The natural loops of a region. Refuses a cycle that can be entered at two blocks."""
    tree = Dominators(region)
    forest = LoopForest(tree, [], {})
    for header in tree.order:
        reached = (p for p in dict.fromkeys(header.predecessors()) if p in tree.number)
        latches = [p for p in reached if tree.number[p] >= tree.number[header]]
        if not latches:
            continue
        for latch in latches:
            if not tree.dominates(header, latch) and latch.last_op:
                raise error_at(latch.last_op, "irreducible control flow: a loop has two entries")
        members, pending = {header}, list(latches)
        while pending:
            if (block := pending.pop()) not in members and block in tree.number:
                members.add(block)
                pending += block.predecessors()
        blocks = dict.fromkeys(sorted(members, key=tree.number.__getitem__))
        latches.sort(key=tree.number.__getitem__)
        loop = NaturalLoop(header, latches, blocks, forest.innermost.get(header))
        if loop.parent:
            loop.parent.children.append(loop)
        forest.loops.append(loop)
        forest.innermost |= dict.fromkeys(blocks, loop)
    return forest
