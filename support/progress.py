"""One line on a terminal that says how a long job is doing."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_ERASE_LINE = "\r\x1b[K"
_is_silent = False


def silence() -> None:
    """Keeps this process from showing any progress."""
    global _is_silent
    _is_silent = True


@contextmanager
def status_line() -> Iterator[Callable[[str], None]]:
    """Gives a function that replaces the line's text. The line goes when the job ends or fails."""
    shown = False

    def show(text: str) -> None:
        nonlocal shown
        if sys.stderr.isatty() and not _is_silent:
            shown = True
            print(_ERASE_LINE + text, end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if shown:
            print(_ERASE_LINE, end="", file=sys.stderr, flush=True)
