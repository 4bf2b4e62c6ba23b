"""--split-wide-integers"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import cf
from xdsl.dialects.builtin import UnitAttr, i32
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import Rewriter

from ...analysis.block_ranges import BlockRanges, Flow, integer_bits, operation_of
from ...analysis.ranges import Interval
from ...dialects.context import array_of
from ...dialects.location import locate
from ...dialects.neura import (
    AccessOp,
    ArrayOp,
    CounterOp,
    KernelOp,
    YieldOp,
    is_dataflow,
    op_class,
)
from ...dialects.semantics import constant_of
from ...dialects.xdsl_internals import ops_under
from ...target.array import Array
from ..accelerated_pass import AcceleratedPass
from ..dataflow.dead_code import remove_dead_ops
from ..editing import erase_unreachable_blocks
from ..llvm.emitter import Emitter, Value
from ..lowering.arith_to_neura import ARITHMETIC
from ..patterns import apply_patterns
from . import double_words, host
from .data import refuse_wide_data, refuse_wide_division
from .demands import DIVISIONS, Webs, reading, whole_operands
from .double_words import EXTREMES, Pair
from .high_words import HighWords, word_access
from .width import KEY, LOW_WORDS, SIGNED, UNSIGNED, WORD, check_word_width, is_wide, too_wide

_SIZES = [SIGNED, *(Interval(-(2**k), 2**k - 1) for k in (29, 24))]
"""What the host may hold sizes to, the most generous first."""

_AS_UNSIGNED = {"div": "udiv", "rem": "urem", "ashr": "lshr", "smin": "umin", "smax": "umax"}
_CHECKED = (*DIVISIONS, "sitofp", "uitofp")
"""These have no form on pairs, so the kernel asserts that their operands fit."""


def _rebase(counter: CounterOp) -> None:
    """A counter whose literal bounds are beyond a word counts from 0, and an add makes up."""
    lower, upper, step = map(constant_of, counter.operands)
    if all(SIGNED.holds(Interval(end, end)) for end in (lower or 0, upper or 0, step or 0)):
        return
    if lower is None or upper is None or max(upper - lower, step or 0) > SIGNED.high:
        raise too_wide(counter, f"this loop counts to 2^{WORD - 1} or beyond")
    assert counter.next_op is not None
    before, index, uses = Emitter(counter), counter.result, list(counter.result.uses)
    bounds = (before.constant(end, index.type).ssa for end in (0, max(0, upper - lower)))
    counter.sources = [*bounds, counter.step]
    moved = Emitter(counter.next_op)(index) + lower
    for use in uses:
        if use.operation.name != "neura.extract_predicate":
            use.operation.operands[use.index] = moved.ssa


def _lower_new_ops(unit: Operation) -> None:
    new = [op for op in ops_under(unit) if op.dialect_name() in ("arith", "cf")]
    apply_patterns(unit, *ARITHMETIC, ops=new)


class _Splitter:
    def __init__(self, unit: Operation, array: Array) -> None:
        self.unit, self.kernel = unit, unit if isinstance(unit, KernelOp) else None
        self.flow = Flow(unit, (array.memory.capacity or 2**WORD) * len(array.fabrics))
        self.webs = Webs(self.flow)
        self.readers = [
            op
            for block in self.flow.blocks
            for op in block.ops
            if isinstance(op, ArrayOp) and op.name != "neura.extract_predicate"
            if whole_operands(op)
        ]
        results = self.kernel.results if self.kernel else ()
        self.results = [r for r in results if is_wide(r) and host.is_high_word_read(r)]
        """The results whose high words the host wants."""
        self.ranges = self._bound_sizes()
        self.highs = HighWords(unit, self.webs, self.ranges)

    def _outputs(self, number: int) -> list[SSAValue]:
        """The values that may become a result. With counters, that is its iter_arg if any."""
        assert self.kernel is not None
        ends = [block.last_op for block in self.flow.blocks]
        found = [(end.outputs[number], end) for end in ends if isinstance(end, YieldOp)]
        if self.flow.counters and (output := found[0][0]) in (nexts := found[0][1].iter_args_next):
            is_own = nexts[number : number + 1] == (output,)
            return [self.kernel.iter_args[number if is_own else nexts.index(output)]]
        return [output for output, _ in found]

    def _unproved(self, ranges: BlockRanges) -> list[SSAValue]:
        """The values that are read whole, and are not shown to fit."""
        found = [v for op in self.readers if not reading(op, ranges) for v in whole_operands(op)]
        outputs = (v for result in self.results for v in self._outputs(result.index))
        return found + [value for value in outputs if not SIGNED.holds(ranges.of(value))]

    def _bound_sizes(self) -> BlockRanges:
        """The intervals, once the host checks the arguments that are sizes where that helps."""
        if self.kernel is None:
            return BlockRanges(self.flow, {})
        known = host.passed_ranges(self.kernel)
        bounds = [bound for counter in self.flow.counters for bound in counter.operands]
        held = known | _within(known, bounds, SIGNED)
        ranges = BlockRanges(self.flow, held)
        if unproved := self._unproved(ranges):
            counts = [v for v in self.webs.slice(unproved) if self.flow.is_carried(v)]
            sizes = [v for v in self.webs.slice(unproved) if v in self.webs.indices]
            sizes += [v for v in (*bounds, *counts) if counts]
            sizes += self.webs.slice(
                v
                for op in self.readers
                for v in whole_operands(op)
                if counts and v in self.webs.indices
            )
            held, ranges = self._tightened(
                held, ranges, [v for v in sizes if v in known and is_wide(v)]
            )
        for argument, interval in held.items():
            if interval != known[argument]:
                number = self.kernel.body.blocks[0].args.index(argument)
                host.check_range(self.kernel, number, known[argument], interval)
        return ranges

    def _tightened(
        self, held: dict[SSAValue, Interval], ranges: BlockRanges, sizes: Sequence[SSAValue]
    ) -> tuple[dict[SSAValue, Interval], BlockRanges]:
        """The loosest bounds on the sizes that prove the most."""
        unsigned = ("lshr", "udiv", "urem", "uitofp")
        read = (op.operands[0] for op in self.readers if operation_of(op) in unsigned)
        natural = [value for value in self.webs.slice(read) if value in sizes]
        tries = [held | _within(held, sizes, interval) for interval in _SIZES]
        tries += [each | _within(each, natural, UNSIGNED) for each in tries if natural]
        least, tried = len(self._unproved(ranges)), [held]
        best = held, ranges
        for each in tries:
            if least and each not in tried:
                tried.append(each)
                if (left := len(self._unproved(found := BlockRanges(self.flow, each)))) < least:
                    least, best = left, (each, found)
        return best

    def run(self) -> Operation:
        highs, ranges = self.highs, self.ranges
        ways = {op: reading(op, ranges) for op in self.readers}
        stores = [op for op in self.readers if isinstance(op, AccessOp)]
        outputs = {result: self._outputs(result.index) for result in self.results}
        # A launch with no rounds returns the inits, so even a constant high word is carried.
        returned = (v for values in outputs.values() for v in values if self.flow.is_carried(v))
        carried = [value for value in returned if not SIGNED.holds(ranges.of(value))]
        passed = (source for value in carried for source in self.webs.sources(value))
        needed = [*carried, *highs.behind([*self._unproved(ranges), *passed])]
        for op in (op for op in self.readers if not ways[op] and operation_of(op) in _CHECKED):
            refuse_wide_division(op, highs)
        leaving = [(op.operands[0], op, "stored") for op in stores]
        leaving += [(v, self.unit, "returned") for values in outputs.values() for v in values]
        leaving += [(v, self.unit, "carried") for v in needed if self.flow.is_carried(v)]
        for value, op, how in leaving:
            refuse_wide_data(value, op, how, highs)
        highs.compute(needed)
        replacements = [
            (op, self._unsigned(op) if way else self._on_pairs(op))
            for op, way in ways.items()
            if way != "same"
        ]
        unit = self._return_words(outputs)
        for op, values in replacements:
            Rewriter.replace_op(op, [], [value.ssa for value in values])
        return unit

    def _widened(self, op: ArrayOp, low: Value) -> Value:
        """Stands for an op's result. If that does not fit, its readers have the high word too."""
        if not is_wide(op.result):
            return low
        is_signed = not UNSIGNED.holds(self.ranges.of(op.result))
        return low.resize(integer_bits(op.result), is_signed)

    def _on_words(self, op: ArrayOp, emit: Emitter, name: str, kind: str) -> Value:
        sources = [self.highs.low(each, emit).ssa for each in op.operands]
        type = i32 if is_wide(op.result) else op.result.type
        return emit(emit.insert(op_class(name).build(sources, [type], kind=kind)).result)

    def _unsigned(self, op: ArrayOp) -> list[Value]:
        """For operands that fit a word if they are read as unsigned."""
        emit, name = Emitter(op), operation_of(op)
        if name == "abs":
            return [self._widened(op, self.highs.low(op.operands[0], emit))]
        kind = f"u{op.kind[1:]}" if op.kind.startswith("s") else op.kind
        name = _AS_UNSIGNED.get(name, op.definition.name)
        return [self._widened(op, self._on_words(op, emit, name, kind))]

    def _on_pairs(self, op: ArrayOp) -> list[Value]:
        emit, name = Emitter(op), operation_of(op)
        bits = max(map(integer_bits, whole_operands(op)))
        if isinstance(op, AccessOp) and bits == 2 * WORD:
            for number, half in enumerate(self.highs.pair(op.operands[0], emit)):
                emit.insert(word_access(op, number, half.ssa))
            return []
        known = (*_CHECKED, *EXTREMES, "icmp", "lshr", "ashr", "abs")
        if name not in known or bits > 2 * WORD:
            raise too_wide(op, f"'{op.name}' needs all {bits} bits of an integer")
        a, *others = pairs = self.highs.operands(op, emit)
        if name == "icmp":
            low = double_words.compare(op.kind, a, others[0])
        elif name in EXTREMES:
            low = double_words.extreme(name, a, others[0]).low
        elif name in ("lshr", "ashr"):
            low = double_words.shifted_right(a, others[0].low, name == "ashr")
        elif name in _CHECKED:
            self._assert_fit(op, pairs, emit)
            low = self._on_words(op, emit, op.definition.name, op.kind)
        else:
            low = double_words.absolute(a).low
        return [self._widened(op, low)]

    def _assert_fit(self, op: ArrayOp, pairs: Sequence[Pair], emit: Emitter) -> None:
        is_unsigned = operation_of(op).startswith("u")
        for operand, (low, high) in zip(op.operands, pairs, strict=True):
            if not (UNSIGNED if is_unsigned else SIGNED).holds(self.ranges.of(operand, op)):
                fits = high.test("eq", 0 if is_unsigned else low >> WORD - 1)
                message = f"an operand of '{operation_of(op)}' must fit a word, since {KEY}"
                emit.insert(cf.AssertOp(fits.ssa, message))

    def _return_words(self, outputs: dict[SSAValue, list[SSAValue]]) -> Operation:
        """Has the host extend each wide result, from two words where one is too few."""
        if (kernel := self.kernel) is None:
            return self.unit
        double = [
            result.index
            for result in self.results
            if not all(SIGNED.holds(self.ranges.of(value)) for value in outputs[result])
        ]
        if double:
            for end in self.highs.ends():
                words = [self._high_output(end, k, outputs[kernel.results[k]][0]) for k in double]
                new = YieldOp(end.iter_args_next, [*end.outputs, *words])
                Rewriter.replace_op(end, locate(new, end))
            kernel = host.add_results(kernel, [i32] * len(double))
        highs = dict(zip(double, kernel.results[len(kernel.results) - len(double) :], strict=True))
        for result in filter(is_wide, kernel.results):
            host.extend_result(result, highs.get(result.index))
        return kernel

    def _high_output(self, end: YieldOp, number: int, origin: SSAValue) -> SSAValue:
        assert self.kernel is not None
        carried = list(self.kernel.iter_args) if self.flow.counters else []
        if origin not in carried:
            return self.highs.pair(end.outputs[number], Emitter(end)).high.ssa
        return end.iter_args_next[carried.index(self.highs.pair(origin, Emitter(end)).high.ssa)]


