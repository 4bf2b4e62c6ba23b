"""Which ops are loops."""

from __future__ import annotations

from xdsl.ir import Operation

from neura.analysis.cfg import reverse_postorder, successors

RUNS = "neura.runs"
"""Marks a counted loop that has at least one trip whenever it is reached."""


def is_loop(op: Operation) -> bool:
    """Whether this is a structured loop, or an `scf.execute_region` whose blocks form a cycle."""
    if op.name != "scf.execute_region":
        return op.name in ("affine.for", "scf.for", "scf.while")
    number = {block: k for k, block in enumerate(reverse_postorder(op.regions[0]))}
    return any(number[target] <= k for block, k in number.items() for target in successors(block))


def contains_loop(op: Operation) -> bool:
    return any(inner is not op and is_loop(inner) for inner in op.walk()) if op.regions else False


def loop_depth(op: Operation) -> int:
    """The most loops that lie one within the other, in and including `op`."""
    return is_loop(op) + max(map(loop_depth, outermost_loops(op)), default=0)


def outermost_loops(owner: Operation) -> list[Operation]:
    """The loops under `owner` that no other loop under it holds."""
    nested = (op for region in owner.regions for block in region.blocks for op in block.ops)
    return [loop for op in nested for loop in ([op] if is_loop(op) else outermost_loops(op))]
