"""One unsigned comparator for all comparisons, minima and maxima, of integers and of floats."""

from __future__ import annotations

from amaranth.hdl import Cat, Mux, Value

from ...target.ops import OPS, evaluator
from ...target.types import F32, I1, I32, Signature
from .floats import is_nan, is_zero
from .stages import Stages, any_of

_OUTCOMES = {"less": (0, 1), "equal": (0, 0), "greater": (1, 0), "unordered": (float("nan"), 0)}
"""Sources that give each outcome."""


def _holds(name: str, kind: str, outcome: str) -> bool:
    """Whether a comparison is true on an outcome. The op table knows."""
    if name not in ("icmp", "fcmp") or (name, outcome) == ("icmp", "unordered"):
        return False
    type = F32 if name == "fcmp" else I32
    return bool(evaluator(name, Signature((type, type), I1, kind))(*_OUTCOMES[outcome]))


def comparator(stages: Stages, a: Value, b: Value) -> Value:
    stages.step(2)
    is_float = stages.runs_where(lambda name, _: OPS[name].domain == "float")
    is_signed = stages.runs_where(lambda name, kind: (kind or name).startswith("s"))
    sign_bit = Mux(stages.common.msb == 0, 1, 1 << len(a) - 1)

    def key(word: Value) -> Value:
        """An unsigned number with the value's place in the order, in which -0 is below +0."""
        as_float = Cat(Mux(word[31], ~word[:31], word[:31]), ~word[31])
        return Mux(is_float, as_float, word ^ Mux(is_signed, sign_bit, 0))

    w = stages.wires(a=a, b=b, a_key=key(a), b_key=key(b), a_is_nan=is_nan(a))
    w.unordered = is_float & (w.a_is_nan | is_nan(b))
    w.zeros = is_float & is_zero(a) & is_zero(b)
    stages.step(4)
    w.below, w.same = w.a_key < w.b_key, w.a_key == w.b_key
    stages.step(2)
    w.equal = ~w.unordered & (w.same | w.zeros)
    w.less = ~w.unordered & ~w.equal & w.below
    w.greater = ~w.unordered & ~w.equal & ~w.below

    def is_true_by(outcome: str) -> Value:
        return getattr(w, outcome) & stages.runs_where(
            lambda name, kind: _holds(name, kind, outcome)
        )

    takes_a = Mux(
        w.unordered,
        w.a_is_nan == stages.runs("minimum", "maximum"),
        w.below == stages.runs("smin", "umin", "fmin"),
    )
    truth = any_of([is_true_by(outcome) for outcome in _OUTCOMES])
    return Mux(stages.runs("icmp", "fcmp"), truth, Mux(takes_a, w.a, w.b))
