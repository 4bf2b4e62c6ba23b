"""Ops that stand in for control flow in a dataflow graph, and the moves between tiles."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import SSAValue
from xdsl.irdl import traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import ConstantLike, Pure
from xdsl.utils.exceptions import VerifyException

from ...target.types import PTR
from ..traits import ShapesRounds
from . import syntax
from .base import ArrayOp, ListedOp, NeuraOp, Source, int_attribute
from .control import SourcelessOp, verify_types_match
from .types import value_type

_EFFECTFUL = traits_def(ShapesRounds())


class ForwardingOp(ArrayOp):
    """An op whose result is one of its sources."""

    condition_position: int | None = None

    @property
    def choices(self) -> list[Source]:
        """The sources that may become the result."""
        return [s for k, s in enumerate(self.sources) if k != self.condition_position]

    def verify_types(self) -> None:
        if self.condition_position is not None:
            self.verify_condition(self.sources[self.condition_position])
        if not (sources := self.choices):
            raise VerifyException(f"'{self.name}' needs a source")
        self.common_type([*sources, self.result])


class ConstantOp(ForwardingOp):
    """A literal, an argument or a global's address, true in every round."""

    name = "neura.constant"
    constant_keys = property_keys = ("value",)
    traits = traits_def(Pure(), ConstantLike())

    @property
    def value(self) -> Source:
        return self.sources[0]

    def verify_types(self) -> None:
        if self.operands:
            raise VerifyException("'neura.constant' takes a value, not an operand")
        is_null = self.value == IntegerAttr(0, 64) and value_type(self.result.type) == PTR
        if not is_null:
            super().verify_types()


class GrantOnceOp(ForwardingOp):
    """Its source, true in round 0 only."""

    name = "neura.grant_once"
    constant_keys = property_keys = ("constant_value",)


class GrantAlwaysOp(ForwardingOp):
    """Its source, true in every round."""

    name = "neura.grant_always"
    constant_keys = property_keys = ("constant_value",)


class GrantPredicateOp(ForwardingOp, ListedOp):
    """Its first source, true if both are true and the second is not 0."""

    name = "neura.grant_predicate"
    condition_position = 1


class TrueSteerOp(ForwardingOp, ListedOp):
    """Passes its first source on when the second is not 0."""

    name = "neura.true_steer"
    condition_position = 1


class FalseSteerOp(ForwardingOp, ListedOp):
    """Passes its first source on when the second is 0."""

    name = "neura.false_steer"
    condition_position = 1


class PhiOp(ForwardingOp):
    """The first true source, else false."""

    name = "neura.phi"


class PhiStartOp(ForwardingOp, ListedOp):
    """The initial source in round 0; then as `phi`, with a constant initial source false."""

    name = "neura.phi_start"


class CarryOp(ForwardingOp, ListedOp):
    """Of initial, condition and carried: the carried value if the last round's condition held."""

    name = "neura.carry"
    condition_position = 1


class InvariantOp(ForwardingOp, ListedOp):
    """Of initial and condition: its own last result if the last round's condition held."""

    name = "neura.invariant"
    condition_position = 1


class MergeOp(ForwardingOp, ListedOp):
    """Of condition, true and false: the source that the condition selects."""

    name = "neura.merge"
    condition_position = 0


class ExtractPredicateOp(ListedOp):
    """Its source's predicate as a payload, true in every round."""

    name = "neura.extract_predicate"

    def verify_types(self) -> None:
        self.verify_condition(self.result, "result")


class DataflowReturnOp(ArrayOp):
    """Ends the launch in the first round in which its sources are true."""

    value_count = 0

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        return cls.create(
            operands=syntax.parse_typed(parser), attributes=parser.parse_optional_attr_dict()
        )

    def print(self, printer: Printer) -> None:
        syntax.print_typed(printer, self.operands)
        syntax.print_attributes(printer, self)


class ReturnValueOp(DataflowReturnOp):
    """Ends the launch with its sources as results, from number `result` on."""

    name = "neura.return_value"
    traits = _EFFECTFUL

    @property
    def first_result(self) -> int:
        return int_attribute(self, "result") or 0


class ReturnVoidOp(DataflowReturnOp):
    """Ends the launch with no results."""

    name = "neura.return_void"
    traits = _EFFECTFUL


class ReserveOp(SourcelessOp):
    """What its `ctrl_mov` gave in the round before; false in round 0."""

    name = "neura.reserve"
    traits = _EFFECTFUL  # two reserves are never the same value

    @property
    def feeds(self) -> Sequence[CtrlMovOp]:
        return [
            use.operation
            for use in self.result.uses
            if isinstance(use.operation, CtrlMovOp) and use.index == 1
        ]


class CtrlMovOp(NeuraOp):
    """Carries a value to a reserve in the next round."""

    name = "neura.ctrl_mov"
    traits = _EFFECTFUL

    def __init__(self, value: SSAValue, target: SSAValue) -> None:
        super().__init__(operands=[value, target])

    @property
    def value(self) -> SSAValue:
        return self.operands[0]

    @property
    def target(self) -> SSAValue:
        return self.operands[1]

    def verify_(self) -> None:
        if len(self.operands) != 2 or not isinstance(self.target.owner, ReserveOp):
            raise VerifyException("'neura.ctrl_mov' moves a value to a 'neura.reserve'")
        verify_types_match("the moved values", [self.value], [self.target])

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        names = [parser.parse_unresolved_operand()]
        parser.parse_punctuation("->")
        names.append(parser.parse_unresolved_operand())
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        operands = [parser.resolve_operand(name, parser.parse_type()) for name in names]
        return cls.create(operands=operands, attributes=attributes)

    def print(self, printer: Printer) -> None:
        syntax.print_names(printer, [self.value])
        syntax.print_names(printer, [self.target], " -> ")
        syntax.print_attributes(printer, self)
        syntax.print_types(printer, [self.value])
        syntax.print_types(printer, [self.target], " ")


class DataMovOp(NeuraOp):
    """Carries a value to one consumer within a round."""

    name = "neura.data_mov"
    traits = _EFFECTFUL  # each holds a route of its own, so equal moves must not merge

    def __init__(self, value: SSAValue) -> None:
        super().__init__(operands=[value], result_types=[value.type])

    @property
    def value(self) -> SSAValue:
        return self.operands[0]

    def verify_(self) -> None:
        if len(self.operands) != 1:
            raise VerifyException("'neura.data_mov' moves one value")
        verify_types_match("the moved values", self.results, self.operands)
