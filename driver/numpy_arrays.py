"""Turns NumPy arrays into a run's input, and its outcome back into arrays."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..execution.data import ArgumentError, Input, Outcome, numpy_type
from ..execution.memory import DATA_TYPES, decode
from ..support.errors import NeuraError
from ..target.types import ValueType


def to_input(values: Sequence[Any], variables: Mapping[str, Any]) -> Input:
    given = {name: _global(name, value) for name, value in variables.items()}
    return Input(_arguments(_untensored(values)), given, in_arrays=True)


def _untensored(values: Sequence[Any]) -> list[Any]:
    """PyTorch's tensors as arrays that share their memory. One of bf16 becomes one of f32."""
    wide = (x.float() if str(getattr(x, "dtype", "")) == "torch.bfloat16" else x for x in values)
    return [x.numpy(force=True) if hasattr(x, "detach") else x for x in wide]


def _global(name: str, value: Any) -> Any:
    if not isinstance(value, np.ndarray | np.generic):
        raise NeuraError(f"global '{name}': it needs a NumPy array or a NumPy scalar")
    return buffer_of(np.asarray(value), f"global '{name}'")


def _arguments(values: Sequence[Any]) -> list[Any]:
    """The values as in an input file. An array that is a slice of another becomes a view of it."""
    arrays = {k: value for k, value in enumerate(values) if isinstance(value, np.ndarray)}
    args = [_scalar(value) for value in values]
    owners: list[int] = []
    for k in sorted(arrays, key=lambda k: -arrays[k].size):
        owner = next((o for o in owners if np.shares_memory(arrays[o], arrays[k])), None)
        if owner is None:
            owners.append(k)
            args[k] = buffer_of(arrays[k], f"argument {k}")
        else:
            args[k] = _view(arrays[k], k, arrays[owner], owner)
    return args


def _scalar(value: Any) -> Any:
    """The Python number for a NumPy scalar, also among a vector's lanes."""
    if isinstance(value, list | tuple):
        return [*map(_scalar, value)]
    if isinstance(value, np.float16 | np.float32):  # `item` would quiet a signalling NaN
        return decode(value.tobytes(), DATA_TYPES[f"f{8 * value.itemsize}"])[0]
    return value.item() if isinstance(value, np.generic) else value


def buffer_of(array: NDArray[Any], what: str) -> dict[str, Any]:
    name = f"{'i' if array.dtype.kind in 'bu' else array.dtype.kind}{array.itemsize * 8}"
    if array.dtype.name == "bfloat16":  # of the package ml_dtypes
        name = "bf16"
    if name not in DATA_TYPES:
        known = "integers of up to 64 bits, float16, float32 or float64"
        raise ArgumentError(f"{what}: an array holds {known}, not {array.dtype}")
    return {"type": name, "shape": list(array.shape), "data": array.ravel()}


def _view(array: NDArray[Any], number: int, whole: NDArray[Any], owner: int) -> dict[str, Any]:
    offset, rest = divmod(array.ctypes.data - whole.ctypes.data, whole.itemsize)
    is_flat = array.flags.c_contiguous and whole.flags.c_contiguous and array.dtype == whole.dtype
    if rest or not is_flat or not 0 <= offset <= whole.size - array.size:
        message = f"argument {number} overlaps argument {owner} but is not a contiguous part of it"
        raise NeuraError(message)
    return {"view_of": owner, "offset": offset, "shape": list(array.shape)}


def with_arrays(outcome: Outcome, values: Sequence[Any]) -> Outcome:
    """The outcome with new arrays for the `values` that were arrays, memref results and globals."""
    args = list(outcome.args)
    for k, value in enumerate(_untensored(values)):
        if isinstance(value, np.ndarray):
            arg = outcome.args[k]
            whole, start = outcome.args[arg.get("view_of", k)], arg.get("offset", 0)
            args[k] = (
                array_of(whole)[start : start + value.size].astype(value.dtype).reshape(value.shape)
            )
    results = [shaped_array_of(r) if isinstance(r, Mapping) else r for r in outcome.results]
    variables = {name: array_of(buffer) for name, buffer in outcome.globals.items()}
    return Outcome(results, args, outcome.cycles, variables, profile=outcome.profile)


def array_of(buffer: Mapping[str, Any]) -> NDArray[Any]:
    """A row for each element. A memref result may hold vectors, or integers of any width."""
    element = ValueType.parse(buffer["type"]).element
    bits = max(8, 1 << (element.bits - 1).bit_length())
    dtype = numpy_type(element._replace(bits=bits)) if bits <= 64 else object
    return np.array(buffer["data"], getattr(buffer["data"], "dtype", dtype))


def shaped_array_of(buffer: Mapping[str, Any]) -> NDArray[Any]:
    """It stays flat if the data is a layout's storage, or if a pointer's `shape` is not its own."""
    whole, shape = array_of(buffer), buffer.get("shape")
    if isinstance(shape, list) and all(type(size) is int and size >= 0 for size in shape):
        with suppress(ValueError):
            return whole.reshape((*shape, *whole.shape[1:]))
    return whole
