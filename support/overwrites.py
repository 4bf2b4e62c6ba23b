"""Refuses a command line whose outputs would replace its inputs, or each other."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from .errors import Location, NeuraError


class Named(NamedTuple):
    """A file that a command reads or writes."""

    path: Path
    option: str
    """What names it on the command line, in the words of an error: `--input`, `the source`."""


_OUTPUTS: ContextVar[Sequence[Named]] = ContextVar("outputs", default=())
"""What the running command is going to write."""


@contextmanager
def guarding(inputs: Iterable[Named], outputs: Sequence[Named]) -> Iterator[None]:
    """Surrounds a command's work, which may come upon more inputs than its command line names."""
    _refuse_overwrites(inputs, outputs)
    token = _OUTPUTS.set(outputs)
    try:
        yield
    finally:
        _OUTPUTS.reset(token)


def guard_found_inputs(inputs: Iterable[Named]) -> None:
    """Refuses to go on if the running command would replace one of these, such as a header."""
    _refuse_overwrites(inputs, _OUTPUTS.get())


def _identity(path: Path) -> object:
    """Equal for all names of one file, links included. None for a device, a pipe or a folder."""
    try:
        found = path.stat()
    except OSError:
        return os.path.realpath(path)
    return (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) else None


def _refuse_overwrites(inputs: Iterable[Named], outputs: Iterable[Named]) -> None:
    """Raises an error at the first output that is also an input, or another option's output."""
    read = {_identity(each.path): each for each in inputs if os.path.exists(each.path)}
    written: dict[object, Named] = {}
    for output in outputs:
        if (file := _identity(output.path)) is None:
            continue
        if other := read.get(file):
            message = f"{output.option} would replace this file, which is an input ({other.option})"
        elif (other := written.setdefault(file, output)).option != output.option:
            message = f"{other.option} and {output.option} would both write this file"
        else:
            continue
        notes = [f"it is the same file as '{other.path}'"] if other.path != output.path else []
        notes.append(f"give {output.option} another path")
        raise NeuraError(message, Location(str(output.path)), notes)
