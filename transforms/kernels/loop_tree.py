"""A nest of scf.for loops that counters can drive."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from xdsl.dialects import scf
from xdsl.ir import Operation, SSAValue

from neura.analysis.loops import contains_loop, is_loop
from neura.dialects.semantics import constant_of

ORDINARY = "neura.ordinary"
"""Marks a loop that runs on the array as ordinary ops, with all that it holds."""
ON_HOST = "neura.host"
"""Marks an outer loop that the host runs."""


@dataclass(eq=False)
class LoopTree:
    """A loop, the loops directly in it, and the code before, between and after those."""

    loop: scf.ForOp
    children: list[LoopTree] = field(default_factory=list)
    segments: list[list[Operation]] = field(default_factory=lambda: [[]])
    """One more than there are children."""

    @property
    def index(self) -> SSAValue:
        return self.loop.body.block.args[0]

    @property
    def iter_args(self) -> Sequence[SSAValue]:
        return self.loop.body.block.args[1:]

    @property
    def yielded(self) -> Sequence[SSAValue]:
        end = self.loop.body.block.last_op
        return end.operands if end else ()

    @property
    def steps(self) -> range | None:
        """The values of the index, where the bounds are literals."""
        lower, upper, step = map(constant_of, (self.loop.lb, self.loop.ub, self.loop.step))
        return None if lower is None or upper is None or not step else range(lower, upper, step)

    def walk(self) -> Iterator[LoopTree]:
        yield self
        for child in self.children:
            yield from child.walk()

    def edge(self, side: int) -> list[LoopTree]:
        """The loops from this one down to its first (0) or last (-1) leaf."""
        return [self, *(self.children[side].edge(side) if self.children else [])]


def counted_tree(loop: Operation, root: Operation | None = None) -> LoopTree | None:
    """The nest, if all its loops run unconditionally between bounds known at the launch."""
    root = root or loop
    if not isinstance(loop, scf.ForOp) or ORDINARY in loop.attributes or ON_HOST in loop.attributes:
        return None
    bounds = (loop.lb, loop.ub, loop.step)
    if any(constant_of(bound) is None and root.is_ancestor(bound.owner) for bound in bounds):
        return None
    tree = LoopTree(loop)
    for op in list(loop.body.block.ops)[:-1]:
        if not (is_loop(op) or contains_loop(op)):
            tree.segments[-1].append(op)
        elif child := counted_tree(op, root):
            tree.children.append(child)
            tree.segments.append([])
        else:
            return None
    return tree
