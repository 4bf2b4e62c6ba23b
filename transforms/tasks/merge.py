"""Makes one task of two open ones, and one loop of two, where no dependence is reversed."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from xdsl.dialects import affine
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...analysis.access import accesses_in
from ...analysis.access_summary import conflict, summarize
from ...analysis.dependence import Dependences, Gap
from ...analysis.loops import contains_loop, is_loop
from ...analysis.ranges import Ranges
from ...dialects.location import locate
from ...dialects.taskflow import TaskOp
from ..editing import erase, free_values, move_before, terminator
from ..loops.forwarding import forward_values
from ..loops.nests import body_ops, index_of
from ..stock.cse import cse
from .edges import make_open_task
from .stages import inherited_attributes


class Mover:
    """Brings two ops of a block together. It remembers ops' effects, so they must not change."""

    def __init__(self) -> None:
        ranges = Ranges()
        self.summaries = cache(lambda op: summarize([op], ranges))

    def ops_behind(self, first: Operation, second: Operation) -> list[Operation] | None:
        """The ops between the two that depend on `first`. None if `second` depends on one."""
        behind: list[Operation] = []
        values, summaries = set[SSAValue](first.results), list(self.summaries(first))
        op = first.next_op
        while op is not None and op is not second:
            if _uses_any(op, values) or conflict(self.summaries(op), summaries):
                is_supplier = _uses_any(second, set(op.results))
                if is_supplier or conflict(self.summaries(op), self.summaries(second)):
                    return None
                behind.append(op)
                values.update(op.results)
                summaries += self.summaries(op)
            op = op.next_op
        return behind


def _uses_any(op: Operation, values: set[SSAValue]) -> bool:
    return bool(values) and not values.isdisjoint(free_values([op]))


def _move_behind(ops: Sequence[Operation], anchor: Operation) -> None:
    following = anchor.next_op
    assert following is not None
    for op in ops:
        move_before(op, following)


def _facing_loops(
    early: Sequence[Operation], late: Sequence[Operation]
) -> tuple[affine.ForOp, affine.ForOp] | None:
    """The last loop of some ops and the first of those after them."""
    first, second = (
        next((op for op in ops if is_loop(op) or contains_loop(op)), None)
        for ops in (early[::-1], late)
    )
    if isinstance(first, affine.ForOp) and isinstance(second, affine.ForOp):
        return first, second
    return None


def _can_fuse(first: affine.ForOp, second: affine.ForOp) -> bool:
    ranges, dependences = Ranges(), Dependences()
    indices = ranges.constant_range(first)
    same_indices = indices is not None and indices == ranges.constant_range(second)
    if not same_indices and ranges.bounds(first) != ranges.bounds(second):
        return False
    overtakes, later = Gap(index_of(first), index_of(second), None, -1), accesses_in(second)
    return not _uses_any(second, set(first.results)) and not any(
        a.may_conflict(b) and dependences.can_meet(a, b, [first, second], overtakes)
        for a in accesses_in(first)
        for b in later
    )


def _fuse_loops(first: affine.ForOp, second: affine.ForOp) -> None:
    """Puts one loop with both bodies in the place of `second`."""
    inits = [*first.inits, *second.inits]
    body = Block(arg_types=[index_of(first).type, *(init.type for init in inits)])
    split = len(first.inits)
    yielded: list[SSAValue] = []
    for loop, carried in ((first, body.args[1 : split + 1]), (second, body.args[split + 1 :])):
        end = terminator(loop.body.block)
        Rewriter.inline_block(loop.body.block, InsertPoint.at_end(body), [body.args[0], *carried])
        yielded += end.operands
        erase(end)
    body.add_op(affine.YieldOp.get(*yielded))
    operands = first.lowerBoundOperands, first.upperBoundOperands, inits
    maps, types = (first.lowerBoundMap, first.upperBoundMap), body.arg_types[1:]
    fused = affine.ForOp.from_region(*operands, types, *maps, Region(body), first.step)
    fused.attributes |= first.attributes | second.attributes
    Rewriter.replace_op(second, locate(fused, first), fused.results[split:])
    Rewriter.replace_op(first, [], fused.results[:split])


def _fuse_nests(early: Sequence[Operation], late: Sequence[Operation]) -> int:
    """Fuses the loops that face each other, as deep as is legal. Returns that depth."""
    depth = 0
    while (loops := _facing_loops(early, late)) and _can_fuse(*loops):
        if (behind := Mover().ops_behind(*loops)) is None:
            break
        _move_behind(behind, loops[1])
        early, late = map(body_ops, loops)
        _fuse_loops(*loops)
        depth += 1
    return depth


class Merger:
    """A copy of two tasks as one, which stands before the second until it is kept or dropped."""

    def __init__(self, first: TaskOp, second: TaskOp, behind: Sequence[Operation]) -> None:
        self.first, self.second, self._behind = first, second, behind
        copies: dict[SSAValue, SSAValue] = {}
        parts = []
        for task in (first, second):
            parts.append([op.clone(copies) for op in body_ops(task)])
            yielded = (copies.get(value, value) for value in task.terminator.operands)
            copies |= zip(task.results, yielded, strict=True)
        outputs = [copies[result] for result in (*first.results, *second.results)]
        self.task = make_open_task(first.task_name.data, [*parts[0], *parts[1]], outputs)
        self.task.attributes |= inherited_attributes(first, second)
        Rewriter.insert_op(locate(self.task, first), InsertPoint.before(second))
        self.depth = _fuse_nests(*parts)
        """How many levels of loops the two now share."""
        if self.depth:
            cse(self.task)
            forward_values(self.task)

    def absorbs_a_nest(self) -> bool:
        """Whether an innermost loop is gone, so that no new sibling loops have come about."""
        first, second, both = map(_innermost_count, (self.first, self.second, self.task))
        return both < first + second

    def keep(self) -> TaskOp:
        _move_behind(self._behind, self.second)
        split = len(self.first.results)
        Rewriter.replace_op(self.second, [], self.task.results[split:])
        Rewriter.replace_op(self.first, [], self.task.results[:split])
        return self.task

    def drop(self) -> None:
        erase(self.task)


def _innermost_count(task: TaskOp) -> int:
    return sum(is_loop(op) and not contains_loop(op) for op in task.walk())
