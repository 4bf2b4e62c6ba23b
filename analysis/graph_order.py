"""Memory order in a graph that is already flat, such as one that came from a file."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator

from xdsl.ir import Operation, SSAValue

from ..dialects import neura
from ..dialects.neura.checksum import has_all_orders, stated_checksum
from ..target.types import I1
from .access import Access, data_accesses_in
from .dependence_problem import DependenceProblem
from .linear import Linear
from .memory_order import AccessRun, Order, Orderer
from .predicates import Guard, Guards, Round
from .rounds import Level


class _GraphOrderer(Orderer):
    """Reads from each access's predicate what `Orderer` reads from its block."""

    def __init__(self, unit: Operation) -> None:
        super().__init__(unit)
        graph = unit.regions[0].block
        self.guards = Guards(graph)
        if not self.model.is_counted:
            self.model.count_rounds(Round(graph))
        for op in graph.walk():  # before any form that is derived from one
            if isinstance(op, neura.PhiStartOp):
                self.dependences.evolution.form(op.result)

    def question(self, first: Access, second: Access) -> Hashable:
        guards = (frozenset(self.guards.of(access.op)) for access in (first, second))
        return super().question(first, second), *guards

    def runs(self, access: Access) -> list[AccessRun]:
        levels, guards = self.model.levels, self.guards.of(access.op)
        active = [levels[guard.value] for guard in guards if guard.value in levels]
        deepest = max(active, key=lambda level: len(level.path), default=self.model.root)
        return [AccessRun(access, level) for level in deepest.leaves()]

    def problem(
        self, a: AccessRun, b: AccessRun, fixed: Level, same_round: bool = False
    ) -> DependenceProblem:
        problem = super().problem(a, b, fixed, same_round)
        first, second = (self.guards.of(run.access.op) for run in (a, b))
        problem.facts += [*self._facts(first), *map(problem.later, self._facts(second))]
        opposites = (Guard(value, not holds) for value, holds in first if holds is not None)
        if same_round and any(guard in second for guard in opposites):
            problem.facts.append(Linear(-1))
        return problem

    def _facts(self, guards: dict[Guard, None]) -> list[Linear]:
        of_condition = self.dependences.domains.of_condition
        conditions = [(value, holds) for value, holds in guards if holds is not None]
        return [fact for condition in conditions for fact in of_condition(*condition)]

    def floor_in_round(self, first: Operation, second: Operation, shared: Level) -> int | None:
        return 0 if self.position[first] < self.position[second] else None

    def is_evident(self, first: Access, second: Access) -> bool:
        """Whether the loops and branches that flattening lost could not have parted the two."""
        own, other = (self.guards.of(access.op) for access in (first, second))
        conditions = [{guard for guard in each if guard.holds is not None} for each in (own, other)]
        is_followed = all(
            self._is_followed(guard.value) for guard in (*own, *other) if guard.holds is None
        )
        return is_followed and conditions[0] == conditions[1]

    def _is_followed(self, value: SSAValue) -> bool:
        """Whether a counter or phi is an induction variable, or the flag of a graph's only loop."""
        if isinstance(value.owner, neura.CounterOp | neura.LoopControlOp):
            return True
        is_flag = neura.value_type(value.type) == I1
        is_induction = self.dependences.evolution.form(value) != Linear.of(value)
        return isinstance(value.owner, neura.PhiStartOp) and (is_flag or is_induction)


def stated_orders(unit: Operation) -> Iterator[Order]:
    """What the graph's `neura.order` ops say."""
    for op in unit.regions[0].block.ops:
        if isinstance(op, neura.OrderOp):
            first, second = map(neura.access_behind, op.operands)
            if first and second:
                yield Order(first, second, op.distance)


def missing_orders(
    unit: Operation, is_kept: Callable[[Order], bool] = lambda _: False
) -> Iterator[Order]:
    """The orders that a graph needs and does not state, apart from those that `is_kept` passes.

    An order that is kept must also be kept at any greater distance.
    """
    graph = unit.regions[0].block
    accesses = data_accesses_in(unit)
    if len(accesses) < 2 or not any(a.writes for a in accesses) or has_all_orders(graph):
        return
    stated = {order[:2]: order.distance for order in stated_orders(unit)}
    # Tokens with no checksum are from release 0.1, whose analysis saw the loops. We overrule it
    # only where we see as much.
    must_be_evident = bool(stated) and stated_checksum(graph) is None
    orderer = _GraphOrderer(unit)
    position = orderer.position
    for first, second in orderer.pairs(accesses):
        a, b = first.op, second.op
        if is_kept(Order(a, b, int(position[a] > position[b]))):
            continue
        if must_be_evident and not orderer.is_evident(first, second):
            continue
        distance = orderer.distance(first, second)
        if distance is None or stated.get((a, b), distance + 1) <= distance:
            continue
        if not is_kept(order := Order(a, b, distance)):
            yield order
