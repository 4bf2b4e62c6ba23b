"""How far the floats of a compiled program may rightly be from those of its source."""

from __future__ import annotations

import sys
from collections.abc import Iterable

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ...analysis.writes import ops_run_by
from ...dialects.functions import Function, callee_of, functions_of
from ...dialects.llvm import flags_of
from ...dialects.semantics import meaning_of, value_type
from ...execution.comparison import ROUNDING_TOLERANCE
from ...target.special import EXACT_FUNCTIONS, SPECIAL_FUNCTIONS

_POWERS = {"pow", "powi", "fpowi"}
_INEXACT = {*SPECIAL_FUNCTIONS, *_POWERS} - EXACT_FUNCTIONS
_ONLY_THE_SIGN_OF_ZERO = sys.float_info.min


def tolerance_for(
    module: ModuleOp,
    function: Function,
    fast_math: bool,
    native_uses: Iterable[str] | None,
    word_bits: int = 64,
) -> float:
    """`native_uses` are the symbols that a native reference reaches, if there is one.

    They may name a function that clang has optimized away, such as the `pow` of `pow(x, 2)`.
    """
    ops, defined = ops_run_by(module, function), functions_of(module)
    names = {meaning.name for op in ops if (meaning := meaning_of(op))}
    names |= {op.name.rpartition(".")[2] for op in ops}
    called = {*filter(None, map(callee_of, ops)), *(native_uses or ())} - defined.keys()
    for name in called:
        plain = name.split(".")[1] if name.startswith("llvm.") else name
        names |= {plain, plain.removesuffix("f")}
    # Only the native code has escaped the rewrites of clang that the other flags allow.
    allowed = {"reassoc", "fast", *(() if native_uses is None else ("contract", "arcp", "afn"))}
    flags = _flags_in(ops)
    # The interpreter and the array share each function's formula, but for whole powers, and for an
    # array that has no doubles.
    inexact = _POWERS if native_uses is None and word_bits == 64 else _INEXACT
    if fast_math or names & inexact or flags & allowed:
        return _rounding_tolerance(ops)
    if native_uses is not None and "fmuladd" in names:  # it may be fused there
        return _rounding_tolerance(ops)
    is_sign_open = "nsz" in flags or names & {"fmin", "fmax"}  # C lets fmax(0, -0) be either
    return _ONLY_THE_SIGN_OF_ZERO if native_uses is not None and is_sign_open else 0.0


def _rounding_tolerance(ops: Iterable[Operation]) -> float:
    """One rounding of a half is more than `ROUNDING_TOLERANCE`, so eight are allowed for."""
    types = {value_type(type) for op in ops for type in op.result_types}
    halves = (2.0 ** (3 - type.fraction_bits) for type in types if type and type.is_half)
    return max(halves, default=ROUNDING_TOLERANCE)


def _flags_in(ops: Iterable[Operation]) -> set[str]:
    return {flag for op in ops if meaning_of(op) for flag in flags_of(op)}
