"""The text of one LLVM function, as it is being written."""

from __future__ import annotations

from typing import Any, TypeAlias

Condition: TypeAlias = Any
"""A Python bool, 0 or 1 where it is known while compiling, and else an `Int` that is 0 or 1."""


class Untranslatable(Exception):
    """Native code cannot do this, so the slow path has to."""


class Code:
    """Behaviours become straight-line code: both sides of a branch run, and a select picks one."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.declarations: dict[str, str] = {}
        self.path: Condition = True
        """When the Python code that is being translated would run."""
        self.slow: Condition = False
        """When the op that is being translated has to take the slow path."""
        self._known: dict[str, str] = {}

    def fresh(self, text: str) -> str:
        """Adds an instruction, and gives the name of its result."""
        self.lines.append(f"{(name := f'%t{len(self.lines)}')} = {text}")
        return name

    def pure(self, text: str) -> str:
        """The same for one with no effects, which is written only once."""
        if text not in self._known:
            self._known[text] = self.fresh(text)
        return self._known[text]

    def call(self, result: str, name: str, *arguments: str) -> str:
        """The text of a call to one of LLVM's intrinsics. Each argument starts with its type."""
        types = ", ".join(argument.split()[0] for argument in arguments)
        self.declarations[name] = f"declare {result} @{name}({types})"
        return f"call {result} @{name}({', '.join(arguments)})"

    def give_up(self, condition: Condition = True) -> None:
        """Sends the op down the slow path if it gets here and `condition` holds."""
        self.slow = self.slow | self.path & condition
