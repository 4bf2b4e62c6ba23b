"""Tells tasks that compile alike, and copies the body of one into another."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from itertools import combinations

from xdsl.dialects.builtin import LocationAttr
from xdsl.ir import Block, BlockArgument, Operation, OpResult, Region, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ...analysis.alias import (
    function_argument,
    is_exclusive,
    objects_of,
    promised_apart,
    promises_on,
)
from ...analysis.evolution import Evolution
from ...dialects.location import locate
from ...dialects.taskflow import TaskOp, YieldOp, is_memory
from ...dialects.taskflow.task import is_opaque
from ..editing import erase, substitute
from .edges import is_literal

_GLOBALS = ("memref.get_global", "llvm.mlir.addressof")


class Body:
    """What a task does, open or closed, apart from its edges."""

    def __init__(self, task: TaskOp) -> None:
        self.task = task
        self._end = task.terminator
        self._ops = list(task.body.walk())
        self._blocks = [b for op in task.walk() for region in op.regions for b in region.blocks]
        results = (result for op in self._ops for result in op.results)
        arguments = (argument for block in self._blocks[1:] for argument in block.args)
        own = {*results, *arguments}
        used = dict.fromkeys(value for op in self._ops for value in self._operands(op))
        self.inputs = [value for value in used if value not in own and not is_literal(value)]
        """What it takes from outside, in the order of first use."""
        self._literals = [value for value in used if value not in own and is_literal(value)]

    def _operands(self, op: Operation) -> Sequence[SSAValue]:
        return self._end.value_results if op is self._end else op.operands

    def _outside(self, value: SSAValue) -> SSAValue:
        is_argument = isinstance(value, BlockArgument) and value.block is self._blocks[0]
        return self.task.operands[value.index] if is_argument else value  # type: ignore[attr-defined]

    @cached_property
    def key(self) -> Hashable:
        """Equal for two bodies if their ops are, and all that can be learnt of their inputs."""
        numbers: dict[object, int] = {value: n for n, value in enumerate(self.inputs)}

        def name(item: SSAValue | Block | None) -> Hashable:
            if isinstance(item, SSAValue) and is_literal(item):
                assert isinstance(item.owner, Operation)
                return label_of(item.owner)
            return numbers.setdefault(item, len(numbers))

        ops = tuple(
            (
                () if op is self._end else label_of(op),
                tuple(map(name, (op.parent, *self._operands(op), *op.results, *op.successors))),
                tuple(len(region.blocks) for region in op.regions),
            )
            for op in self._ops
            if not (op.results and is_literal(op.results[0]))
        )
        blocks = tuple((name(b), b.arg_types, *map(name, b.args)) for b in self._blocks[1:])
        return _place_of(self.task), ops, blocks, tuple(self._facts())

    def _facts(self) -> Iterator[Hashable]:
        """Each input as a linear form, and its objects. Buffers are numbered as mentioned."""
        evolution, buffers = Evolution(outward=True), dict[object, int]()
        names_globals = any(op.name in _GLOBALS for op in self._ops)

        def name(atom: object) -> Hashable:
            is_global = isinstance(atom, OpResult) and atom.op.name in _GLOBALS
            if is_global or (isinstance(atom, str) and not names_globals):
                kind: Hashable = "global"
            elif isinstance(atom, SSAValue) and is_memory(atom) and objects_of(atom) == [atom]:
                kind = is_exclusive(atom), function_argument(atom) is not None
            else:
                return atom
            return buffers.setdefault(atom, len(buffers)), kind

        promises = [promises_on(value) for value in self.inputs if is_memory(value)]
        if any(map(any, promises)):
            yield tuple(promised_apart(a, b) for a, b in combinations(promises, 2))
        for value in map(self._outside, self.inputs):
            if is_opaque(value):
                yield value.type
                continue
            form, objects = evolution.form(value), objects_of(value) if is_memory(value) else ()
            terms = tuple((name(atom), factor) for atom, factor in form.terms.items())
            yield value.type, form.constant, terms, tuple(map(name, objects))

    def copy(self) -> TaskOp:
        """An isolated task that does the same, placed before this one. The caller removes it."""
        blocks = {block: Block(arg_types=block.arg_types) for block in self.task.body.blocks}
        entry = blocks[self._blocks[0]] = Block(arg_types=[value.type for value in self.inputs])
        copies: dict[SSAValue, SSAValue] = dict(zip(self.inputs, entry.args, strict=True))
        entry.add_ops(
            v.owner.clone(copies) for v in self._literals if isinstance(v.owner, Operation)
        )
        targets = dict(blocks)  # cloning adds the nested blocks to it
        for old, new in blocks.items():
            copies |= {} if new is entry else dict(zip(old.args, new.args, strict=True))
            for op in old.ops:
                is_end = op is self._end
                new.add_op(YieldOp((), self._operands(op)) if is_end else op.clone(copies, targets))
        body = Region(list(blocks.values()))
        substitute(body.walk(), copies)
        inputs, types = [*map(self._outside, self.inputs)], self._end.value_results.types
        copy = locate(TaskOp(self.task.task_name.data, (), inputs, (), types, body), self.task)
        Rewriter.insert_op(copy, InsertPoint.before(self.task))
        return copy

    @property
    def locations(self) -> list[LocationAttr]:
        """Of its ops. Those of two bodies with one key correspond."""
        ops = (op for op in self._ops if op is not self._end)
        return [op.location for op in ops if not (op.results and is_literal(op.results[0]))]

    def replace_with(self, model: TaskOp, locations: Sequence[LocationAttr]) -> None:
        """Takes the ops of `model`, once the `copy` of a single-block body with our key.

        That body had these `locations`. The ops get our own, so that each layer keeps its name.
        """
        own = dict(zip(reversed(locations), reversed(self.locations), strict=True))
        copies: dict[SSAValue, SSAValue] = dict(zip(model.arguments, self.inputs, strict=True))
        old = list(self.task.body.block.ops)
        *ops, end = (op.clone(copies) for op in model.body.block.ops)
        new_end = YieldOp(self._end.memory_results, end.operands)
        end.drop_all_references()
        for op in old:
            erase(op)
        self.task.body.block.add_ops([*ops, new_end])
        for op in self.task.body.walk():
            op.location = own.get(op.location, op.location)


def _place_of(task: Operation) -> Block | None:
    """The block whose loops and branches tell what holds in a task. A task around it adds none."""
    owner = task.parent_op()
    is_plain = isinstance(owner, TaskOp) and len(owner.body.blocks) == 1
    return _place_of(owner) if owner and is_plain else task.parent


def label_of(op: Operation) -> Hashable:
    """All that an op is, apart from its operands, its regions and its location."""
    return op.name, *(tuple(d.items()) for d in (op.properties, op.attributes)), op.result_types
