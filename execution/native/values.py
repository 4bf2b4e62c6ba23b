"""Values that may be false, and the choice between any two values."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from .code import Condition, Untranslatable
from .floats import Float, choose_float
from .integers import Int, choose

UNSET: Any = object()
"""The value of a variable that has none yet, or of an expression that took the slow path."""


@dataclass(eq=False)
class Maybe:
    """`payload if is_true else None`"""

    is_true: Int
    payload: Any


def maybe(is_true: Condition, payload: Any) -> Any:
    if payload is None or not isinstance(is_true, Int):
        return payload if payload is not None and is_true else None
    return Maybe(is_true, payload)


def is_true(value: Any) -> Condition:
    """`value is not None`"""
    return value.is_true if isinstance(value, Maybe) else value is not None


def payload_of(value: Any) -> Any:
    return value.payload if isinstance(value, Maybe) else value


def is_known(value: Any) -> bool:
    """Whether all of a value is known while compiling."""
    if isinstance(value, tuple | list):
        return all(map(is_known, value))
    return not isinstance(value, Int | Float | Maybe)


def truth_of(value: Any) -> Condition:
    """`bool(value)`"""
    if isinstance(value, Maybe):
        return value.is_true & truth_of(value.payload)
    return value != 0 if isinstance(value, Int | Float) else bool(value)


def either(condition: Condition, a: Any, b: Any) -> Any:
    """`a if condition else b`"""
    if not isinstance(condition, Int):
        return a if condition else b
    if a is b or b is UNSET:
        return a
    if a is UNSET:
        return b
    if a is None or b is None:
        other, takes_other = (b, condition ^ 1) if a is None else (a, condition)
        return maybe(takes_other & is_true(other), payload_of(other))
    if isinstance(a, Maybe) or isinstance(b, Maybe):
        payload = either(condition, payload_of(a), payload_of(b))
        return maybe(choose(condition, is_true(a), is_true(b)), payload)
    if isinstance(a, Int | int) and isinstance(b, Int | int):
        return choose(condition, a, b)
    if isinstance(a, Float | float) and isinstance(b, Float | float):
        return choose_float(condition, a, b)
    if isinstance(a, tuple) and isinstance(b, tuple) and len(a) == len(b):
        return tuple(either(condition, x, y) for x, y in zip(a, b, strict=True))
    raise Untranslatable
