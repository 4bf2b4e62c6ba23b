"""--split-wide-integers"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import cf
from xdsl.dialects.builtin import IndexType, UnitAttr, i32
from xdsl.ir import Operation, OpResult, SSAValue
from xdsl.rewriter import Rewriter

from ...analysis.block_ranges import BlockRanges, Flow, integer_bits
from ...analysis.ranges import Interval
from ...dialects import llvm
from ...dialects.context import array_of
from ...dialects.location import locate
from ...dialects.neura import (
    AccessOp,
    ArrayOp,
    CounterOp,
    GepOp,
    KernelOp,
    YieldOp,
    is_dataflow,
    op_class,
    producer_of,
)
from ...dialects.semantics import constant_of, operation_of
from ...dialects.xdsl_internals import ops_under
from ...target.array import Array
from ..accelerated_pass import AcceleratedPass
from ..control.remove_predicated_type import remove_predicated_types
from ..dataflow.dead_code import remove_dead_ops
from ..dataflow.fold_constant import unfold_constants
from ..dataflow.predicated_values import require_lowered
from ..editing import erase_unreachable_blocks, redirect
from ..llvm.emitter import Emitter, Value
from ..lowering.arith_to_neura import ARITHMETIC
from ..patterns import apply_patterns
from . import double_words, host
from .data import refuse_wide_data, refuse_wide_division
from .demands import DIVISIONS, Webs, reading, whole_operands
from .double_words import EXTREMES, Pair
from .high_words import HighWords, word_access
from .sizes import Sizes
from .width import KEY, LOW_WORDS, SIGNED, UNSIGNED, WORD, check_word_width, is_wide, too_wide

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
    redirect((use for use in uses if use.operation.name != "neura.extract_predicate"), moved.ssa)


def _address_behind(value: SSAValue, unit: Operation) -> tuple[SSAValue, SSAValue] | None:
    """The pointer that an integer is computed from, and that pointer as an integer."""
    while (op := producer_of(value)) and operation_of(op) != "ptrtoint":
        weighty = [each for each in op.operands if host.address_weight(each) == 1]
        if not weighty or operation_of(op) == "sel":
            return None
        value = weighty[0]
    if op:
        return op.operands[0], value
    if not isinstance(unit, KernelOp) or value not in (inputs := unit.body.blocks[0].args):
        return None
    passed = host.emitter_for(unit.operands[inputs.index(value)], unit).resize(64)
    pointer = passed.emit.value(llvm.OPS["llvm.inttoptr"].make([passed.ssa], llvm.PTR))
    return unit.add_operand(pointer.ssa), value


def _keep_provenance(cast: ArrayOp, unit: Operation) -> None:
    """A word cannot say which object it points into, so `inttoptr` becomes a `gep`."""
    (address,) = cast.operands
    if host.address_weight(address) != 1 or not (found := _address_behind(address, unit)):
        raise too_wide(cast, "a pointer is made from a 64-bit integer")
    emit = Emitter(cast)
    distance = emit(address).resize(64) - emit(found[1]).resize(64)
    emit.replace(emit.value(GepOp.build([found[0], distance.ssa], [llvm.PTR], GepOp.layout([1]))))


def _lower_new_ops(unit: Operation) -> None:
    new = [op for op in ops_under(unit) if op.dialect_name() in ("arith", "cf")]
    apply_patterns(unit, *ARITHMETIC, ops=new)


class _Splitter:
    def __init__(self, unit: Operation, array: Array) -> None:
        self.unit, self.kernel = unit, unit if isinstance(unit, KernelOp) else None
        self.flow = Flow(unit, array.capacity or 2**WORD * len(array.fabrics))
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
        sizes = (r for r in self.results if isinstance(r.type, IndexType))
        self.webs = Webs(self.flow, [v for size in sizes for v in self._outputs(size.index)])
        self.sizes = Sizes(unit, self.webs, self._unproved)
        self.ranges = self.sizes.ranges
        self.highs = HighWords(unit, self.webs, self.ranges)

    def _outputs(self, number: int) -> list[SSAValue]:
        """The values that may become a result. With counters, that is its iter_arg if any."""
        assert self.kernel is not None
        ends = self.kernel.ends
        if self.flow.counters and ends and (k := ends[0].iter_arg_of(number)) is not None:
            return [self.kernel.iter_args[k]]
        return [end.outputs[number] for end in ends]

    def _unproved(self, ranges: BlockRanges) -> list[SSAValue]:
        """The values that are read whole, and are not shown to fit."""
        found = [v for op in self.readers if not reading(op, ranges) for v in whole_operands(op)]
        outputs = (v for result in self.results for v in self._outputs(result.index))
        return found + [value for value in outputs if not SIGNED.holds(ranges.before_check(value))]

    def run(self) -> Operation:
        highs, ranges = self.highs, self.ranges
        ways = {op: reading(op, ranges) for op in self.readers}
        stores = [op for op in self.readers if isinstance(op, AccessOp)]
        outputs = {result: self._outputs(result.index) for result in self.results}
        # A launch with no rounds returns the inits, so even a constant high word is carried.
        returned = (v for values in outputs.values() for v in values if self.flow.is_carried(v))
        carried = [value for value in returned if not SIGNED.holds(ranges.before_check(value))]
        passed = (source for value in carried for source in self.webs.sources(value))
        needed = [*carried, *highs.behind([*self._unproved(ranges), *passed])]
        for op in (op for op in self.readers if not ways[op] and operation_of(op) in _CHECKED):
            refuse_wide_division(op, highs)
        leaving: list[tuple[SSAValue, Operation, str]]
        leaving = [(op.operands[0], op, "stored") for op in stores]
        leaving += [(v, self.unit, "returned") for values in outputs.values() for v in values]
        leaving += [(v, self.unit, "carried") for v in needed if self.flow.is_carried(v)]
        for value, user, how in leaving:
            refuse_wide_data(value, user, how, highs)
        self.sizes.add_checks()
        highs.compute(needed)
        replacements = [
            (op, self._resigned(op, way) if way else self._on_pairs(op))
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

    def _resigned(self, op: ArrayOp, way: str) -> list[Value]:
        """For operands that fit a word if they are read with the other signedness."""
        emit, name = Emitter(op), operation_of(op)
        if way == "signed":
            return [self._widened(op, self._on_words(op, emit, "ashr", ""))]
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

    def _return_words(self, outputs: dict[OpResult, list[SSAValue]]) -> Operation:
        """Has the host extend each wide result, from two words where one is too few."""
        if (kernel := self.kernel) is None:
            return self.unit
        double = [
            result.index
            for result in self.results
            if not all(SIGNED.holds(self.ranges.of(value)) for value in outputs[result])
        ]
        if double:
            for end in kernel.ends:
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
        for op in ops_under(unit):
            if op.regions or any(map(is_wide, (*op.operands, *op.results))):
                require_lowered(op)  # else the proof would pass over it
        remove_predicated_types(unit)
        unfold_constants(unit)
        remove_dead_ops(unit)
        check_word_width(unit, array, but_integers=True)
        if not isinstance(unit, KernelOp) and host.needs_host(unit):
            unit = host.launch_body(unit)
        if isinstance(unit, KernelOp):
            host.pass_sizes(unit)
        for op in ops_under(unit):
            if isinstance(op, CounterOp):
                _rebase(op)
            elif isinstance(op, ArrayOp) and op.kind == "inttoptr":
                _keep_provenance(op, unit)
        _lower_new_ops(unit)
        unit = _Splitter(unit, array).run()
        _lower_new_ops(unit)
        unit.attributes[LOW_WORDS] = UnitAttr()
