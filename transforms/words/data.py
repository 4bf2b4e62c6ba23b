"""Refuses 64-bit data: integers that are computed past a word, and then kept or divided."""

from __future__ import annotations

from xdsl.ir import Operation, SSAValue

from ...analysis.ranges import Interval
from ...dialects.neura import AccessOp, ArrayOp, producer_of
from ...dialects.semantics import constant_of, operation_of
from .demands import SHIFTS
from .high_words import HighWords, is_splat
from .host import address_weight
from .width import WORD, too_wide

_HINT = "use a type of at most 32 bits"
_SMALL = Interval(-(2**16), 2**16)


def _producers(values: list[SSAValue]) -> list[ArrayOp]:
    return [op for op in map(producer_of, values) if op is not None]


def _moves_bytes(op: ArrayOp, highs: HighWords) -> bool:
    """Whether an op is one with which compilers copy, fill and pack narrower data."""
    if (name := operation_of(op)) in SHIFTS:
        return (constant_of(op.operands[1]) or 1) % 8 == 0
    is_move = isinstance(op, AccessOp) or name in ("sel", "and", "or", "xor")
    return is_move or is_splat(op, highs.ranges)


def _counts(op: ArrayOp, highs: HighWords) -> bool:
    """Whether an op is part of a count, which goes by small steps."""
    if (name := operation_of(op)) not in ("add", "sub"):
        return name == "sel"
    return any(_SMALL.holds(highs.ranges.of(operand)) for operand in op.operands)


def refuse_wide_data(value: SSAValue, user: Operation, how: str, highs: HighWords) -> None:
    """For a value that outlasts its expression, as `how` says. Only a few kinds may be wide."""
    if how != "carried" and address_weight(value):
        raise too_wide(user, f"an address is {how} as a 64-bit integer")
    ops = _producers(highs.behind([value]))
    if value in highs.webs.indices or all(_counts(op, highs) for op in ops):
        return
    if culprit := next((op for op in ops if not _moves_bytes(op, highs)), None):
        what = f"this '{operation_of(culprit)}' gives an integer of over {WORD} bits that is {how}"
        raise too_wide(culprit, what, _HINT)


def refuse_wide_division(op: ArrayOp, highs: HighWords) -> None:
    """An index may be taken to fit, and checked as the kernel runs. A product of data may not."""
    webs = highs.webs
    for part in _producers(highs.behind(op.operands)):
        if operation_of(part) in ("mul", "shl") or part.result not in webs.indices:
            for source in webs.slice([part.result]):
                maker = producer_of(source)
                is_large = not _SMALL.holds(Interval(*[constant_of(source) or 0] * 2))
                is_data = maker and maker.operands and not webs.sources(source)
                if is_large or is_data:
                    what = f"this '{operation_of(op)}' takes an integer of over {WORD} bits"
                    raise too_wide(op, what, _HINT)
