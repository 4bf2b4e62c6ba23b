"""The arrays that a sweep or a search may try: some files, and values for some of their keys."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from itertools import islice, product
from math import prod
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from ...support.document import Entry, parse_document
from ...support.errors import Location, NeuraError
from ...support.limits import MAX_SWEEP_ARRAYS
from ...target.architecture import array_text, parse_array
from ...target.architecture.edits import Edit, KeyPath, full_path, read_edited, written
from ...target.architecture.writer import to_architecture_file
from ...target.area import Area
from ...target.area_table import estimated_area
from ...target.array import Array
from .shapes import OVERWRITTEN_KEYS, reshaped

Choice: TypeAlias = tuple[int, ...]
"""For each axis of a space, the place of a value."""

BASE = "base"
"""The axis of the array files."""
ARRAY_FILES = f"arrays/{'[0-9a-f]' * 12}.yaml"
"""Matches each `Design.file`."""

_MOST_PIECES = 200


@dataclass(frozen=True)
class Design:
    """One array, and how it came about."""

    settings: Mapping[str, str]
    """The value of each axis."""
    array: Array
    trim: str = ""
    """What was then dropped from it."""

    @cached_property
    def text(self) -> str:
        """Its architecture file."""
        return to_architecture_file(self.array)

    @property
    def file(self) -> str:
        """Named by its content, so that a later run in the folder puts no other array there."""
        return f"arrays/{sha256(self.text.encode()).hexdigest()[:12]}.yaml"

    @cached_property
    def area(self) -> Area:
        return estimated_area(self.array)


class Key(NamedTuple):
    """A key of the architecture file, and the values to try."""

    name: str
    """As the user wrote it."""
    path: KeyPath
    location: Location
    values: Sequence[Entry]

    @staticmethod
    def parse(text: str, origin: str = "--set") -> Key:
        """Reads `KEY=VALUE,VALUE`, whose values are YAML."""
        name, is_split, values = text.partition("=")
        if not is_split:
            raise NeuraError(f"{origin} takes KEY=VALUE,VALUE, not '{text}'")
        in_place = f"{' ' * len(name)}[{values}]"  # so that an error has the column in `text`
        name, location = name.strip(), Location(origin)
        if (path := full_path(name, location)) == ("kernel",):
            note = "give each kernel its function with --function or --kernels"
            raise NeuraError("'kernel' names a function, and is no hardware", location, [note])
        items = parse_document(in_place, origin).items()
        return Key(name, path, location, [*{_text(item): item for item in items}.values()])


class Axis(NamedTuple):
    name: str
    values: Sequence[str]


class Space:
    """Every combination of an array, a value for each key, and a value for each change of shape.

    Keys are set in the array's file, and the changes of shape are made to what it then describes.
    """

    def __init__(
        self,
        arrays: Sequence[Array | Path | str] = (),
        keys: Mapping[str, Iterable[Any]] | Sequence[Key] = (),
        **shapes: Iterable[str | int],
    ) -> None:
        """With no `arrays` it starts from the default one. `shapes` are those of `USUAL_SHAPES`."""
        if unknown := shapes.keys() - OVERWRITTEN_KEYS.keys():
            raise TypeError(f"Space() got an unexpected keyword argument '{min(unknown)}'")
        self._keys = _keys_of(keys) if isinstance(keys, Mapping) else keys
        self._shapes = [name for name in OVERWRITTEN_KEYS if name in shapes]
        bases = dict(_bases(_listed("arrays", arrays)))
        self.bases = [array for array, _ in bases.values()]
        self._documents = [document for _, document in bases.values()]
        self.axes = [
            Axis(BASE, [*bases]),
            *(Axis(n, [*dict.fromkeys(map(str, _listed(n, shapes[n])))]) for n in self._shapes),
            *(Axis(key.name, [*map(_text, key.values)]) for key in self._keys),
        ]
        if empty := next((axis for axis in self.axes if not axis.values), None):
            raise NeuraError(f"'{empty.name}' has no values")
        self._require_effect_of_keys()

    @property
    def size(self) -> int:
        return prod(len(axis.values) for axis in self.axes)

    @property
    def array_for_sources(self) -> Array:
        """The first, with each special function of the space, so that C keeps those calls."""
        texts = [*(v for axis in self.axes[1:] for v in axis.values)]
        texts += sorted(unit for base in self.bases for unit in base.units)
        calls = re.findall(r"(?<!no-)call-\w+", " ".join(texts))
        return reshaped(self.bases[0], {"units": "+".join(calls) or "base"})

    def choices(self) -> Iterator[Choice]:
        return product(*(range(len(axis.values)) for axis in self.axes))

    def design(self, choice: Choice) -> Design:
        settings = {axis.name: axis.values[k] for axis, k in zip(self.axes, choice, strict=True)}
        places = zip(self._keys, choice[1 + len(self._shapes) :], strict=True)
        edits = [Edit(key.path, key.location, key.values[k]) for key, k in places]
        array = self.bases[choice[0]]
        try:
            array = read_edited(self._documents[choice[0]], edits) if edits else array
        except NeuraError as error:
            given = ", ".join(f"{key.name}={settings[key.name]}" for key in self._keys)
            notes = [*error.notes, f"in {settings[BASE]} with {given}"]
            raise NeuraError(error.message, error.location, notes) from None
        array = reshaped(array, {name: settings[name] for name in self._shapes})
        return Design(settings, replace(array, file="", kernel=None))

    def designs(self) -> list[Design]:
        if self.size > MAX_SWEEP_ARRAYS:
            message = f"a sweep tries 1 to {MAX_SWEEP_ARRAYS} arrays, not {self.size}"
            raise NeuraError(message, None, ["--search N tries only N of them"])
        return [*map(self.design, self.choices())]

    def check_values(self) -> None:
        """Refuses a bad value with no need to read every combination."""
        files, *lengths = (len(axis.values) for axis in self.axes)
        if (count := files * sum(lengths)) > MAX_SWEEP_ARRAYS:
            message = f"the arrays times the values are {count}; the limit is {MAX_SWEEP_ARRAYS}"
            raise NeuraError(message)
        for file, (axis, length) in product(range(files), enumerate(lengths)):
            for value in range(length):
                self.design((file, *(value * (k == axis) for k in range(len(lengths)))))

    def _require_effect_of_keys(self) -> None:
        """Refuses a key that a later one, or a change of shape, would overwrite."""
        for k, key in enumerate(self._keys):
            for later in self._keys[k + 1 :]:
                if key.path[: len(later.path)] == later.path:
                    raise NeuraError(f"'{later.name}' overwrites '{key.name}'", key.location)
            for shape in self._shapes:
                if any(key.path[: len(path)] == path for path in OVERWRITTEN_KEYS[shape]):
                    message = f"--{shape.replace('_', '-')} overwrites '{key.name}'"
                    raise NeuraError(message, key.location, ["give only one of them"])


def _listed(name: str, values: object) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise NeuraError(f"'{name}' takes a list of values, not {values!r}")
    return list(values)


def _keys_of(keys: Mapping[str, Iterable[Any]]) -> list[Key]:
    lists = {k: json.dumps(_listed(k, v), default=lambda n: n.tolist()) for k, v in keys.items()}
    return [Key.parse(f"{name}={text[1:-1]}", "keys") for name, text in lists.items()]


def _bases(arrays: Sequence[Array | Path | str]) -> Iterator[tuple[str, tuple[Array, Entry]]]:
    """Each array by its name, with the YAML in which to set keys."""
    if not arrays:
        yield "default", (parse_array(""), parse_document("", "the default array"))
    files = [f"array{k}" if isinstance(a, Array) else str(a) for k, a in enumerate(arrays, 1)]
    for name, file, given in zip(short_names([*map(Path, files)]), files, arrays, strict=True):
        text = to_architecture_file(given) if isinstance(given, Array) else array_text(file)
        array = parse_array(text, file)
        if file.lower().endswith(".json"):
            text, file = to_architecture_file(array), f"{file} as YAML"
        yield name, (array, parse_document(text, file))


def _text(value: Entry) -> str:
    return "".join(islice(written(value), _MOST_PIECES))


def short_names(files: Sequence[Path]) -> list[str]:
    """The files' stems if those differ, else their folders' names, else the paths."""
    for names in ([path.stem for path in files], [path.resolve().parent.name for path in files]):
        if len(set(names)) == len(set(files)):
            return names
    return list(map(str, files))
