"""Induction variables: values that a loop carries, and to which each trip adds the same amount."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from xdsl.ir import Operation, OpResult, SSAValue

from ..dialects.neura import GepOp, Source
from ..dialects.semantics import meaning_of, sources_of
from .linear import Linear

NO_WRAP = frozenset(["nsw", "nuw"])
_LONGEST_CHAIN = 256


def flags_of(op: Operation) -> frozenset[str]:
    """LLVM's promises about an op, such as `nsw`. The array's ops make none."""
    if op.dialect_name() == "neura":
        return frozenset()
    from ..dialects import llvm

    return frozenset(llvm.flags_of(op))


class Offset(NamedTuple):
    """`variable + distance` in the variable's width, where the distance does not change."""

    variable: SSAValue
    distance: Linear
    flags: frozenset[str]
    """The senses in which the sum does not wrap."""


@dataclass(frozen=True)
class Offsets:
    """Follows chains of additions back to the values that one loop carries."""

    variables: Sequence[SSAValue]
    invariant: Callable[[Source, Operation], Linear | None]
    """The form of an op's source, if that is the same in every trip."""
    original: Callable[[SSAValue], SSAValue] = lambda value: value
    """What a value is a mere copy of."""

    def of(self, value: Source) -> Offset | None:
        distance, flags = Linear(), NO_WRAP
        for _ in range(_LONGEST_CHAIN):
            if not isinstance(value, SSAValue):
                return None
            if (value := self.original(value)) in self.variables:
                return Offset(value, distance, flags)
            if not isinstance(value, OpResult) or (link := self._link(value.op)) is None:
                return None
            value, distance, flags = link[0], distance + link[1], flags & link[2]
        return None

    def step(self, variable: SSAValue, nexts: Sequence[SSAValue]) -> Offset | None:
        """The variable in the next trip, if each of the values that it may get is the same sum."""
        steps = set(map(self.of, nexts))
        step = steps.pop() if len(steps) == 1 else None
        return step if step and step.variable is variable else None

    def _link(self, op: Any) -> tuple[Source, Linear, frozenset[str]] | None:
        """The source that an op adds to, what it adds, and how it does not wrap."""
        if op.name == "llvm.getelementptr" or (
            isinstance(op, GepOp) and op.known_strides is not None
        ):
            base, *indices = sources_of(op)
            total = Linear(op.offset)
            for index, stride in zip(indices, op.strides, strict=True):
                if (term := self.invariant(index, op)) is None:
                    return None
                total += term * stride
            return base, total, NO_WRAP
        meaning, flags = meaning_of(op), flags_of(op)
        name = meaning.name if meaning else ""
        if name == "or" and "disjoint" in flags:
            name, flags = "add", NO_WRAP
        if name not in ("add", "sub"):
            return None
        left, right = sources_of(op)
        for base, other in [(left, right), (right, left)][: 1 + (name == "add")]:
            if (term := self.invariant(other, op)) is not None:
                if term.terms or term.constant < 0:  # as an unsigned number it is something else
                    flags -= {"nuw"}
                return base, term * (1 if name == "add" else -1), flags
        return None
