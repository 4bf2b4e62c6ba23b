"""Subgraph matching: grows each match from its last op, one edge of the pattern at a time.

Whether fusing a match is legal, or pays, is for `Fuser` to say.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeAlias

from xdsl.ir import Operation

from ...analysis.graph import dependences_of
from ...dialects.neura import ArrayOp, GrantPredicateOp, Source, producer_of
from ...dialects.semantics import constant_of
from ...target.patterns import BRANCH, Pattern, op_names

_MAX_GRANTS_IN_A_ROW = 4
_MAX_MATCHES_AT_AN_OP = 256

_Ops: TypeAlias = tuple[ArrayOp, ...]


class Match(NamedTuple):
    """One place where a pattern fits."""

    pattern: Pattern
    ops: _Ops
    """The op for each place of the pattern. For a branch, one of its grants."""
    between: _Ops = ()
    """The negations and grants that lie on the pattern's edges or close its recurrence."""

    @property
    def members(self) -> _Ops:
        return tuple(dict.fromkeys(self.ops + self.between))

    def rest_of_branches(self) -> Iterator[_Ops]:
        """Each grant on a comparison that the pattern branches on, with its negation if any."""
        for first, second in self.pattern.edges:
            if self.pattern.ops[second] == BRANCH:
                for op in _followers(self.ops[first], depth=1):
                    if (negation := _branch_link(self.ops[first], op)) is not None:
                        yield (*negation, op)


def find_matches(pattern: Pattern, ops: Iterable[Operation]) -> Iterator[Match]:
    """The matches whose last op is among `ops`, in their order."""
    last, plan = len(pattern.ops) - 1, _search_plan(pattern)
    names = [{f"neura.{name}" for name in op_names(opcode)} for opcode in pattern.ops]
    for root in ops:
        if root.name not in names[last] or not isinstance(root, ArrayOp):
            continue
        partial = [{last: root}]
        for known, wanted in plan:
            grown = (
                found | {wanted: op}
                for found in partial
                for op in _neighbours(found[known], forward=wanted > known)
                if op.name in names[wanted] and op.parent is root.parent
                if op not in found.values()
            )
            partial = list(islice(grown, _MAX_MATCHES_AT_AN_OP))
        for found in partial:
            yield from _complete(pattern, tuple(found[k] for k in range(last + 1)))


def _search_plan(pattern: Pattern) -> list[tuple[int, int]]:
    """The edges of a spanning tree of the pattern, breadth first from its last op."""
    filled, plan = [len(pattern.ops) - 1], []
    for place in filled:
        for edge in pattern.edges:
            if place in edge and (other := sum(edge) - place) not in filled:
                filled.append(other)
                plan.append((place, other))
    return plan


def _producers(source: Source) -> Iterator[tuple[ArrayOp, _Ops]]:
    """The op that gives a value, then those behind each grant, with the grants passed."""
    passed: _Ops = ()
    while (op := producer_of(source)) and len(passed) <= _MAX_GRANTS_IN_A_ROW:
        yield op, passed
        if not isinstance(op, GrantPredicateOp):
            return
        source, passed = op.sources[0], (op, *passed)


def _followers(op: ArrayOp, depth: int) -> Iterator[ArrayOp]:
    for value in op.values:
        for use in value.uses:
            if isinstance(user := use.operation, ArrayOp):
                yield user
                if depth and user.name in ("neura.not", "neura.grant_predicate"):
                    yield from _followers(user, depth - 1)


def _neighbours(op: ArrayOp, forward: bool) -> Iterable[ArrayOp]:
    if forward:
        return dict.fromkeys(_followers(op, _MAX_GRANTS_IN_A_ROW))
    near = [producer for source in op.operands for producer, _ in _producers(source)]
    negated = [producer_of(found.sources[0]) for found in near if found.name == "neura.not"]
    return dict.fromkeys(near + [found for found in negated if found])


def _branch_link(comparison: ArrayOp, grant: ArrayOp) -> _Ops | None:
    """The negation, if any, through which a comparison steers a grant. None if it does not."""
    if not isinstance(grant, GrantPredicateOp) or not (test := producer_of(grant.sources[1])):
        return None
    if test is comparison:
        return ()
    is_negation = test.name == "neura.not" and producer_of(test.sources[0]) is comparison
    return (test,) if is_negation else None


def _link(producer: ArrayOp, sources: Iterable[Source]) -> _Ops | None:
    """The fewest grants through which an op gives one of the sources. None if it gives none."""
    paths = (passed for source in sources for op, passed in _producers(source) if op is producer)
    return min(paths, key=len, default=None)


def _closing_grants(first: ArrayOp, lasts: Sequence[ArrayOp]) -> _Ops | None:
    """The grants through which one of `lasts` feeds `first` in a later round. None if none does."""
    earlier = [d for d in dependences_of(first) if d.distance]
    carried = [d.value for d in earlier if d.distance == 1 and d.delay is None]
    for last in reversed(lasts):
        if (grants := _link(last, carried)) is not None:
            return grants
    return () if any(d.source in lasts for d in earlier if d.delay is not None) else None


def _is_variable_shift(op: ArrayOp) -> bool:
    return op.name == "neura.shl" and constant_of(op.sources[1]) is None


def _complete(pattern: Pattern, ops: _Ops) -> Iterator[Match]:
    """The matches that these ops make, if they have the edges outside the spanning tree too.

    An edge may pass through grants only if the match holds a whole recurrence.
    """
    if any(
        name == "mul" and _is_variable_shift(op) for name, op in zip(pattern.ops, ops, strict=True)
    ):
        return
    between: _Ops = ()
    must_close = pattern.recurrence
    for first, second in pattern.edges:
        is_branch = pattern.ops[second] == BRANCH
        a, b = ops[first], ops[second]
        if (passed := _branch_link(a, b) if is_branch else _link(a, b.operands)) is None:
            return
        between += passed
        must_close |= bool(passed) and not is_branch
    ends_in_branch = pattern.ops[-1] == BRANCH
    closing = _closing_grants(ops[0], ops if ends_in_branch else ops[-1:])
    if ends_in_branch and closing and ops[-1] not in closing:
        return  # found once for each grant; keep only the one that closes the recurrence
    if closing is not None:
        yield Match(pattern, ops, between + closing)
    if closing != () and not must_close:
        yield Match(pattern, ops, between)
