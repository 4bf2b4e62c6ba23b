"""Where an op came from, and errors that point there."""

from __future__ import annotations

from typing import TypeVar

from xdsl.dialects.builtin import FileLineColLoc, NameLoc
from xdsl.ir import Operation

from ..support.errors import Location, NeuraError

_Op = TypeVar("_Op", bound=Operation)


def location_of(op: Operation) -> Location | None:
    """The op's place in the source, else that of the nearest op around it that has one."""
    current: Operation | None = op
    while current is not None:
        own = current.location
        where = own.location if isinstance(own, NameLoc) else own
        if isinstance(where, FileLineColLoc):
            return Location(where.filename.data, where.line.data, where.column.data)
        current = current.parent_op()
    return None


def layer_of(op: Operation) -> str | None:
    """The name that a model's exporter gave the op, or the nearest op around it in its function."""
    current: Operation | None = op
    while current is not None and current.get_attr_or_prop("function_type") is None:
        if isinstance(current.location, NameLoc):
            return current.location.desc.data
        current = current.parent_op()
    return None


def layer_notes(layer: str | None) -> list[str]:
    return [f"in the layer '{layer}'"] if layer else []


def error_at(op: Operation, message: str, *notes: str) -> NeuraError:
    """An error to raise about `op`."""
    return NeuraError(message, location_of(op), [*layer_notes(layer_of(op)), *notes])


def locate(op: _Op, like: Operation) -> _Op:
    """Gives a new op the location of the op that it stands for, and returns it."""
    op.location = like.location
    return op
