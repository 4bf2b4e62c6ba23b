"""--verify-diagnostics: compares an error with the `expected-error` comments of the input."""

from __future__ import annotations

import re
from typing import NamedTuple

from ...support.errors import Location, NeuraError

_COMMENT = re.compile(r"expected-(error|note)(-re)? *(?:@([+-]\d{1,9}|above|below))? *\{\{(.*)\}\}")


class _Expectation(NamedTuple):
    kind: str
    line: int
    """Where the diagnostic should point."""
    text: str
    is_pattern: bool
    location: Location

    def matches(self, message: str) -> bool:
        if not self.is_pattern:
            return self.text in message
        parts = re.split(r"\{\{(.*?)\}\}", self.text)
        pattern = "".join(f"(?:{p})" if k % 2 else re.escape(p) for k, p in enumerate(parts))
        try:
            return re.search(pattern, message) is not None
        except re.error as error:
            raise NeuraError(f"malformed regular expression: {error.msg}", self.location) from None


def _expectations(text: str, file: str, first_line: int) -> list[_Expectation]:
    comments = {
        number: match
        for number, line in enumerate(text.split("\n"), first_line)
        if (match := _COMMENT.search(line))
    }
    found = []
    for number, match in comments.items():
        step = {"above": -1, "below": 1}.get(match[3])
        line = number + (step or int(match[3] or 0))
        while step and line in comments:
            line += step
        place = Location(file, number, match.start() + 1)
        found.append(_Expectation(match[1], line, match[4], bool(match[2]), place))
    return found


def mismatches(text: str, file: str, first_line: int, error: NeuraError | None) -> list[NeuraError]:
    """The error if `text` does not expect it, and an error for each expectation that is not met.

    Notes have no place of their own, and need not be expected. Nor has an error about the command
    line or another file, which therefore meets an expectation on any line.
    """
    unmet = _expectations(text, file, first_line)
    faults = []
    if error is not None:
        line = error.location.line if error.location and error.location.file == file else None
        here = (e for e in unmet if e.kind == "error" and line in (e.line, None))
        met = [e for e in here if e.matches(error.message)][:1]
        if not met:
            faults.append(NeuraError(f"unexpected error: {error.message}", error.location))
        met += [e for e in unmet if e.kind == "note" and any(map(e.matches, error.notes))]
        unmet = [e for e in unmet if e not in met]
    return faults + [
        NeuraError(f'expected {e.kind} "{e.text}" was not produced', e.location) for e in unmet
    ]
