"""The data layout that mlir-translate puts on a module. It is kept as text: ours is fixed."""

from __future__ import annotations

import re

from xdsl.ir import Data, Dialect
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer

_BRACKET = re.compile(r'"(?:[^"\\\n]|\\.)*"|[<>]')


@irdl_attr_definition
class DataLayoutSpec(Data[str]):
    name = "dlti.dl_spec"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        start, text, depth = parser.pos, parser.lexer.input.content, 0
        parser.parse_punctuation("<")
        for bracket in _BRACKET.finditer(text, start):
            depth += {"<": 1, ">": -1}.get(bracket[0], 0)
            if depth == 0:
                parser._resume_from(bracket.end())
                return text[start : bracket.end()]
        parser.raise_error("this '<' is never closed", start)

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(self.data)


DLTI = Dialect("dlti", [], [DataLayoutSpec])
