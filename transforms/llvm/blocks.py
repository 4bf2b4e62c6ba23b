"""Edits to control flow that work on the branches of the cf and llvm dialects alike."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Sequence

from xdsl.dialects import scf
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue, Use
from xdsl.rewriter import InsertPoint, Rewriter

from ...analysis.cfg import edge_arguments
from ...dialects import llvm
from ...dialects.llvm import Edge
from ...dialects.location import locate

_TAKE_MANY_BLOCKS = ("func.func", "llvm.func", "neura.kernel", "scf.execute_region")


def edges_of(branch: Operation) -> list[Edge]:
    if isinstance(branch, llvm.BranchOp):
        return branch.edges
    return [Edge(block, edge_arguments(branch, k)) for k, block in enumerate(branch.successors)]


def set_edges(branch: Operation, edges: Sequence[Edge]) -> Operation:
    """Replaces a branch of one or two ways. With a single edge it no longer tests anything."""
    new = llvm.BrOp.of(*edges) if len(edges) == 1 else llvm.CondBrOp.of(branch.operands[0], *edges)
    Rewriter.replace_op(branch, locate(new, branch))
    return new


def branches_to(block: Block) -> list[Operation]:
    return list(dict.fromkeys(use.operation for use in block.uses))


def edit_edges_to(block: Block, edit: Callable[[Operation, Edge], Edge]) -> None:
    for branch in branches_to(block):
        edges = [edit(branch, edge) if edge.block is block else edge for edge in edges_of(branch)]
        set_edges(branch, edges)


def new_block_after(block: Block, arg_types: Sequence[Attribute] = ()) -> Block:
    assert block.parent is not None
    new = Block(arg_types=arg_types)
    block.parent.insert_block_after(new, block)
    return new


def open_gap(op: Operation) -> tuple[Block, Block]:
    """Cuts the block after `op`, and gives the two parts. The first is left with no terminator.

    Where the region must stay one block, the cut is made inside a new `scf.execute_region`.
    """
    parent = op.parent_op()
    if parent is not None and parent.name not in _TAKE_MANY_BLOCKS:
        body = Block()
        wrapper = locate(scf.ExecuteRegionOp(op.result_types, Region(body)), op)
        Rewriter.insert_op(wrapper, InsertPoint.before(op))
        for old, new in zip(op.results, wrapper.results, strict=True):
            old.replace_all_uses_with(new)
        op.detach()
        body.add_ops([op, scf.YieldOp(*op.results)])
    assert op.parent is not None and op.next_op is not None
    return op.parent, op.parent.split_before(op.next_op)


def regions_under(op: Operation) -> list[Region]:
    return [region for nested in op.walk() for region in nested.regions]


def outside_uses(
    values: Iterable[SSAValue], inside: Container[Operation]
) -> dict[SSAValue, list[Use]]:
    """Those of `values` that ops other than `inside` use, with these uses."""
    found = {value: [use for use in value.uses if use.operation not in inside] for value in values}
    return {value: uses for value, uses in found.items() if uses}


def values_of(blocks: Iterable[Block]) -> list[SSAValue]:
    """What the blocks define for one another."""
    return [
        v for b in blocks for v in (*b.args, *(result for op in b.ops for result in op.results))
    ]


def bind_arguments(block: Block, values: Sequence[SSAValue]) -> None:
    """Removes a block's arguments, with `values` in their place."""
    for argument, value in zip(block.args, values, strict=True):
        argument.replace_all_uses_with(value)
    for argument in reversed(block.args):
        block.erase_arg(argument)


def jump(block: Block, edge: Edge, like: Operation) -> Operation:
    """Ends a block with a branch."""
    block.add_op(branch := locate(llvm.BrOp.of(edge), like))
    return branch
