"""Formulas: straight-line arithmetic on rows of the op table, written as Python expressions.

trace(lambda x: (x * x).where(x.test("ogt", 0), 0), [F64])
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from decimal import Context, localcontext
from typing import NamedTuple, TypeAlias

from ..arithmetic import Function, fit, identity_of
from ..types import I1, Payload, Signature, ValueType

Operand: TypeAlias = "Term | float"
Evaluator: TypeAlias = Callable[[str, Signature], Function]

_DIGITS = 60
"""Constants and coefficients are worked out to this many, and then rounded to doubles."""


class Term:
    """A value in a formula. `>>` keeps the sign, and a number takes the other operand's type."""

    def __init__(
        self,
        name: str,
        type: ValueType,
        sources: Sequence[Term] = (),
        kind: str = "",
        payload: Payload = None,
    ) -> None:
        self.name, self.type, self.sources = name, type, sources
        self.kind, self.payload = kind, payload

    def like(self, other: Operand) -> Term:
        if isinstance(other, Term):
            return other
        return Term("constant", self.type, payload=fit(other, self.type))

    def op(self, name: str, *others: Operand, kind: str = "") -> Term:
        return Term(name, self.type, [self, *map(self.like, others)], kind)

    def cast(self, kind: str, type: ValueType) -> Term:
        return self if type == self.type else Term("cast", type, [self], kind)

    def extended(self, type: ValueType) -> Term:
        """The same signed integer in a type that is at least as wide."""
        return self if type == self.type else Term("sext", type, [self])

    def zero_extended(self, type: ValueType) -> Term:
        return Term("zext", type, [self])

    def as_integer(self) -> Term:
        """The same bits."""
        return self.cast("bitcast", ValueType("int", self.type.bits))

    def as_float(self) -> Term:
        """The same bits."""
        return self.cast("bitcast", ValueType("float", self.type.bits))

    def to_float(self) -> Term:
        """The nearest float of an integer's own width."""
        return self.cast("sitofp", ValueType("float", self.type.bits))

    def to_integer(self) -> Term:
        """The whole part of a float, in an integer of its own width."""
        return self.cast("fptosi", ValueType("int", self.type.bits))

    def shift_right(self, amount: Operand) -> Term:
        """Shifts zeros in."""
        return self.op("lshr", amount)

    def test(self, predicate: str, other: Operand) -> Term:
        name = "fcmp" if self.type.kind == "float" else "icmp"
        return Term(name, I1, [self, self.like(other)], predicate)

    def where(self, condition: Term, otherwise: Operand) -> Term:
        """This value where `condition` holds."""
        return Term("sel", self.type, [condition, self, self.like(otherwise)])

    def unless(self, condition: Term, instead: Operand) -> Term:
        return self.like(instead).where(condition, self)

    def at_least(self, other: Operand) -> Term:
        """NaN if either is."""
        is_float = self.type.kind == "float"
        return self.op("fmax", other, kind="maximum") if is_float else self.op("smax", other)

    def at_most(self, other: Operand) -> Term:
        is_float = self.type.kind == "float"
        return self.op("fmin", other, kind="minimum") if is_float else self.op("smin", other)

    def clamp(self, low: float, high: float) -> Term:
        return self.at_least(low).at_most(high)

    def _arithmetic(self, name: str, *others: Operand) -> Term:
        return self.op(f"f{name}" if self.type.kind == "float" else name, *others)

    def __add__(self, other: Operand) -> Term:
        return self._arithmetic("add", other)

    def __sub__(self, other: Operand) -> Term:
        return self._arithmetic("sub", other)

    def __rsub__(self, other: float) -> Term:
        return self.like(other) - self

    def __mul__(self, other: Operand) -> Term:
        return self._arithmetic("mul", other)

    def __truediv__(self, other: Operand) -> Term:
        return self.op("fdiv", other)

    def __rtruediv__(self, other: float) -> Term:
        return self.like(other) / self

    def __and__(self, other: Operand) -> Term:
        return self.op("and", other)

    def __or__(self, other: Operand) -> Term:
        return self.op("or", other)

    def __xor__(self, other: Operand) -> Term:
        return self.op("xor", other)

    def __lshift__(self, other: Operand) -> Term:
        return self.op("shl", other)

    def __rshift__(self, other: Operand) -> Term:
        return self.op("ashr", other)

    def __invert__(self) -> Term:
        return self ^ -1

    def __neg__(self) -> Term:
        return self.op("fneg")

    def __abs__(self) -> Term:
        return self._arithmetic("abs")


class Step(NamedTuple):
    """A row of the op table, or a `constant`. `sources` are the numbers of earlier values."""

    name: str
    signature: Signature
    sources: tuple[int, ...]
    payload: Payload


Formula: TypeAlias = tuple[Step, ...]
"""Values are numbered from the arguments on, and the last step gives the result."""


def trace(function: Callable[..., Term], types: Sequence[ValueType]) -> Formula:
    """The steps that `function` takes on arguments of these types, each of them once."""
    arguments = [Term("argument", type) for type in types]
    numbers = {argument: number for number, argument in enumerate(arguments)}
    steps, known = list[Step](), dict[Step, int]()

    def number_of(term: Term) -> int:
        if term not in numbers:
            signature = Signature(tuple(s.type for s in term.sources), term.type, term.kind)
            step = Step(term.name, signature, tuple(map(number_of, term.sources)), term.payload)
            key = step._replace(payload=identity_of(term.payload))
            if key not in known:
                known[key] = len(arguments) + len(steps)
                steps.append(step)
            numbers[term] = known[key]
        return numbers[term]

    with localcontext(Context(prec=_DIGITS)):
        number_of(function(*arguments))
    return tuple(steps)


def runner(formula: Formula, count: int, evaluator: Evaluator) -> Function:
    """The function from the payloads of a formula's `count` arguments to its result."""
    constants = [step.payload for step in formula]
    program = list[tuple[int, Function, int, int, int]]()
    for number, step in enumerate(formula, count):
        if step.sources:
            a, b, c, *_ = *step.sources, -1, -1
            program.append((number, evaluator(step.name, step.signature), a, b, c))

    def run(*arguments: Payload) -> Payload:
        values = [*arguments, *constants]
        for number, compute, a, b, c in program:
            if b < 0:
                values[number] = compute(values[a])
            elif c < 0:
                values[number] = compute(values[a], values[b])
            else:
                values[number] = compute(values[a], values[b], values[c])
        return values[-1]

    return run
