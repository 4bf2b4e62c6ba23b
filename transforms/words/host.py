"""The host's side of a kernel whose values are narrowed: what it passes, checks and reads back."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from xdsl.dialects import func
from xdsl.dialects.builtin import IndexType, StringAttr, i32
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue, Use
from xdsl.rewriter import InsertPoint, Rewriter

from ...analysis.alias import outer_value
from ...analysis.block_ranges import ADDRESSES, all_of, integer_bits
from ...analysis.cfg import edge_arguments
from ...analysis.loops import is_for
from ...analysis.ranges import Interval, Ranges
from ...dialects.functions import result_types
from ...dialects.location import error_at, locate
from ...dialects.neura import ConstantOp, KernelOp, ReturnOp, UndefOp, YieldOp, argument_of
from ...dialects.semantics import constant_of, operation_of, shows_address
from ..editing import INDEX, is_defined_in, redirect, terminator
from ..llvm.emitter import Emitter, Value
from .width import WORD, is_wide

MODULAR = ("add", "sub", "mul", "and", "or", "xor", "shl", "sel")
"""The low word of their result depends on no high word."""
_RESIZES = ("trunc", "sext", "zext", "extui", "index_to_int", "int_to_index")
_MOST_DEPTH = 8


def address_weight(value: SSAValue, depth: int = _MOST_DEPTH) -> int:
    """How many addresses an integer adds up: 1 for a cast pointer, 0 for a difference of two."""
    while (outer := outer_value(value)) is not value:
        value = outer
    if not isinstance(op := value.owner, Operation):
        return 0
    if shows_address(op):
        return 1
    name = operation_of(op)
    if not (
        depth and is_wide(value) and name in ("add", "sub", "xor", "and", "or", "sel", *_RESIZES)
    ):
        return 0
    weights = [address_weight(each, depth - 1) for each in op.operands if is_wide(each)]
    if name == "xor":
        return -weights[0] if constant_of(op.operands[1]) == -1 else 0
    if name == "and" and (constant_of(op.operands[1]) or 0) > 0:
        return 0
    if name == "sub":
        return weights[0] - weights[1]
    return max(weights) if name == "sel" else sum(weights)


def passed_ranges(kernel: KernelOp) -> dict[SSAValue, Interval]:
    """What the host's code shows of each integer argument."""
    ranges, found = Ranges(), {}
    for argument, operand in zip(kernel.body.blocks[0].args, kernel.operands, strict=True):
        if (bits := integer_bits(argument)) < 2:
            continue
        held = ranges.held(ranges.evolution.form(operand))
        if isinstance(operand.owner, UndefOp):
            held = Interval(0, 0)
        elif weight := address_weight(operand):
            held = Interval(*sorted(end * weight for end in ADDRESSES))
        found[argument] = held if held.fits(bits) else all_of(bits)
    return found  # type: ignore[return-value]


def emitter_for(value: SSAValue, kernel: Operation) -> Value:
    """The value, for ops that go before the launch and outside the loops that do not change it."""
    anchor = kernel
    while (loop := anchor.parent_op()) and is_for(loop) and not is_defined_in(value, loop):
        anchor = loop
    return Emitter(anchor)(value)


def word_of(operand: SSAValue, kernel: Operation, shift: int = 0) -> SSAValue:
    """The low word of what the host passes, or with a shift the high one."""
    value = emitter_for(operand, kernel)
    if isinstance(operand.owner, UndefOp):
        return value.emit.insert(UndefOp(i32)).result
    while (
        not shift and isinstance(op := value.ssa.owner, Operation) and operation_of(op) in _RESIZES
    ):
        if integer_bits(op.operands[0]) < WORD or value.type == i32:
            break
        value = value.emit(op.operands[0])
    if shift:
        value = value.resize(64, signed=True) >> shift
    if isinstance(value.type, IndexType):
        return value.cast("index_cast", i32).ssa
    return value.resize(WORD).ssa


def add_results(kernel: KernelOp, types: Sequence[Attribute]) -> KernelOp:
    """Replaces a kernel whose yields have gained outputs."""
    body = Rewriter.move_region_contents_to_new_regions(kernel.body)
    new = KernelOp(kernel.inputs, kernel.iter_args_init, [*kernel.result_types, *types], body)
    new.attributes = kernel.attributes
    Rewriter.replace_op(kernel, locate(new, kernel), new.results[: len(kernel.results)])
    return new


