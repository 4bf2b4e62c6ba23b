"""Decides what each round of a flattened nest runs, and what state passes between rounds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from xdsl.ir import Operation, SSAValue

from ...analysis.access import access_of, accesses_in
from ...dialects.effects import is_pure
from ...dialects.taskflow import CounterTree, HyperblockOp
from ..editing import free_values
from ..hyperblocks.variables import Step, Variables

Segment: TypeAlias = list[Step]
"""The straight code before, between or after the loops in a loop's body."""


def ops_in(steps: Iterable[Step]) -> list[Operation]:
    return [step for step in steps if isinstance(step, Operation)]


def assigned_in(steps: Iterable[Step]) -> list[SSAValue]:
    return list({v: None for step in steps if isinstance(step, dict) for v in step})


def inputs_of(segment: Segment) -> list[SSAValue]:
    """The values and variables that a segment takes from elsewhere."""
    ops = ops_in(segment)
    own = {result for op in ops for result in op.results}
    assigned = (value for step in segment if isinstance(step, dict) for value in step.values())
    return [*free_values(ops), *(value for value in assigned if value not in own)]


def steps_of(root: CounterTree, variables: Variables) -> Iterator[Step]:
    """All that runs between the entry to a loop and its end."""
    for item in root.body:
        if isinstance(item, HyperblockOp):
            yield from variables.steps[item]
        else:
            yield variables.on_entry[item]
            yield from steps_of(item, variables)
    yield variables.on_step[root]


def changing_in(root: CounterTree, variables: Variables) -> set[SSAValue]:
    """The indices, variables and results that a loop's own steps define."""
    steps = list(steps_of(root, variables))
    indices = (tree.counter.index for tree in root.walk())
    results = (result for op in ops_in(steps) for result in op.results)
    return {*indices, *variables.through[root], *assigned_in(steps), *results}


class RoundPlan:
    """The kernel carries each variable, and each value that a later segment needs, as state.

    Outer code that gives the same result whenever it runs needs no state: it is rematerialized in
    the segments that use it.
    """

    def __init__(self, root: CounterTree, variables: Variables) -> None:
        self.state = dict(variables.through[root])
        self.segments: dict[CounterTree, list[Segment]] = {}
        """For each loop, one more than it has children."""
        self._variables = variables
        self._rematerialized: dict[Operation, int] = {}
        """Each with its place in the source."""
        self._unsteady = changing_in(root, variables) - {t.counter.index for t in root.walk()}
        ops = ops_in(steps_of(root, variables)) if root.children else []
        self._writes = [access for op in ops for access in accesses_in(op) if access.writes]
        self._plan(root)
        self._hold_values()

    @property
    def is_perfect(self) -> bool:
        """Whether the nest is one chain of loops with nothing to run around its innermost body."""
        outer = ((tree, own) for tree, own in self.segments.items() if tree.children)
        return all(len(tree.children) == 1 and not any(own) for tree, own in outer)

    def _can_rematerialize(self, op: Operation) -> bool:
        if op.regions or len(op.results) != 1 or not self._unsteady.isdisjoint(op.operands):
            return False
        if access := access_of(op):
            return not any(access.may_alias(write) for write in self._writes)
        return is_pure(op)

    def _plan(self, tree: CounterTree) -> None:
        segments = self.segments[tree] = [[]]
        is_leaf = not tree.children
        for item in tree.body:
            if isinstance(item, CounterTree):
                self._add(segments[-1], self._variables.on_entry[item])
                self.state |= self._variables.through[item]
                self._plan(item)
                segments.append([])
                continue
            for step in self._variables.steps[item]:
                if not is_leaf and isinstance(step, Operation) and self._can_rematerialize(step):
                    self._rematerialized[step] = len(self._rematerialized)
                    self._unsteady.difference_update(step.results)
                else:
                    self._add(segments[-1], step)
        self._add(segments[-1], self._variables.on_step[tree])

    def _add(self, segment: Segment, step: Step) -> None:
        if step:
            segment.append(step)
            self.state |= dict.fromkeys(assigned_in([step]))

    def _hold_values(self) -> None:
        segments = [segment for group in self.segments.values() for segment in group]
        homes: dict[SSAValue, Segment] = {
            result: s for s in segments for op in ops_in(s) for result in op.results
        }
        for value in [value for segment in segments for value in inputs_of(segment)]:
            if value in homes and value not in self.state:
                self._add(homes[value], {value: value})

    def rematerialized_for(self, segment: Segment) -> list[Operation]:
        """The outer ops that a segment computes again, in source order."""
        needed: set[Operation] = set()
        pending = inputs_of(segment) if self._rematerialized else []
        while pending:
            op = pending.pop().owner
            if isinstance(op, Operation) and op in self._rematerialized and op not in needed:
                needed.add(op)
                pending += op.operands
        return sorted(needed, key=self._rematerialized.__getitem__)
