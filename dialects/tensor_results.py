"""Records which arguments stand for a function's tensor results, so that a run can return them.

    func.func @f(%x: memref<?x8xf32>, %y: memref<?x4xf32> {neura.result = 0, neura.sizes = ...})

`neura.sizes` has an array for each dynamic size, if all are sums of the arguments' sizes: a
constant, and then a factor, an argument and a dimension for each term.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    ArrayAttr,
    DenseArrayBase,
    IntegerAttr,
    UnitAttr,
    i64,
)
from xdsl.ir import Attribute

from .functions import Function, argument_attributes

_RESULT, _SIZES = "neura.result", "neura.sizes"
UNSIGNED = "neura.unsigned"


class TensorResult(NamedTuple):
    position: int
    """Among all results of the source's function."""
    sizes: Sequence[Sequence[int]] = ()
    is_unsigned: bool = False

    def attributes(self) -> dict[str, Attribute]:
        found: dict[str, Attribute] = {_RESULT: IntegerAttr(self.position, i64)}
        if self.sizes:
            found[_SIZES] = ArrayAttr(DenseArrayBase.from_list(i64, size) for size in self.sizes)
        return found | ({UNSIGNED: UnitAttr()} if self.is_unsigned else {})

    def shape(self, type: Any, size_of: Callable[[int, int], int]) -> list[int] | None:
        """`size_of` takes an argument and a dimension. None if only the function can tell."""
        if type.get_shape().count(DYNAMIC_INDEX) != len(self.sizes):
            return None
        sums = (
            first + sum(rest[k] * size_of(*rest[k + 1 : k + 3]) for k in range(0, len(rest), 3))
            for first, *rest in self.sizes
        )
        return [next(sums) if size == DYNAMIC_INDEX else size for size in type.get_shape()]


def tensor_results(function: Function) -> list[TensorResult]:
    """One for each of the function's last arguments that is marked as a result."""
    found = list[TensorResult]()
    for number in reversed(range(len(function.function_type.inputs))):
        attributes: Any = argument_attributes(function, number)
        if not isinstance(position := attributes.get(_RESULT), IntegerAttr):
            break
        sizes = [size.get_values() for size in attributes.get(_SIZES, ())]
        found.insert(0, TensorResult(position.value.data, sizes, UNSIGNED in attributes))
    return found
