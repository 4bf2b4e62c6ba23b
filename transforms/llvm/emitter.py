"""Writes arithmetic as Python expressions.

emit = Emitter(op)
x, y = emit.operands
emit.replace((x + y * 2).where(x.test("sgt", 0), 0))
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, TypeAlias, TypeVar

from xdsl.dialects.builtin import AnyFloat, IndexType, IntegerAttr, IntegerType, VectorType, i1, i64
from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects import llvm
from ...dialects.location import locate
from ...dialects.neura import UndefOp, value_type
from ...dialects.semantics import (
    FOREIGN_OPS,
    Meaning,
    constant_of,
    evaluator_of,
    literal_attribute,
    meaning_of,
)
from ...target.arithmetic import Trap, identity_of, wrap

OpT = TypeVar("OpT", bound=Operation)
Operand: TypeAlias = "Value | SSAValue | float"

_FOR_VECTORS = {
    "arith.cmpi": "llvm.icmp",
    "arith.cmpf": "llvm.fcmp",
    "arith.trunci": "llvm.trunc",
    "arith.extsi": "llvm.sext",
    "arith.extui": "llvm.zext",
    **{f"arith.{op}": f"llvm.{op}" for op in ("select", "sitofp", "uitofp", "fptosi", "fptoui")},
}
"""What stands in for the arith ops that xDSL defines on scalars only."""


@cache
def _stock_ops() -> dict[str, Any]:
    """Imported late: most runs emit nothing, and the two dialects are a tenth of their start-up."""
    from xdsl.dialects import arith, math

    return {op.name: op for dialect in (arith.Arith, math.Math) for op in dialect.operations}


@cache
def stock_name(meaning: Meaning) -> str | None:
    """The arith or math op for a row of the op table."""
    names = (name for name, own in reversed(FOREIGN_OPS.items()) if own == meaning)
    return next((name for name in names if name in _stock_ops()), None)


def stock_op(
    name: str,
    operands: Sequence[SSAValue],
    type: Attribute,
    flags: frozenset[str] = frozenset(),
    **properties: Attribute,
) -> Operation:
    """An arith or math op, with those of `flags` that it can carry."""
    if name in _FOR_VECTORS and isinstance(operands[0].type, VectorType):
        return llvm.OPS[_FOR_VECTORS[name]].make(operands, type, properties, flags=flags)
    from xdsl.dialects import arith

    kind = _stock_ops()[name]
    known = kind.get_irdl_definition().properties
    if "overflowFlags" in known:
        overflow = [flag for flag in arith.IntegerOverflowFlag if flag.value in flags]
        properties["overflowFlags"] = arith.IntegerOverflowAttr(overflow)
    if "fastmath" in known:
        fast = [flag for flag in FastMathFlag if flag.value in flags]
        properties["fastmath"] = arith.FastMathFlagsAttr(fast)
    op: Operation = kind.create(operands=operands, result_types=[type], properties=properties)
    return op


class Emitter:
    """Puts new ops just before `anchor`, with its location. A pattern passes its `rewriter`."""

    def __init__(self, anchor: Operation, rewriter: PatternRewriter | None = None) -> None:
        self.anchor, self._rewriter = anchor, rewriter
        self._constants: dict[tuple[Hashable, Attribute], Value] = {}

    @property
    def operands(self) -> list[Value]:
        return [self(operand) for operand in self.anchor.operands]

    def __call__(self, value: SSAValue) -> Value:
        return Value(self, value)

    def insert(self, op: OpT) -> OpT:
        insert = self._rewriter.insert if self._rewriter else Rewriter.insert_op
        insert(locate(op, self.anchor), InsertPoint.before(self.anchor))
        return op

    def value(self, op: Operation) -> Value:
        """The result of a new op, or the scalar constant that it would give."""
        meaning, payloads = meaning_of(op), [constant_of(operand) for operand in op.operands]
        is_known = all(isinstance(payload, int | float) for payload in payloads)
        type = op.results[0].type
        is_plain = isinstance(type, IntegerType | IndexType | AnyFloat) and value_type(type)
        if meaning and is_known and is_plain and (compute := evaluator_of(op)):
            with suppress(Trap):
                constant = self.constant(compute(*payloads), type)
                op.drop_all_references()
                return constant
        return self(self.insert(op).results[0])

    def placeholder(self, type: Attribute) -> SSAValue:
        """A value to pass where none will be read."""
        return (
            self.constant(0, type).ssa
            if value_type(type)
            else self.insert(UndefOp(type)).results[0]
        )

    def constant(self, number: float, type: Attribute) -> Value:
        """A scalar, or a vector with `number` in each lane."""
        element = llvm.scalar_of(type)
        if element == llvm.PTR:
            return self.value(llvm.ZeroOp.make([], type))
        is_float = isinstance(element, AnyFloat)
        payload: Any = float(number) if is_float else wrap(int(number), llvm.bits_of(element))
        key = (identity_of(payload), type)
        if key not in self._constants:
            lanes = (payload,) * llvm.lanes_of(type) if isinstance(type, VectorType) else payload
            literal = literal_attribute(lanes, type)
            self._constants[key] = self.value(stock_op("arith.constant", [], type, value=literal))
        return self._constants[key]

    def replace(self, *values: Value | SSAValue) -> None:
        """Removes the anchor, with `values` in the place of its results."""
        replace = self._rewriter.replace if self._rewriter else Rewriter.replace_op
        replace(self.anchor, [], [v.ssa if isinstance(v, Value) else v for v in values])


class Value:
    """An SSA value whose operators emit ops. `>>` keeps the sign; numbers take its type."""

    def __init__(self, emit: Emitter, ssa: SSAValue) -> None:
        self.emit, self.ssa, self.type = emit, ssa, ssa.type

    @property
    def is_float(self) -> bool:
        return isinstance(llvm.scalar_of(self.type), AnyFloat)

    @property
    def bits(self) -> int:
        """The width of each lane."""
        return llvm.bits_of(llvm.scalar_of(self.type))

    def like(self, other: Operand) -> Value:
        if isinstance(other, Value):
            return other
        if isinstance(other, SSAValue):
            return self.emit(other)
        return self.emit.constant(other, self.type)

    def op(self, name: str, *others: Operand, flags: frozenset[str] = frozenset()) -> Value:
        """The op `name` of the arith dialect, unless it names another."""
        operands = [self.ssa, *(self.like(other).ssa for other in others)]
        qualified = name if "." in name else f"arith.{name}"
        return self.emit.value(stock_op(qualified, operands, self.type, flags))

    def cast(self, name: str, element: Attribute) -> Value:
        type = llvm.shaped_like(self.type, element)
        if type == self.type:
            return self
        return self.emit.value(stock_op(f"arith.{name}", [self.ssa], type))

    def resize(self, bits: int, signed: bool = False) -> Value:
        if isinstance(self.type, IndexType):
            return self.cast("index_cast", i64).resize(bits, signed)
        if self.type == llvm.PTR:
            return self.emit.value(llvm.OPS["llvm.ptrtoint"].make([self.ssa], IntegerType(bits)))
        extension = "extsi" if signed else "extui"
        return self.cast("trunci" if bits < self.bits else extension, IntegerType(bits))

    def as_integer(self) -> Value:
        """The same bits."""
        return self.cast("bitcast", IntegerType(self.bits))

    def test(self, predicate: str, other: Operand) -> Value:
        kind, name = (llvm.FCmpOp, "cmpf") if self.is_float else (llvm.ICmpOp, "cmpi")
        operands = [self.ssa, self.like(other).ssa]
        if llvm.scalar_of(self.type) == llvm.PTR:
            return self.emit.value(kind.of(predicate, operands[0], operands[1]))
        number = IntegerAttr(kind.predicates.index(predicate), i64)
        type = llvm.shaped_like(self.type, i1)
        return self.emit.value(stock_op(f"arith.{name}", operands, type, predicate=number))

    def where(self, condition: Value, otherwise: Operand) -> Value:
        """This value where `condition` holds."""
        operands = [condition.ssa, self.ssa, self.like(otherwise).ssa]
        return self.emit.value(stock_op("arith.select", operands, self.type))

    def unless(self, condition: Value, instead: Operand) -> Value:
        return self.like(instead).where(condition, self)

    def clamp(self, low: float, high: float) -> Value:
        """NaN stays NaN."""
        names = ("maximumf", "minimumf") if self.is_float else ("maxsi", "minsi")
        return self.op(names[0], low).op(names[1], high)

    def shift_right(self, amount: Operand) -> Value:
        """Shifts zeros in."""
        return self.op("shrui", amount)

    def __add__(self, other: Operand) -> Value:
        return self.op("addf" if self.is_float else "addi", other)

    def __sub__(self, other: Operand) -> Value:
        return self.op("subf" if self.is_float else "subi", other)

    def __rsub__(self, other: float) -> Value:
        return self.like(other) - self

    def __mul__(self, other: Operand) -> Value:
        return self.op("mulf" if self.is_float else "muli", other)

    def __truediv__(self, other: Operand) -> Value:
        return self.op("divf", other)

    def __rtruediv__(self, other: float) -> Value:
        return self.like(other) / self

    def __and__(self, other: Operand) -> Value:
        return self.op("andi", other)

    def __or__(self, other: Operand) -> Value:
        return self.op("ori", other)

    def __xor__(self, other: Operand) -> Value:
        return self.op("xori", other)

    def __lshift__(self, other: Operand) -> Value:
        return self.op("shli", other)

    def __rshift__(self, other: Operand) -> Value:
        return self.op("shrsi", other)

    def __invert__(self) -> Value:
        return self ^ -1

    def __neg__(self) -> Value:
        return self.op("negf") if self.is_float else 0 - self

    def __abs__(self) -> Value:
        return self.op("math.absf" if self.is_float else "math.absi")
