"""Says exactly when each value of a predicated graph is true, so that two can be compared."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple, TypeAlias

from xdsl.ir import Block, Operation, SSAValue

from ...analysis.predicates import is_strict
from ...dialects.neura import ExtractPredicateOp, GrantOnceOp, GrantPredicateOp, PhiOp, Source
from .headers import headers_in, negated


class Holds(NamedTuple):
    """The payload of `test` is not 0."""

    test: Source


Atoms: TypeAlias = frozenset[Hashable]
"""A value is true in just the rounds in which all its atoms are."""

_ALWAYS: Atoms = frozenset()
_FIRST_ROUND = "first round"


def are_opposite(first: Source, second: Source) -> bool:
    return negated(first) is second or negated(second) is first


class Truth:
    """The atoms of each value. The headers of one loop are true together, and share one atom."""

    def __init__(self, block: Block) -> None:
        self._atoms: dict[Source, Atoms] = {}
        headers = headers_in(block)
        # Partition refinement: take all headers to be true together, then part those whose
        # sources say otherwise.
        groups: dict[Operation, int] = {header.phi: 0 for header in headers}
        while True:
            for op in block.ops:
                atoms = frozenset([groups[op]]) if op in groups else self._derive(op)
                for result in op.results:
                    self._atoms[result] = frozenset([result]) if atoms is None else atoms
            numbers: dict[Hashable, int] = {}
            finer: dict[Operation, int] = {}
            for phi, initial, feed in headers:
                start = self.of(initial) if isinstance(initial, SSAValue) else {_FIRST_ROUND}
                key = groups[phi], frozenset(start), self.of(feed)
                finer[phi] = numbers.setdefault(key, len(numbers))
            if finer == groups:
                return
            groups = finer

    def of(self, source: Source) -> Atoms:
        return self._atoms.get(source, _ALWAYS) if isinstance(source, SSAValue) else _ALWAYS

    def when_holding(self, test: Source) -> Atoms:
        """The atoms of the rounds in which a condition is true and not 0."""
        return self.of(test) | {Holds(test)}

    def _derive(self, op: Operation) -> Atoms | None:
        if isinstance(op, ExtractPredicateOp):
            return _ALWAYS
        if isinstance(op, PhiOp):
            return self._merged(op)
        if not is_strict(op):
            return None
        atoms = _ALWAYS.union(*map(self.of, op.operands))
        if isinstance(op, GrantPredicateOp):
            return atoms | {Holds(op.sources[1])}
        return atoms | {_FIRST_ROUND} if isinstance(op, GrantOnceOp) else atoms

    def _merged(self, phi: PhiOp) -> Atoms | None:
        each = [self.of(source) for source in phi.sources]
        shared = frozenset.intersection(*each)
        if shared in each:
            return shared
        tests = [atom.test for atoms in each for atom in atoms - shared if isinstance(atom, Holds)]
        is_diamond = len(each) == len(tests) == sum(len(atoms - shared) for atoms in each) == 2
        return shared if is_diamond and are_opposite(*tests) else None
