"""A copy of a nest to transform, which may then take the nest's place."""

from __future__ import annotations

from collections.abc import Hashable

from xdsl.ir import Block, Operation, Region
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialects.location import locate
from ...dialects.taskflow import TaskOp, YieldOp, is_memory
from ..editing import erase, inline_before, isolate
from ..tasks.identity import Body
from .slice import Slice, slice_of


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
