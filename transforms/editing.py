"""Small edits that passes on structured code share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

from xdsl.dialects.builtin import DenseArrayBase, IndexType, i32
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue, Use
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.traits import IsolatedFromAbove

from ..dialects.dominance import reverse_postorder
from ..dialects.location import locate
from ..dialects.nesting import ancestors
from ..dialects.semantics import constant_of, literal_attribute
from ..dialects.xdsl_internals import ops_under
from ..target.types import Payload

INDEX = IndexType()


def insert_before(anchor: Operation, op: Operation) -> SSAValue:
    """Adds a helper op for `anchor`, and gives its result."""
    Rewriter.insert_op(locate(op, anchor), InsertPoint.before(anchor))
    return op.results[0]


def constant_before(anchor: Operation, payload: Payload, type: Attribute = INDEX) -> SSAValue:
    from xdsl.dialects import arith  # slow to import, and not needed on the llvm dialect

    value = {"value": literal_attribute(payload, type)}
    return insert_before(anchor, arith.ConstantOp.create(properties=value, result_types=[type]))


def move_before(op: Operation, anchor: Operation) -> None:
    op.detach()
    Rewriter.insert_op(op, InsertPoint.before(anchor))


def erase(op: Operation) -> None:
    """Removes an op whose results are unused, or used only by ops that go too."""
    op.detach()
    op.drop_all_references()


def substitute(ops: Iterable[Operation], values: Mapping[SSAValue, SSAValue]) -> None:
    """Makes these ops use each of the values in place of its key."""
    for op in ops:
        for number, operand in enumerate(op.operands):
            if operand in values:
                op.operands[number] = values[operand]


def redirect(uses: Iterable[Use], value: SSAValue) -> None:
    """Makes these uses, and no others, read `value`."""
    for use in uses:
        use.operation.operands[use.index] = value


def move_into(op: Operation, holder: Operation) -> None:
    """Puts a new scf op in the place of `op`, which goes into its empty first block."""
    from xdsl.dialects import scf

    Rewriter.insert_op(locate(holder, op), InsertPoint.before(op))
    for result, outer in zip(op.results, holder.results, strict=True):
        result.replace_all_uses_with(outer)
    op.detach()
    holder.regions[0].block.add_ops([op, scf.YieldOp(*op.results)])


def start_of_scope(op: Operation) -> Operation:
    """The first op of the function, task or kernel around `op`. What goes before it runs once."""
    scope = next(owner for owner in ancestors(op) if owner.has_trait(IsolatedFromAbove))
    start = scope.regions[0].blocks[0].first_op
    assert start is not None
    return start


def erase_blocks(blocks: Sequence[Block]) -> None:
    """Removes blocks whose values and labels only they use."""
    for block in blocks:
        for op in block.ops:
            op.drop_all_references()
        assert block.parent is not None
        block.parent.detach_block(block)


def erase_unreachable_blocks(region: Region) -> None:
    if region.first_block is region.last_block:
        return
    reached = set(reverse_postorder(region))
    erase_blocks([block for block in region.blocks if block not in reached])


def terminator(block: Block) -> Operation:
    assert block.last_op is not None
    return block.last_op


def op_count(op: Operation) -> int:
    """The op and all those under it."""
    return 1 + len(ops_under(op))


def is_defined_in(value: SSAValue, op: Operation) -> bool:
    return value.owner is not op and op.is_ancestor(value.owner)


def free_values(ops: Iterable[Operation]) -> list[SSAValue]:
    """What the ops and their regions use but do not define, in the order of first use."""
    nested = [inner for op in ops for inner in (op, *ops_under(op))]
    defined: set[SSAValue] = {result for op in nested for result in op.results}
    defined.update(a for op in nested for r in op.regions for block in r.blocks for a in block.args)
    return [v for v in dict.fromkeys(v for op in nested for v in op.operands) if v not in defined]


def isolate(
    blocks: Sequence[Block], key: Callable[[SSAValue], int] = lambda _: 0
) -> list[SSAValue]:
    """Makes what the blocks use from outside leading arguments of the first, sorted by `key`, and
    returns those values. Literals are copied in."""
    entry, own = blocks[0], {argument for block in blocks for argument in block.args}
    ops = [op for block in blocks for op in block.ops]
    inside: dict[SSAValue, SSAValue] = {}
    inputs, literals = list[SSAValue](), list[Operation]()
    for value in sorted((value for value in free_values(ops) if value not in own), key=key):
        if isinstance(value.owner, Operation) and constant_of(value) is not None:
            literals.append(value.owner.clone())
            inside[value] = literals[-1].results[0]
        else:
            inside[value] = entry.insert_arg(value.type, len(inputs))
            inputs.append(value)
    substitute((inner for op in ops for inner in op.walk()), inside)
    Rewriter.insert_op(literals, InsertPoint.at_start(entry))
    return inputs


def inline_before(block: Block, op: Operation, arguments: Sequence[SSAValue] = ()) -> None:
    """Replaces `op` with a block of its own, whose terminator gives the results."""
    end = terminator(block)
    Rewriter.inline_block(block, InsertPoint.before(op), arguments)
    results = list(end.operands)
    erase(end)
    Rewriter.replace_op(op, [], results)


def carried_inits(loop: Operation) -> list[SSAValue]:
    """The initial values of an affine or scf for loop's iter_args."""
    return list(loop.operands[len(loop.operands) - len(loop.results) :])


def rebuilt(op: Operation, operands: Sequence[SSAValue], types: Sequence[Attribute]) -> Operation:
    """A for or an if like `op`, inserted before it, that takes over its regions."""
    properties = dict(op.properties)
    if isinstance(sizes := properties.get("operandSegmentSizes"), DenseArrayBase):
        bounds = [int(size) for size in sizes.get_values()[:-1]]
        properties["operandSegmentSizes"] = DenseArrayBase.from_list(i32, [*bounds, len(types)])
    new = op.create(
        operands=operands,
        result_types=types,
        properties=properties,
        attributes=op.attributes,
        location=op.location,
        regions=[Rewriter.move_region_contents_to_new_regions(region) for region in op.regions],
    )
    Rewriter.insert_op(new, InsertPoint.before(op))
    return new
