"""What all ops that take a tile have in common: a row of the op table, and sources."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import ClassVar, NamedTuple, Self, TypeAlias

from xdsl.dialects.builtin import (
    DenseIntOrFPElementsAttr,
    FloatAttr,
    IntegerAttr,
    StringAttr,
    SymbolRefAttr,
    i64,
)
from xdsl.ir import Attribute, Operation, OpResult, OpTraits, SSAValue
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import MemoryReadEffect, MemoryWriteEffect, NoMemoryEffect, Pure
from xdsl.utils.exceptions import VerifyException

from ...target.ops import OPS, OpDef
from ...target.types import PTR, ValueType
from ..nesting import ancestors
from ..xdsl_internals import operands_of
from . import syntax
from .types import TokenType, payload_type, value_type

Source: TypeAlias = SSAValue | Attribute
"""An operand, or a folded constant: a typed literal, an argument's name or a global's symbol."""

Literal = IntegerAttr | FloatAttr | DenseIntOrFPElementsAttr

_ARGUMENT = re.compile(r"%(arg|input|iter_arg_init)(\d{1,6})(?:\.dim(\d{1,3}))?")
_FOLDED = re.compile(r"operand_(\d{1,6})_value")


class Argument(NamedTuple):
    """An argument of the enclosing function or kernel, or the size of one of its dimensions."""

    number: int
    """Its place among the entry block's arguments: a kernel's inputs, then its iter_args."""
    value: SSAValue
    dimension: int | None


def argument_of(constant: Source, user: Operation) -> Argument | None:
    """The argument that a constant such as `"%arg0"` or `"%input1"` names, if it names one."""
    if not isinstance(constant, StringAttr) or not (match := _ARGUMENT.fullmatch(constant.data)):
        return None
    holders = ("func.func", "llvm.func", "neura.kernel")
    owner = next((op for op in ancestors(user) if op.name in holders), None)
    if owner is None or (entry := owner.regions[0].first_block) is None:
        return None
    number = int(match[2])
    if match[1] == "iter_arg_init":
        number += len(syntax.operand_group(owner, 0))
    if number >= len(entry.args):
        return None
    return Argument(number, entry.args[number], None if match[3] is None else int(match[3]))


def source_type(source: Source, user: Operation) -> Attribute | None:
    """The payload type of a source. A global's address has none in the IR."""
    if isinstance(source, SSAValue):
        return payload_type(source.type)
    if isinstance(source, Literal):
        return source.type
    if argument := argument_of(source, user):
        return payload_type(argument.value.type) if argument.dimension is None else i64
    return None


def source_value_type(source: Source, user: Operation) -> ValueType | None:
    """How the array holds a source, if it can."""
    if isinstance(source, SymbolRefAttr):
        return PTR
    type = source_type(source, user)
    return None if type is None else value_type(type)


def int_attribute(op: Operation, key: str) -> int | None:
    found = op.get_attr_or_prop(key)
    return found.value.data if isinstance(found, IntegerAttr) else None


def string_attribute(op: Operation, key: str) -> str | None:
    found = op.get_attr_or_prop(key)
    return found.data if isinstance(found, StringAttr) else None


def _folded_position(keys: tuple[str, ...], key: str) -> int | None:
    """The number of the source that is folded under `key`, if one is."""
    if key in keys:
        return keys.index(key)
    return int(match[1]) if (match := _FOLDED.fullmatch(key)) else None


def _traits(definition: OpDef) -> OpTraits:
    if definition.memory:
        effect = MemoryReadEffect() if definition.memory == "read" else MemoryWriteEffect()
        return OpTraits(lambda: (effect,))
    return OpTraits(lambda: (NoMemoryEffect() if definition.traps else Pure(),))


class NeuraOp(Operation):
    """An op of this dialect."""

    @property
    def result(self) -> OpResult:
        return self.results[0]

    def symbol(self, key: str) -> str:
        if not isinstance(found := self.get_attr_or_prop(key), SymbolRefAttr):
            raise VerifyException(f"'{self.name}' needs the symbol {key}")
        return found.root_reference.data

    def with_parsed_attributes(self, parser: Parser) -> Self:
        self.attributes = parser.parse_optional_attr_dict()
        return self


