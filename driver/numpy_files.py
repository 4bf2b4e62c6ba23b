"""A run's input and outcome as NumPy's .npy and .npz files."""

from __future__ import annotations

import io
import warnings
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.lib.npyio import NpzFile

from ..execution.data import ArgumentError, Input, Outcome
from ..support.errors import Location, NeuraError
from ..support.files import write_text
from ..support.limits import MAX_MEMORY_BYTES
from .numpy_arrays import buffer_of, shaped_array_of

_GLOBALS = "globals/"


def read_arrays(path: Path) -> Input:
    """A .npy file has the one argument. A .npz file has arguments and `globals/NAME`."""
    buffers = {name: buffer_of(array, f"'{name}'") for name, array in _load(path).items()}
    variables = {n.removeprefix(_GLOBALS): b for n, b in buffers.items() if n.startswith(_GLOBALS)}
    named = {name: buffer for name, buffer in buffers.items() if not name.startswith(_GLOBALS)}
    return Input((), variables, in_arrays=True, named=named)


def _load(path: Path) -> dict[str, Any]:
    def check(size: int) -> None:
        if size > MAX_MEMORY_BYTES:
            raise ArgumentError(
                f"the arrays are larger than the limit of {MAX_MEMORY_BYTES >> 20} MiB"
            )

    try:
        check(path.stat().st_size)
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            loaded = np.load(file, allow_pickle=False)
            if not isinstance(loaded, NpzFile):
                return {"arr_0": loaded}
            check(sum(member.file_size for member in ZipFile(file).infolist()))
            return {name: np.asarray(array) for name, array in loaded.items()}
    except ArgumentError:
        raise
    except OSError as error:
        raise ArgumentError(f"cannot read the file: {error.strerror or error}") from None
    except Exception as error:  # NumPy, zipfile and zlib each have kinds of their own
        cause = "it is no such file, or holds pickled objects" if "pickle" in str(error) else error
        raise ArgumentError(f"cannot read it as NumPy's .npy or .npz: {cause}") from None


def write_arrays(outcome: Outcome, path: Path) -> None:
    file = io.BytesIO()
    if path.suffix.lower() == ".npy":
        if len(outcome.results) != 1:
            message = f"a .npy file holds one result, and the run has {len(outcome.results)}"
            raise NeuraError(message, Location(str(path)), ["write a .npz file"])
        np.save(file, _array(outcome.results[0], path), allow_pickle=False)
    else:
        values = {f"result_{k}": result for k, result in enumerate(outcome.results)}
        buffers = enumerate(outcome.args)
        values |= {f"arg_{k}": a for k, a in buffers if isinstance(a, dict) and "data" in a}
        values |= {_GLOBALS + name: buffer for name, buffer in outcome.globals.items()}
        values |= {} if outcome.cycles is None else {"cycles": outcome.cycles}
        arrays: dict[str, Any] = {name: _array(value, path) for name, value in values.items()}
        np.savez(file, **arrays)
    write_text(path, file.getvalue())


def _array(value: Any, path: Path) -> Any:
    is_flat = not isinstance(value, list) or {*map(type, value)} in ({int}, {float})
    convert = shaped_array_of if isinstance(value, dict) else np.asarray
    if not is_flat or (array := convert(value)).dtype == object:
        message = "a struct or an integer of more than 64 bits is no NumPy array"
        raise NeuraError(message, Location(str(path)), ["write a .json file"])
    return array
