"""--spill-kernel-operands"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import memref
from xdsl.dialects.builtin import MemRefType, ModuleOp, SymbolRefAttr
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects.context import array_of
from ...dialects.location import locate
from ...dialects.neura import (
    CounterOp,
    KernelOp,
    LoopControlOp,
    UndefOp,
    YieldOp,
    is_dataflow,
    syntax,
    value_type,
)
from ...dialects.semantics import constant_of
from ...target.hardware import InstructionLimits
from ..editing import constant_before, insert_before, start_of_scope

_LOOPS = (CounterOp, LoopControlOp)


def _is_storable(value: SSAValue) -> bool:
    held = value_type(value.type)
    return held is not None and held.kind != "ptr" and not held.lanes


def _argument_words(kernel: KernelOp) -> int:
    """About how many words the launch will pass, once the kernel is a graph."""
    words = 0
    for given, inside in zip(kernel.operands, kernel.body.blocks[0].args, strict=True):
        if inside.uses and constant_of(given) is None and not isinstance(given.owner, UndefOp):
            shape = given.type.get_shape() if isinstance(given.type, MemRefType) else ()
            words += 1 + sum(size < 0 for size in shape[1:])
    settings = (value for op in kernel.body.walk() for value in op.properties.values())
    return words + len({value for value in settings if isinstance(value, SymbolRefAttr)})


class _Spiller:
    """Passes values of one kernel through a buffer for each type, which is one argument."""

    def __init__(self, kernel: KernelOp) -> None:
        self.kernel, self.entry = kernel, kernel.body.blocks[0]
        self.has_counters = any(isinstance(op, _LOOPS) for op in self.entry.ops)
        self.results: list[SSAValue] = []
        self.inputs: list[SSAValue] = []

    def choose(self, limits: InstructionLimits) -> bool:
        """Takes values of the commonest types first, so as to need few buffers."""
        kernel = self.kernel
        excess = 0 if limits.results is None else len(kernel.results) - limits.results
        for group in _by_type(kernel.results) if excess > 0 else ():
            self.results += group[: excess - len(self.results)]
        buffers = {value.type for value in self.results}
        if limits.arguments is not None:
            excess = _argument_words(kernel) + len(buffers) - limits.arguments
            free = [
                inside
                for inside in self.entry.args[: len(kernel.inputs)]
                if inside.uses and not any(isinstance(u.operation, _LOOPS) for u in inside.uses)
            ]
            for group in _by_type(free):
                cost = group[0].type not in buffers
                if excess > 0 and len(group) > cost:
                    self.inputs += group[: excess + cost]
                    excess -= len(group) - cost
        return bool(self.results or self.inputs)

    def run(self) -> None:
        kernel, entry = self.kernel, self.entry
        given = dict[SSAValue, SSAValue](zip(entry.args, kernel.operands, strict=True))
        for group in _by_type([*self.inputs, *self.results]):
            allocation = memref.AllocaOp.get(group[0].type, shape=[len(group)])
            buffer = insert_before(start_of_scope(kernel), allocation)
            given[inside := kernel.add_operand(buffer)] = buffer
            for slot, value in enumerate(group):
                if value in self.inputs:
                    self._pass_in(given[value], value, buffer, inside, slot)
                else:
                    self._pass_out(value, buffer, inside, slot)
        kept = [k for k, result in enumerate(kernel.results) if result not in self.results]
        self._move_forward(kept)
        for argument in self.inputs:
            entry.erase_arg(argument)  # type: ignore[arg-type]
        for end in kernel.ends:
            outputs = [end.outputs[k] for k in kept]
            Rewriter.replace_op(end, locate(YieldOp(end.iter_args_next, outputs), end))
        inputs = [given[inside] for inside in entry.args[: len(kernel.inputs) - len(self.inputs)]]
        body = Rewriter.move_region_contents_to_new_regions(kernel.body)
        new = KernelOp(inputs, kernel.iter_args_init, [kernel.result_types[k] for k in kept], body)
        new.attributes = kernel.attributes
        results = dict(zip(kept, new.results, strict=True))
        Rewriter.replace_op(
            kernel, locate(new, kernel), [*map(results.get, range(len(kernel.results)))]
        )

    def _move_forward(self, kept: Sequence[int]) -> None:
        """These results are about to be the only ones. Each keeps the number of its iter_arg."""
        kernel, entry = self.kernel, self.entry
        if not self.has_counters or len(kept) == len(kernel.results) or not kernel.ends:
            return
        end, inits, old = kernel.ends[0], kernel.iter_args_init, list(kernel.iter_args)
        own = [k for k in map(end.iter_arg_of, kept) if k is not None]
        order = [*own, *(k for k in range(len(old)) if k not in own)]
        kernel.operands = [*kernel.inputs, *(inits[k] for k in order)]
        kernel.properties |= syntax.segments(len(kernel.operands) - len(order), len(order))
        for k in order:
            old[k].replace_all_uses_with(entry.insert_arg(old[k].type, len(entry.args)))
        for argument in old:
            entry.erase_arg(argument)  # type: ignore[arg-type]
        for end in kernel.ends:
            nexts = [end.iter_args_next[k] for k in order]
            Rewriter.replace_op(end, locate(YieldOp(nexts, end.outputs), end))

    def _pass_in(
        self, given: SSAValue, value: SSAValue, buffer: SSAValue, inside: SSAValue, slot: int
    ) -> None:
        _store(given, buffer, slot, self.kernel)
        assert self.entry.first_op is not None
        value.replace_all_uses_with(_load(inside, slot, self.entry.first_op))

    def _pass_out(self, result: SSAValue, buffer: SSAValue, inside: SSAValue, slot: int) -> None:
        """With counters each round stores the result, and the host its value after no round."""
        kernel = self.kernel
        number = list[SSAValue](kernel.results).index(result)
        for end in kernel.ends:
            _store(output := end.outputs[number], inside, slot, end)
            if self.has_counters:
                state = end.iter_arg_of(number)
                start = (
                    constant_before(kernel, 0, output.type)
                    if state is None
                    else kernel.iter_args_init[state]
                )
                _store(start, buffer, slot, kernel)
        assert kernel.next_op is not None
        result.replace_all_uses_with(_load(buffer, slot, kernel.next_op))


def _by_type(values: Sequence[SSAValue]) -> list[list[SSAValue]]:
    groups: dict[Attribute, list[SSAValue]] = defaultdict(list)
    for value in filter(_is_storable, values):
        groups[value.type].append(value)
    return sorted(groups.values(), key=len, reverse=True)


def _load(buffer: SSAValue, slot: int, before: Operation) -> SSAValue:
    return insert_before(before, memref.LoadOp.get(buffer, [constant_before(before, slot)]))


def _store(value: SSAValue, buffer: SSAValue, slot: int, before: Operation) -> None:
    store = memref.StoreOp.get(value, buffer, [constant_before(before, slot)])
    Rewriter.insert_op(locate(store, before), InsertPoint.before(before))


@dataclass(frozen=True)
class SpillKernelOperands(ModulePass):
    """Passes through memory the numbers that exceed `instruction.arguments` and `.results`.

    Pointers, the bounds of counters and the starts of iter_args stay arguments.

        neura.kernel inputs(%x, %y) { use %x, %y }
          ->  store %x, %b[0]; store %y, %b[1]; neura.kernel inputs(%b) { use %b[0], %b[1] }
    """

    name = "spill-kernel-operands"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        limits = array_of(ctx).limits
        if limits.arguments is None and limits.results is None:
            return
        for kernel in [each for each in op.walk() if isinstance(each, KernelOp)]:
            if not is_dataflow(kernel) and (spiller := _Spiller(kernel)).choose(limits):
                spiller.run()
