"""The `#llvm` attributes. Neura reads their flags and otherwise only carries them along."""

from __future__ import annotations

import re
from typing import ClassVar, Self

from xdsl.ir import Attribute, Data
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.utils.mlir_lexer import MLIRTokenKind

Parts = tuple[str | Attribute, ...]


class TextAttr(Data[Parts]):
    """An attribute that keeps its parameters as text, apart from the attributes nested in them."""

    has_alias: ClassVar[bool] = False

    @classmethod
    def of(cls, text: str) -> Self:
        return cls((text,))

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
            kind = parser._current_token.kind
            if kind is MLIRTokenKind.EOF:
                parser.raise_error(f"expected '>' to close #{cls.name}")
            depth += (kind is MLIRTokenKind.LESS) - (kind is MLIRTokenKind.GREATER)
            if depth and kind is not MLIRTokenKind.HASH_IDENT:
                parser._consume_token()
                continue
            parts.append(source[start : parser.pos])
            if not depth:
                parser._consume_token()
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


class FlagsAttr(TextAttr):
    """A set of flags. `all_word` stands for the whole set, if there is such a word."""

    known: ClassVar[tuple[str, ...]]
    all_word: ClassVar[str] = ""

    @classmethod
    def of_flags(cls, flags: frozenset[str] | set[str]) -> Self:
        """The attribute for those of `flags` that it knows."""
        words = [flag for flag in cls.known if flag in flags]
        if cls.all_word and (cls.all_word in flags or len(words) == len(cls.known)):
            return cls.of(cls.all_word)
        return cls.of(", ".join(words) or "none")

    @property
    def flags(self) -> frozenset[str]:
        words = set(re.findall(r"\w+", self.text))
        return frozenset(self.known if self.all_word in words else words & set(self.known))


class OverflowAttr(FlagsAttr):
    name = "llvm.overflow"
    known = ("nsw", "nuw")


class FastMathAttr(FlagsAttr):
    name = "llvm.fastmath"
    known = ("nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc")
    all_word = "fast"


class LinkageAttr(TextAttr):
    name = "llvm.linkage"


class CConvAttr(TextAttr):
    name = "llvm.cconv"


class TailCallKindAttr(TextAttr):
    name = "llvm.tailcallkind"


_INLINE = """constant_range dereferenceable di_expression di_expression_elem framePointerKind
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


ATTRIBUTES: list[type[Attribute]] = [
    CConvAttr,
    FastMathAttr,
    LinkageAttr,
    NullTypeAttr,
    OverflowAttr,
    TailCallKindAttr,
    ZeroAttr,
    *(
        type(name, (TextAttr,), {"name": f"llvm.{name}", "has_alias": names is _ALIASED})
        for names in (_INLINE, _ALIASED)
        for name in names.split()
    ),
]
