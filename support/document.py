"""YAML and JSON files read as typed values that know their line and column."""

from __future__ import annotations

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import yaml

from .errors import Location, NeuraError, suggestions
from .files import read_text
from .limits import MAX_NESTING

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TAG = "tag:yaml.org,2002:"


class Entry:
    """A value in a file, under the key `name`. A missing or null value gives each default."""

    def __init__(self, node: yaml.Node | None, name: str, location: Location) -> None:
        self.name = name
        self.location = _locate(location.file, node.start_mark) if node else location
        self._node = None if node is None or node.tag == _TAG + "null" else node

    def __bool__(self) -> bool:
        return self._node is not None

    def error(self, message: str, *notes: str) -> NeuraError:
        return NeuraError(message, self.location, notes)

    def _mismatch(self, wanted: str) -> NeuraError:
        if self._node is None:
            return self.error(f"'{self.name}' is missing; it must be {wanted}")
        found = "a list" if isinstance(self._node, yaml.SequenceNode) else "a map"
        if isinstance(self._node, yaml.ScalarNode):
            found = f"'{self._node.value[:60]}'"
        return self.error(f"'{self.name}' must be {wanted}, not {found}")

    def _scalar(self, tag: str) -> str:
        node = self._node
        return (
            str(node.value) if isinstance(node, yaml.ScalarNode) and node.tag == _TAG + tag else ""
        )

    @property
    def is_list(self) -> bool:
        return isinstance(self._node, yaml.SequenceNode)

    @property
    def is_on(self) -> bool:
        """Whether this is the value true."""
        return self._scalar("bool").lower() in ("true", "yes", "on")

    def integer(self, least: int, most: int, default: int | None = None) -> int:
        if not self and default is not None:
            return default
        text = self._node.value if isinstance(self._node, yaml.ScalarNode) else ""
        whole = re.fullmatch(r"([-+]?[0-9]{1,19})(\.0+)?", text)  # scripts write 4.0 and "4"
        if not (whole and least <= int(whole[1]) <= most):
            raise self._mismatch(f"an integer from {least} to {most}")
        return int(whole[1])

    def number(self, least: float, most: float) -> float:
        text = self._node.value if isinstance(self._node, yaml.ScalarNode) else ""
        is_decimal = re.fullmatch(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?", text)
        if not (is_decimal and least <= float(text) <= most):
            raise self._mismatch(f"a number from {least:g} to {most:g}")
        return float(text)

    def boolean(self, default: bool) -> bool:
        if self and not self._scalar("bool"):
            raise self._mismatch("true or false")
        return self.is_on if self else default

    def text(self, default: str | None = None) -> str:
        if not self and default is not None:
            return default
        if not isinstance(self._node, yaml.ScalarNode):
            raise self._mismatch("a name")
        return str(self._node.value)

    def choice(self, what: str, known: Collection[str], default: str | None = None) -> str:
        """One of the `known` names of a `what`."""
        if (name := self.text(default)) not in known:
            raise self.unknown(what, known)
        return name

    def unknown(self, what: str, known: Collection[str]) -> NeuraError:
        """The error for a name that is not among the `known`."""
        return self.error(f"unknown {what} '{self.text()}'", *suggestions(self.text(), known))

    def items(self) -> list[Entry]:
        if self._node is None:
            return []
        if not self.is_list:
            raise self._mismatch("a list")
        return [Entry(node, self.name, self.location) for node in self._node.value]

    def pairs(self) -> list[tuple[Entry, Entry]]:
        """The keys and values of a map. Keys merged in with `<<` come first."""
        own, merged = self._own_pairs(), dict[str, tuple[Entry, Entry]]()
        if base := own.pop("<<", None):
            merged = base[1]._own_pairs()
        return list((merged | own).values())

    def _own_pairs(self) -> dict[str, tuple[Entry, Entry]]:
        if self._node is None:
            return {}
        if not isinstance(self._node, yaml.MappingNode):
            raise self._mismatch("a map")
        found: dict[str, tuple[Entry, Entry]] = {}
        for key_node, value_node in self._node.value:
            key = Entry(key_node, f"a key of {self.name}", self.location)
            if (name := key.text().strip()) in found:
                raise key.error(f"the key '{name}' is given twice")
            found[name] = key, Entry(value_node, name, self.location)
        return found

    def fields(self, *known: str) -> dict[str, Entry]:
        """An entry for each of the `known` keys of a map, which may have no other."""
        found = {name: Entry(None, name, self.location) for name in known}
        for key, value in self.pairs():
            if value.name not in found:
                raise key.unknown("key", known)
            found[value.name] = value
        return found


def _locate(file: str, mark: Any) -> Location:
    return Location(file, mark.line + 1, mark.column + 1) if mark else Location(file)


def read_document(path: Path) -> Entry:
    """The top-level value of a YAML or JSON file."""
    return parse_document(read_text(path), str(path))


def parse_document(text: str, file: str) -> Entry:
    try:
        _check_nesting(text, file)
        return Entry(yaml.compose(text, _LOADER), "the file", Location(file))
    except yaml.MarkedYAMLError as error:
        cause = ", ".join(filter(None, [error.context, error.problem]))
        raise NeuraError(cause, _locate(file, error.problem_mark)) from None
    except yaml.YAMLError as error:
        raise NeuraError(str(error).splitlines()[0], Location(file)) from None


def _check_nesting(text: str, file: str) -> None:
    """The C loader recurses, so depth is measured on its flat stream of events first."""
    depth = 0
    for event in yaml.parse(text, _LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_NESTING:
            message = f"values nest deeper than the limit of {MAX_NESTING}"
            raise NeuraError(message, _locate(file, event.start_mark))
