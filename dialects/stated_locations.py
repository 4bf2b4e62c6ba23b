"""Finds a layer's name, and a place, in the `loc(...)` that MLIR text gives an op."""

from __future__ import annotations

import re
from functools import cached_property
from typing import NamedTuple

from xdsl.utils.lexer import Input, Span
from xdsl.utils.mlir_lexer import StringLiteral

from ..support.limits import MAX_NESTING
from .lexer import STRING

_PART = re.compile(rf"({STRING})(?:\s*:\s*(\d{{1,9}})(?:\s*:\s*(\d{{1,9}}))?)?|(#[\w$.]+)")
_STDIN = '"-"'


class Stated(NamedTuple):
    layer: str | None = None
    place: tuple[int, int] | None = None
    """The line and column in what the tool that wrote the text had read from its stdin."""


class StatedLocations:
    def __init__(self, text: str) -> None:
        self._text, self._known = text, dict[str, Stated]()

    @cached_property
    def _aliases(self) -> dict[str, str]:
        """Most stand at the end of the file, after their uses."""
        return dict(re.findall(r"^(#[\w$.]+) = loc(\(.*)", self._text, re.MULTILINE))

    def read(self, location: str, depth: int = 0) -> Stated:
        """The first name and the first place in a location, which may be fused or nested."""
        layer = place = None
        for string, line, column, alias in _PART.findall(location):
            if alias and alias not in self._known and depth < MAX_NESTING:
                self._known[alias] = Stated()  # for an alias that names itself
                self._known[alias] = self.read(self._aliases.get(alias, ""), depth + 1)
            if alias:
                found = self._known.get(alias, Stated())
            elif line:
                found = Stated(place=(int(line), int(column or 1)) if string == _STDIN else None)
            else:
                literal = StringLiteral.from_span(Span(0, len(string), Input(string, "")))
                found = Stated(literal.bytes_contents.decode(errors="replace"))
            layer, place = layer or found.layer, place or found.place
        return Stated(layer, place)

    def after(self, position: int) -> Stated:
        """The next location that ends a line. In printed IR, it is the op's or one in its body."""
        found = re.compile(r" loc\((#\w+)\)$", re.MULTILINE).search(self._text, position)
        return self.read(found[1]) if found else Stated()
