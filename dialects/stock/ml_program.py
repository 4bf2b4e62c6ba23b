"""The one op of ml_program that torch-mlir leaves in a model: its unused random seed."""

from __future__ import annotations

from xdsl.dialects.builtin import StringAttr, UnitAttr
from xdsl.ir import Attribute, Dialect
from xdsl.irdl import IRDLOperation, irdl_op_definition, opt_prop_def, prop_def
from xdsl.parser import Parser


@irdl_op_definition
class GlobalOp(IRDLOperation):
    """A global tensor. No op that reads it is supported."""

    name = "ml_program.global"

    sym_name = prop_def(StringAttr)
    sym_visibility = opt_prop_def(StringAttr)
    is_mutable = opt_prop_def(UnitAttr)
    value = opt_prop_def()
    type = prop_def()

    @classmethod
    def parse(cls, parser: Parser) -> GlobalOp:
        found: dict[str, Attribute | None] = {
            "sym_visibility": parser.parse_optional_visibility_keyword(),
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
