"""The data layout that mlir-translate puts on a module. One that cannot be ours is refused."""

from __future__ import annotations

from xdsl.ir import Data, Dialect
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from ..attribute_parser import parse_bracketed
from ..llvm.data_layout import ForeignLayout, read_layout_spec


@irdl_attr_definition
class DataLayoutSpec(Data[str]):
    name = "dlti.dl_spec"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        start, text = parser.pos, parse_bracketed(parser, "<", ">")
        try:
            read_layout_spec(text)
        except ForeignLayout as error:
            parser.raise_error(str(error), start)
        return text

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(self.data)


DLTI = Dialect("dlti", [], [DataLayoutSpec])
