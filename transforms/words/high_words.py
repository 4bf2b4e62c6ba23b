"""Computes the high words of a kernel's integers, where intervals do not show them to be idle."""

from __future__ import annotations

from collections.abc import Iterable

from xdsl.dialects.builtin import i32
from xdsl.ir import BlockArgument, Operation, SSAValue
from xdsl.rewriter import Rewriter

from ...analysis.alias_classes import with_class_of
from ...analysis.block_ranges import BlockRanges, integer_bits
from ...dialects.location import locate
from ...dialects.neura import (
    AccessOp,
    ArrayOp,
    BranchOp,
    KernelOp,
    LoadIndexedOp,
    StoreIndexedOp,
    YieldOp,
    producer_of,
)
from ...dialects.semantics import constant_of, operation_of
from ...target.math_functions.words import high_product
from ..llvm.emitter import Emitter, Value
from . import double_words
from .demands import DIVISIONS, SHIFTS, Webs
from .double_words import EXTREMES, HIGH_WORDS, Pair, word
from .host import word_of
from .width import SIGNED, UNSIGNED, WORD, is_wide, too_wide


def word_access(access: AccessOp, number: int, stored: SSAValue | None = None) -> AccessOp:
    """A load or store of one word of a wider access. Memory is little-endian."""
    layout = access.layout(access.strides, access.offset + number * WORD // 8)
    address = access.sources[access.base_position :]
    if stored is None:
        return with_class_of(access, LoadIndexedOp.build(address, [i32], layout))
    return with_class_of(access, StoreIndexedOp.build([stored, *address], (), layout))


def _low_zeros(value: SSAValue, depth: int = 4) -> int:
    """How many low bits are 0 for certain."""
    if isinstance(number := constant_of(value), int):
        return (number & -number).bit_length() - 1 if number else 64
    name = operation_of(op) if depth and (op := producer_of(value)) else ""
    if name not in ("add", "sub", "or", "and", "mul", "shl") or op is None:
        return 0
    a, b = (_low_zeros(operand, depth - 1) for operand in op.operands)
    if name == "shl":
        return a + max(0, constant_of(op.operands[1]) or 0)
    return a + b if name == "mul" else max(a, b) if name == "and" else min(a, b)


def is_splat(op: ArrayOp, ranges: BlockRanges) -> bool:
    """Whether a product puts one number in both words, as `memset` does with its byte."""
    if operation_of(op) != "mul" or not (factor := constant_of(op.operands[1])):
        return False
    (high, low), other = divmod(factor, 1 << WORD), ranges.of(op.operands[0])
    return bool(high == low and other.low >= 0 and other.high * low <= UNSIGNED.high)


class HighWords:
    """The low word of a value stays the value itself, until --narrow-to-words retypes it."""

    def __init__(self, unit: Operation, webs: Webs, ranges: BlockRanges) -> None:
        self.unit, self.webs, self.ranges = unit, webs, ranges
        self._highs: dict[SSAValue, SSAValue] = {}

    def fits(self, value: SSAValue) -> bool:
        """Whether the high word follows from the low one, or is a constant."""
        low, high = found = self.ranges.of(value)
        return SIGNED.holds(found) or low // (1 << WORD) == high // (1 << WORD)

    def behind(self, values: Iterable[SSAValue]) -> list[SSAValue]:
        """The values whose high words have to be computed, for these to have theirs."""
        found = list(seen := dict.fromkeys(value for value in values if not self.fits(value)))
        for value in found:
            for source in self._read(value):
                if source not in seen and not self.fits(source):
                    seen[source] = None
                    found.append(source)
        return found

    def _read(self, value: SSAValue) -> list[SSAValue]:
        """The sources whose high words go into that of a value."""
        if (op := producer_of(value)) is None or (name := operation_of(op)) not in SHIFTS:
            return self.webs.sources(value)
        is_far = name == "shl" and (constant_of(op.operands[1]) or 0) >= WORD
        return [] if is_far else [op.operands[0]]

    def pair(self, value: SSAValue, emit: Emitter) -> Pair:
        """Both words, for use at the emitter's place. A high word that is not read is left 0."""
        low, found = self.low(value, emit), self.ranges.of(value)
        if value in self._highs:
            return Pair(low, word(emit(self._highs[value])))
        if found.low < 0 <= found.high and SIGNED.holds(found):
            return Pair(low, low >> WORD - 1)
        return Pair(low, word(low.like(found.low // (1 << WORD) if self.fits(value) else 0)))

    def low(self, value: SSAValue, emit: Emitter) -> Value:
        if _low_zeros(value) >= WORD:
            return word(emit.constant(0, i32))
        if isinstance(number := constant_of(value), int):
            return word(emit.constant(number, i32))
        return word(emit(value).resize(WORD))

    def compute(self, values: Iterable[SSAValue]) -> None:
        """Adds the ops, block arguments and operands for the high words of what `behind` gave."""
        wanted, merges = set(values), list[BlockArgument]()
        for block in self.webs.flow.blocks:
            for argument in [argument for argument in block.args if argument in wanted]:
                self._highs[argument] = self._add_argument(argument)
                merges.append(argument)
            for op in [op for op in block.ops if wanted.intersection(op.results)]:
                if not isinstance(op, ArrayOp) or integer_bits(op.result) > 2 * WORD:
                    raise too_wide(op, f"'{op.name}' gives an {op.results[0].type}")
                assert op.next_op is not None
                self._highs[op.result] = self._high(op, Emitter(op.next_op)).ssa
        for argument in merges:
            self._feed(argument)

    def _add_argument(self, argument: BlockArgument) -> SSAValue:
        if argument.block.prev_block:
            return argument.block.insert_arg(i32, len(argument.block.args))
        kernel = self.unit
        assert isinstance(kernel, KernelOp)
        high = word_of(kernel.operands[argument.index], kernel, WORD)
        return kernel.add_operand(high, is_carried=argument in kernel.iter_args)

    def _feed(self, argument: BlockArgument) -> None:
        for use in list(argument.block.uses):
            branch = use.operation
            assert isinstance(branch, BranchOp)
            passed = branch.arguments(use.index)
            high = self.pair(passed[argument.index], Emitter(branch)).high
            branch.set_arguments(use.index, [*passed, high.ssa])
        if isinstance(kernel := self.unit, KernelOp) and argument in kernel.iter_args:
            for end in kernel.ends:
                nexts = end.iter_args_next
                high = self.pair(nexts[kernel.iter_args.index(argument)], Emitter(end)).high
                # A copy, since results are matched to iter_args by their next values.
                copy = high.emit(high.ssa).op("ori", high.emit(high.ssa).like(0))
                if (number := constant_of(copy.ssa)) is not None:
                    copy = Emitter(end).constant(number, i32)
                Rewriter.replace_op(end, locate(YieldOp([*nexts, copy.ssa], end.outputs), end))

    def operands(self, op: ArrayOp, emit: Emitter) -> list[Pair]:
        """The pairs of an op's wide operands. An op that reads them unsigned gets them so."""
        pairs = [self.pair(each, emit) for each in op.operands if is_wide(each)]
        bits = max(map(integer_bits, op.operands))
        if bits < 2 * WORD and operation_of(op) in ("lshr", "zext"):
            pairs[0] = Pair(pairs[0].low, pairs[0].high & (1 << bits - WORD) - 1)
        return pairs

    def _high(self, op: ArrayOp, emit: Emitter) -> Value:
        """For a type of under 64 bits, the high word is sign-extended."""
        spare = 2 * WORD - integer_bits(op.result)
        return word(self._high_bits(op, emit)) << spare >> spare

    def _high_bits(self, op: ArrayOp, emit: Emitter) -> Value:
        name = operation_of(op)
        if isinstance(op, AccessOp) and integer_bits(op.result) == 2 * WORD:
            return emit(locate(emit.insert(word_access(op, 1)), op).result)
        if name in ("fptosi", "fptoui"):
            return double_words.high_of_float(emit(op.operands[0]), self.low(op.result, emit))
        if name in DIVISIONS:  # its operands fit, or the run has stopped
            low = self.low(op.result, emit)
            if name != "div":
                return low >> WORD - 1 if name == "rem" else low.like(0)
            # The least integer over -1 wraps, so the sign comes from the operands too.
            top, bottom = (self.low(operand, emit) for operand in op.operands)
            return ((top ^ bottom) & low) >> WORD - 1
        if is_splat(op, self.ranges):
            return self.low(op.result, emit)
        if name not in (*HIGH_WORDS, *EXTREMES, "sel", "abs", "sext", "zext", "trunc"):
            raise too_wide(op, f"'{op.name}' gives an {op.result.type} whose high bits matter")
        a, *others = self.operands(op, emit)
        if name == "sel":
            return a.high.where(emit(op.operands[0]), others[0].high)
        if not others:
            return double_words.absolute(a).high if name == "abs" else a.high
        if name in EXTREMES:
            return double_words.extreme(name, a, others[0]).high
        if name == "mul" and all(SIGNED.holds(self.ranges.of(each)) for each in op.operands):
            return high_product(a.low, others[0].low, is_signed=True)
        return HIGH_WORDS[name](a, others[0])
