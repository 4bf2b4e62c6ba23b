"""Features that are easy to compile wrongly, of which each random program gets at most one.

A hazard's statements are templates. The generator fills in `$x` and `$y` with random 32-bit values,
`$i` and `$j` with values from 0 to 3, and `$id` with a fresh number. `$0`, `$1` and so on come from
one row of the template's table.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from trust.choices import Choices


class Template(NamedTuple):
    c: str
    mlir: str = ""
    """The same in MLIR, where it defines `%_r`, and `c` ends with the value of that."""
    table: Sequence[Sequence[object]] = ((),)

    def filled(self, choices: Choices, value_of: Callable[[str], str]) -> Template:
        values = {str(k): str(item) for k, item in enumerate(choices.pick(self.table))}

        def fill(match: re.Match[str]) -> str:
            if match[1] not in values:
                values[match[1]] = value_of(match[1])
            return re.sub(r"\$(\d|[a-z]+)", fill, values[match[1]])

        return Template(*(re.sub(r"\$(\d|[a-z]+)", fill, text) for text in (self.c, self.mlir)))


class MemRef(NamedTuple):
    element: str
    shape: tuple[int, ...]
    in_c: str
    """An element in C, with a place for each subscript."""
    layout: str = ""

    def __str__(self) -> str:
        return f"memref<{'x'.join(map(str, self.shape))}x{self.element}{self.layout}>"


class Hazard(NamedTuple):
    statements: Sequence[Template] = ()
    declarations: str = ""
    """What comes before the function."""
    scratch: str = "%d = memref.alloc() : memref<64xi32>"
    """The MLIR that defines `%d` and the `views`."""
    views: Mapping[str, MemRef] = {}
    is_costly: bool = False
    """Whether a statement is so large that the program should have little else."""
