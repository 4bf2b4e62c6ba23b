"""A copy of a nest to transform, which may then take the nest's place."""

from __future__ import annotations

from collections.abc import Hashable

from xdsl.dialects import scf
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects.location import locate
from ...dialects.taskflow import TaskOp, YieldOp, is_memory
from ..editing import erase, inline_before, isolate
from ..tasks.identity import Body, label_of
from .slice import OpaqueOp, Slice, slice_of


def copy_in_task(nest: Operation) -> TaskOp:
    """Puts a copy of a nest just before it, in a task, which confines what transforms do."""
    copy = nest.clone()
    block = Block([copy, YieldOp([], copy.results)])
    inputs = isolate([block], key=lambda value: not is_memory(value))
    memories = [value for value in inputs if is_memory(value)]
    values = inputs[len(memories) :]
    task = TaskOp("variant", memories, values, [], nest.result_types, Region(block))
    Rewriter.insert_op(locate(task, nest), InsertPoint.before(nest))
    return task


def adopt(copy: TaskOp, nest: Operation) -> None:
    """Replaces a nest with what has become of its copy."""
    Rewriter.replace_op(nest, [], copy.results)
    inline_before(copy.body.block, copy, copy.operands)


def key_of_nest(nest: Operation) -> Hashable:
    """Equal for nests that differ only in which buffers they use, and so compile alike."""
    key = Body(copy := copy_in_task(nest)).key
    erase(copy)
    return key


def slice_of_nest(nest: Operation) -> Slice:
    found = slice_of(copy := copy_in_task(nest))
    erase(copy)
    return found


def key_of_slice(nest: Operation) -> Hashable:
    """Equal for copies of a nest in equal surroundings, however many tasks lie around them."""
    numbers: dict[object, int] = {}

    def is_wrapper(op: Operation | None) -> bool:
        return isinstance(op, scf.ExecuteRegionOp) and not op.results and len(op.region.blocks) == 1

    def place(op: Operation) -> Hashable:
        owner = op.parent_op()
        return place(owner) if owner and is_wrapper(owner) else name(op.parent)

    def name(item: SSAValue | Block | None) -> Hashable:
        number = numbers.setdefault(item, len(numbers))
        if isinstance(item, SSAValue) and isinstance(item.owner, OpaqueOp):
            return number, item.type, place(item.owner)
        return number

    def describe(op: Operation) -> Hashable:
        blocks = ([(*map(name, (b, *b.args)), b.arg_types) for b in r.blocks] for r in op.regions)
        uses = tuple(map(name, (*op.operands, *op.results, *op.successors)))
        return label_of(op), place(op), uses, *map(tuple, blocks)

    def counts(op: Operation) -> bool:
        ends_wrapper = op.next_op is None and is_wrapper(op.parent_op())
        return not (isinstance(op, OpaqueOp) or is_wrapper(op) or ends_wrapper)

    return tuple(map(describe, filter(counts, slice_of_nest(nest).module.walk())))
