"""Turns C's `assert`, `abort` and traps into `cf.assert`.

A failed `assert` is a block of its own, and so a second way out of the loop that it is in. Once
the branch to that block has become a `cf.assert`, the loop has one exit and a trip count again:

    llvm.cond_br %ok, ^next, ^fail                 cf.assert %ok, "i < n"
    ^fail:                                   ->    llvm.br ^next
      llvm.call @__assert_fail("i < n", ...)
      llvm.unreachable
"""

from __future__ import annotations

from xdsl.dialects import cf, func, scf
from xdsl.dialects.builtin import i1
from xdsl.ir import Block, Operation, Region
from xdsl.rewriter import Rewriter

from ...analysis.cfg import reverse_postorder, successors
from ...dialects import llvm
from ...dialects.functions import Function, result_types
from ...dialects.llvm.stops import stop_message
from ...dialects.location import error_at, locate
from ..editing import erase_unreachable_blocks, terminator
from .blocks import branches_to, edges_of, set_edges
from .emitter import Emitter, Value


def lower_stops(unit: Operation) -> None:
    """The unit must have no `llvm.switch`."""
    stops = {op: message for op in unit.walk() if (message := stop_message(op)) is not None}
    failing = dict[Block, cf.AssertOp]()
    for op, message in stops.items():
        emit = Emitter(op)
        check = _assert(emit.constant(0, i1), message, op)
        assert op.parent is not None
        if isinstance(op.parent.last_op, llvm.UnreachableOp):
            failing.setdefault(op.parent, check)
        emit.replace(*(emit.placeholder(type) for type in op.result_types))
    regions = dict.fromkeys(block.parent for block in failing)
    circling = {block for region in filter(None, regions) for block in _circling(region)}
    while failing:
        block, check = failing.popitem()
        can_fail_sooner = any(isinstance(op, cf.AssertOp) and op is not check for op in block.ops)
        branches = branches_to(block)
        if (
            block.prev_block
            and not can_fail_sooner
            and all(len(b.successors) < 3 and b.parent not in circling for b in branches)
        ):
            failing |= _assert_before(branches, block, check)
        else:
            _leave_region(terminator(block))
    for region in filter(None, regions):
        erase_unreachable_blocks(region)


def _circling(region: Region) -> set[Block]:
    """The blocks in and before loops that only a failure ends. There it has to stay the way out."""
    blocks = reverse_postorder(region)[::-1]
    ends = {block for block in blocks if not successors(block)}
    failing = {block for block in ends if isinstance(block.last_op, llvm.UnreachableOp)}
    returning, known = ends - failing, -1
    while known < len(returning) + len(failing):
        known = len(returning) + len(failing)
        for block in (block for block in blocks if block not in ends):
            if not returning.isdisjoint(successors(block)):
                returning.add(block)
            elif failing.issuperset(successors(block)):
                failing.add(block)
    return set(blocks) - returning - failing


def _assert(holds: Value, message: str, like: Operation) -> cf.AssertOp:
    return locate(holds.emit.insert(cf.AssertOp(holds.ssa, message)), like)


def _assert_before(
    branches: list[Operation], block: Block, check: cf.AssertOp
) -> dict[Block, cf.AssertOp]:
    """Removes the edges to a block that fails. Gives the blocks that now always fail themselves.

    What else the block does, such as printing a complaint, is lost, as the run has no outcome.
    """
    failing, message = dict[Block, cf.AssertOp](), check.msg.data
    for branch in branches:
        emit, edges = Emitter(branch), edges_of(branch)
        if others := [edge for edge in edges if edge.block is not block]:
            condition = emit.operands[0]
            _assert(~condition if edges[0].block is block else condition, message, check)
            set_edges(branch, others)
        elif branch.parent is not None:
            failing[branch.parent] = _assert(emit.constant(0, i1), message, check)
            Rewriter.replace_op(branch, locate(llvm.UnreachableOp.make(), branch))
    return failing


def _leave_region(end: Operation) -> None:
    """Replaces the `llvm.unreachable` after a failing assertion with a return. Otherwise the block,
    and the assertion in it, would be removed as one that no valid run reaches."""
    owner, emit = end.parent_op(), Emitter(end)
    leave: type[Operation]
    if isinstance(owner, Function):
        leave = func.ReturnOp if isinstance(owner, func.FuncOp) else llvm.ReturnOp
        types = result_types(owner)
    elif isinstance(owner, scf.ExecuteRegionOp):
        leave, types = scf.YieldOp, list(owner.result_types)
    else:
        raise error_at(end, "every path through this region fails an assertion")
    values = [emit.insert(llvm.UndefOp.make([], type)).result for type in types]
    Rewriter.replace_op(end, locate(leave.create(operands=values), end))
