"""Which symbols a definition uses, and so which have to go with one that was left unread."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp, StringAttr, SymbolRefAttr
from xdsl.ir import Attribute, Operation

from ..support.errors import NeuraError
from .functions import callees_of, functions_of, reachable, select_name
from .unread import Unread


def _symbols(attribute: Attribute) -> Iterator[str]:
    if isinstance(attribute, SymbolRefAttr):
        yield from (part.data for part in (attribute.root_reference, *attribute.nested_references))
    elif isinstance(attribute, ArrayAttr):
        yield from (symbol for inner in attribute for symbol in _symbols(inner))
    elif isinstance(attribute, DictionaryAttr):
        yield from _symbols(ArrayAttr(attribute.data.values()))


def symbols_in(root: Operation) -> list[str]:
    """The symbols that an op, and those under it, refer to."""
    attributes = (a for op in root.walk() for a in (op.properties | op.attributes).values())
    return [symbol for attribute in attributes for symbol in _symbols(attribute)]


def leave_out(module: ModuleOp, unread: Sequence[Unread], function: str | None) -> None:
    """Raises the error of the first definition that `function` needs; else drops their users."""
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
            uses[name.data], defined[name.data] = symbols_in(op), op
        else:  # such as a list of static constructors
            roots += symbols_in(op)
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
