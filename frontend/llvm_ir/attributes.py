"""Reads the keywords and attributes around functions, calls and globals.

A word is taken only if it is known to change no result. See `dialects/llvm/understood.py`.
"""

from __future__ import annotations

from collections.abc import Callable

from ...dialects.llvm.linkage import LINKAGES
from ...dialects.llvm.understood import (
    CALLING_CONVENTIONS,
    function_attributes_fault,
    section_fault,
)
from .tokens import name_of
from .types import TypeReader

_FOR_THE_LINKER = (
    *("dso_local", "dso_preemptable", "default", "hidden", "protected", "dllimport", "dllexport"),
    *("unnamed_addr", "local_unnamed_addr", "comdat", "section", "partition", "code_model"),
    *("align", "no_sanitize_address", "no_sanitize_hwaddress", "sanitize_address_dyninit"),
)
_PREFIXES = {*_FOR_THE_LINKER, *LINKAGES, *CALLING_CONVENTIONS, "thread_local"}
"""A run has one thread, so its thread-local variables are ordinary ones."""
_TAKE_ONE_WORD = ("align", "section", "partition", "code_model")


class AttributeReader:
    def __init__(self, types: TypeReader, groups: dict[str, int]) -> None:
        """`groups` gives the position of each attribute group's opening brace."""
        self.types, self.tokens, self._groups = types, types.tokens, groups

    def read_prefix(self, is_over: Callable[[], bool]) -> set[str]:
        """Reads what stands before the type of a function, a call or a global."""
        tokens, words = self.tokens, set[str]()
        while True:
            self.types.read_attributes()
            if is_over():
                return words
            self._accept_default_space()
            if tokens.peek() in _PREFIXES:
                words.add(tokens.take())
                self._skip_parentheses()
            elif not is_over():
                raise tokens.error(f"'{tokens.peek()[:40]}' is not supported")

    def read_suffix(self, is_over: Callable[[], bool]) -> None:
        """Reads what stands after the arguments of a function or call, or a global's value."""
        start, found = self.tokens.position, dict[str, str]()
        while not is_over():
            self._read_one(found)
        if fault := function_attributes_fault(found):
            raise self.tokens.error(fault, start)

    def _read_one(self, found: dict[str, str], in_group: bool = False) -> None:
        tokens = self.tokens
        if self._accept_default_space() or tokens.accept(","):
            return
        if tokens.peek() == "[":
            raise tokens.error("operand bundles are not supported")
        start, word = tokens.position, tokens.take()
        if word.startswith("#") and not in_group:
            self._read_group(word, found)
        elif word.startswith("!"):  # LLVM's rule for metadata is that dropping it changes nothing
            tokens.accept("!")
            tokens.skip()
            self._skip_parentheses()
        elif word == "personality":  # it serves `invoke`, which is refused
            self.types.read()
            tokens.skip()
            self._skip_parentheses()
        elif word in _TAKE_ONE_WORD:
            tokens.accept("=")
            if (fault := section_fault(name_of(tokens.take()))) and word == "section":
                raise tokens.error(fault, start)
        elif word in _FOR_THE_LINKER:
            self._skip_parentheses()
        else:
            value = name_of(tokens.take()) if tokens.accept("=") else self._skip_parentheses()
            found[name_of(word) if word.startswith('"') else word[:40]] = value

    def _read_group(self, name: str, found: dict[str, str]) -> None:
        """LLVM takes a group that is never defined as empty."""
        tokens, resume = self.tokens, self.tokens.position
        if name in self._groups:
            tokens.position = self._groups[name]
            tokens.expect("{")
            while not tokens.accept("}"):
                self._read_one(found, in_group=True)
            tokens.position = resume

    def _skip_parentheses(self) -> str:
        tokens, start = self.tokens, self.tokens.position
        if tokens.peek() == "(":
            tokens.skip()
        return " ".join(tokens.words[start : tokens.position])

    def _accept_default_space(self) -> bool:
        tokens = self.tokens
        if tokens.peek() != "addrspace":
            return False
        if tokens.peek(2) != "0":
            raise tokens.error("other address spaces are not supported")
        tokens.take()
        tokens.skip()
        return True
