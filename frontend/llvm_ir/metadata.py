"""Reads the metadata of an instruction: its place in the C source, and the type it accesses."""

from __future__ import annotations

from functools import cache
from itertools import pairwise

from ...support.errors import Location
from .tokens import Tokens, name_of

_DEEPEST_TYPE = 16


class Metadata:
    def __init__(self, tokens: Tokens, nodes: dict[str, int]) -> None:
        """`nodes` gives the position of each metadata node's body."""
        self._tokens, self._nodes = tokens, nodes
        self._fields = cache(self._read_fields)

    def place(self) -> Location | None:
        """The place given by a `!dbg` between the cursor and the end of its line."""
        words = self._tokens.rest_of_line()
        return self._place(words[words.index("!dbg") + 1]) if "!dbg" in words[:-1] else None

    def accessed_type(self) -> tuple[str, ...] | None:
        """The names from the root down to the scalar type that the line's `!tbaa` gives."""
        words = self._tokens.rest_of_line()
        tag = self._members(words[words.index("!tbaa") + 1]) if "!tbaa" in words[:-1] else []
        names, node = list[str](), tag[1] if tag[2:3] == ["i64"] and tag[0][-1] != '"' else ""
        while len(names) < _DEEPEST_TYPE and (type := self._members(node)):
            if not type[0].startswith('!"') or type[2:] not in ([], ["i64", "0"]):
                break
            names.insert(0, name_of(type[0]))
            if len(type) == 1:
                return tuple(names) if len(names) > 1 else None
            node = type[1]
        return None

    def _members(self, node: str) -> list[str]:
        """The tokens of a tuple such as `!{!"int", !5, i64 0}`, without punctuation."""
        if node[1:] not in self._nodes:
            return []
        words = self._tokens.rest_of_line(self._nodes[node[1:]])
        inside = words[words.index("{") + 1 : -1] if "{" in words else []
        return [word for word in inside if word != ","]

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
