"""`llvm.func` and `llvm.call`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Self

from xdsl.dialects import llvm
from xdsl.dialects.builtin import (
    ArrayAttr,
    DenseArrayBase,
    DictionaryAttr,
    IntegerAttr,
    StringAttr,
    SymbolRefAttr,
    i32,
    i64,
)
from xdsl.ir import Attribute, Region, SSAValue
from xdsl.irdl import traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsolatedFromAbove, SymbolOpInterface
from xdsl.utils.hints import isa

from ..unread import NotUnderstood
from .base import LLVMOp, parse_signature, print_text
from .control import ReturnOp
from .flags import FAST_MATH
from .intrinsics import NO_BUNDLES
from .linkage import KEYWORD_PROPERTIES, keywords_text, parse_keywords
from .types import VOID, function_type, outputs_of

_FUNCTION_PROPERTIES = """alignment always_inline approx_func_fp_math arg_attrs comdat convergent
denormal_fp_math denormal_fp_math_f32 dso_local fp_contract frame_pointer memory_effects
no_infs_fp_math no_inline no_nans_fp_math no_signed_zeros_fp_math no_unwind optimize_none
passthrough personality res_attrs section sym_visibility target_cpu target_features tune_cpu
unnamed_addr unsafe_fp_math vscale_range will_return"""


def parse_comdat(parser: Parser) -> dict[str, Attribute]:
    if not parser.parse_optional_keyword("comdat"):
        return {}
    with parser.in_parens():
        return {"comdat": parser.parse_attribute()}


def print_comdat(printer: Printer, op: LLVMOp) -> None:
    if comdat := op.properties.get("comdat"):
        print_text(printer, " comdat(", comdat, ")")


def _print_typed(printer: Printer, type: Attribute, entries: Mapping[str, Attribute]) -> None:
    printer.print_attribute(type)
    printer.print_op_attributes(entries)


class FuncOp(LLVMOp, llvm.FuncOp):  # type: ignore[misc]
    traits = traits_def(IsolatedFromAbove(), SymbolOpInterface())
    operand_count = result_count = 0
    region_count = 1
    required = {"sym_name": StringAttr, "function_type": llvm.LLVMFunctionType}
    defaults = {
        "CConv": llvm.CallingConventionAttr("ccc"),
        "linkage": llvm.LinkageAttr("external"),
        "visibility_": IntegerAttr(0, i64),
    }
    optional = tuple(_FUNCTION_PROPERTIES.split())

    @property
    def is_declaration(self) -> bool:
        return self.body.first_block is None

    def verify_types(self) -> None:
        type = self.function_type
        for key in ("arg_attrs", "res_attrs"):
            listed = self.properties.get(key, ArrayAttr([]))
            self.require(isa(listed, ArrayAttr[DictionaryAttr]), f"needs dictionaries in '{key}'")
        fits = self.arg_attrs is None or len(self.arg_attrs) == len(type.inputs)
        self.require(fits, "needs one dictionary in 'arg_attrs' for each argument")
        if entry := self.body.first_block:
            self.require(entry.arg_types == type.inputs.data, f"has arguments unlike its {type}")
        for block in self.body.blocks:
            if isinstance(block.last_op, ReturnOp):
                returned = block.last_op.operand_types
                self.require(returned == outputs_of(type), f"must return {type.output}")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        entries = {"unnamed_addr": IntegerAttr(0, i64), **parse_keywords(parser)}
        entries["sym_name"] = parser.parse_symbol_name()
        arguments, inputs = list[Parser.Argument](), list[Attribute]()

        def parse_parameter() -> DictionaryAttr | None:
            if parser.parse_optional_punctuation("..."):
                return None
            argument = parser.parse_optional_argument()
            arguments.extend([argument] if argument else [])
            inputs.append(argument.type if argument else parser.parse_type())
            dictionary = DictionaryAttr(parser.parse_optional_attr_dict())
            parser.parse_optional_location()
            return dictionary

        listed = parser.parse_comma_separated_list(parser.Delimiter.PAREN, parse_parameter)
        dictionaries = [dictionary for dictionary in listed if dictionary is not None]
        if any(dictionary.data for dictionary in dictionaries):
            entries["arg_attrs"] = ArrayAttr(dictionaries)
        output = cls._parse_output(parser, entries)
        entries["function_type"] = function_type(inputs, output, len(listed) > len(inputs))
        entries |= parse_comdat(parser)
        if parser.parse_optional_keyword("attributes"):
            entries |= parser.parse_optional_attr_dict()
        body = parser.parse_optional_region(arguments or None) or Region()
        return cls.make(entries=entries, regions=[body])

    @staticmethod
    def _parse_output(parser: Parser, entries: dict[str, Attribute]) -> Attribute:
        if not parser.parse_optional_punctuation("->"):
            return VOID
        if not parser.parse_optional_punctuation("("):
            return parser.parse_type()
        output = parser.parse_optional_type() or VOID
        if dictionary := parser.parse_optional_attr_dict():
            entries["res_attrs"] = ArrayAttr([DictionaryAttr(dictionary)])
        parser.parse_punctuation(")")
        return output

    def print(self, printer: Printer) -> None:
        printer.print_string(keywords_text(self.properties, self.defaults) + " ")
        printer.print_symbol_name(self.sym_name.data)
        type = self.function_type
        with printer.in_parens():
            printer.print_list(range(len(type.inputs)), lambda k: self._print_input(printer, k))
            if type.is_variadic:
                printer.print_string(", ..." if type.inputs else "...")
        if self.res_attrs and self.res_attrs.data[0].data:
            printer.print_string(" -> (")
            _print_typed(printer, type.output, self.res_attrs.data[0].data)
            printer.print_string(")")
        elif type.output != VOID:
            print_text(printer, " -> ", type.output)
        print_comdat(printer, self)
        elided = ("arg_attrs", "res_attrs", "comdat", *KEYWORD_PROPERTIES)
        self.print_dictionary(printer, *elided, keyword=True)
        if not self.is_declaration:
            printer.print_string(" ")
            printer.print_region(self.body, print_entry_block_args=False)

    def _print_input(self, printer: Printer, number: int) -> None:
        if entry := self.body.first_block:
            print_text(printer, entry.args[number], ": ")
        entries = self.arg_attrs.data[number].data if self.arg_attrs else {}
        _print_typed(printer, self.function_type.inputs.data[number], entries)


class CallOp(LLVMOp, llvm.CallOp):
    """A call of `callee`, or with none, of its first operand."""

    result_count = None
    defaults = {
        "CConv": llvm.CallingConventionAttr("ccc"),
        "TailCallKind": llvm.TailCallKindAttr(llvm.TailCallKind.NONE),
        **FAST_MATH,
        **NO_BUNDLES,
    }
    optional = (
        *("callee", "operandSegmentSizes", "var_callee_type", "branch_weights", "convergent"),
        *("memory_effects", "no_unwind", "will_return", "alias_scopes", "noalias_scopes", "tbaa"),
    )

    @classmethod
    def of(
        cls,
        callee: str | None,
        operands: Sequence[SSAValue],
        result_type: Attribute | None,
        entries: Mapping[str, Attribute] | None = None,
        flags: frozenset[str] = frozenset(),
    ) -> Self:
        own: dict[str, Attribute] = {} if callee is None else {"callee": SymbolRefAttr(callee)}
        own["operandSegmentSizes"] = DenseArrayBase.from_list(i32, [len(operands), 0])
        return cls.make(operands, result_type, {**own, **(entries or {})}, flags=flags)

    @property
    def callee_name(self) -> str | None:
        symbol = self.properties.get("callee")
        return symbol.root_reference.data if isinstance(symbol, SymbolRefAttr) else None

    @property
    def arguments(self) -> Sequence[SSAValue]:
        return self.operands[self.callee_name is None :]

    def verify_types(self) -> None:
        self.require(self.callee_name is not None or len(self.operands) > 0, "needs a callee")
        self.require(len(self.results) <= 1, "has at most one result")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        entries = parse_keywords(parser)
        pointer = parser.parse_optional_unresolved_operand()
        callee = None if pointer else parser.parse_symbol_name().data
        names = parser.parse_op_args_list()
        if parser.parse_optional_keyword("vararg"):
            with parser.in_parens():
                entries["var_callee_type"] = parser.parse_type()
        if parser.parse_optional_punctuation("["):
            raise NotUnderstood("operand bundles are not supported")
        entries |= parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        target = []
        if pointer:
            target = [parser.resolve_operand(pointer, parser.parse_type())]
            parser.parse_punctuation(",")
        arguments, result_type = parse_signature(parser, names)
        return cls.of(callee, [*target, *arguments], result_type, entries)

    def print(self, printer: Printer) -> None:
        printer.print_string(keywords_text(self.properties, self.defaults) + " ")
        print_text(
            printer, self.operands[0] if self.callee_name is None else self.properties["callee"]
        )
        printer.print_operands(self.arguments)
        if variadic := self.properties.get("var_callee_type"):
            print_text(printer, " vararg(", variadic, ")")
        elided = ("callee", "operandSegmentSizes", "var_callee_type", *KEYWORD_PROPERTIES)
        self.print_dictionary(printer, *elided)
        printer.print_string(" : ")
        if self.callee_name is None:
            print_text(printer, self.operands[0].type, ", ")
        printer.print_function_type([value.type for value in self.arguments], self.result_types)


OPS: list[type[LLVMOp]] = [CallOp, FuncOp]
