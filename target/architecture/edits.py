"""Gives keys of an architecture file other values, before the reader sees them.

There is no table of keys here. The reader is asked which it knows, so a new key needs no change.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import copy
from functools import cache
from typing import NamedTuple, TypeAlias

import yaml

from ...support.document import Entry, parse_document
from ...support.errors import Location, NeuraError
from ...support.limits import MAX_NESTING
from ..array import Array
from .yaml_reader import SPELLINGS, read_array

KeyPath: TypeAlias = tuple[str, ...]
"""The names of the maps that lead to a value. A number names an item of a list."""


class Edit(NamedTuple):
    path: KeyPath
    location: Location
    """Where the key was written."""
    value: Entry


def read_edited(document: Entry, edits: Iterable[Edit]) -> Array:
    """The array of a YAML file with these changes. An error in a change points at the change."""
    is_strict = False
    for edit in edits:
        section, *rest = edit.path
        spelled = (own.name for _, own in document.pairs() if SPELLINGS.get(own.name) == section)
        document = _with_value(document, edit._replace(path=(next(spelled, section), *rest)))
        is_strict |= "memory" in rest  # such a value was written for us, and not for another tool
    return read_array(document, is_strict)


def full_path(key: str, location: Location) -> KeyPath:
    """The path of a key with dots, whose first parts may be left out if only one key ends so."""
    first, *rest = key.split(".")
    if len(rest) > MAX_NESTING:
        raise NeuraError(f"a key has at most {MAX_NESTING} parts", location)
    first, hints = SPELLINGS.get(first, first), dict[str, None]()
    found = [(*path, first, *rest) for path in _maps() if _is_read((*path, first), hints)]
    if len(found) > 1:
        found = [path for path in found if _is_read(path, {})] or found
    if not found:
        raise NeuraError(f"an architecture file has no key '{first}'", location, hints)
    if len(found) > 1:
        note = f"write {' or '.join(map('.'.join, found))}"
        raise NeuraError(f"'{key}' is the end of {len(found)} keys", location, [note])
    return found[0]


def _is_read(path: KeyPath, hints: dict[str, None]) -> bool:
    """Whether the reader looks at a key's value: it then refuses one that no key can have."""
    probe = Edit(path, Location("key"), parse_document("[[]]", "value"))
    try:
        read_edited(parse_document("", "file"), [probe])
    except NeuraError as error:
        hints.update((note, None) for note in error.notes if note.startswith("did you mean"))
        return error.location is not None and error.location.file == "value"
    return False


@cache
def _maps() -> list[KeyPath]:
    """The maps into which the reader looks."""
    opened: list[KeyPath] = []
    read_array(_Watched((), opened))
    return sorted({tuple(SPELLINGS.get(part, part) for part in path) for path in opened})


class _Watched(Entry):
    """A missing value that records whether it is taken for a map."""

    def __init__(self, path: KeyPath, opened: list[KeyPath]) -> None:
        super().__init__(None, "", Location(""))
        self._path, self._opened = path, opened

    def pairs(self) -> list[tuple[Entry, Entry]]:
        self._opened.append(self._path)
        return []

    def fields(self, *known: str) -> dict[str, Entry]:
        return {
            name: _Watched((*self._path, name), self._opened) for name in super().fields(*known)
        }


def _with_value(entry: Entry, edit: Edit) -> Entry:
    if not edit.path:
        value = copy(edit.value)
        value.name = entry.name
        return value
    name, inner = edit.path[0], edit._replace(path=edit.path[1:])
    if entry.is_list or name.isdecimal():
        items = entry.items()
        if name not in map(str, range(len(items))):
            message = f"'{entry.name}' is a list of {len(items)}, and has no item '{name}'"
            raise NeuraError(message, edit.location, ["items are numbered from 0"])
        items[int(name)] = _with_value(items[int(name)], inner)
        return _List(entry, items)
    pairs = {value.name: (key, value) for key, value in entry.pairs()}
    key = Entry(yaml.ScalarNode("", name), f"a key of {entry.name}", edit.location)
    key.location = edit.location
    old = pairs[name][1] if name in pairs else Entry(None, name, edit.location)
    pairs[name] = key, _with_value(old, inner)
    return _Map(entry, pairs.values())


class _Map(Entry):
    """Stands in for `old`, with keys and values that may come from several files."""

    def __init__(self, old: Entry, pairs: Iterable[tuple[Entry, Entry]]) -> None:
        super().__init__(yaml.MappingNode("", []), old.name, old.location)
        self.location, self._pairs = old.location, tuple(pairs)

    def pairs(self) -> list[tuple[Entry, Entry]]:
        return list(self._pairs)


class _List(Entry):
    def __init__(self, old: Entry, items: Iterable[Entry]) -> None:
        super().__init__(yaml.SequenceNode("", []), old.name, old.location)
        self.location, self._items = old.location, tuple(items)

    def items(self) -> list[Entry]:
        return list(self._items)


def written(value: Entry) -> Iterator[str]:
    """The pieces of a value in YAML's flow style. With aliases there may be no end to them."""
    with suppress(NeuraError):
        yield value.text("null")
        return
    yield "[" if value.is_list else "{"
    pairs = [(None, item) for item in value.items()] if value.is_list else value.pairs()
    for k, (key, item) in enumerate(pairs):
        yield ", " * bool(k) + (f"{key.text()}: " if key else "")
        yield from written(item)
    yield "]" if value.is_list else "}"
