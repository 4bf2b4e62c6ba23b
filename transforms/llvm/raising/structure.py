"""Control-flow structuring: rebuilds loops and conditionals from blocks, outermost first."""

from __future__ import annotations

from xdsl.dialects.builtin import i1
from xdsl.ir import Block, Operation, Region
from xdsl.rewriter import Rewriter

from ....analysis.cfg import NaturalLoop, incoming, loop_forest
from ....analysis.evolution import block_of
from ....dialects import llvm
from ....dialects.effects import is_speculatable
from ....dialects.llvm import Edge
from ....dialects.location import error_at, locate
from ....support.limits import MAX_NESTING
from ...editing import erase_unreachable_blocks, move_before, terminator
from ..blocks import (
    edges_of,
    edit_edges_to,
    jump,
    new_block_after,
    set_edges,
)
from ..emitter import Emitter
from .conditionals import if_convert, nest_branches
from .counted import raise_counted
from .uncounted import enclose

_DEEPEST_LOOPS = MAX_NESTING // 2


def structure(region: Region) -> None:
    """Leaves one block, in which only the regions of uncounted loops have branches."""
    erase_unreachable_blocks(region)
    for block in region.blocks:
        end = terminator(block)
        if end.name not in ("cf.br", "cf.cond_br", "llvm.br", "llvm.cond_br"):
            _check_end(end)
        elif not isinstance(end, llvm.BranchOp):
            set_edges(end, edges_of(end))
    _give_exits(region, _unify_exits(region))
    _structure(region, holds_own_loop=False)


def _check_end(end: Operation) -> None:
    if end.successors or isinstance(end, llvm.UnreachableOp):
        raise error_at(end, f"cannot raise '{end.name}'", "run --legalize-llvm first")


def _unify_exits(region: Region) -> Block:
    """Gives the block in which every run ends."""
    ends = [end for block in region.blocks if not (end := terminator(block)).successors]
    if not ends:
        raise error_at(terminator(region.blocks[-1]), "this loop never ends")
    region.add_block(last := Block(arg_types=ends[0].operand_types))
    last.add_op(locate(ends[0].create(operands=last.args), ends[0]))
    for end in ends:
        Rewriter.replace_op(end, locate(llvm.BrOp.of(Edge(last, end.operands)), end))
    return last


def _give_exits(region: Region, last: Block) -> None:
    """An endless loop, which a valid run does not enter, gets an exit that is never taken."""
    for loop in loop_forest(region).loops:
        if not loop.exits:
            turn = new_block_after(loop.latches[-1], loop.header.arg_types)
            redirected = [use for use in loop.header.uses if use.operation.parent in loop.blocks]
            for use in redirected:
                use.operation.successors[use.index] = turn
            emit = Emitter(jump(turn, Edge(last), terminator(loop.latches[-1])))
            out = Edge(last, [emit.placeholder(type) for type in last.arg_types])
            emit.insert(
                llvm.CondBrOp.of(emit.constant(1, i1).ssa, Edge(loop.header, turn.args), out)
            )
            emit.replace()


def _structure(region: Region, holds_own_loop: bool) -> None:
    nest_branches(region)
    forest = loop_forest(region)
    for loop in forest.loops:
        if len(forest.around(loop.header)) > _DEEPEST_LOOPS:
            raise error_at(terminator(loop.header), f"loops nest more than {_DEEPEST_LOOPS} deep")
    outer = forest.loops[0] if holds_own_loop else None
    for loop in [loop for loop in forest.loops if loop.parent is outer]:
        entrance = _add_preheader(loop, region)
        _hoist_invariants(loop, entrance)
        if body := raise_counted(loop, entrance, forest.dominators):
            _structure(body, holds_own_loop=False)
        else:
            _structure(enclose(loop, entrance, forest.dominators), holds_own_loop=True)
    nest_branches(region)
    if not holds_own_loop:
        if_convert(region)


def _add_preheader(loop: NaturalLoop, region: Region) -> Operation:
    """Puts a block ahead of the loop that every way into it passes, and gives its branch."""
    header, ahead = loop.header, Block()
    passed = [values for block, values in incoming(header) if block not in loop.blocks]
    varying = [k for k in range(len(header.args)) if len({values[k] for values in passed}) > 1]
    starts = [
        ahead.insert_arg(value.type, len(ahead.args)) if k in varying else value
        for k, value in enumerate(passed[0])
    ]

    def enter(branch: Operation, edge: Edge) -> Edge:
        is_back = branch.parent in loop.blocks
        return edge if is_back else Edge(ahead, [edge.arguments[k] for k in varying])

    region.insert_block_before(ahead, header)
    edit_edges_to(header, enter)
    return jump(ahead, Edge(header, starts), terminator(loop.latches[-1]))


def _hoist_invariants(loop: NaturalLoop, entrance: Operation) -> None:
    """A bound or a step must be known before the loop starts."""
    for op in [op for block in loop.blocks for op in block.ops]:
        if is_speculatable(op) and all(block_of(v) not in loop.blocks for v in op.operands):
            move_before(op, entrance)
