"""The `#llvm` attributes that are only carried along, and the two types that graphs have.

This file does not import xDSL's llvm dialect, so that mapping a graph starts quickly.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar

from xdsl.dialects.builtin import IntAttr, NoneAttr
from xdsl.ir import Attribute, Data, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.utils.mlir_lexer import MLIRTokenKind

from ..xdsl_internals import next_token, skip_token

Parts = tuple[str | Attribute, ...]


class TextAttr(Data[Parts]):
    """An attribute that keeps its parameters as text, apart from the attributes nested in them."""

    has_alias: ClassVar[bool] = False

    @property
    def text(self) -> str:
        return "".join(part for part in self.data if isinstance(part, str))

    def alias_name(self) -> str | None:
        """The name under which MLIR prints this attribute ahead of the module."""
        return self.name.removeprefix("llvm.") if self.has_alias else None

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Parts:
        parser.parse_punctuation("<")
        source, parts, depth = parser.lexer.input.content, list[str | Attribute](), 1
        start = parser.pos
        while True:
            kind = next_token(parser).kind
            if kind is MLIRTokenKind.EOF:
                parser.raise_error(f"expected '>' to close #{cls.name}")
            depth += (kind is MLIRTokenKind.LESS) - (kind is MLIRTokenKind.GREATER)
            if depth and kind is not MLIRTokenKind.HASH_IDENT:
                skip_token(parser)
                continue
            parts.append(source[start : parser.pos])
            if not depth:
                skip_token(parser)
                return tuple(parts)
            parts.append(parser.parse_attribute())
            start = parser.pos

    def print_parameter(self, printer: Printer) -> None:
        with printer.in_angle_brackets():
            for part in self.data:
                if isinstance(part, str):
                    printer.print_string(part)
                else:
                    printer.print_attribute(part)


_INLINE = """cconv constant_range dereferenceable di_expression di_expression_elem linkage
memory_effects target_features vscale_range"""
_ALIASED = """access_group alias_scope alias_scope_domain di_basic_type di_common_block
di_compile_unit di_composite_type di_derived_type di_file di_generic_subrange di_global_variable
di_global_variable_expression di_imported_entity di_label di_lexical_block di_lexical_block_file
di_local_variable di_module di_namespace di_string_type di_subprogram di_subrange
di_subroutine_type loop_annotation loop_distribute loop_interleave loop_licm loop_peeled
loop_pipeline loop_unroll loop_unroll_and_jam loop_unswitch loop_vectorize tbaa_root tbaa_tag
tbaa_type_desc"""


class _BareAttr(TextAttr):
    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Parts:
        return ()

    def print_parameter(self, printer: Printer) -> None:
        """It has no parameters, and so no brackets."""


class NullTypeAttr(_BareAttr):
    name = "llvm.di_null_type"
    has_alias = True


class ZeroAttr(_BareAttr):
    name = "llvm.zero"


@irdl_attr_definition
class _Void(ParametrizedAttribute, TypeAttribute):
    name = "llvm.void"

    @classmethod
    def new(cls, params: Sequence[Attribute]) -> Any:
        return EARLY_VOID


@irdl_attr_definition
class _Pointer(ParametrizedAttribute, TypeAttribute):
    name = "llvm.ptr"

    addr_space: NoneAttr

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        if parser.parse_optional_punctuation("<") is None:
            return []
        space = parser.parse_integer(allow_negative=False)
        parser.parse_punctuation(">")
        return [IntAttr(space)] if space else []

    @classmethod
    def new(cls, params: Sequence[Attribute]) -> Any:
        if not params:
            return EARLY_POINTER
        from xdsl.dialects.llvm import LLVMPointerType

        return LLVMPointerType.new(params)

    def print_parameters(self, printer: Printer) -> None:
        """The default address space is not printed."""


EARLY_POINTER, EARLY_VOID = _Pointer(NoneAttr()), _Void()
"""The only instances of their classes. Importing `types.py` turns them into xDSL's types."""

ATTRIBUTES: list[type[Attribute]] = [
    *(_Pointer, _Void, NullTypeAttr, ZeroAttr),
    *(
        type(name, (TextAttr,), {"name": f"llvm.{name}", "has_alias": names is _ALIASED})
        for names in (_INLINE, _ALIASED)
        for name in names.split()
    ),
]
BY_NAME = {kind.name: kind for kind in ATTRIBUTES}
