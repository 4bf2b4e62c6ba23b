"""What the two generators share: the form of a program, its data, and subscripts within bounds."""

from __future__ import annotations

import random
from collections.abc import Mapping
from typing import Any, NamedTuple

from trust.choices import Choices

LENGTH = 64
"""The elements of each array."""
LARGEST_SIZE = 7
"""The arguments n and m are from 0 to this."""


class Program(NamedTuple):
    suffix: str
    text: str
    as_c: str
    """The same function in C, to run natively."""
    inputs: list[list[Any]]
    cflags: str = ""
    globals: Mapping[str, Any] = {}
    """What each input sets."""


class Variable(NamedTuple):
    """An integer, with the least and the most that it can be."""

    name: str
    low: int
    high: int


def subscript(choices: Choices, variables: list[Variable], length: int) -> list[tuple[int, str]]:
    """The factors and names of a sum that stays below `length`. The last term has no name."""
    terms, low, high = [], 0, 0
    for variable in reversed(variables):
        is_index = variable.name not in ("n", "m")
        factor = choices.pick((1, 1, 1, 0, 0, 8, 2, -1, 3) if is_index else (0,) * 7 + (1, -1))
        least, most = sorted((factor * variable.low, factor * variable.high))
        if factor and (high + most) - (low + least) < length:
            terms.append((factor, variable.name))
            low, high = low + least, high + most
    slack = length - 1 - (high - low)
    return [*terms, (min(slack, choices.pick((0, 0, 1, 1, 2, 3, 8))) - low, "")]


def written(terms: list[tuple[int, str]]) -> str:
    """A sum as both C and affine maps write it."""
    shown = [f"{name} * {factor}" if name else str(factor) for factor, name in terms]
    return " + ".join(shown).replace(" * 1 ", " ")


def sizes(numbers: random.Random, run: int) -> list[int]:
    """The first run has long loops, and the second often has empty ones."""
    return [numbers.randint(*((4, LARGEST_SIZE) if run == 0 else (0, 3))) for _ in "nm"]


def array(numbers: random.Random, type: str, length: int = LENGTH) -> dict[str, Any]:
    if type[0] == "f":
        return {"type": type, "data": [numbers.randint(-400, 400) / 16 for _ in range(length)]}
    half = 1 << int(type[1:]) - 1
    ranges = ((-3, 8), (-3, 8), (-100, 100), (-half, half - 1))
    return {"type": type, "data": [numbers.randint(*numbers.choice(ranges)) for _ in range(length)]}
