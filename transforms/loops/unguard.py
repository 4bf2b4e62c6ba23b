"""Takes an inner loop out of the branches around it, for --flatten-loops."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from xdsl.dialects import arith, cf, scf
from xdsl.dialects.builtin import i1
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...analysis.access import access_of, accesses_in
from ...analysis.loops import is_for
from ...dialects.effects import is_speculatable
from ...dialects.location import locate
from ...dialects.neura import UndefOp, value_type
from ...dialects.semantics import meaning_of
from ...target.arithmetic import opposite_kind
from ..editing import (
    carried_inits,
    constant_before,
    erase,
    inline_before,
    insert_before,
    is_defined_in,
    move_before,
    redirect,
    terminator,
)
from .mask import branch_before
from .replicate import Copy


class Guard(NamedTuple):
    """A loop runs only if `test` has this outcome."""

    test: SSAValue
    outcome: bool

    def holds(self, anchor: Operation) -> SSAValue:
        """A value that is true if so, computed ahead of `anchor`."""
        if self.outcome:
            return self.test
        op = self.test.owner
        if isinstance(op, arith.CmpiOp) and (meaning := meaning_of(op)):
            return insert_before(anchor, arith.CmpiOp(op.lhs, op.rhs, opposite_kind(*meaning)))
        return insert_before(anchor, arith.XOrIOp(self.test, constant_before(anchor, 1, i1)))


def guards_of(loop: Operation, outer: Operation) -> list[Guard] | None:
    """From the inside out. None if anything but `scf.if` lies between the two loops."""
    guards, op = [], loop
    while (branch := op.parent_op()) is not outer:
        if not isinstance(branch, scf.IfOp):
            return None
        guards.append(Guard(branch.cond, op.parent_region() is branch.true_region))
        op = branch
    return guards


def placeholder(type: Attribute, anchor: Operation) -> SSAValue:
    """A value of this type for a place where none is read."""
    scalar = value_type(type)
    if scalar is None or scalar.lanes or scalar.kind == "ptr":
        return insert_before(anchor, UndefOp(type))
    return constant_before(anchor, 0 if scalar.kind == "int" else 0.0, type)


def run_only_if(test: SSAValue, op: Operation) -> list[SSAValue]:
    """Puts an op under a test. Gives its results, which are placeholders where the test fails."""
    after = op.next_op
    assert after is not None
    uses = [list(result.uses) for result in op.results]
    otherwise = [placeholder(type, op) for type in op.result_types]
    op.detach()
    results = branch_before(after, test, [op], op.results, otherwise)
    for own, result in zip(uses, results, strict=True):
        redirect(own, result)
    return results


def _pass_results_on(loop: Operation, branch: Operation, guard: Guard) -> None:
    """A counted loop that is skipped gives its initial values, so those need no merge."""
    if not is_for(loop) or not branch.results:
        return
    inits = dict[SSAValue, SSAValue](zip(loop.results, carried_inits(loop), strict=True))
    ends = [terminator(region.block) for region in branch.regions][:: 1 if guard.outcome else -1]
    for result, own, other in zip(branch.results, *(end.operands for end in ends), strict=True):
        if own in inits and is_same(inits[own], other, {}):
            result.replace_all_uses_with(own)


def lift(loop: Operation, outer: Operation) -> list[SSAValue]:
    """Moves a loop, and what precedes it, ahead of each branch around it. Gives a test for each
    of its guards. The caller has to skip the loop unless they all hold.

        if %c { A; loop; B }    ->    if %c { A }; loop; if %c { B }
    """
    tests: list[SSAValue] = []
    for guard in guards_of(loop, outer) or ():
        branch, block = loop.parent_op(), loop.parent
        assert branch is not None and block is not None
        test, leading = guard.holds(branch), list(block.ops)[: block.get_operation_index(loop)]
        _pass_results_on(loop, branch, guard)
        for op in [*leading, loop]:
            move_before(op, branch)
        for op in (op for op in leading if not is_speculatable(op)):
            merged: Copy = dict(zip(op.results, run_only_if(test, op), strict=True))
            tests = [merged.get(inner, inner) for inner in tests]
        tests.append(test)
    return tests


def is_same(a: SSAValue, b: SSAValue, equal: Mapping[SSAValue, SSAValue]) -> bool:
    """Whether `a` is computed as `b` is, if each key of `equal` has the value it is mapped to."""
    if a in equal or a is b:
        return equal.get(a, a) is b
    first, second = a.owner, b.owner
    if not (isinstance(first, Operation) and isinstance(second, Operation)):
        return False
    is_simple = len(first.results) == 1 and not first.regions and is_speculatable(first)
    return is_simple and is_same_op(first, second, equal)


def is_same_op(a: Operation, b: Operation, equal: Mapping[SSAValue, SSAValue]) -> bool:
    def kind(op: Operation) -> object:
        return op.name, op.properties, op.attributes, op.operand_types, op.result_types

    pairs = zip(a.operands, b.operands, strict=True)
    return kind(a) == kind(b) and all(is_same(x, y, equal) for x, y in pairs)


def _can_sink(op: Operation, loop: scf.ExecuteRegionOp) -> bool:
    """Whether this is a load that was hoisted, and could as well run in each trip."""
    entry, *_, end = loop.region.blocks
    users = [use.operation for result in op.results for use in result.uses]
    if op.parent is not loop.parent or not access_of(op):
        return False
    is_inside = all(loop.is_ancestor(user) and user.parent not in (entry, end) for user in users)
    return is_inside and not any(
        access.writes for each in (op, loop) for access in accesses_in(each)
    )


def unrotate(loop: scf.ExecuteRegionOp) -> None:
    """Undoes loop rotation, where a guard is the test that the loop makes at its end.

    if c(%x) { do { %x = f(%x) } while c(%x) }    ->    while c(%x) { %x = f(%x) }
    """
    branch, (entry, header, *_, end) = loop.parent_op(), loop.region.blocks
    latch = terminator(end.prev_block or end)
    if not isinstance(branch, scf.IfOp) or not isinstance(latch, cf.ConditionalBranchOp):
        return
    sides = [block for region in branch.regions for block in region.blocks]
    if loop.parent_region() is not branch.true_region or latch.then_block is not header:
        return
    ops = [op for side in sides for op in list(side.ops)[:-1] if op is not loop]
    sunk = [op for op in ops if not is_speculatable(op)]
    if not all(_can_sink(op, loop) for op in sunk) or loop.next_op is not terminator(sides[0]):
        return
    if tuple(terminator(end).operands) != end.args or len({*latch.then_arguments}) < len(
        header.args
    ):
        return
    first = dict(zip(latch.then_arguments, terminator(entry).operands, strict=True))
    last = dict(zip(loop.results, latch.else_arguments, strict=True))
    yields = zip(*(terminator(side).operands for side in sides), strict=True)
    pairs = [(latch.cond, branch.cond), *((last.get(own, own), other) for own, other in yields)]
    if not all(is_same(own, other, first) for own, other in pairs):
        return
    if any(result not in terminator(sides[0]).operands for result in loop.results):
        return
    if any(not is_defined_in(value, loop) for value in first):
        return

    test = Block(arg_types=header.arg_types)
    known: dict[SSAValue, SSAValue] = dict(zip(latch.then_arguments, test.args, strict=True))

    def at_start(value: SSAValue) -> SSAValue:
        if value not in known and is_defined_in(value, loop):
            op = value.owner
            assert isinstance(op, Operation)
            for operand in op.operands:
                at_start(operand)
            test.add_op(op.clone(known))
        return known.get(value, value)

    condition, *results = map(at_start, (latch.cond, *latch.else_arguments))
    test.add_op(locate(cf.ConditionalBranchOp(condition, header, [], end, results), latch))
    for old, new in list(zip(header.args, test.args, strict=True)):
        old.replace_all_uses_with(new)
        header.erase_arg(old)
    loop.region.insert_block_before(test, header)
    terminator(entry).successors = [test]
    Rewriter.insert_op(
        locate(cf.BranchOp(test, *latch.then_arguments), latch), InsertPoint.before(latch)
    )
    erase(latch)
    for op in reversed(sunk):
        op.detach()
        Rewriter.insert_op(op, InsertPoint.at_start(header))
    inline_before(sides[0], branch)
