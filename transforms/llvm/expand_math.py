"""--expand-math"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import IntegerType, ModuleOp, f32, f64
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from neura.dialects import llvm
from neura.dialects.context import array_of
from neura.dialects.functions import callee_of, functions_of, functions_to_compile
from neura.dialects.location import error_at
from neura.dialects.neura import ArrayOp
from neura.dialects.semantics import Meaning, constant_of, library_meaning, meaning_of
from neura.target.array import Array
from neura.transforms.llvm.emitter import Emitter, Value, stock_name
from neura.transforms.llvm.integer_ops import EXPANSIONS, expand_integer_op
from neura.transforms.llvm.math_functions import exact, exponential, trigonometric

_IN_OWN_TYPE: dict[str, Callable[..., Value]] = {
    "ceil": exact.ceil,
    "copysign": exact.copysign,
    "floor": exact.floor,
    "round": exact.round_away,
    "roundeven": exact.roundeven,
    "trunc": exact.trunc,
}
_IN_DOUBLE: dict[str, Callable[..., Value]] = {
    "acos": trigonometric.acos,
    "asin": trigonometric.asin,
    "atan": trigonometric.atan,
    "atan2": trigonometric.atan2,
    "cbrt": exponential.cbrt,
    "cos": trigonometric.cos,
    "cosh": exponential.cosh,
    "erf": trigonometric.erf,
    "exp": exponential.exp,
    "exp10": exponential.exp10,
    "exp2": exponential.exp2,
    "expm1": exponential.expm1,
    "fma": exact.fma,
    "fmod": exact.fmod,
    "hypot": exponential.hypot,
    "log": exponential.log,
    "log10": exponential.log10,
    "log1p": exponential.log1p,
    "log2": exponential.log2,
    "pow": exponential.power,
    "rsqrt": lambda x, single: 1 / exponential.sqrt(x, single),
    "sin": trigonometric.sin,
    "sinh": exponential.sinh,
    "sqrt": exponential.sqrt,
    "tan": trigonometric.tan,
    "tanh": exponential.tanh,
}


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
            and _needs_expanding(meaning, array)
        ):
            emit = Emitter(op)
            emit.replace(_call(meaning, emit.operands, array))


def _needs_expanding(meaning: Meaning, array: Array) -> bool:
    is_special = meaning.name in _IN_DOUBLE or meaning.name in _IN_OWN_TYPE
    return is_special and not (array.supports(meaning.name) and stock_name(meaning))


def _expand_named(op: Operation, name: str, array: Array) -> None:
    """Expands a call of the C library, or an intrinsic with the name of one of its functions."""
    emit, meaning = Emitter(op), library_meaning(name, op)
    if meaning is None:
        return
    arguments, result = emit.operands, llvm.scalar_of(op.results[0].type)
    x = arguments[0]
    if meaning.name == "ldexp":
        emit.replace(exponential.ldexp(_widened(x), arguments[1]).cast("truncf", result))
        return
    if meaning.name == "pow" and not arguments[1].is_float:
        known = constant_of(arguments[1].ssa)
        arguments[1] = (
            x.like(known) if isinstance(known, int) else arguments[1].cast("sitofp", result)
        )
    found = _call(meaning, arguments, array)
    is_converted = found.is_float and isinstance(result, IntegerType)
    emit.replace(found.cast("fptosi", result) if is_converted else found)


def _widened(x: Value) -> Value:
    known = constant_of(x.ssa)
    return x.emit.constant(known, f64) if isinstance(known, float) else x.cast("extf", f64)


def _call(meaning: Meaning, arguments: list[Value], array: Array) -> Value:
    x, *others = arguments
    if not _needs_expanding(meaning, array):
        return x.op(stock_name(meaning) or "", *others)
    type = llvm.scalar_of(x.type)
    if type not in (f32, f64):
        raise error_at(x.emit.anchor, f"'{meaning.name}' is expanded for f32 and f64, not {type}")
    if meaning.name in _IN_OWN_TYPE:
        return _IN_OWN_TYPE[meaning.name](*arguments)
    return _IN_DOUBLE[meaning.name](*map(_widened, arguments), type == f32).cast("truncf", type)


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
