"""The ops around an op."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeVar

from xdsl.ir import Operation

_Op = TypeVar("_Op", bound=Operation)


def ancestors(op: Operation) -> Iterator[Operation]:
    """From the op's parent outwards."""
    while (parent := op.parent_op()) is not None:
        yield (op := parent)


def enclosing(op: Operation, kind: type[_Op]) -> _Op | None:
    """The nearest op of this class around `op`."""
    return next((outer for outer in ancestors(op) if isinstance(outer, kind)), None)
