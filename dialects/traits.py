"""Effect traits that say more than xDSL's own. See `effects` for how they are read."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from xdsl.ir import Operation
from xdsl.traits import EffectInstance, MemoryEffect, MemoryEffectKind, Resource

READ, WRITE = MemoryEffectKind.READ, MemoryEffectKind.WRITE


@dataclass(frozen=True)
class _State(Resource):
    """Something that an op may change and that is not memory."""

    label: str

    def name(self) -> str:
        return self.label


ROUNDS = EffectInstance(WRITE, resource=_State("the rounds of a launch"))
STOP = EffectInstance(WRITE, resource=_State("whether the run goes on"))


class ShapesRounds(MemoryEffect):
    """The op touches no memory, but is part of a graph's timing: it is never merged or dropped."""

    @classmethod
    def get_effects(cls, op: Operation) -> set[EffectInstance]:
        return {ROUNDS}


class MayStop(MemoryEffect):
    """The op touches no memory, but may stop the run, as an assertion does."""

    @classmethod
    def get_effects(cls, op: Operation) -> set[EffectInstance]:
        return {STOP}


class OperandEffects(MemoryEffect):
    """The op touches only the memory behind its leading operands. A subclass says how."""

    kinds: ClassVar[tuple[MemoryEffectKind | None, ...]]
    """For each leading operand what happens to its memory, or None if it is no pointer."""

    @classmethod
    def get_effects(cls, op: Operation) -> set[EffectInstance]:
        pairs = zip(cls.kinds, op.operands, strict=False)
        return {EffectInstance(kind, operand) for kind, operand in pairs if kind}


def on_operands(*kinds: MemoryEffectKind | None) -> OperandEffects:
    """The trait of a copy, for one, is `on_operands(READ, WRITE)`."""
    trait: OperandEffects = type("OperandEffects", (OperandEffects,), {"kinds": kinds})()
    return trait
