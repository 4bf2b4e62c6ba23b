"""Reads users' text files, and writes ours whole or not at all."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, AnyStr

from .drafts import drafting, drafting_in, write_drafts
from .errors import Location, NeuraError
from .limits import MAX_FILE_BYTES, MAX_OPS, MAX_WEIGHT_BYTES

_WEIGHTS = re.compile("[0-9A-Fa-f]{128,}+")


def read_text(path: Path) -> str:
    """The text of a UTF-8 file, with no BOM and with plain newlines."""
    return _read(path, str(path))


def read_mlir(path: Path, name: str | None = None) -> str:
    """As `read_text`, but long runs of hexadecimal digits are weights, with their own limit."""
    place, parts, code, digits = Location(name or str(path)), list[str](), 0, 0
    with _reading(place), open(path, encoding="utf-8-sig", errors="replace") as file:
        while part := file.read(MAX_FILE_BYTES + 1):
            parts.append(part)
            if len(parts) == 1 and len(part) <= MAX_FILE_BYTES:
                break
            found = sum(run.end() - run.start() for run in _WEIGHTS.finditer(part))
            code, digits = code + len(part) - found, digits + found
            _refuse_past(code, MAX_FILE_BYTES, "the file is", place)
            _refuse_past(digits // 2, MAX_WEIGHT_BYTES, "the weights are", place)
    return "".join(parts)


def read_stdin() -> str:
    """Standard input, read as `read_text` reads a file."""
    return _read(0, "<stdin>")


def read_bytes(path: Path) -> bytes:
    return _limited(lambda: open(path, "rb"), str(path))


def _read(source: Path | int, name: str) -> str:
    opener = partial(open, source, encoding="utf-8-sig", errors="replace", closefd=source != 0)
    return _limited(opener, name)


def _limited(opener: Callable[[], IO[AnyStr]], name: str) -> AnyStr:
    with _reading(place := Location(name)), opener() as file:
        content = file.read(MAX_FILE_BYTES + 1)
    _refuse_past(len(content), MAX_FILE_BYTES, "the file is", place)
    return content


@contextmanager
def _reading(place: Location) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NeuraError(f"cannot read the file: {error.strerror}", place) from None


def _refuse_past(size: int, limit: int, subject: str, place: Location) -> None:
    if size > limit:
        raise NeuraError(f"{subject} larger than the limit of {limit // 2**20} MiB", place)


def refuse_too_many_ops(text: str, file: str, op_line: str) -> None:
    """Counts the lines that start like `op_line`, which is much quicker than parsing them."""
    matches = re.finditer(rf"^[ \t]*{op_line}", text if len(text) > MAX_OPS else "", re.MULTILINE)
    if excess := next(islice(matches, MAX_OPS, None), None):
        place = Location(file, text.count("\n", 0, excess.start()) + 1)
        raise NeuraError(f"the file has more than the limit of {MAX_OPS} ops", place)


def write_text(path: Path, text: str | bytes) -> None:
    """Replaces the file in one step, so that a failure leaves the earlier one whole."""
    try:
        if path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
            path.write_bytes(text.encode() if isinstance(text, str) else text)
            return
        with drafting(target := Path(os.path.realpath(path))) as draft:
            write_drafts(draft, target.parent, {target.name: text})
            (draft / target.name).replace(target)
    except OSError as error:
        raise NeuraError(f"cannot write the file: {error.strerror}", Location(str(path))) from None


def write_files(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """Writes files that belong together. Two writers to one folder take turns."""
    with writing_folder(folder), drafting_in(make_folder(folder)) as draft:
        write_drafts(draft, folder, files)
        for name in files:
            (draft / name).replace(folder / name)


@contextmanager
def writing_folder(folder: Path) -> Iterator[None]:
    """Turns a failure of the file system into an error that names the folder."""
    try:
        yield
    except OSError as error:
        message = f"cannot write the folder: {error.strerror}"
        raise NeuraError(message, Location(str(folder))) from None


def make_folder(path: Path) -> Path:
    """Makes the folder, and those above it, if need be."""
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise NeuraError(f"cannot make the folder: {error.strerror}", Location(str(path))) from None
    return path
