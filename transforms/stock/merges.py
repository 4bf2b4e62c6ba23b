"""The places where one of several values flows on: carried values, results of ifs, selects.

These are the phi nodes of structured code and of branches, in one form.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from xdsl.dialects import affine, memref, scf
from xdsl.dialects.builtin import DenseArrayBase, i1, i32
from xdsl.ir import (
    Attribute,
    Block,
    BlockArgument,
    Operation,
    OpResult,
    Region,
    SSAValue,
    SSAValues,
)
from xdsl.rewriter import Rewriter

from ...dialects.semantics import meaning_of
from ..editing import insert_before, redirect

_FORS = affine.ForOp | scf.ForOp
_CHOICES = affine.IfOp | scf.IfOp | scf.IndexSwitchOp | scf.ExecuteRegionOp | memref.AllocaScopeOp


class Input(NamedTuple):
    """An operand that flows into a merge."""

    op: Operation
    position: int
    end: int
    """Where the operands that flow along with it end."""


class Merge(NamedTuple):
    inputs: list[Input]
    outputs: list[SSAValue]


def _ends(region: Region) -> list[Operation]:
    ends = (block.last_op for block in region.blocks)
    return [end for end in ends if end and not end.successors and end.name != "llvm.unreachable"]


def _merges_between(
    sources: Sequence[tuple[Operation, int]], *targets: Sequence[SSAValue]
) -> Iterator[Merge]:
    """One merge for each position in the `targets`, which are lists of equal length.

    A source is an op, and the index at which the operands that it passes on end.
    """
    for k, outputs in enumerate(zip(*targets, strict=True)):
        inputs = [Input(op, end - len(targets[0]) + k, end) for op, end in sources]
        yield Merge(inputs, list(outputs))


def _last(*ops: Operation) -> list[tuple[Operation, int]]:
    return [(op, len(op.operands)) for op in ops]


def _is_select(op: Operation) -> bool:
    meaning = meaning_of(op) if op.operand_types[:1] == (i1,) and len(op.operands) == 3 else None
    return meaning is not None and meaning.name == "sel"


def merges_of(op: Operation) -> Iterator[Merge]:
    """Those of the op itself, and of the blocks of its regions."""
    if _is_select(op):
        yield Merge([Input(op, 1, 3), Input(op, 2, 3)], [op.results[0]])
    elif isinstance(op, _FORS):
        body = op.regions[0]
        yield from _merges_between(_last(op, *_ends(body)), body.block.args[1:], op.results)
    elif isinstance(op, _CHOICES):
        yield from _merges_between(_last(*(e for r in op.regions for e in _ends(r))), op.results)
    elif isinstance(op, scf.WhileOp):
        before, after = op.regions
        yield from _merges_between(_last(op, *_ends(after)), before.blocks[0].args)
        yield from _merges_between(_last(*_ends(before)), after.blocks[0].args, op.results)
    for block in (block for region in op.regions for block in region.blocks):
        if block.prev_block and block.args:
            edges = sorted(block.uses, key=lambda use: use.index)
            sources = [(use.operation, _end_of_edge(use.operation, use.index)) for use in edges]
            yield from _merges_between(sources, block.args)


def _end_of_edge(branch: Operation, edge: int) -> int:
    return len(branch.operands) - sum(len(b.args) for b in list(branch.successors)[edge + 1 :])


def op_after(value: SSAValue) -> Operation:
    """The first op that could use a value."""
    found = value.owner.first_op if isinstance(value.owner, Block) else value.owner.next_op
    assert found is not None
    return found


def _update_segment_sizes(op: Operation) -> None:
    """Brings the sizes of an op's groups of operands up to date."""
    if not isinstance(stated := op.properties.get("operandSegmentSizes"), DenseArrayBase):
        return
    sizes = [int(size) for size in stated.get_values()]
    if edges := [len(block.args) for block in op.successors]:
        sizes[1] = edges[0]
        if "case_operand_segments" in op.properties:
            op.properties["case_operand_segments"] = DenseArrayBase.from_list(i32, edges[1:])
    sizes[-1] += len(op.operands) - sum(sizes)
    op.properties["operandSegmentSizes"] = DenseArrayBase.from_list(i32, sizes)


def _add_beside(value: SSAValue, type: Attribute) -> SSAValue:
    if isinstance(value, BlockArgument):
        return value.block.insert_arg(type, len(value.block.args))
    assert isinstance(value, OpResult)
    op = value.op
    op.results = SSAValues((*op.results, OpResult(type, op, len(op.results))))
    return op.results[-1]


Split = Callable[[SSAValue, Operation], Sequence[SSAValue]]
"""Gives the parts of a value, computed ahead of an op."""
Join = Callable[[Sequence[SSAValue], Attribute, Operation], SSAValue]
"""Gives a value of a type from its parts, computed ahead of an op."""


def _convert(merge: Merge, split: Split, join: Join) -> None:
    parts = [split(op.operands[position], op) for op, position, _ in merge.inputs]
    types, whole = [part.type for part in parts[0]], merge.outputs[0].type
    if _is_select(select := merge.inputs[0].op):
        chosen = [
            insert_before(
                select, select.create(operands=[select.operands[0], a, b], result_types=[a.type])
            )
            for a, b in zip(*parts, strict=True)
        ]
        Rewriter.replace_op(select, [], [join(chosen, whole, select)])
        return
    for (op, position, end), (first, *rest) in reversed([*zip(merge.inputs, parts, strict=True)]):
        op.operands[position] = first
        op.operands = [*op.operands[:end], *rest, *op.operands[end:]]
    for output in merge.outputs:
        first = Rewriter.replace_value_with_new_type(output, types[0])
        uses, rest = list(first.uses), [_add_beside(first, type) for type in types[1:]]
        joined = join([first, *rest], whole, op_after(first))
        redirect(uses, joined)
    for op, _, _ in merge.inputs:
        _update_segment_sizes(op)


def convert_merges(
    root: Operation, wanted: Callable[[Attribute], bool], split: Split, join: Join
) -> None:
    """Makes each merge of a `wanted` type under `root` pass the parts of its values instead."""
    for op in list(root.walk()):
        # A conversion moves the operands of the op's other merges, so they are found anew.
        while merge := next(
            (m for m in merges_of(op) if m.inputs and wanted(m.outputs[0].type)), None
        ):
            _convert(merge, split, join)
            if op.parent is None and op is not root:  # a select, which was replaced
                break
