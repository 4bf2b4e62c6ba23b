"""Ops that compute addresses and access memory, and the order between accesses."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar, Self, cast

from xdsl.dialects.builtin import (
    IntegerAttr,
    MemRefType,
    NoneAttr,
    SymbolRefAttr,
    i64,
)
from xdsl.ir import Attribute, Operation, OpResult, SSAValue
from xdsl.irdl import traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import EffectInstance, MemoryAllocEffect, MemoryEffect, Pure
from xdsl.utils.exceptions import VerifyException

from ..location import error_at
from ..traits import WRITE, ShapesRounds
from . import syntax
from .base import (
    ArrayOp,
    ListedOp,
    NeuraOp,
    Source,
    argument_of,
    int_attribute,
    source_type,
    source_value_type,
)
from .compute import FusedOp
from .control import YieldOp
from .types import TokenType, element_strides, value_type


class AddressingOp(ArrayOp):
    """An op on the address `base + sum(index * stride) + offset`, in bytes."""

    base_position: ClassVar[int] = 0

    @staticmethod
    def layout(strides: Sequence[int], offset: int = 0) -> dict[str, Attribute]:
        """The attributes to `build` such an op with."""
        stated: dict[str, Attribute] = {"strides": syntax.dense_array(i64, tuple(strides))}
        return stated | ({"offset": IntegerAttr(offset, i64)} if offset else {})

    @property
    def base(self) -> Source:
        return self.sources[self.base_position]

    @property
    def indices(self) -> Sequence[Source]:
        return self.sources[self.base_position + 1 :]

    @property
    def offset(self) -> int:
        return int_attribute(self, "offset") or 0

    @property
    def known_strides(self) -> tuple[int, ...] | None:
        """The stated strides, else those of a static memref. The C++ Neura states none."""
        if (stated := syntax.int_array(self.attributes.get("strides"))) is not None:
            return stated
        if self.definition.sources is not None:
            return ()
        type = source_type(self.base, self)
        if not isinstance(type, MemRefType) or not isinstance(type.layout, NoneAttr):
            return None
        strides, element = element_strides(type), value_type(type.element_type)
        if element is None or None in strides or len(strides) != len(self.indices):
            return None
        return tuple(stride * element.size for stride in strides if stride is not None)

    @property
    def strides(self) -> tuple[int, ...]:
        if (strides := self.known_strides) is None:
            raise error_at(
                self,
                f"'{self.name}' has no strides, so its address is unknown",
                "lower the program again from its source; the C++ Neura drops strides",
            )
        return strides

    def _regroup(self, sources: Sequence[Source]) -> None:
        if self.definition.sources is None:
            leading = [int(isinstance(s, SSAValue)) for s in sources[: self.base_position + 1]]
            self.properties |= syntax.segments(*leading, len(self.operands) - sum(leading))

    def verify_types(self) -> None:
        if len(self.sources) <= self.base_position:
            raise VerifyException(f"'{self.name}' needs an address")
        if self.definition.sources is None:
            syntax.verify_groups(self, self.base_position + 2)
        strides = syntax.int_array(self.attributes.get("strides"))
        if strides is not None and len(strides) != len(self.indices):
            raise VerifyException(f"{len(strides)} strides do not fit {len(self.indices)} indices")
        if strides is not None or self.definition.sources is not None:
            self._verify_kind(self.base, "ptr", "address")
        for index in self.indices:
            self._verify_kind(index, "int", "index")

    def _verify_kind(self, source: Source, kind: str, role: str) -> None:
        type = source_value_type(source, self)
        if type is None or type.kind != kind or type.lanes:
            raise VerifyException(f"{type} cannot be the {role} of '{self.name}'")


class GepOp(AddressingOp):
    """Gives an address."""

    name = "neura.gep"
    constant_keys = ("lhs_value",)


class AccessOp(AddressingOp):
    """A load or a store. When `neura.order` names it, its last result is a token."""

    @property
    def is_store(self) -> bool:
        return self.definition.memory == "write"

    @property
    def value(self) -> Source:
        """What is stored or loaded."""
        return self.sources[0] if self.is_store else self.result

    @property
    def token(self) -> OpResult | None:
        return self.results[-1] if len(self.results) > len(self.values) else None


class LoadOp(AccessOp):
    """Reads the value at an address."""

    name = "neura.load"


class StoreOp(AccessOp):
    """Writes its first source at the address that is its second."""

    name = "neura.store"
    base_position = 1
    value_count = 0


class _IndexedOp(AccessOp):
    @staticmethod
    def _parse_address(parser: Parser) -> tuple[list[SSAValue], list[SSAValue]]:
        base = syntax.parse_names(parser)[:1]
        with parser.in_square_brackets():
            indices = syntax.parse_typed(parser)
        return syntax.parse_types_of(parser, base), indices

    def _print_address(self, printer: Printer) -> None:
        base = syntax.operand_group(self, self.base_position)
        printer.print_string(" ")
        syntax.print_names(printer, base, "")
        with printer.in_square_brackets():
            syntax.print_typed(printer, syntax.operand_group(self, self.base_position + 1), "")
        printer.print_string(" ")
        syntax.print_types(printer, base, "")
        syntax.print_attributes(printer, self)


class LoadIndexedOp(_IndexedOp):
    """Reads at `base + sum(index * stride) + offset`."""

    name = "neura.load_indexed"
    constant_keys = ("lhs_value",)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        base, indices = cls._parse_address(parser)
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        return cls.create(
            operands=base + indices,
            result_types=syntax.parse_types(parser),
            properties=syntax.segments(len(base), len(indices)),
            attributes=attributes,
        )

    def print(self, printer: Printer) -> None:
        self._print_address(printer)
        syntax.print_types(printer, self.results)


class StoreIndexedOp(_IndexedOp):
    """Writes its first source at `base + sum(index * stride) + offset`."""

    name = "neura.store_indexed"
    base_position = 1
    value_count = 0

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        names = syntax.parse_names(parser)[:1]
        parser.parse_keyword("to")
        base, indices = cls._parse_address(parser)
        attributes = parser.parse_optional_attr_dict()
        if names:
            parser.parse_punctuation(":")
        value = syntax.parse_types_of(parser, names)
        if "lhs_value" in attributes:  # the C++ Neura leaves a dummy operand for a folded value
            value = []
        return cls.create(
            operands=value + base + indices,
            result_types=[parser.parse_type()] if parser.parse_optional_punctuation("->") else [],
            properties=syntax.segments(len(value), len(base), len(indices)),
            attributes=attributes,
        )

    def print(self, printer: Printer) -> None:
        value = syntax.operand_group(self, 0)
        syntax.print_names(printer, value)
        printer.print_string(" to")
        self._print_address(printer)
        syntax.print_types(printer, value)
        syntax.print_types(printer, self.results, " -> ")


class _FillsFirstSource(MemoryEffect):
    @classmethod
    def get_effects(cls, op: Operation) -> set[EffectInstance]:
        assert isinstance(op, ArrayOp)
        argument = argument_of(source := op.sources[0], op)
        target = argument.value if argument else source
        return {
            EffectInstance(WRITE, target if isinstance(target, SSAValue | SymbolRefAttr) else None)
        }


class MemsetOp(ArrayOp):
    """Fills memory. Its sources are the address, the byte and the number of bytes."""

    name = "neura.memset"
    traits = traits_def(_FillsFirstSource())
    value_count = 0


class AllocaOp(ListedOp):
    """The address of a private buffer of `bytes` bytes, the same in every round of a launch."""

    name = "neura.alloca"
    traits = traits_def(MemoryAllocEffect())

    @property
    def size(self) -> int:
        if (size := int_attribute(self, "bytes")) is None:
            raise error_at(self, "'neura.alloca' does not state its size in bytes")
        return size


class ViewOp(NeuraOp):
    """Reads a pointer as a memref: `neura.view %p : !llvm.ptr to memref<?xi32>`."""

    name = "neura.view"
    traits = traits_def(Pure())

    def __init__(self, pointer: SSAValue, type: Attribute) -> None:
        super().__init__(operands=[pointer], result_types=[type])

    @property
    def pointer(self) -> SSAValue:
        return self.operands[0]

    def verify_(self) -> None:
        types = [*self.operand_types, *self.result_types]
        if [type.name for type in types] != ["llvm.ptr", "memref"]:
            raise VerifyException("'neura.view' turns one !llvm.ptr into one memref")
        if None in element_strides(cast(MemRefType[Attribute], types[1])):
            raise VerifyException("only the first size of a view may be dynamic")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        pointer = syntax.parse_typed(parser)
        parser.parse_keyword("to")
        type, attributes = parser.parse_type(), parser.parse_optional_attr_dict()
        return cls.create(operands=pointer, result_types=[type], attributes=attributes)

    def print(self, printer: Printer) -> None:
        syntax.print_typed(printer, self.operands)
        syntax.print_types(printer, self.results, " to ")
        syntax.print_attributes(printer, self)


def access_behind(token: SSAValue) -> ArrayOp | None:
    """The access that a token stands for, looking inside fused ops."""
    while isinstance(token, OpResult) and isinstance(token.op, FusedOp):
        end = token.op.body.last_op
        if not isinstance(end, YieldOp):
            return None
        token = end.outputs[token.index]
    owner = token.owner
    return owner if isinstance(owner, ArrayOp) and owner.definition.memory else None


class OrderOp(NeuraOp):
    """A memory dependence: `neura.order %a before %b distance 1`.

    The access behind `%a` in one round comes before that behind `%b`, `distance` rounds later.
    """

    name = "neura.order"
    traits = traits_def(ShapesRounds())

    def __init__(self, first: SSAValue, second: SSAValue, distance: int) -> None:
        super().__init__(
            operands=[first, second], properties={"distance": IntegerAttr(distance, i64)}
        )

    @property
    def first(self) -> SSAValue:
        return self.operands[0]

    @property
    def second(self) -> SSAValue:
        return self.operands[1]

    @property
    def distance(self) -> int:
        return int_attribute(self, "distance") or 0

    @property
    def delay(self) -> int:
        """The least cycles from the first access to the second: 1 after a store, else 0."""
        access = access_behind(self.first)
        return int(access is None or access.definition.memory == "write")

    def verify_(self) -> None:
        if len(self.operands) != 2 or not all(isinstance(t, TokenType) for t in self.operand_types):
            raise VerifyException("'neura.order' takes two values of type !neura.token")
        if self.distance < 0:
            raise VerifyException(f"a distance is 0 or more, not {self.distance}")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        first = parser.parse_operand(TokenType())
        parser.parse_keyword("before")
        second = parser.parse_operand(TokenType())
        parser.parse_keyword("distance")
        return cls(first, second, parser.parse_integer(allow_boolean=False)).with_parsed_attributes(
            parser
        )

    def print(self, printer: Printer) -> None:
        syntax.print_names(printer, [self.first])
        syntax.print_names(printer, [self.second], " before ")
        printer.print_string(f" distance {self.distance}")
        printer.print_op_attributes(self.attributes)
