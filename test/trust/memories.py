"""Random banks, a capacity and a host bus for a random array."""

from __future__ import annotations

from typing import Any

from trust.choices import Choices


def add_memory(choices: Choices, array: dict[str, Any], percent: int = 40) -> None:
    """Gives so many arrays in a hundred a memory, and most of those a bus."""
    with choices.part():
        if not choices.chance(percent):
            return
        memory = array["per_cgra_defaults"]["memory"] = {
            "banks": choices.pick((8, 4, 2, 1, 3, 5, 6, 16, 67)),
            "interleave_bytes": choices.pick((4, 4, 8, 1, 2, 32)),
        }
        if choices.chance(50):
            memory["capacity"] = choices.pick((2**20, 100_000))
        if choices.chance(60):
            bus_bits, cycles = choices.pick((64, 32, 128, 24)), choices.pick((1, 1, 3))
            array["host"] = {"bus_bits": bus_bits, "cycles_per_op": cycles}
