"""Finds where each top-level statement of a file of LLVM IR starts, and what it names."""

from __future__ import annotations

from ...dialects.llvm.data_layout import (
    ForeignLayout,
    check_triple,
    read_layout_string,
)
from ...dialects.llvm.understood import section_fault
from .tokens import END, Tokens, name_of

_HEADINGS = ("define", "declare", "attributes", "target", "module", "source_filename")
_HARMLESS_ASSEMBLY = ("", ".globl _ZSt21ios_base_library_initv")
"""libstdc++'s <iostream> names a symbol in this way, to have it linked."""


class Outline:
    """Anything in LLVM IR may be used ahead of its definition, so this is made first."""

    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        self.starts: dict[str, dict[str, int]] = {sigil: {} for sigil in "%@!$^"}
        """Where each type, symbol and metadata node is defined."""
        self.groups: dict[str, int] = {}
        """Where each attribute group's body starts."""
        self.definitions: list[str] = []
        """The functions that have a body."""
        self.variables: set[str] = set()
        """The globals that have a value and may change."""
        self.mentions: dict[str, list[str]] = {}
        """The symbols that each definition names."""
        self.target: dict[str, int] = {}
        """Where the strings for `datalayout` and `triple` are."""
        self._aliases: dict[str, str] = {}
        while tokens.peek() != END:
            if not self.at_statement():
                raise tokens.expected("a definition or a declaration")
            start, word = tokens.position, tokens.take()
            while not self.at_statement():
                tokens.skip()
            self._record(word, start, tokens.words[start : tokens.position])
        self._resolve_aliases()
        self._check_target()

    def at_statement(self) -> bool:
        word = self.tokens.peek()
        return word in (END, *_HEADINGS) or (word[0] in self.starts and self.tokens.peek(1) == "=")

    def target_text(self, key: str) -> str:
        return name_of(self.tokens.words[self.target[key]]) if key in self.target else ""

    def _record(self, word: str, start: int, statement: list[str]) -> None:
        tokens = self.tokens
        if word in ("define", "declare") or word[0] == "@":
            self._record_symbol(word, start, statement)
        elif word[0] in self.starts:
            if len(statement) < 3 + (word[0] == "%"):
                raise tokens.error(f"'{word}' has no definition", start)
            self.starts[word[0]][name_of(word)] = start + 2 + (word[0] == "%")
        elif word == "module":
            if len(statement) != 3 or name_of(statement[2]).strip() not in _HARMLESS_ASSEMBLY:
                raise tokens.error("assembly at the top of a file is not supported", start)
        elif word == "attributes" and statement[2:4] == ["=", "{"]:
            self.groups[statement[1]] = start + 3
        elif statement[:-1] in (["target", "datalayout", "="], ["target", "triple", "="]):
            self.target[statement[1]] = start + 3
        elif statement[:-1] != ["source_filename", "="]:
            raise tokens.error(f"this '{word}' is malformed", start)

    def _record_symbol(self, word: str, start: int, statement: list[str]) -> None:
        symbols = [token for token in statement if token.startswith("@")]
        if not symbols:
            raise self.tokens.error("this function has no name", start)
        name, *mentioned = map(name_of, symbols)
        if name in self.starts["@"]:
            raise self.tokens.error(f"'@{name}' is defined twice", start)
        self.starts["@"][name] = start
        if word == "declare" or statement[2:3] in (["external"], ["extern_weak"]):
            return
        self.mentions[name] = mentioned
        if word == "define":
            self.definitions.append(name)
        elif "global" in statement:
            self.variables.add(name)
        elif "alias" in statement and statement[-1] in symbols[1:]:
            self._aliases[name] = statement[-1]
        if word != "define" and "section" in statement[:-1]:
            # Start-up code runs whether or not anything names it.
            section = name_of(statement[statement.index("section") + 1])
            if fault := section_fault(section):
                raise self.tokens.error(fault, start)

    def _resolve_aliases(self) -> None:
        """An alias is a second name, as a C++ constructor has. Its uses get the first."""
        words = self.tokens.words
        final = {a: to for a, to in self._aliases.items() if name_of(to) not in self._aliases}
        for name in final:
            del self.starts["@"][name]
        for position, word in enumerate(words if final else ()):
            if word.startswith("@"):
                words[position] = final.get(name_of(word), word)

    def _check_target(self) -> None:
        key = "datalayout" if self.target_text("datalayout") else "triple"
        try:
            (read_layout_string if key == "datalayout" else check_triple)(self.target_text(key))
        except ForeignLayout as error:
            raise self.tokens.error(str(error), self.target[key] - 3) from None
