"""Classes of accesses that never meet, which the dependence test may see only before lowering."""

from __future__ import annotations

from typing import TypeVar

from xdsl.ir import Operation

from ..dialects.neura.syntax import int_array

ALIAS_CLASS = "neura.alias_class"
"""On a load or store: the number of its nest, and of its class in that nest."""

_Op = TypeVar("_Op", bound=Operation)


def in_different_classes(first: Operation, second: Operation) -> bool:
    """If so, no store of either touches a byte that the other does."""
    a, b = (int_array(op.attributes.get(ALIAS_CLASS)) for op in (first, second))
    return bool(a and b and a[0] == b[0] and a != b)


def with_class_of(old: Operation, new: _Op) -> _Op:
    """For the access that takes the place of `old`."""
    if ALIAS_CLASS in old.attributes:
        new.attributes[ALIAS_CLASS] = old.attributes[ALIAS_CLASS]
    return new
