"""How a kernel's loops map onto rounds, and the least rounds between two points in them."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, field
from functools import cached_property

from xdsl.ir import Block, Operation, SSAValue

from neura.analysis.cfg import NaturalLoop, successors
from neura.analysis.domain import Domains, counting
from neura.analysis.linear import Atom, Linear
from neura.dialects.neura import (
    CounterOp,
    ExtractPredicateOp,
    LoopControlOp,
    counter_parents,
)


@dataclass(eq=False)
class Level:
    """A loop of a kernel, or, with no parent, the launch itself."""

    parent: Level | None = None
    iteration: Linear = field(default_factory=Linear)
    """The number of the iteration, from 0."""
    facts: list[Linear] = field(default_factory=list)
    trips: int | None = None
    """Known only if exact."""
    is_certain: bool = True
    """Whether it runs in every iteration of its parent."""
    turn: int = 0
    """The rounds that pass when one of its children hands over to the next."""
    children: list[Level] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.parent:
            self.parent.children.append(self)

    @cached_property
    def path(self) -> list[Level]:
        return [*self.parent.path, self] if self.parent else [self]

    @cached_property
    def pitch(self) -> int:
        """The least rounds from the start of one iteration to the start of the next."""
        return (
            1
            + sum(child.span + self.turn for child in self.children)
            - self.turn * bool(self.children)
        )

    @cached_property
    def span(self) -> int:
        """The least rounds from its first round to its last."""
        return self.trips * self.pitch - 1 if self.trips and self.is_certain else 0

    def leaves(self) -> list[Level]:
        return [leaf for child in self.children for leaf in child.leaves()] or [self]


class RoundModel:
    """The levels of a unit: its counters or loop controls if it has any, else its blocks' loops."""

    def __init__(self, unit: Operation, domains: Domains) -> None:
        self.unit, self.domains, self.evolution = unit, domains, domains.evolution
        self.forest = self.evolution.forest(unit.regions[0])
        self.root = Level()
        self.levels: dict[Atom, Level] = {}
        self._reach: dict[tuple[Block, Level], dict[Block, int]] = {}
        self._add_counters()
        self.is_counted = bool(self.levels)
        for loop in () if self.is_counted else self.forest.loops:
            self._add_cycle(loop)

    def _add_counters(self) -> None:
        self.root.turn = 1
        for counter, parent in counter_parents(self.unit).items():
            self._add_counter(counter, self.levels[parent.result] if parent else self.root)
        outer = self.root
        for op in self.unit.regions[0].blocks[0].ops:
            if isinstance(op, LoopControlOp):
                outer = self._add_counter(op, outer)
        self.root.turn = int(bool(self.levels))

    def _add_counter(self, op: CounterOp | LoopControlOp, parent: Level) -> Level:
        lower, upper, step = (self.evolution.form(bound, op) for bound in op.sources[-3:])
        level = self.levels[op.result] = Level(parent, Linear.of(op), [Linear.of(op)], turn=1)
        if step.terms or step.constant < 1:
            return level
        level.facts = counting(op.result, [lower], [upper], step)
        level.iteration = (Linear.of(op.result) - lower) // step.constant
        if not (upper - lower).terms:
            level.trips = len(range(0, (upper - lower).constant, step.constant))
        return level

    def _add_cycle(self, loop: NaturalLoop) -> None:
        parent = self.levels[loop.parent] if loop.parent else self.root
        trips = self.domains.most_trips(loop) if len(loop.exits) == 1 else None
        latches = loop.parent.latches if loop.parent else []
        is_certain = all(self.forest.dominators.dominates(loop.header, latch) for latch in latches)
        self.levels[loop] = Level(parent, Linear.of(loop), [], trips, is_certain)

    def places(self, block: Block) -> list[Level]:
        """The innermost levels in whose iterations a block may run."""
        if not self.is_counted:
            loop = self.forest.innermost.get(block)
            return [self.levels[loop] if loop else self.root]
        active = [self.root]
        for condition, holds in self.domains.branches_to(block):
            if holds and isinstance(test := condition.owner, ExtractPredicateOp):
                active += [self.levels[v] for v in test.operands if v in self.levels]
        return max(active, key=lambda level: len(level.path)).leaves()

    def varies(self, atom: Atom, fixed: Level, same_round: bool) -> bool:
        """Whether an atom may change within one iteration of `fixed`."""
        if isinstance(atom, CounterOp | LoopControlOp):
            atom = atom.result
        if atom in self.levels:
            return self.levels[atom] not in fixed.path
        if not isinstance(atom, SSAValue) or not self.unit.is_ancestor(atom.owner):
            return False
        block = atom.owner if isinstance(atom.owner, Block) else atom.owner.parent
        if block is None or (atom.owner is block and self._is_input(atom)):
            return False
        return not same_round if self.is_counted else self.places(block)[0] not in fixed.path

    def _is_input(self, value: SSAValue) -> bool:
        return self.unit.name != "neura.kernel" and value.owner is self.unit.regions[0].first_block

    def back_edges_between(self, start: Block, end: Block, within: Level) -> int | None:
        """The fewest back edges from after `start` to `end`, in one iteration of `within`."""
        if (start, within) not in self._reach:
            self._reach[start, within] = self._search(start, within)
        return self._reach[start, within].get(end)

    def _search(self, start: Block, within: Level) -> dict[Block, int]:
        number, found = self.forest.dominators.number, dict[Block, int]()
        barred = {loop.header for loop in self.forest.loops if self.levels.get(loop) in within.path}
        queue = deque([(start, 0)])
        while queue:
            block, count = queue.popleft()
            for target in successors(block):
                total = count + (is_back := number[target] <= number[block])
                if target not in barred and total < found.get(target, total + 1):
                    found[target] = total
                    (queue.append if is_back else queue.appendleft)((target, total))
        return found


def rounds_left(path: list[Level]) -> Linear:
    """The least rounds until the last of `path[0]`, from an iteration of `path[-1]`."""
    total = Linear()
    for level, child in zip(path, [*path[1:], None], strict=False):
        if level.trips:
            total += (Linear(level.trips - 1) - level.iteration) * level.pitch
        if child and level.turn:
            total += sum(c.span + 1 for c in level.children[level.children.index(child) + 1 :])
    return total


def rounds_spent(path: list[Level]) -> Linear:
    """The least rounds since the first of `path[0]`, in an iteration of `path[-1]`."""
    total = Linear()
    for level, child in zip(path, [*path[1:], None], strict=False):
        total += level.iteration * level.pitch
        if child and level.turn:
            total += sum(c.span + 1 for c in level.children[: level.children.index(child)])
    return total