def _within(
    known: dict[SSAValue, Interval], values: Iterable[SSAValue], limit: Interval
) -> dict[SSAValue, Interval]:
    """The intervals of those of the values that are arguments, cut down to `limit`."""
    cut = {value: known[value].within(limit) for value in values if value in known}
    return {value: each if each.low <= each.high else limit for value, each in cut.items()}


@dataclass(frozen=True)
class SplitWideIntegers(AcceleratedPass):
    """On an array with 32-bit words, makes a kernel depend only on the low words of its integers.

    Sums, products and addresses need no more. Comparisons, right shifts and divisions need operands
    that fit, which an interval analysis shows. The host checks the sizes on which the proof rests.
    What remains is computed on pairs of words, but 64-bit data is refused. The types stay, for the
    dependence analysis, until --narrow-to-words.

        %p = mul %a, %b : i64; ashr %p, 32    ->    the high word of %p, from four 16-bit products
    """

    name = "split-wide-integers"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        array = array_of(ctx)
        if array.word_bits > WORD or is_dataflow(unit) or LOW_WORDS in unit.attributes:
            return
        erase_unreachable_blocks(unit.regions[0])
        remove_dead_ops(unit)
        check_word_width(unit, array, but_integers=True)
        if not isinstance(unit, KernelOp) and host.needs_host(unit):
            unit = host.launch_body(unit)
        if isinstance(unit, KernelOp):
            host.pass_sizes(unit)
        for counter in [op for op in ops_under(unit) if isinstance(op, CounterOp)]:
            _rebase(counter)
        _lower_new_ops(unit)
        unit = _Splitter(unit, array).run()
        _lower_new_ops(unit)
        unit.attributes[LOW_WORDS] = UnitAttr()
