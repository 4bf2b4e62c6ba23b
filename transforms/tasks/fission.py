"""--fission-task"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import affine
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.utils.disjoint_set import IntDisjointSet

from ...analysis.access import own_accesses
from ...analysis.dependence import Dependences, inside
from ...dialects.effects import is_pure
from ...dialects.functions import functions_of
from ...dialects.location import locate
from ...dialects.taskflow import TaskOp, tasks_in
from ..editing import erase
from ..loops.nests import body_ops, has_effect
from ..stock.unused import needs, remove_unused
from .edges import TaskNames, make_open_task
from .stages import inherited_attributes, is_sealed, opened_as_loops

_MOST_PARTS = 64
"""Each part starts as a copy of the whole, so this keeps the work linear."""

_Goal = Operation | SSAValue
"""What a task is run for: a statement that has an effect, or an output."""


def _data_values(root: Operation) -> set[SSAValue]:
    """The values under `root` that a copy of a loop could not compute again from its indices."""
    data: set[SSAValue] = set()
    for op in root.walk():
        if not is_pure(op) or not data.isdisjoint(op.operands):
            data.update(op.results)
        for block in (block for region in op.regions for block in region.blocks):
            data.update(block.args[isinstance(op, affine.ForOp) :])
    return data


def _statements(owner: Operation) -> Iterator[Operation]:
    for op in body_ops(owner):
        if isinstance(op, affine.ForOp):
            yield from _statements(op)
        elif has_effect(op):
            yield op


def _independent_parts(task: TaskOp) -> list[list[_Goal]]:
    """The task's goals, in groups that share no data and have no dependence on one another."""
    goals: list[_Goal] = [*_statements(task), *dict.fromkeys(task.terminator.operands)]
    groups, data = IntDisjointSet(size=len(goals)), _data_values(task)
    owners: dict[_Goal, int] = {}
    for number, goal in enumerate(goals):
        pending: list[_Goal | None] = [*goal.walk()] if isinstance(goal, Operation) else [goal]
        while pending:
            item = pending.pop()
            if item is None or item is task or (isinstance(item, SSAValue) and item not in data):
                continue
            if item in owners:
                groups.union(number, owners[item])
                continue
            if not isinstance(item, affine.ForOp):  # each part gets its own copy of a loop
                owners[item] = number
            pending += needs(item)
            if isinstance(item, Operation) and not isinstance(item, affine.ForOp):
                pending += (inner for region in item.regions for inner in region.walk())
    _join_dependent(task, owners, groups)
    parts: dict[int, list[_Goal]] = defaultdict(list)
    for number, goal in enumerate(goals):
        parts[groups[number]].append(goal)
    return list(parts.values())


def _join_dependent(task: TaskOp, owners: dict[_Goal, int], groups: IntDisjointSet) -> None:
    dependences = Dependences()
    accesses = [a for op in owners if isinstance(op, Operation) for a in own_accesses(op)]
    for a, b in dependences.pairs(accesses, inside(task)):
        first, second = owners[a.op], owners[b.op]
        if not groups.connected(first, second) and dependences.can_meet(a, b, [task]):
            groups.union(first, second)


def _extract(task: TaskOp, goals: Sequence[_Goal], name: str) -> None:
    """Puts a task with just these goals before `task`, and lets it give their outputs."""
    wanted, yielded = set(goals), task.terminator.operands
    results = [result for result in task.results if yielded[result.index] in wanted]
    copies: dict[SSAValue, SSAValue] = {}
    ops = [op.clone(copies) for op in body_ops(task)]
    outputs = [copies.get(yielded[result.index], yielded[result.index]) for result in results]
    part = locate(make_open_task(name, ops, outputs), task)
    part.attributes |= inherited_attributes(task)
    Rewriter.insert_op(part, InsertPoint.before(task))
    for original, copy in list(zip(_statements(task), _statements(part), strict=True)):
        if original not in wanted:
            erase(copy)
    remove_unused(part)
    for old, new in zip(results, part.results, strict=True):
        old.replace_all_uses_with(new)


def _separate_parts(function: Operation) -> None:
    names = TaskNames(function)
    for task in tasks_in(function):
        if is_sealed(task) or len(parts := _independent_parts(task)) < 2:
            continue
        for first in range(min(len(parts), _MOST_PARTS)):
            goals = [goal for part in parts[first::_MOST_PARTS] for goal in part]
            _extract(task, goals, names.fresh(task.task_name.data))
        erase(task)


@dataclass(frozen=True)
class FissionTaskPass(ModulePass):
    """Makes separate tasks of the parts of a task that share no value and no dependence.

    Each part is a backward slice of the task, from its stores and outputs.

        task { for %i { A  B } }  ->  task { for %i { A } }  task { for %i { B } }
    """

    name = "fission-task"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in functions_of(op).values():
            with opened_as_loops(function):
                _separate_parts(function)
