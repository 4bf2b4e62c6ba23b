"""Faster bodies for the few primitives of xDSL's IR in which a third of a compilation went.

Each does what xDSL's own does, so that passes and plugins use the usual interface. They are
written against the pinned version, and test/dialects/test_xdsl_fast_paths.py compares the two.
"""

from __future__ import annotations

from abc import ABCMeta
from collections.abc import Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any

from xdsl.dialects.builtin import UNKNOWN_LOC, LocationAttr
from xdsl.ir import (
    Attribute,
    Block,
    BlockArgument,
    Operation,
    OpResult,
    Region,
    SSAValue,
    SSAValues,
    Use,
    core,
)
from xdsl.irdl import IRDLOperation, VarIRConstruct, operations

_OPERAND, _RESULT = VarIRConstruct.OPERAND, VarIRConstruct.RESULT
_item_of = tuple.__getitem__
_any_constructs = operations.get_op_constructs


class _Nominal(ABCMeta):
    """Makes `isinstance` the built-in test. `ABCMeta`'s also looks for registered classes, which
    ops, values and attributes never have, and asks every subclass on the way."""

    __instancecheck__ = type.__instancecheck__
    __subclasscheck__ = type.__subclasscheck__


def _make_nominal(kind: Any) -> None:
    if type(kind) is ABCMeta:
        kind.__class__ = _Nominal  # classes that are defined later inherit it
    for subclass in kind.__subclasses__():
        _make_nominal(subclass)


def _init(
    op: Operation,
    *,
    operands: Sequence[SSAValue] = (),
    result_types: Sequence[Attribute] = (),
    properties: Mapping[str, Attribute] = {},
    attributes: Mapping[str, Attribute] = {},
    location: LocationAttr | None = None,
    successors: Sequence[Block] = (),
    regions: Sequence[Region] = (),
) -> None:
    _set_operands(op, operands)
    op.results = SSAValues([OpResult(type, op, k) for k, type in enumerate(result_types)])
    op.properties, op.attributes = dict(properties), dict(attributes)
    op.location = UNKNOWN_LOC if location is None else location
    op.regions, op.parent, op._next_op, op._prev_op = (), None, None, None
    if successors:
        op.successors = successors
    for region in regions:
        op.add_region(region)
    op.__post_init__()


def _set_operands(op: Operation, operands: Sequence[SSAValue]) -> None:
    new, uses = SSAValues(operands), []
    if op._operand_uses:
        for value, use in zip(op._operands, op._operand_uses, strict=False):
            value.remove_use(use)
    for index, value in enumerate(new):
        uses.append(use := Use(op, index, None, value.first_use))
        if value.first_use is not None:
            value.first_use._prev_use = use
        value.first_use = use
    op._operands, op._operand_uses = new, tuple(uses)


class _Cloner:
    """Copies ops in one walk. Operands come last, since a use may precede its definition."""

    def __init__(
        self, values: dict[SSAValue, SSAValue], blocks: dict[Block, Block], keeps_names: bool
    ) -> None:
        self.values, self.blocks, self.keeps_names = values, blocks, keeps_names
        self.copies: list[tuple[Operation, Operation]] = []

    def copy_op(self, op: Operation) -> Operation:
        new = op.create(
            result_types=[result._type for result in op.results],
            properties=op.properties,
            attributes=op.attributes,
            location=op.location,
            successors=op._successors and [self.blocks.get(to, to) for to in op._successors],
            regions=op.regions and [Region() for _ in op.regions],
        )
        self.copies.append((op, new))
        self._map(op.results, new.results)
        for k, region in enumerate(op.regions):
            self._fill(new.regions[k], region)
        return new

    def _fill(self, new: Region, region: Region) -> None:
        copies = {block: Block(arg_types=block.arg_types) for block in region.blocks}
        self.blocks |= copies
        new.add_block(copies.values())
        for block, copy in copies.items():
            self._map(block._args, copy._args)
            for argument in block._args:
                copy._args[argument.index].location = argument.location
            op = block._first_op
            while op is not None:
                copy.add_op(self.copy_op(op))
                op = op._next_op

    def _map(self, values: Sequence[SSAValue], copies: Sequence[SSAValue]) -> None:
        for value, copy in zip(values, copies, strict=True):
            self.values[value] = copy
            if value._name is not None and self.keeps_names:
                copy.name_hint = value._name


