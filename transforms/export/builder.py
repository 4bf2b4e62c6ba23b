"""Writes ops of a dataflow graph as Python expressions, as `Emitter` does for arith ops.

Literals fold. No rule drops an operand, since the result must keep that operand's predicate.
"""

from __future__ import annotations

from typing import TypeAlias

from xdsl.dialects.builtin import f32, i1, i32
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects.location import locate
from ...dialects.neura import ArrayOp, ConstantOp, Source, op_class, predicated, source_type
from ...dialects.semantics import constant_of, evaluator_of, literal_attribute, required_type
from ...target.arithmetic import fit
from ...target.ops import RIGHT_IDENTITIES
from ...target.types import Payload

Operand: TypeAlias = "Word | float"


class Builder:
    """Puts new ops just before `anchor`, with its location. A pattern passes its `rewriter`."""

    def __init__(self, anchor: Operation, rewriter: PatternRewriter | None = None) -> None:
        self.anchor, self._rewriter = anchor, rewriter

    def __call__(self, source: Source) -> Word:
        return Word(self, source)

    def literal(self, number: float, type: Attribute = i32) -> Word:
        held = required_type(literal_attribute(0, type), self.anchor)
        return self(literal_attribute(fit(number, held), type))

    def insert(self, op: ArrayOp) -> ArrayOp:
        insert = self._rewriter.insert if self._rewriter else Rewriter.insert_op
        insert(locate(op, self.anchor), InsertPoint.before(self.anchor))
        return op

    def op(self, name: str, sources: list[Word], type: Attribute, kind: str = "") -> Word:
        op = op_class(name).build([each.source for each in sources], [predicated(type)], kind=kind)
        if not op.operands and not op.definition.traps and (compute := evaluator_of(op)):
            return self.literal(compute(*(each.known for each in sources)), type)
        return self(self.insert(op).result)


class Word:
    """A value or a literal whose operators emit ops. `>>` keeps the sign; numbers take its type."""

    def __init__(self, build: Builder, source: Source) -> None:
        self.build, self.source = build, source
        type = source_type(source, build.anchor)
        assert type is not None
        self.type = type

    @property
    def known(self) -> Payload | None:
        """The payload of a literal."""
        return None if isinstance(self.source, SSAValue) else constant_of(self.source)

    @property
    def value(self) -> SSAValue:
        """As a value of the graph, for which a literal takes an op."""
        if isinstance(self.source, SSAValue):
            return self.source
        return self.build.insert(ConstantOp.build([self.source], [predicated(self.type)])).result

    def like(self, other: Operand) -> Word:
        return other if isinstance(other, Word) else self.build.literal(other, self.type)

    def op(self, name: str, *others: Operand) -> Word:
        sources = [self, *map(self.like, others)]
        if name in RIGHT_IDENTITIES:
            neutral = self.like(RIGHT_IDENTITIES[name]).known
            if sources[1].known == neutral:
                return self
            if self.known == neutral and op_class(name).definition.commutative:
                return sources[1]
        return self.build.op(name, sources, self.type)

    def test(self, kind: str, other: Operand) -> Word:
        return self.build.op("icmp", [self, self.like(other)], i1, kind)

    def where(self, condition: Word, otherwise: Operand) -> Word:
        """This value where `condition` holds."""
        return self.build.op("sel", [condition, self, self.like(otherwise)], self.type)

    def as_word(self) -> Word:
        """The same bits as an i32, with zeros above them."""
        if self.type == f32:
            return self.build.op("cast", [self], i32, "bitcast")
        return self if self.type == i32 else self.build.op("zext", [self], i32)

    def as_float(self) -> Word:
        return self.build.op("cast", [self], f32, "bitcast")

    def shift_right(self, amount: Operand) -> Word:
        """Shifts zeros in."""
        return self.op("lshr", amount)

    def __add__(self, other: Operand) -> Word:
        return self.op("fadd" if self.type == f32 else "add", other)

    def __sub__(self, other: Operand) -> Word:
        return self.op("fsub" if self.type == f32 else "sub", other)

    def __rsub__(self, other: float) -> Word:
        return self.like(other) - self

    def __mul__(self, other: Operand) -> Word:
        return self.op("fmul" if self.type == f32 else "mul", other)

    def __and__(self, other: Operand) -> Word:
        return self.op("and", other)

    def __or__(self, other: Operand) -> Word:
        return self.op("or", other)

    def __xor__(self, other: Operand) -> Word:
        return self.op("xor", other)

    def __lshift__(self, other: Operand) -> Word:
        return self.op("shl", other)

    def __rshift__(self, other: Operand) -> Word:
        return self.op("ashr", other)
