"""Random instruction limits for a random array."""

from __future__ import annotations

from typing import Any

from trust.choices import Choices

_TIGHT_VALUES: dict[str, tuple[int, ...]] = {
    "operands": (4, 3),
    "literals": (2, 1),
    "literal_bits": (16, 8, 5),
    "argument_slots": (2, 1),
    "arguments": (12, 8, 6),
    "results": (2, 1),
    "indices": (2, 1),
    "stride_bits": (8, 4, 2),
    "offset_bits": (8, 4, 0),
    "moves": (3, 2, 1),
    "moves_beside_op": (2, 1, 0),
    "counters": (2, 1, 0),
    "prologue": (7, 2, 0),
    "fused_grants": (1, 0),
    "same_register": (False,),
}


def add_limits(choices: Choices, array: dict[str, Any], percent: int = 25) -> None:
    """Gives so many arrays in a hundred a few tight limits."""
    with choices.part():
        if choices.chance(percent):
            chosen = (key for key in _TIGHT_VALUES if choices.chance(30))
            limits = {key: choices.pick(_TIGHT_VALUES[key]) for key in chosen}
            array["per_cgra_defaults"]["instruction"] = limits
