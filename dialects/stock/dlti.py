"""The data layout that mlir-translate puts on a module. It is kept as text: ours is fixed."""

from __future__ import annotations

from xdsl.ir import Data, Dialect
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from neura.dialects.attribute_parser import parse_bracketed


@irdl_attr_definition
class DataLayoutSpec(Data[str]):
    name = "dlti.dl_spec"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> str:
        return parse_bracketed(parser, "<", ">")

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(self.data)


DLTI = Dialect("dlti", [], [DataLayoutSpec])
