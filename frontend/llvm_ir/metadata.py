"""Finds the place in the C source that a `!dbg` names."""

from __future__ import annotations

from functools import cache
from itertools import pairwise

from ...support.errors import Location
from .tokens import Tokens, name_of


class SourcePlaces:
    def __init__(self, tokens: Tokens, nodes: dict[str, int]) -> None:
        """`nodes` gives the position of each metadata node's body."""
        self._tokens, self._nodes = tokens, nodes
        self._fields = cache(self._read_fields)

    def in_rest_of_line(self) -> Location | None:
        """The place given by a `!dbg` between the cursor and the end of its line."""
        words = self._tokens.rest_of_line()
        return self._place(words[words.index("!dbg") + 1]) if "!dbg" in words[:-1] else None

    def _place(self, node: str) -> Location | None:
        fields = self._fields(node)
        file = fields.get("file:") or self._fields(fields.get("scope:", "")).get("file:", "")
        name = self._fields(file).get("filename:")
        line, column = (_number(fields.get(key, "")) for key in ("line:", "column:"))
        return Location(name_of(name), line, column or 1) if name and line else None

    def _read_fields(self, node: str) -> dict[str, str]:
        """The first token of each field of a node such as `!DILocation(line: 3, ...)`."""
        if node[1:] not in self._nodes:
            return {}
        words = self._tokens.rest_of_line(self._nodes[node[1:]])
        return {key: value for key, value in pairwise(words) if key.endswith(":")}


def _number(word: str) -> int:
    return int(word) if word.isascii() and word.isdigit() and len(word) < 10 else 0