def _clone(
    op: Operation,
    value_mapper: dict[SSAValue, SSAValue] | None = None,
    block_mapper: dict[Block, Block] | None = None,
    *,
    clone_name_hints: bool = True,
    clone_operands: bool = True,
) -> Operation:
    values = {} if value_mapper is None else value_mapper
    cloner = _Cloner(values, {} if block_mapper is None else block_mapper, clone_name_hints)
    root = cloner.copy_op(op)
    for old, new in cloner.copies if clone_operands else ():
        if old._operands:
            _set_operands(new, [values.get(value, value) for value in old._operands])
    return root


def _walk_op(
    op: Operation, *, reverse: bool = False, region_first: bool = False
) -> Iterator[Operation]:
    if not region_first:
        yield op
    for region in reversed(op.regions) if reverse else op.regions:
        block = region._last_block if reverse else region._first_block
        while block is not None:
            following = block._prev_block if reverse else block._next_block
            yield from _walk_block(block, reverse=reverse, region_first=region_first)
            block = following
    if region_first:
        yield op


def _walk_block(
    block: Block, *, reverse: bool = False, region_first: bool = False
) -> Iterator[Operation]:
    """The next op is noted first, so that the caller may erase the one that it is given."""
    op = block._last_op if reverse else block._first_op
    while op is not None:
        following = op._prev_op if reverse else op._next_op
        if op.regions:
            yield from _walk_op(op, reverse=reverse, region_first=region_first)
        else:
            yield op
        op = following


def _holds(op: Operation, node: Any) -> bool:
    """`op.is_ancestor(node)`, which each insertion asks."""
    while op.regions and node is not None and node is not op:
        node = node.parent
    return node is op


def _parent_op(op: Operation) -> Operation | None:
    return None if op.parent is None or op.parent.parent is None else op.parent.parent.parent


def _value_at(values: SSAValues, index: Any) -> Any:
    found = _item_of(values, index)
    return SSAValues(found) if type(index) is slice else found


def _operand_at(view: core.OpOperands, index: Any) -> Any:
    return _value_at(view._op._operands, index)


def _constructs(op: Operation, construct: VarIRConstruct) -> Any:
    """The operands, results, regions or successors, from which a named one is picked."""
    if construct is _OPERAND:
        return op._operands
    return op.results if construct is _RESULT else _any_constructs(op, construct)


def _field(name: str) -> property:
    return property(attrgetter(name))


_REPLACEMENTS: dict[Any, dict[str, object]] = {
    Operation: {
        "__init__": _init,
        "clone": _clone,
        "walk": _walk_op,
        "is_ancestor": _holds,
        "parent_op": _parent_op,
        "operands": property(core.OpOperands, _set_operands),
        "next_op": _field("_next_op"),
    },
    Block: {"walk": _walk_block, "args": _field("_args")},
    SSAValue: {"type": _field("_type")},
    OpResult: {"owner": _field("op")},
    BlockArgument: {"owner": _field("block")},
    SSAValues: {"__getitem__": _value_at},
    core.OpOperands: {"__getitem__": _operand_at},
    operations: {"get_op_constructs": _constructs},
}


def install() -> None:
    for root in (Attribute, core._IRNode, core.IRWithUses, core.IRWithName):
        _make_nominal(root)
    for kind in (SSAValue, core._IRNode, IRDLOperation):
        # By identity, as they were, but with no call into Python for each look-up in a table.
        setattr(kind, "__hash__", object.__hash__)  # noqa: B010
        setattr(kind, "__eq__", object.__eq__)  # noqa: B010
    for owner, members in _REPLACEMENTS.items():
        for name, member in members.items():
            setattr(owner, name, member)
