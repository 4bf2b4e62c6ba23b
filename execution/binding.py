"""Matches an input to a function: arguments that have names, and buffers for tensor results."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import prod
from typing import Any

from xdsl.dialects.builtin import MemRefType

from ..dialects.functions import Function, argument_name
from ..dialects.neura import value_type
from ..dialects.tensor_results import TensorResult, tensor_results
from ..support.errors import did_you_mean
from ..support.limits import MAX_MEMORY_BYTES
from ..target.types import I1, PTR
from .data import ArgumentError, Input, Outcome, shown, unpacked
from .memory import data_type
from .variables import element_of


def by_position(input: Input, function: Function) -> Input:
    """The input with its `named` arguments in the function's order. `arr_2` is NumPy's third."""
    if not input.named:
        return input
    types = function.function_type.inputs.data
    names = [argument_name(function, k) for k in range(len(types))]
    numbers = {f"arr_{k}": k for k in range(len(types))} | {n: k for k, n in enumerate(names)}
    args: dict[int, Any] = {}
    for name, buffer in input.named.items():
        if (k := numbers.get(name)) is None:
            notes = did_you_mean(name, numbers) or ["arrays saved with no names count in order"]
            raise ArgumentError(f"the function has no argument {shown(name)}", None, notes)
        if k in args:
            raise ArgumentError(f"argument {k} is given under two names")
        is_number = value_type(types[k]) != PTR and len(buffer["shape"]) < 2
        values = buffer["data"].tolist() if is_number else None
        args[k] = buffer if values is None else values if buffer["shape"] else values[0]
    if missing := [k for k in range(max(args)) if k not in args]:
        raise ArgumentError(f"the file has no array for {names[missing[0]]}")
    return replace(input, args=[args[k] for k in sorted(args)], named={})


class ResultBuffers:
    """The buffers for a function's tensor results, if the input leaves them all out."""

    def __init__(self, input: Input, function: Function) -> None:
        results, types = tensor_results(function), function.function_type.inputs.data
        own = len(types) - len(results)
        if len(input.args) not in (own, len(types)):
            also = f", or {len(types)} with a buffer for each tensor result" * bool(results)
            raise ArgumentError(f"the function takes {own} arguments{also}, not {len(input.args)}")
        self._results = results if len(input.args) == own else []
        self._types: Sequence[Any] = types[own:]
        self._input = input

    def buffers(self, payloads: Sequence[Any]) -> list[Any]:
        """`payloads` are those of the other arguments, whose sizes the results' may follow."""
        pairs = zip(self._results, self._types, strict=False)
        return [self._buffer(result, type, payloads) for result, type in pairs]

    def _buffer(self, result: TensorResult, type: Any, payloads: Sequence[Any]) -> dict[str, Any]:
        assert isinstance(type, MemRefType)
        shape = result.shape(type, lambda argument, dimension: payloads[argument].sizes[dimension])
        if shape is None:
            message = f"the sizes of result {result.position} depend on more than the arguments'"
            raise ArgumentError(message, None, ["give a buffer for each result, after the others"])
        element = data_type(element_of(type))
        if min(shape, default=0) < 0 or prod(shape) * element.size > MAX_MEMORY_BYTES:
            raise ArgumentError(f"result {result.position} cannot have the shape {shape}")
        data = unpacked(bytes(prod(shape) * element.size), element, self._input.in_arrays)
        return {"type": str(element), "shape": shape, "data": data}

    def returned(self, outcome: Outcome) -> Outcome:
        """The outcome with those buffers among its results, and not among its arguments."""
        count, results = len(self._input.args), list(outcome.results)
        for result, type, buffer in zip(
            self._results, self._types, outcome.args[count:], strict=False
        ):
            is_flag = element_of(type) == I1
            if self._input.in_arrays and (is_flag or result.is_unsigned):
                data = buffer["data"]
                buffer["data"] = data != 0 if is_flag else data.view(f"<u{data.itemsize}")
            results.insert(result.position, buffer)
        return replace(outcome, results=results, args=outcome.args[:count])
