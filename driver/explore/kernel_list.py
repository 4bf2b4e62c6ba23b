"""The kernels that `neura explore` is given, each with its own function, input and flags."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...frontend.options import SourceOptions
from ...support.document import Entry, read_document
from ...support.errors import Location
from ...support.overwrites import Named, guard_found_inputs
from .point import MOST_RUNS
from .space import short_names

_LARGEST = 2**63 - 1


def _text(entry: Entry, default: str | None = None) -> str:
    """For a path or a command line."""
    if "\0" in (text := entry.text(default)):
        raise entry.error(f"'{entry.name}' cannot hold the character NUL")
    return text


def _texts(entry: Entry) -> tuple[str, ...]:
    return tuple(map(_text, entry.items() if entry.is_list else [entry]))


def _flag(entry: Entry) -> bool:
    return entry.boolean(False)


_COMPILE_OPTIONS: dict[str, Callable[[Entry], object]] = {
    "optimize": _flag,
    "unroll": lambda entry: entry.integer(1, _LARGEST),
    "fast_math": _flag,
    "assume_no_overlap": _flag,
    "typical_size": lambda entry: entry.integer(1, _LARGEST),
    "effort": lambda entry: entry.choice("effort", ("low", "default", "high")),
    "seed": lambda entry: entry.integer(-_LARGEST, _LARGEST),
    "mapping_strategy": Entry.text,
    "skip": lambda entry: tuple(name.lstrip("-") for name in _texts(entry)),
}
_KEYS = ("source", "name", "input", "runs", "function", "clang", "includes", "defines", "cflags")


class Kernel(NamedTuple):
    source: Path
    reading: SourceOptions
    options: Mapping[str, Any]
    """Fields of `CompileOptions`."""
    input: Path | None = None
    runs: int = 1
    name: str = ""
    location: Location | None = None
    """Of its entry in a list."""


def read_kernels(path: Path, reading: SourceOptions, options: Mapping[str, Any]) -> list[Kernel]:
    """A YAML list of kernels. `reading` and `options` give what an entry leaves out."""
    document = read_document(path)
    if not (entries := document.items()):
        raise document.error("the file lists no kernels")
    kernels = [_kernel(entry, path.parent, reading, options) for entry in entries]
    files = (file for kernel in kernels for file in (kernel.source, kernel.input) if file)
    guard_found_inputs(Named(file, f"listed in '{path}'") for file in files)
    return kernels


def _kernel(entry: Entry, folder: Path, usual: SourceOptions, options: Mapping[str, Any]) -> Kernel:
    keys = entry.fields(*_KEYS, *_COMPILE_OPTIONS)
    includes, defines = (_texts(keys[k]) if keys[k] else () for k in ("includes", "defines"))
    reading = SourceOptions(
        _text(keys["function"], "") or usual.function,
        _text(keys["clang"], "") or usual.clang,
        (*(str(folder / name) for name in includes), *usual.includes),
        (*usual.defines, *defines),
        f"{usual.cflags} {_text(keys['cflags'], '')}".strip(),
    )
    return Kernel(
        folder / _text(keys["source"]),
        reading,
        {
            **options,
            **{key: read(keys[key]) for key, read in _COMPILE_OPTIONS.items() if keys[key]},
        },
        folder / _text(keys["input"]) if keys["input"] else None,
        keys["runs"].integer(1, MOST_RUNS, 1),
        keys["name"].text(""),
        entry.location,
    )


def kernel_names(kernels: Sequence[Kernel]) -> list[str]:
    """Their own, or else their files'. Equal ones get their function or a count."""
    stems = short_names([kernel.source for kernel in kernels])
    names = [kernel.name or stem for kernel, stem in zip(kernels, stems, strict=True)]
    uses, seen = Counter(names), Counter[str]()
    for k, kernel in enumerate(kernels):
        if uses[names[k]] > 1 and kernel.reading.function and not kernel.name:
            names[k] += f":{kernel.reading.function}"
        seen[name := names[k]] += 1
        names[k] += f" ({seen[name]})" * (seen[name] > 1)
    return names
