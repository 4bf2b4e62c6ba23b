"""How a kernel's loops map onto rounds."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, field
from functools import cached_property

from xdsl.ir import Block, Operation, SSAValue

from ..dialects.neura import CounterOp, ExtractPredicateOp, LoopControlOp, counter_parents
from .cfg import NaturalLoop, successors
from .domain import Domains, counting
from .evolution import block_of
from .linear import Atom, Linear, Size
from .predicates import Round


@dataclass(eq=False)
class Level:
    """A loop of a kernel, or, with no parent, the launch itself."""

    parent: Level | None = None
    iteration: Linear = field(default_factory=Linear)
    """The number of the iteration, from 0."""
    last: Linear | None = None
    """The number of the last iteration, where that is known exactly."""
    facts: list[Linear] = field(default_factory=list)
    turn: int = 0
    """The rounds that pass when one of its children hands over to the next."""
    is_certain: bool = True
    """Whether it runs in every iteration of its parent that is not the last."""
    runs_in_last: bool = True
    """Whether it runs in the last one too."""
    children: list[Level] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.parent:
            self.parent.children.append(self)

    @cached_property
    def path(self) -> list[Level]:
        return [*self.parent.path, self] if self.parent else [self]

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
        self._places: dict[Block, list[Level]] = {}
        self._add_counters()
        self.is_counted = bool(self.levels)
        self.root.turn = int(self.is_counted)
        for loop in () if self.is_counted else self.forest.loops:
            self._add_cycle(loop)

    def _add_counters(self) -> None:
        for counter, parent in counter_parents(self.unit).items():
            self._add_counter(counter, self.levels[parent.result] if parent else self.root)
        outer = self.root
        for op in self.unit.regions[0].blocks[0].ops:
            if isinstance(op, LoopControlOp):
                outer = self._add_counter(op, outer)

    def _add_counter(self, op: CounterOp | LoopControlOp, parent: Level) -> Level:
        [lower], [upper], step = bounds = self.domains.ranges.bounds_for_addresses(op)
        level = self.levels[op.result] = Level(parent, Linear.of(op), None, [Linear.of(op)], turn=1)
        if bounds.constant_step:
            level.facts = counting(op.result, [lower], [upper], step)
            level.facts += self.domains.about([lower, upper])
            level.iteration = (Linear.of(op.result) - lower) // step.constant
            level.last = (upper - lower - 1) // step.constant
        return level

    def count_rounds(self, round: Round) -> None:
        """Takes a flat graph with no counters as one loop, each iteration of which is a round."""
        self.levels[round] = Level(self.root, Linear.of(round), None, [Linear.of(round)], turn=1)
        self.is_counted, self.root.turn = True, 1

    def _add_cycle(self, loop: NaturalLoop) -> None:
        level = Level(self.levels[loop.parent] if loop.parent else self.root, Linear.of(loop))
        level.last = self.domains.last_iteration(loop) if len(loop.exits) == 1 else None
        if outer := loop.parent:
            dominates = self.forest.dominators.dominates
            level.is_certain = all(dominates(loop.header, latch) for latch in outer.latches)
            level.runs_in_last = all(
                dominates(loop.header, block) and block not in loop.blocks
                for block, _ in outer.exits
            )
        self.levels[loop] = level

    def places(self, block: Block) -> list[Level]:
        """The innermost levels in whose iterations a block may run."""
        if not self.is_counted:
            loop = self.forest.innermost.get(block)
            return [self.levels[loop] if loop else self.root]
        if block not in self._places:
            active = [self.root]
            for condition, holds in self.domains.branches_to(block):
                if holds and isinstance(test := condition.owner, ExtractPredicateOp):
                    active += [self.levels[v] for v in test.operands if v in self.levels]
            self._places[block] = max(active, key=lambda level: len(level.path)).leaves()
        return self._places[block]

    def varies(self, atom: Atom, fixed: Level, same_round: bool = False) -> bool:
        """Whether an atom may change within one iteration of `fixed`."""
        if isinstance(atom, CounterOp | LoopControlOp):
            atom = atom.result
        elif isinstance(atom, Size):
            atom = atom.memref
        if atom in self.levels:
            return self.levels[atom] not in fixed.path
        if isinstance(atom, Round):
            return not same_round
        if not isinstance(atom, SSAValue) or not self.unit.is_ancestor(atom.owner):
            return False
        if (block := block_of(atom)) is None or self._is_input(atom):
            return False
        return not same_round if self.is_counted else self.places(block)[0] not in fixed.path

    def _is_input(self, value: SSAValue) -> bool:
        """A kernel's inputs are no atoms: their forms are those of its operands."""
        return self.unit.name != "neura.kernel" and value.owner is self.unit.regions[0].first_block

    def back_edges_between(self, start: Block, end: Block, within: Level) -> int | None:
        """The fewest back edges from after `start` to `end`, in one iteration of `within`."""
        if (start, within) not in self._reach:
            self._reach[start, within] = self._search(start, within)
        return self._reach[start, within].get(end)

    def _search(self, start: Block, within: Level) -> dict[Block, int]:
        number, found = self.forest.dominators.number, dict[Block, int]()
        barred = {loop.header for loop in self.forest.loops if self.levels.get(loop) in within.path}
        queue = deque([(start, 0)] if start in number else [])
        while queue:
            block, count = queue.popleft()
            for target in successors(block):
                total = count + (is_back := number[target] <= number[block])
                if target not in barred and total < found.get(target, total + 1):
                    found[target] = total
                    (queue.append if is_back else queue.appendleft)((target, total))
        return found