def extend_result(result: SSAValue, high: SSAValue | None) -> None:
    """Has the host rebuild a result from its low word, and the high one if it is given."""
    kernel = result.owner
    assert isinstance(kernel, Operation) and kernel.next_op is not None
    emit, uses = Emitter(kernel.next_op), list(result.uses)
    is_index = isinstance(result.type, IndexType)
    value = emit(result).cast("index_cast" if is_index else "trunci", i32)
    if high is not None:
        value = value.resize(64) | emit(high).resize(64) << WORD
    elif not is_index:
        value = value.resize(integer_bits(result), signed=True)
    value = value.cast("index_cast", INDEX) if is_index else value.resize(integer_bits(result))
    redirect(uses, value.ssa)


def _receivers(use: Use) -> Iterator[SSAValue | None]:
    """The values that take the low word of an operand on. None where its high word may matter."""
    op, from_end = use.operation, use.index - len(use.operation.operands)
    owner = op.parent_op()
    if operation_of(op) in (*MODULAR, *_RESIZES):
        yield op.results[0]
    elif op.successors:
        for edge, block in enumerate(op.successors):
            pairs = zip(edge_arguments(op, edge), block.args, strict=True)
            yield from (taker for passed, taker in pairs if passed is op.operands[use.index])
        if "switch" in op.name:
            yield None
    elif isinstance(op, KernelOp) or op.name == "taskflow.task":
        yield op.regions[0].blocks[0].args[from_end]
        if isinstance(op, KernelOp) and use.index >= len(op.inputs):
            yield from op.results  # a launch with no rounds returns its inits
    elif is_for(op) and -from_end <= len(op.results):
        yield from (op.results[from_end], op.regions[0].block.args[from_end])
    elif isinstance(op, YieldOp) and isinstance(owner, KernelOp):
        is_next = use.index < len(op.iter_args_next)
        yield owner.iter_args[use.index] if is_next else owner.results[from_end]
    elif owner and op.name in ("scf.yield", "affine.yield", "taskflow.yield"):
        yield None if owner.name == "scf.while" else owner.results[from_end]
        if is_for(owner):
            yield owner.regions[0].block.args[from_end]
    else:
        yield None


def is_high_word_read(result: SSAValue) -> bool:
    """Whether the program after a kernel needs more than the low word of its result."""
    pending, seen = [result], {result}
    for value in pending:
        for taker in (taker for use in value.uses for taker in _receivers(use)):
            if taker is None:
                return True
            if is_wide(taker) and taker not in seen:
                seen.add(taker)
                pending.append(taker)
    return False


def pass_sizes(kernel: KernelOp) -> None:
    """Makes each dynamic size of a memref that the kernel reads an input of its own."""
    from xdsl.dialects import memref

    sizes: dict[tuple[SSAValue, int], SSAValue] = {}
    for op in [op for op in kernel.walk() if isinstance(op, ConstantOp)]:
        if (argument := argument_of(op.value, op)) and argument.dimension is not None:
            if (key := (argument.value, argument.dimension)) not in sizes:
                buffer = emitter_for(kernel.operands[argument.number], kernel)
                number = buffer.emit.constant(argument.dimension, INDEX).ssa
                size = buffer.emit.insert(memref.DimOp.from_source_and_index(buffer.ssa, number))
                sizes[key] = kernel.add_operand(size.result)
            Rewriter.replace_op(op, [], [sizes[key]])


def needs_host(function: Operation) -> bool:
    """Whether a function that is meant for the array takes or gives more than words."""
    for op in function.walk():
        if isinstance(op, ReturnOp) and any(map(is_wide, op.operands)):
            return True
        if isinstance(op, ConstantOp) and argument_of(op.value, op) and is_wide(op.result):
            return True
    return any(is_wide(each) and each.first_use for each in function.regions[0].blocks[0].args)


def launch_body(function: Operation) -> KernelOp:
    """Moves a function's whole body into a kernel, which leaves the host to call it."""
    if not isinstance(function, func.FuncOp):
        raise error_at(
            function, "only a 'func.func' can launch a kernel", "run --lower-llvm-to-neura first"
        )
    body: Region = Rewriter.move_region_contents_to_new_regions(function.body)
    function.body.add_block(entry := Block(arg_types=body.blocks[0].arg_types))
    for end in map(terminator, body.blocks):
        if isinstance(end, ReturnOp):
            Rewriter.replace_op(end, locate(YieldOp((), end.outputs), end))
    for op in body.walk():
        if isinstance(op, ConstantOp) and isinstance(op.value, StringAttr):
            op.sources = [StringAttr(op.value.data.replace("%arg", "%input"))]
    kernel = locate(KernelOp(entry.args, (), result_types(function), body), function)
    kernel.attributes["accelerator"] = function.attributes.pop("accelerator")
    Rewriter.insert_op(
        [kernel, locate(func.ReturnOp(*kernel.results), function)], InsertPoint.at_end(entry)
    )
    return kernel
