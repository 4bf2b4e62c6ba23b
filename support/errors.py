"""The one kind of error that users see."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple


class Location(NamedTuple):
    """A place in a user's file. Lines and columns count from 1."""

    file: str
    line: int = 1
    column: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class NeuraError(Exception):
    """Input that cannot be compiled or run. `str()` gives `file:line:col: error: message`."""

    def __init__(
        self, message: str, location: Location | None = None, notes: Iterable[str] = ()
    ) -> None:
        super().__init__(message)
        self.message = message
        self.location = location
        self.notes = tuple(notes)

    def __str__(self) -> str:
        where = f"{self.location}: " if self.location else ""
        return "\n".join([f"{where}error: {self.message}", *(f"note: {n}" for n in self.notes)])


def did_you_mean(word: str, known: Iterable[str]) -> list[str]:
    """A note that names the nearest of `known`, or none if all are far from `word`."""
    from difflib import get_close_matches

    return [f"did you mean '{name}'?" for name in get_close_matches(word, sorted(known), n=1)]


def suggestions(word: str, known: Collection[str]) -> list[str]:
    """A note that names the nearest of `known`, or else all of them."""
    return did_you_mean(word, known) or [f"known: {', '.join(sorted(known))}"]


def require_known(what: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        raise NeuraError(f"unknown {what} '{name}'", None, suggestions(name, known))
