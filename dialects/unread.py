"""Passes over the definitions that hold what we do not know, if the program does not use them."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..support.errors import NeuraError
from .lexer import STRING

_NAME = rf"(?:[\w$.-]+|{STRING})"
_FUNCTIONS = ("func.func", "llvm.func")
_DEFINITION = r'"?(func\.func|llvm\.func|memref\.global|transform\.named_sequence)\b'
"""Ops that do nothing until another names them."""
_PIECE = (
    rf'(?P<start>[#!][\w$.]+\s*=(?!=)|\{{-#|"\w+\.[\w.]+"\s*\(|module\b|[a-z_]\w*\.[\w.]+)'
    rf"|sym_name\s*=\s*(?P<stated>{STRING})|@(?P<symbol>{_NAME})"
    rf"|//[^\n]*|{STRING}|[#!%^]?[\w$.]+|(?P<open>[(\[{{])|(?P<close>[)\]}}])"
)


class NotUnderstood(NeuraError):
    """The input may well be valid MLIR, but we lack an op, a type or an attribute of it."""


class Unread(NamedTuple):
    """A definition that was passed over."""

    name: str
    is_function: bool
    symbols: list[str]
    """All that its text names."""
    error: NotUnderstood


def end_of_item(text: str, start: int) -> int:
    """Where the top-level op or alias at `start` ends.

    It needs no op's syntax: brackets are balanced, and outside them only an op's name has a dot.
    """
    depth = 0
    for piece in re.compile(_PIECE).finditer(text, start):
        if not depth and (piece["close"] or (piece["start"] and piece.start() > start)):
            return piece.start()
        depth += piece[0].endswith("(") or piece["open"] is not None
        depth -= piece["close"] is not None
    return len(text)


def unread_definition(text: str, start: int, end: int, error: NotUnderstood) -> Unread | None:
    """The definition in this span of the text. None if it is another kind of op."""
    if (kind := re.compile(_DEFINITION).match(text, start)) is None:
        return None
    pieces = list(re.compile(_PIECE).finditer(text, start, end))
    symbols = [piece["symbol"].strip('"') for piece in pieces if piece["symbol"]]
    stated = [piece["stated"].strip('"') for piece in pieces if piece["stated"]]
    names = stated if text[start] == '"' else symbols
    if not names:
        return None
    return Unread(names[0], kind[1] in _FUNCTIONS, symbols, error)
