"""Which ops are loops."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from xdsl.ir import Operation

from ..dialects.nesting import ancestors
from .cfg import reverse_postorder, successors

RUNS = "neura.runs"
"""Marks a counted loop that has at least one trip whenever it is reached."""


def is_for(op: Operation) -> bool:
    """Whether this is an affine or scf for loop. Its name tells, so no dialect has to be loaded."""
    return op.name in ("affine.for", "scf.for")


def is_loop(op: Operation) -> bool:
    """Whether this is a structured loop, or an `scf.execute_region` whose blocks form a cycle."""
    if op.name != "scf.execute_region":
        return is_for(op) or op.name in ("scf.while", "scf.parallel", "affine.parallel")
    number = {block: k for k, block in enumerate(reverse_postorder(op.regions[0]))}
    return any(number[target] <= k for block, k in number.items() for target in successors(block))


def loops_around(op: Operation) -> Iterator[Operation]:
    """From the innermost outwards."""
    return filter(is_loop, ancestors(op))


def is_in_loop(op: Operation) -> bool:
    return next(loops_around(op), None) is not None


def contains_loop(op: Operation) -> bool:
    return any(inner is not op and is_loop(inner) for inner in op.walk()) if op.regions else False


def loop_depth(op: Operation) -> int:
    """The most loops that lie one within the other, in and including `op`."""
    return is_loop(op) + max(map(loop_depth, outermost_loops(op)), default=0)


def ops_outside(owner: Operation, is_opaque: Callable[[Operation], bool]) -> list[Operation]:
    """The ops under `owner` in program order, without looking into those that are opaque."""
    found = []
    for op in (op for region in owner.regions for block in region.blocks for op in block.ops):
        found.append(op)
        if op.regions and not is_opaque(op):
            found += ops_outside(op, is_opaque)
    return found


def outermost_loops(owner: Operation) -> list[Operation]:
    """The loops under `owner` that no other loop under it holds."""
    return [op for op in ops_outside(owner, is_loop) if op.regions and is_loop(op)]
