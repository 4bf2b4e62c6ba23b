"""The one op of ml_program that torch-mlir leaves in a model: its unused random seed."""

from __future__ import annotations

from xdsl.dialects import ml_program
from xdsl.dialects.builtin import StringAttr, UnitAttr
from xdsl.ir import Attribute, Dialect, Operation
from xdsl.parser import Parser


class GlobalOp(ml_program.GlobalOp):
    """A global tensor, which need not state its visibility. No op that reads it is supported."""

    print = Operation.print  # xDSL's syntax loses the attributes

    def verify_(self) -> None:
        self.properties.setdefault("sym_visibility", StringAttr("public"))
        super().verify_()

    @classmethod
    def parse(cls, parser: Parser) -> GlobalOp:
        found: dict[str, Attribute | None] = {
            "sym_visibility": parser.parse_optional_visibility_keyword() or StringAttr("public"),
            "is_mutable": UnitAttr() if parser.parse_optional_keyword("mutable") else None,
            "sym_name": parser.parse_symbol_name(),
        }
        if parser.parse_optional_punctuation("("):
            found["value"] = parser.parse_attribute()
            parser.parse_punctuation(")")
        parser.parse_punctuation(":")
        found["type"] = parser.parse_type()
        return cls.build(properties=found, attributes=parser.parse_optional_attr_dict())


MlProgram = Dialect("ml_program", [GlobalOp])
