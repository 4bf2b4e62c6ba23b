"""xDSL's lexer, with the common tokens read by one regular expression."""

from __future__ import annotations

import re

from xdsl.utils.lexer import Span, Token
from xdsl.utils.mlir_lexer import (
    KIND_BY_PUNCTUATION_SPELLING,
    MLIRLexer,
    MLIRToken,
    MLIRTokenKind,
)

STRING = r'"(?:[^"\\\n\v\f]++|\\["nt\\]|\\[0-9A-Fa-f]{2})*+"'
_BLANK = r"(?:\s++|//[^\n]*+)*+"
_COMMON = re.compile(
    _BLANK + r"(?:(?P<BARE_IDENT>[a-zA-Z_][\w$.]*)"
    r"|(?P<PERCENT_IDENT>%(?:\d+|[a-zA-Z$._-][\w$.-]*))"
    r"|(?P<punctuation>->|[:,()}\[\]<>=+*?-]|\{(?!-#))"
    r"|(?P<INTEGER_LIT>\d++(?![.x])))",
    re.ASCII,
)
_KINDS = dict(MLIRTokenKind.__members__)


class Lexer(MLIRLexer):
    # xDSL's own patterns backtrack: for ever on a string that is not closed.
    _unescaped_characters_regex = re.compile(STRING)
    _whitespace_regex = re.compile(_BLANK, re.ASCII)

    def lex(self) -> MLIRToken:
        if (match := _COMMON.match(self.input.content, self.pos)) is None:
            return super().lex()
        group = match.lastgroup or ""
        start, self.pos = match.span(group)
        kind = _KINDS.get(group) or KIND_BY_PUNCTUATION_SPELLING[match[group]]
        return Token(kind, Span(start, self.pos, self.input))
