"""What all `llvm` ops share: their shape, their properties and their attribute dictionary."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import ClassVar, Self, TypeVar

from xdsl.dialects import llvm
from xdsl.dialects.builtin import ArrayAttr, IntegerAttr, StringAttr, UnitAttr
from xdsl.ir import Attribute, Block, Operation, OpResult, OpTraits, Region, SSAValue
from xdsl.irdl import traits_def
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.traits import Pure
from xdsl.utils.exceptions import VerifyException

from .attributes import TextAttr
from .flags import FLAG_PROPERTIES, FlagsAttr, flags_attribute

A = TypeVar("A", bound=Attribute)

PURE = traits_def(Pure())
XDSL_OPS = {op.name: op for op in llvm.LLVM.operations}


def _structured(value: TextAttr) -> Attribute:
    """xDSL's class for a property that was read as text, if it has one."""
    if value.name == "llvm.linkage":
        return llvm.LinkageAttr(value.text.strip('" '))
    if value.name == "llvm.cconv" and value.text in llvm.LLVM_CALLING_CONVS:
        return llvm.CallingConventionAttr(value.text)
    if value.name == "llvm.target_features":
        features = re.findall(r'"([^"]*)"', value.text)
        return llvm.TargetFeaturesAttr(ArrayAttr(map(StringAttr, features)))
    return value


class LLVMOp(Operation):
    """An op whose shape is given by class variables.

    MLIR gives these ops scores of optional properties that mean nothing here, so unlike an IRDL
    op this one accepts any property. Where xDSL has the op, its class is the last base, and gives
    the constructor and the accessors.
    """

    traits: ClassVar[OpTraits] = traits_def()
    operand_count: ClassVar[int | None] = None
    result_count: ClassVar[int | None] = 1
    successor_count: ClassVar[int | None] = 0
    region_count: ClassVar[int] = 0
    required: ClassVar[Mapping[str, type[Attribute]]] = {}
    defaults: ClassVar[Mapping[str, Attribute]] = {}
    """Properties that the custom form leaves out when they have these values."""
    optional: ClassVar[Sequence[str]] = ()
    """The other entries of the custom form's dictionary that are properties."""
    keyword: ClassVar[str] = ""
    """The one of `FLAG_PROPERTIES` that may follow the op's name."""

    def __post_init__(self) -> None:
        self.properties = {**self.defaults, **self.properties}
        for key, value in self.properties.items():
            if isinstance(value, TextAttr):
                self.properties[key] = _structured(value)
            elif key == "overflowFlags" and isinstance(value, IntegerAttr):  # xDSL and MLIR 21
                self.properties[key] = llvm.OverflowAttr.from_int(value.value.data)
        super().__post_init__()  # type: ignore[no-untyped-call]

    @property
    def result(self) -> OpResult:
        return self.results[0]

    @classmethod
    def make(
        cls,
        operands: Sequence[SSAValue] = (),
        result_type: Attribute | None = None,
        entries: Mapping[str, Attribute] | None = None,
        *,
        flags: frozenset[str] = frozenset(),
        successors: Sequence[Block] = (),
        regions: Sequence[Region] = (),
    ) -> Self:
        """Builds the op from its properties and attributes, and those `flags` that apply to it."""
        properties, attributes = dict[str, Attribute](), dict[str, Attribute]()
        for key, value in (entries or {}).items():
            inherent = key in cls.required or key in cls.defaults or key in cls.optional
            (properties if inherent else attributes)[key] = value
        for key, default in cls.defaults.items():
            if flags and isinstance(default, FlagsAttr) and key not in properties:
                properties[key] = flags_attribute(type(default), flags)
        if cls.keyword in flags:
            properties[FLAG_PROPERTIES[cls.keyword]] = UnitAttr()
        return cls.create(
            operands=operands,
            result_types=[] if result_type is None else [result_type],
            properties=properties,
            attributes=attributes,
            successors=successors,
            regions=regions,
        )

    def get(self, key: str, kind: type[A]) -> A:
        value = self.properties.get(key)
        if not isinstance(value, kind):
            raise VerifyException(f"'{self.name}' needs a property '{key}' of the right kind")
        return value

    def require(self, holds: bool, rule: str) -> None:
        if not holds:
            raise VerifyException(f"'{self.name}' {rule}")

    def verify_(self) -> None:
        for what, wanted, found in (
            ("operands", self.operand_count, len(self.operands)),
            ("results", self.result_count, len(self.results)),
            ("successors", self.successor_count, len(self.successors)),
            ("regions", self.region_count, len(self.regions)),
        ):
            if wanted not in (None, found):
                raise VerifyException(f"'{self.name}' takes {wanted} {what}, not {found}")
        for key, kind in self.required.items():
            self.get(key, kind)
        self.verify_types()

    def verify_types(self) -> None:
        """Checks what the class variables cannot say."""

    @classmethod
    def parse_keyword(cls, parser: Parser) -> frozenset[str]:
        present = cls.keyword and parser.parse_optional_keyword(cls.keyword)
        return frozenset([cls.keyword] if present else [])

    def print_operands(self, printer: Printer) -> None:
        """Prints the keyword, if it is set, and the operands."""
        self.print_keyword(printer)
        if self.operands:
            printer.print_string(" ")
            printer.print_list(self.operands, printer.print_ssa_value)

    def print_keyword(self, printer: Printer) -> None:
        if self.keyword and FLAG_PROPERTIES[self.keyword] in self.properties:
            printer.print_string(f" {self.keyword}")

    def print_dictionary(self, printer: Printer, *elided: str, keyword: bool = False) -> None:
        """Prints the attributes, and the properties that have no other place in the form."""
        hidden = {*self.required, *elided, FLAG_PROPERTIES.get(self.keyword)}
        entries = {**self.attributes, **self.properties}
        shown = {
            key: entries[key]
            for key in sorted(entries)
            if key not in hidden and entries[key] != self.defaults.get(key)
        }
        printer.print_op_attributes(shown, print_keyword=keyword)


