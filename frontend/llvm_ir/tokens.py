"""Splits LLVM IR text into tokens, and walks over them."""

from __future__ import annotations

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Container
from typing import TypeVar

from ...support.errors import Location, NeuraError
from ...support.files import refuse_too_many_ops
from ...support.limits import MAX_LLVM_TOKENS, MAX_NESTING

T = TypeVar("T")

END = ""
"""The token after the last."""
OPENERS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_CLOSERS = frozenset(OPENERS.values())
_TOKEN = re.compile(
    r"""
    ;[^\n]*
    | (?:[%@!$c]?"[^"\n]*" | [%@!$\#]?[-+\w$.\\]+) :?
    | \S
    """,
    re.VERBOSE | re.ASCII,
)
_INTEGER = re.compile(r"-?[0-9]{1,60}")


def unescape(token: str) -> bytes:
    """The bytes between the quotes of a string."""
    return re.sub(
        rb"\\([0-9A-Fa-f]{2}|\\)",
        lambda escape: b"\\" if escape[1] == b"\\" else bytes.fromhex(escape[1].decode()),
        token.partition('"')[2].rpartition('"')[0].encode(),
    )


def name_of(token: str) -> str:
    """A name or label without its sigil, colon and quotes."""
    if '"' in token:
        return unescape(token).decode(errors="replace")
    return token[:-1] if token.endswith(":") else token[1:]


class Tokens:
    """A cursor over the tokens of a file, in which brackets are known to match."""

    def __init__(self, text: str, filename: str, is_generated: bool = False) -> None:
        """If the text `is_generated` from the file, its lines are not the file's."""
        refuse_too_many_ops(text, filename, r"(%\S+ = |store |br |call )")
        self.filename, self._is_generated = filename, is_generated
        self.position = 0
        self.words: list[str] = []
        self._offsets = array("q")
        self._line_starts = array("q", [0])
        self._line_starts.extend(match.end() for match in re.finditer("\n", text))
        self._closer_of: dict[int, int] = {}
        self._split(text)

    def _split(self, text: str) -> None:
        unclosed = list[int]()
        for match in _TOKEN.finditer(text):
            word, here = match[0], len(self.words)
            if word[0] == ";":
                continue
            self.words.append(word)
            self._offsets.append(match.start())
            if here >= MAX_LLVM_TOKENS:
                raise self.error(f"the file has more than {MAX_LLVM_TOKENS} tokens", here)
            if word in OPENERS:
                unclosed.append(here)
                if len(unclosed) > MAX_NESTING:
                    raise self.error(f"brackets nest more than {MAX_NESTING} deep", here)
            elif word in _CLOSERS:
                if not unclosed or OPENERS[self.words[unclosed[-1]]] != word:
                    raise self.error(f"this '{word}' closes nothing", here)
                self._closer_of[unclosed.pop()] = here
        if unclosed:
            raise self.error(f"this '{self.words[unclosed[-1]]}' is never closed", unclosed[-1])
        self.words.append(END)
        self._offsets.append(len(text))

    def location(self, position: int | None = None) -> Location:
        return Location(self.filename) if self._is_generated else self._place(position)

    def _place(self, position: int | None = None) -> Location:
        offset = self._offsets[self.position if position is None else position]
        line = bisect_right(self._line_starts, offset)
        return Location(self.filename, line, offset - self._line_starts[line - 1] + 1)

    def error(self, message: str, position: int | None = None) -> NeuraError:
        return NeuraError(message, self.location(position))

    def expected(self, what: str) -> NeuraError:
        found = f"'{self.peek()[:40]}'" if self.peek() else "the end of the file"
        return self.error(f"expected {what}, not {found}")

    def peek(self, ahead: int = 0) -> str:
        return self.words[min(self.position + ahead, len(self.words) - 1)]

    def take(self) -> str:
        word = self.words[self.position]
        if word == END:
            raise self.error("the file ends too early")
        self.position += 1
        return word

    def accept(self, word: str) -> bool:
        found = self.words[self.position] == word
        self.position += found
        return found

    def expect(self, word: str) -> None:
        if not self.accept(word):
            raise self.expected(f"'{word}'")

    def take_all(self, words: Container[str]) -> frozenset[str]:
        """Takes tokens for as long as they are among `words`."""
        start = self.position
        while self.words[self.position] in words:
            self.position += 1
        return frozenset(self.words[start : self.position])

    def take_name(self, sigil: str) -> str:
        if not self.peek().startswith(sigil) or self.peek() == sigil:
            raise self.expected(f"a name that starts with '{sigil}'")
        return name_of(self.take())

    def at_integer(self, ahead: int = 0) -> bool:
        return _INTEGER.fullmatch(self.peek(ahead)) is not None

    def take_integer(self) -> int:
        if not self.at_integer():
            raise self.expected("an integer")
        return int(self.take())

    def take_list(self, opener: str, item: Callable[[], T]) -> list[T]:
        """Takes brackets with items between commas."""
        self.expect(opener)
        items = list[T]()
        while not self.accept(OPENERS[opener]):
            if items:
                self.expect(",")
            items.append(item())
        return items

    def skip(self) -> None:
        """Passes over one token, or over brackets with all that they hold."""
        self.position = self._closer_of.get(self.position, self.position)
        self.take()

    def on_same_line(self) -> bool:
        """Whether the next token is on the line of the one before."""
        before = self._place(self.position - 1)
        return self.peek() != END and self._place().line == before.line

    def rest_of_line(self, position: int | None = None) -> list[str]:
        """The tokens from a position to the end of its line, or the first few hundred."""
        start = self.position if position is None else position
        line, end = self._place(start).line, len(self.words)
        if line < len(self._line_starts):
            end = bisect_left(self._offsets, self._line_starts[line])
        return self.words[start : min(end, start + 400)]
