"""--expand-math"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import builtin, cf
from xdsl.dialects.builtin import IntegerType, ModuleOp, VectorType, i32
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ...dialects import llvm
from ...dialects.context import array_of
from ...dialects.functions import callee_of, functions_of, functions_to_compile
from ...dialects.location import locate
from ...dialects.neura import ArrayOp, op_class
from ...dialects.semantics import (
    Meaning,
    constant_of,
    library_meaning,
    meaning_of,
    required_type,
)
from ...target.array import Array
from ...target.math_functions.formulas import domain_of, formula_of, whole_power
from ...target.math_functions.terms import Formula, Step
from ...target.ops import OPS, evaluator
from ...target.special import SPECIAL_FUNCTIONS
from ...target.types import Signature
from .emitter import Emitter, Value, stock_name
from .integer_ops import EXPANSIONS, expand_integer_op

_LARGEST_PRODUCT = 16
"""Up to this constant exponent, a power is cheaper as products."""


def expand_math(unit: Operation, array: Array) -> None:
    """Expands the math functions in one function or kernel that the array has no unit for."""
    module = unit.get_toplevel_object()
    defined = functions_of(module) if isinstance(module, ModuleOp) else {}
    for op in list(unit.walk()):
        callee = callee_of(op)
        if op.name in EXPANSIONS:
            expand_integer_op(op)
        elif callee and callee not in defined:
            _expand_named(op, callee, array)
        elif op.name.startswith(("llvm.intr.", "math.")) and meaning_of(op) is None:
            _expand_named(op, op.name.rpartition(".")[2], array)
        elif (
            not isinstance(op, ArrayOp)
            and (meaning := meaning_of(op))
            and meaning.name in SPECIAL_FUNCTIONS
            and not array.supports(meaning.name)
        ):
            emit = Emitter(op)
            emit.replace(_expanded(meaning.name, emit.operands, array))


def _expand_named(op: Operation, name: str, array: Array) -> None:
    """Expands a call of the C library, or an intrinsic with the name of one of its functions."""
    emit, meaning = Emitter(op), library_meaning(name, op)
    if meaning is None:
        return
    x, *others = emit.operands
    takes_integer = any(other.is_float != x.is_float for other in others)
    if takes_integer or (meaning.name in SPECIAL_FUNCTIONS and not array.supports(meaning.name)):
        found = _expanded(meaning.name, [x, *others], array)
    elif stock := stock_name(meaning):
        found = x.op(stock, *others)
    else:
        found = emit.value(op_class(meaning.name).build(op.operands, op.result_types))
    result = llvm.scalar_of(op.results[0].type)
    is_converted = found.is_float and isinstance(result, IntegerType)
    emit.replace(found.cast("fptosi", result) if is_converted else found)


def _expanded(name: str, arguments: list[Value], array: Array) -> Value:
    x, anchor = arguments[0], arguments[0].emit.anchor
    types = tuple(required_type(argument.ssa, anchor).element for argument in arguments)
    known = [constant_of(argument.ssa) for argument in arguments]
    if name in OPS and all(isinstance(payload, int | float) for payload in known):
        return x.like(evaluator(name, Signature(types, types[0]))(*known))
    if name == "pow" and known[1] in range(-_LARGEST_PRODUCT, _LARGEST_PRODUCT + 1):
        n = int(known[1] or 0)
        if n in (0, 1):
            return x if n else x.like(1)
        return _written(whole_power(n, types[0], array.word_bits), [x])
    if domain := domain_of(name, types[0]):
        _require(_written(domain[0], [x]), domain[1])
    formula = formula_of(name, types, array.word_bits)
    return _written(formula, [_spread(argument, x) for argument in arguments])


def _spread(value: Value, model: Value) -> Value:
    """`value` in as many lanes as `model`. A vector `powi` has one exponent for all."""
    type, emit = llvm.shaped_like(model.type, llvm.scalar_of(value.type)), value.emit
    if type == value.type:
        return value
    vector = emit.constant(0, type)
    for lane in range(llvm.lanes_of(type)):
        index = emit.constant(lane, i32)
        vector = emit.value(llvm.InsertElementOp.of(vector.ssa, index.ssa, value.ssa))
    return vector


def _where_used(condition: Value) -> Value:
    """`condition`, or true if a select drops the result of its anchor.

    clang makes `fabs(x) < 1e6 ? sin(x) : 0` a call for every x and a select, which must not stop
    a run that the source would finish.
    """
    anchor = op = condition.emit.anchor
    while use := op.results[0].get_unique_use():
        op, meaning = use.operation, meaning_of(use.operation)
        if meaning is None or OPS[meaning.name].traps or op.parent is not anchor.parent:
            break
        if meaning.name.startswith("vector.") or meaning.kind == "bitcast":  # lanes may mix
            break
        if meaning.name == "sel" and use.index and op.operands[0].type == condition.type:
            emit = Emitter(op)
            chosen = emit.operands[0]
            condition = emit(condition.ssa) | (~chosen if use.index == 1 else chosen)
    return condition


def _require(condition: Value, message: str) -> None:
    origin, condition = condition.emit.anchor, _where_used(condition)
    emit, lanes = condition.emit, [condition]
    if isinstance(condition.type, VectorType):
        indices = (emit.constant(lane, i32) for lane in range(llvm.lanes_of(condition.type)))
        lanes = [emit.value(llvm.ExtractElementOp.of(condition.ssa, k.ssa)) for k in indices]
    for lane in lanes:
        locate(emit.insert(cf.AssertOp(lane.ssa, message)), origin)


def _written(formula: Formula, arguments: Sequence[Value]) -> Value:
    """Writes a formula's steps as ops, which work on each lane if the arguments are vectors."""
    values = list(arguments)
    for step in formula:
        values.append(_step(step, [values[number] for number in step.sources], arguments[0]))
    return values[-1]


def _step(step: Step, sources: Sequence[Value], model: Value) -> Value:
    held, kind = step.signature.result, step.signature.kind
    element = getattr(builtin, str(held)) if held.kind == "float" else IntegerType(held.bits)
    if not sources:
        return model.emit.constant(step.payload, llvm.shaped_like(model.type, element))
    first, *others = sources
    if step.name in ("icmp", "fcmp"):
        return first.test(kind, *others)
    if step.name == "sel":
        return others[0].where(first, others[1])
    name = stock_name(Meaning(step.name, kind))
    assert name
    is_cast = step.name in ("cast", "sext", "zext")
    return first.cast(name.removeprefix("arith."), element) if is_cast else first.op(name, *others)


@dataclass(frozen=True)
class ExpandMath(ModulePass):
    """Expands exp, log, sqrt and their kin into plain arithmetic, unless the array has a
    `call-<name>` unit. It also expands the arith ops that the array lacks, such as floordivsi.

    math.floor %x    ->    %r = (|%x| + 2^23 - 2^23, with the sign of %x); %r > %x ? %r - 1 : %r
    """

    name = "expand-math"

    function: str | None = None
    """The function to work on. By default `kernel`, or if there is none, all but `main`."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in functions_to_compile(op, self.function):
            expand_math(function, array_of(ctx))