def parse_operands(parser: Parser) -> list[UnresolvedOperand]:
    found = parser.parse_optional_undelimited_comma_separated_list(
        parser.parse_optional_unresolved_operand, parser.parse_unresolved_operand
    )
    return found or []


def parse_types(parser: Parser) -> list[Attribute]:
    """Parses `: type, type...`."""
    parser.parse_punctuation(":")
    return parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)


def parse_colon_type(parser: Parser) -> Attribute:
    parser.parse_punctuation(":")
    return parser.parse_type()


def parse_signature(
    parser: Parser, names: Sequence[UnresolvedOperand]
) -> tuple[Sequence[SSAValue], Attribute | None]:
    """Parses `(types) -> type`, and gives the operands and the result type."""
    signature = parser.parse_function_type()
    if len(signature.outputs) > 1:
        parser.raise_error("an llvm op has at most one result")
    operands = parser.resolve_operands(names, signature.inputs.data, parser.pos)
    return operands, next(iter(signature.outputs), None)


def print_text(printer: Printer, *pieces: str | Attribute | SSAValue | Block) -> None:
    for piece in pieces:
        if isinstance(piece, str):
            printer.print_string(piece)
        elif isinstance(piece, Attribute):
            printer.print_attribute(piece)
        elif isinstance(piece, Block):
            printer.print_block_name(piece)
        else:
            printer.print_ssa_value(piece)


def print_types(printer: Printer, types: Sequence[Attribute]) -> None:
    printer.print_string(" : ")
    printer.print_list(types, printer.print_attribute)


def family(base: type[LLVMOp], names: str, **variables: object) -> list[type[LLVMOp]]:
    """A subclass of `base` and of xDSL's op, with these class variables, for each op name."""
    kinds = []
    for name in (f"llvm.{name}" for name in names.split()):
        bases = (base, XDSL_OPS[name]) if name in XDSL_OPS else (base,)
        kinds.append(type(f"{base.__name__}[{name}]", bases, {"name": name, **variables}))
    return kinds
