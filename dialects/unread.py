"""Passes over the definitions that hold what we do not know, if the program does not use them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp, StringAttr, SymbolRefAttr
from xdsl.ir import Attribute, Operation

from neura.dialects.lexer import STRING
from neura.support.errors import NeuraError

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


def _symbols(attribute: Attribute) -> Iterator[str]:
    if isinstance(attribute, SymbolRefAttr):
        yield from (part.data for part in (attribute.root_reference, *attribute.nested_references))
    elif isinstance(attribute, ArrayAttr):
        yield from (symbol for inner in attribute for symbol in _symbols(inner))
    elif isinstance(attribute, DictionaryAttr):
        yield from _symbols(ArrayAttr(attribute.data.values()))


def _named_in(root: Operation) -> list[str]:
    attributes = (a for op in root.walk() for a in (op.properties | op.attributes).values())
    return [symbol for attribute in attributes for symbol in _symbols(attribute)]


def leave_out(module: ModuleOp, unread: Sequence[Unread], function: str | None) -> None:
    """Raises the error of the first definition that `function` needs; else drops their users."""
    from neura.dialects.functions import callees_of, functions_of, reachable, select_name

    calls = {name: callees_of(op) for name, op in functions_of(module).items()}
    for item in unread:
        if item.is_function:
            calls[item.name] = [symbol for symbol in item.symbols if symbol != item.name]
    try:
        roots = [select_name(calls, function, module)]
    except NeuraError:
        if all(item.is_function for item in unread) or calls:
            raise
        raise unread[0].error from None
    uses, defined = {item.name: item.symbols for item in unread}, dict[str, Operation]()
    for op in module.ops:
        if isinstance(name := op.get_attr_or_prop("sym_name"), StringAttr):
            uses[name.data], defined[name.data] = _named_in(op), op
        else:  # such as a list of static constructors
            roots += _named_in(op)
    needed = set(reachable(roots, uses))
    users: dict[str, list[str]] = {}
    for user, symbols in uses.items():
        for symbol in symbols:
            users.setdefault(symbol, []).append(user)
    for item in unread:
        if item.name in needed:
            raise item.error
    for user in reachable((item.name for item in unread), users):
        if user in defined:
            module.body.block.erase_op(defined[user])
