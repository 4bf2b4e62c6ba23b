"""Which ops of a kernel read more than the low word of an integer, and what that integer is for."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Literal

from xdsl.ir import BlockArgument, Operation, SSAValue

from ...analysis.block_ranges import BlockRanges, Flow, integer_bits
from ...analysis.ranges import Interval
from ...dialects.neura import AccessOp, AddressingOp, ArrayOp, CounterOp, producer_of
from ...dialects.semantics import constant_of, operation_of
from .host import MODULAR
from .width import SIGNED, UNSIGNED, WORD, is_wide

_READ_LOW_WORDS = (*MODULAR, "trunc", "sext", "zext", "inttoptr", "counter")
SHIFTS = ("shl", "lshr", "ashr")
DIVISIONS = ("div", "rem", "udiv", "urem")
UNSIGNED_OPS = ("lshr", "udiv", "urem", "uitofp")


def whole_operands(op: Operation) -> Sequence[SSAValue]:
    """The operands whose high words an op reads. An address wraps, so it reads none."""
    if not isinstance(op, ArrayOp) or (name := operation_of(op)) in _READ_LOW_WORDS:
        return ()
    operands = list(op.operands)
    if isinstance(op, AddressingOp):
        operands = operands[: op.base_position]
    elif name in SHIFTS:
        amount = constant_of(operands[1])
        is_within_word = isinstance(amount, int) and 0 <= amount <= WORD - _bits_read(op.result)
        operands = [] if is_within_word else operands[:1]
    return [operand for operand in operands if is_wide(operand)]


def _bits_read(value: SSAValue) -> int:
    """How many low bits of a value matter to its users."""

    def read_by(op: Operation) -> int:
        name = operation_of(op) if isinstance(op, ArrayOp) else ""
        if name == "and" and (mask := constant_of(op.operands[1]) or -1) > 0:
            return int(mask).bit_length()
        return integer_bits(op.results[0]) if name == "trunc" else integer_bits(value)

    return max((read_by(use.operation) for use in value.uses), default=0)


def _is_short_shift(op: ArrayOp, ranges: BlockRanges) -> bool:
    """Whether the bits that it shifts in stay above the low word."""
    return Interval(0, integer_bits(op.result) - WORD).holds(ranges.of(op.operands[1], op))


def reading(op: ArrayOp, ranges: BlockRanges) -> Literal["same", "signed", "unsigned", None]:
    """Whether an op gives the same on low words, or does if it reads them as the result says."""
    name, found = operation_of(op), [ranges.of(each, op) for each in whole_operands(op)]
    if isinstance(op, AccessOp) or not op.definition.arithmetic or name == "bitcast":
        return None
    if name in UNSIGNED_OPS:
        # A negative divisor is huge at either width, and so above a dividend that is not negative.
        is_natural = SIGNED.within(UNSIGNED).holds(found[0])
        if is_natural and all(map(SIGNED.holds, found)):
            return "same"
        if name == "lshr" and SIGNED.holds(found[0]) and _is_short_shift(op, ranges):
            return "signed"
    elif all(map(SIGNED.holds, found)):
        return "same"
    return "unsigned" if all(map(UNSIGNED.holds, found)) else None


class Webs:
    """Groups the wide values that ops and branches connect, to tell indices from data."""

    def __init__(self, flow: Flow, sizes: Sequence[SSAValue]) -> None:
        """`sizes` are values that the host takes as indices."""
        self.flow, self._sizes = flow, sizes

    def sources(self, value: SSAValue) -> list[SSAValue]:
        """The wide values that one is computed from."""
        if isinstance(value, BlockArgument):
            return [passed for passed, _ in self.flow.merged.get(value, ())]
        op = producer_of(value)
        return [] if op is None or isinstance(op, AccessOp) else [*filter(is_wide, op.operands)]

    def slice(self, values: Iterable[SSAValue]) -> list[SSAValue]:
        """These and all the wide values behind them."""
        found = list(seen := dict.fromkeys(values))
        for value in found:
            fresh = [source for source in dict.fromkeys(self.sources(value)) if source not in seen]
            seen |= dict.fromkeys(fresh)
            found += fresh
        return found

    @cached_property
    def indices(self) -> set[SSAValue]:
        """The values behind subscripts and counters, and behind what those are compared with."""
        ops = [op for block in self.flow.blocks for op in block.ops]
        seeds = [value for op in ops for value in _positions(op) if is_wide(value)]
        groups = [self.slice(op.operands) for op in ops if len(whole_operands(op)) == 2]
        found, size = set(self.slice([*seeds, *self._sizes])), 0
        while size < (size := len(found)):
            for values in groups:
                if any(v in found and constant_of(v) is None for v in values):
                    found.update(values)
        return found


def _positions(op: Operation) -> Iterator[SSAValue]:
    if isinstance(op, CounterOp):
        yield op.result
    elif isinstance(op, AddressingOp):
        yield from (index for index in op.indices if isinstance(index, SSAValue))
