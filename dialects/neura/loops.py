"""Ops that count a loop's rounds without a recurrence in the graph."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from ..location import error_at
from ..traits import ShapesRounds
from . import syntax
from .base import ArrayOp, Source, int_attribute, source_value_type


class _LoopOp(ArrayOp):
    def _verify_integers(self, sources: Sequence[Source]) -> None:
        for source in sources:
            type = source_value_type(source, self)
            if type is None or type.kind != "int" or type.lanes:
                raise VerifyException(f"'{self.name}' counts in integers, not in {type}")


class CounterOp(_LoopOp):
    """A loop's index: a function of the round alone, true only in the rounds inside its loop.

    A kernel's counters form a tree by `parent_id`; where none has one, a chain by `counter_id`.
    """

    name = "neura.counter"
    constant_keys = ("lower_bound_value", "upper_bound_value", "step_value")
    traits = traits_def(ShapesRounds())  # it sets the number of rounds even when nothing reads it
    _KEYWORDS = ("from", "to", "step")

    @property
    def lower(self) -> Source:
        return self.sources[0]

    @property
    def upper(self) -> Source:
        return self.sources[1]

    @property
    def step(self) -> Source:
        return self.sources[2]

    @property
    def counter_id(self) -> int:
        return int_attribute(self, "counter_id") or 0

    def verify_types(self) -> None:
        self._verify_integers([*self.sources, self.result])

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        operands: list[SSAValue] = []
        for keyword in cls._KEYWORDS:
            if parser.parse_optional_keyword(keyword):
                operands += syntax.parse_typed(parser)
        attributes = syntax.parse_keyword_attributes(parser)
        parser.parse_punctuation("->")
        types: list[Attribute] = [parser.parse_type()]
        return cls.create(operands=operands, result_types=types, attributes=attributes)

    def print(self, printer: Printer) -> None:
        for keyword, source in zip(self._KEYWORDS, self.sources, strict=False):
            if isinstance(source, SSAValue):
                syntax.print_typed(printer, [source], f" {keyword} ")
        syntax.print_attributes(printer, self, keyword=True)
        syntax.print_types(printer, self.results, " -> ")


def counter_parents(kernel: Operation) -> dict[CounterOp, CounterOp | None]:
    """Each counter of a kernel or function with its parent, parents first and in source order."""
    entry = kernel.regions[0].first_block
    counters = [op for op in entry.ops if isinstance(op, CounterOp)] if entry else []
    counters.sort(key=lambda counter: counter.counter_id)
    if not any("parent_id" in counter.attributes for counter in counters):
        return dict(zip(counters, [None, *counters], strict=False))
    earlier: dict[int | None, CounterOp | None] = {None: None}
    parents = {}
    for counter in counters:
        parent_id = int_attribute(counter, "parent_id")
        if parent_id not in earlier or counter.counter_id in earlier:
            raise error_at(counter, "a counter needs a counter_id of its own, above its parent_id")
        parents[counter], earlier[counter.counter_id] = earlier[parent_id], counter
    return parents


def spine(parents: dict[CounterOp, CounterOp | None]) -> CounterOp | None:
    """The deepest counter that every leaf is or descends from. Several roots have none."""
    found = None
    while len(children := [c for c, parent in parents.items() if parent is found]) == 1:
        found = children[0]
    return found


class LoopControlOp(_LoopOp):
    """Gives a loop's index, false from the end on, and whether the loop still runs.

    Its sources are the enclosing loop's second result (or true), then start, end and step.
    """

    name = "neura.loop_control"
    constant_keys = ("lhs_value", "start", "end", "step")
    property_keys = ("start", "end", "step", "iterationType")
    value_count = 2
    traits = traits_def(ShapesRounds())

    @property
    def enable(self) -> Source:
        return self.sources[0]

    @property
    def start(self) -> Source:
        return self.sources[1]

    @property
    def end(self) -> Source:
        return self.sources[2]

    @property
    def step(self) -> Source:
        return self.sources[3]

    @property
    def index(self) -> SSAValue:
        return self.results[0]

    @property
    def valid(self) -> SSAValue:
        return self.results[1]

    def result_names(self) -> Sequence[tuple[str, int]]:
        return [("nextindex", 1), ("valid", 1)]

    def verify_types(self) -> None:
        if any(isinstance(bound, SSAValue) for bound in self.sources[1:]):
            raise VerifyException("'neura.loop_control' needs start, end and step as properties")
        self.verify_condition(self.enable, "first source")
        self.verify_condition(self.valid, "second result")
        self._verify_integers([*self.sources[1:], self.index])