class ArrayOp(NeuraOp):
    """An op that takes a tile. `name` picks its row of the op table."""

    definition: ClassVar[OpDef]
    constant_keys: ClassVar[tuple[str, ...]] = ("lhs_value", "rhs_value")
    """Where the first sources go when folded. Source N after those goes in `operand_N_value`."""
    property_keys: ClassVar[tuple[str, ...]] = ()
    value_count: ClassVar[int | None] = 1
    """How many results it has apart from a token; None for any number."""

    _position: ClassVar[Callable[[str], int | None]]

    def __init_subclass__(cls) -> None:
        cls._position = staticmethod(cache(partial(_folded_position, cls.constant_keys)))
        if "name" in vars(cls):
            cls.definition = OPS[cls.name.removeprefix("neura.")]
            if "traits" not in vars(cls):
                cls.traits = _traits(cls.definition)

    @classmethod
    def build(
        cls,
        sources: Sequence[Source],
        result_types: Sequence[Attribute] = (),
        attributes: Mapping[str, Attribute] | None = None,
        kind: str = "",
    ) -> Self:
        """A new op. Sources that are attributes are folded into it."""
        op = cls.create(result_types=result_types)
        for key, value in (attributes or {}).items():
            op._store(key, value)
        if kind:
            op.properties[cls.definition.kind_key] = StringAttr(kind)
        op.sources = sources
        return op

    def _store(self, key: str, value: Attribute) -> None:
        (self.properties if key in self.property_keys else self.attributes)[key] = value

    def _folded(self) -> dict[int, Attribute]:
        folded, position_of = {}, type(self)._position
        for table in (self.properties, self.attributes):
            for key in table:
                if (position := position_of(key)) is not None:
                    folded[position] = table[key]
        return folded

    @property
    def sources(self) -> Sequence[Source]:
        """The operands and the folded constants, in the op's own order."""
        sources: list[Source] = list(operands_of(self))
        if folded := self._folded():
            for position in sorted(folded):
                sources.insert(position, folded[position])
        return sources

    @sources.setter
    def sources(self, sources: Sequence[Source]) -> None:
        for table in (self.properties, self.attributes):
            for key in [key for key in table if type(self)._position(key) is not None]:
                del table[key]
        operands, keys = [], self.constant_keys
        for k, source in enumerate(sources):
            if isinstance(source, SSAValue):
                operands.append(source)
            else:
                self._store(keys[k] if k < len(keys) else f"operand_{k}_value", source)
        self.operands = operands
        self._regroup(sources)

    def _regroup(self, sources: Sequence[Source]) -> None:
        """Lets an op with operand groups record their new sizes."""

    @property
    def kind(self) -> str:
        """Which comparison or cast this is, or "" for an op with no kinds."""
        if not self.definition.kinds:
            return ""
        return string_attribute(self, self.definition.kind_key) or self.definition.kinds[0]

    @property
    def units(self) -> tuple[str, ...]:
        """The units that a tile needs to run this op on scalars."""
        return self.definition.units

    @property
    def latency(self) -> int | None:
        return int_attribute(self, "latency")

    @property
    def values(self) -> Sequence[OpResult]:
        """The results apart from tokens."""
        return [result for result in self.results if not isinstance(result.type, TokenType)]

    def verify_(self) -> None:
        definition, folded = self.definition, self._folded()
        count = len(folded) + len(self.operands)
        if definition.sources not in (None, count):
            raise VerifyException(f"'{self.name}' takes {definition.sources} sources, not {count}")
        if folded and max(folded) >= count:
            raise VerifyException(f"'{self.name}' has no source {max(folded)} to fold")
        for constant in folded.values():
            if not (isinstance(constant, Literal | SymbolRefAttr) or argument_of(constant, self)):
                raise VerifyException(f"{constant} is not a literal, an argument or a global")
        if self.value_count is not None:
            self._verify_results(self.value_count)
        if definition.kinds and self.kind not in definition.kinds:
            known = ", ".join(definition.kinds)
            raise VerifyException(f"{definition.kind_key} '{self.kind}' is not one of {known}")
        if definition.kind_key in ("cmpType", "cast_type") and not string_attribute(
            self, definition.kind_key
        ):
            raise VerifyException(f"'{self.name}' needs the string {definition.kind_key}")
        if self.regions and self.name != "neura.fused_op":
            raise VerifyException(f"'{self.name}' takes no region")
        self.verify_types()

    def _verify_results(self, count: int) -> None:
        tokens = [isinstance(result.type, TokenType) for result in self.results]
        if tokens != [False] * count and not (
            self.definition.memory and tokens == [False] * count + [True]
        ):
            raise VerifyException(f"'{self.name}' gives {count} values, not {len(self.results)}")

    def verify_types(self) -> None:
        """Checks the types, once the numbers of sources and results are known to be right."""
        if (domain := self.definition.domain) == "any":
            return
        compares = self.definition.kind_key == "cmpType"
        type = self.common_type([*self.sources, *([] if compares else self.results)])
        if type and (type.kind == "float") != (domain == "float"):
            raise VerifyException(f"'{self.name}' works on {domain} values, not on {type}")
        if compares:
            self.verify_condition(self.result, "result")

    def common_type(self, sources: Sequence[Source]) -> ValueType | None:
        """The one type of all `sources`."""
        types = dict.fromkeys(source_value_type(source, self) for source in sources)
        if len(types) > 1 and all(type and type.kind == "int" for type in types):
            # The C++ Neura leaves some integer literals narrower than the op that holds them.
            values = (source for source in sources if not isinstance(source, IntegerAttr))
            types = dict.fromkeys(source_value_type(source, self) for source in values)
        if len(types) > 1:
            found = " and ".join(map(str, types))
            raise VerifyException(f"'{self.name}' needs values of one type, not {found}")
        return next(iter(types), None)

    def verify_condition(self, source: Source, role: str = "condition") -> None:
        type = source_value_type(source, self)
        if type is None or (type.kind, type.bits) != ("int", 1):
            raise VerifyException(f"the {role} of '{self.name}' must be i1, not {type}")


def producer_of(source: Source) -> ArrayOp | None:
    """The op on the array that gives a source, if one does."""
    owner = source.owner if isinstance(source, SSAValue) else None
    return owner if isinstance(owner, ArrayOp) else None


class ListedOp(ArrayOp):
    """An op written `%a, %b {attributes} : A, B -> Result`."""

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        names = syntax.parse_names(parser)
        attributes = parser.parse_optional_attr_dict()
        if names:
            parser.parse_punctuation(":")
        operands = syntax.parse_types_of(parser, names)
        parser.parse_punctuation("->")
        return cls.create(
            operands=operands, result_types=[parser.parse_type()], attributes=attributes
        )

    def print(self, printer: Printer) -> None:
        syntax.print_names(printer, self.operands)
        syntax.print_attributes(printer, self)
        syntax.print_types(printer, self.operands)
        syntax.print_types(printer, self.results, " -> ")
