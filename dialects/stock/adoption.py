"""Gives an op that was built by xDSL's constructor our subclass, as if it had been read."""

from __future__ import annotations

from functools import cache
from typing import Any

from xdsl.ir import Operation, Region

from ..context import DIALECTS
from ..location import locate

_EXTENDED = ("affine", "linalg", "memref")
"""The dialects in which our subclasses have more than another syntax."""


@cache
def _subclass(kind: type[Operation]) -> Any:
    if not kind.__module__.startswith("xdsl.") or kind.dialect_name() not in _EXTENDED:
        return None
    ours = DIALECTS[kind.dialect_name()]().operations
    return next((each for each in ours if each is not kind and issubclass(each, kind)), None)


def adopt(op: Operation) -> None:
    if (subclass := _subclass(type(op))) is None:
        return
    op.__class__ = subclass
    if hasattr(subclass, "get_hidden_region"):  # xDSL's may lack casts, or pool the wrong operand
        named: Any = op
        body: Region = subclass.get_hidden_region(named.inputs, named.outputs, named.cast)
        for inner in body.walk():
            locate(inner, op)
        op.detach_region(0).drop_all_references()
        op.add_region(body)
