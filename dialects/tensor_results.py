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
    MemRefType,
    UnitAttr,
    i64,
)
from xdsl.ir import Attribute

from .functions import Function, argument_attributes
from .location import error_at
from .neura.syntax import int_array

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
        sizes = _read_sizes(function, number)
        found.insert(0, TensorResult(position.value.data, sizes, UNSIGNED in attributes))
    return found


def _read_sizes(function: Function, number: int) -> list[Sequence[int]]:
    """Refuses marks that no run could follow. They may have been written by hand."""
    types = function.function_type.inputs.data
    if not isinstance(types[number], MemRefType):
        raise error_at(function, f"argument {number} has '{_RESULT}', but is no memref")
    ranks = [t.get_num_dims() if isinstance(t, MemRefType) else 0 for t in types[:number]]
    marked = [k for k in range(number) if _RESULT in argument_attributes(function, k)]
    del ranks[min(marked, default=number) :]

    def is_sum(size: Sequence[int]) -> bool:
        terms = zip(size[2::3], size[3::3], strict=False)
        return len(size) % 3 == 1 and all(
            0 <= k < len(ranks) and 0 <= d < ranks[k] for k, d in terms
        )

    listed = argument_attributes(function, number).get(_SIZES, ArrayAttr[Attribute](()))
    sizes = [int_array(size) or () for size in listed] if isinstance(listed, ArrayAttr) else [()]
    if not all(map(is_sum, sizes)):
        raise error_at(
            function,
            f"the '{_SIZES}' of argument {number} are not sums of the other arguments' sizes",
            "each is an array<i64> of a constant, then each term's factor, argument and dimension",
        )
    return list(sizes)
