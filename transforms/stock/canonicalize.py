"""--canonicalize"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from operator import eq, ge, le
from typing import Any

from xdsl.context import Context
from xdsl.dialects import affine, arith, memref, scf
from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, ModuleOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.traits import IsolatedFromAbove

from neura.analysis.linear import Linear
from neura.analysis.loop_bounds import loop_bounds_in
from neura.dialects.dominance import reverse_postorder
from neura.dialects.neura import value_type
from neura.dialects.semantics import constant_of, evaluator_of, meaning_of
from neura.target.arithmetic import Trap
from neura.transforms.editing import (
    carried_inits,
    constant_before,
    erase,
    erase_unreachable_blocks,
    inline_before,
    terminator,
)
from neura.transforms.stock.affine_maps import IndexForms, set_bounds, set_subscripts, value_of
from neura.transforms.stock.branches import simplify_branches
from neura.transforms.stock.cse import identity
from neura.transforms.stock.unused import remove_unused

_NEUTRAL = {
    "add": 0,
    "sub": 0,
    "or": 0,
    "xor": 0,
    "shl": 0,
    "lshr": 0,
    "ashr": 0,
    "mul": 1,
    "div": 1,
}
_ABSORBING = {"mul": 0, "and": 0}
_RELATIONS = {">=": ge, "<=": le, "==": eq}
_COMMUTING = ("add", "mul", "and", "or", "xor")


def _simplify_arithmetic(op: Operation) -> SSAValue | None:
    meaning = meaning_of(op) if op.dialect_name() == "arith" else None
    if meaning is None or not all(map(value_type, (*op.operand_types, *op.result_types))):
        return None
    payloads = [constant_of(operand) for operand in op.operands]
    if None not in payloads and (compute := evaluator_of(op)):
        try:
            return constant_before(op, compute(*payloads), op.results[0].type)
        except Trap:  # the program may never get here
            return None
    if meaning.name in _COMMUTING and payloads[0] is not None:
        op.operands, payloads = op.operands[::-1], payloads[::-1]
    if meaning.name == "sel" and (isinstance(payloads[0], int) or op.operands[1] is op.operands[2]):
        return op.operands[1 if payloads[0] else 2]
    if meaning.name in _NEUTRAL and payloads[1] == _NEUTRAL[meaning.name]:
        return op.operands[0]
    if meaning.name in _ABSORBING and payloads[1] == _ABSORBING[meaning.name]:
        return op.operands[1]
    return _undo_cast(op) if isinstance(op, arith.IndexCastOp) else None


def _undo_cast(op: arith.IndexCastOp) -> SSAValue | None:
    inner = op.input.owner
    if not isinstance(inner, arith.IndexCastOp) or inner.input.type != op.result.type:
        return None
    source, middle = value_type(inner.input.type), value_type(op.input.type)
    return inner.input if source and middle and source.bits <= middle.bits else None


def _simplify_dim(op: memref.DimOp) -> SSAValue | None:
    type, dimension = op.source.type, constant_of(op.index)
    shape = type.get_shape() if isinstance(type, MemRefType) else ()
    if dimension is None or not 0 <= dimension < len(shape):
        return None
    if shape[dimension] != DYNAMIC_INDEX:
        return constant_before(op, shape[dimension])
    if isinstance(op.source.owner, memref.AllocOp | memref.AllocaOp):
        return op.source.owner.operands[shape[:dimension].count(DYNAMIC_INDEX)]
    return None


class _Simplifier:
    def __init__(self) -> None:
        self.forms = IndexForms()

    def _can_compose(self, operands: Sequence[SSAValue]) -> bool:
        is_repeated = len(set(operands)) < len(operands)
        return is_repeated or any(self.forms.form(v) != Linear.of(v) for v in operands)

    def visit(self, op: Operation) -> None:
        value = None
        for region in op.regions:
            simplify_branches(region)
        if isinstance(op, affine.LoadOp | affine.StoreOp) and self._can_compose(op.indices):
            set_subscripts(op, self.forms.subscripts(op))
        elif isinstance(op, affine.ApplyOp) and (self._can_compose(op.operands) or not op.operands):
            value = value_of(self.forms.form(op.result), op)
        elif isinstance(op, affine.ForOp | scf.ForOp):
            self._visit_for(op)
        elif op.name in ("affine.min", "affine.max"):
            value = self._extreme(op)
        elif isinstance(op, scf.IfOp | affine.IfOp) and (taken := self._outcome(op)) is not None:
            block = op.regions[0 if taken else 1].first_block
            inline_before(block, op) if block else erase(op)
        elif isinstance(op, scf.ExecuteRegionOp) and len(op.region.blocks) == 1:
            inline_before(op.region.block, op)
        elif isinstance(op, memref.DimOp):
            value = _simplify_dim(op)
        else:
            value = _simplify_arithmetic(op)
        if value is not None:
            Rewriter.replace_op(op, [], [value])

    def _extreme(self, op: Any) -> SSAValue | None:
        """The result of an affine min or max whose candidates differ by constants."""
        first, *others = forms = [
            *map(self.forms.exact, self.forms.applied(op.map.data, op.operands))
        ]
        if any((form - first).terms for form in others):
            return None
        choose = min if op.name == "affine.min" else max
        return value_of(choose(forms, key=lambda form: form.constant), op)

    def _outcome(self, op: scf.IfOp | affine.IfOp) -> bool | None:
        """Whether the condition holds, if it always does or never does."""
        if isinstance(op, scf.IfOp):
            return None if (taken := constant_of(op.cond)) is None else bool(taken)
        condition = op.condition.data
        excesses, is_known = self.forms.excesses(condition, op.operands), True
        for test, excess in zip(condition.constraints, excesses, strict=True):
            is_known &= not excess.terms
            if not excess.terms and not _RELATIONS[test.kind.value](excess.constant, 0):
                return False
        return is_known or None

    def _visit_for(self, loop: affine.ForOp | scf.ForOp) -> None:
        bounds = loop_bounds_in(self.forms, loop)
        if isinstance(loop, affine.ForOp) and any(
            map(self._can_compose, (loop.lowerBoundOperands, loop.upperBoundOperands))
        ):
            set_bounds(loop, bounds.lowers, bounds.uppers)
        if bounds.is_empty:
            Rewriter.replace_op(loop, [], carried_inits(loop))
            return
        body = loop.body.block
        carried = body.args[1:], carried_inits(loop), terminator(body).operands, loop.results
        for argument, init, following, result in list(zip(*carried, strict=True)):
            if following in (argument, init):
                argument.replace_all_uses_with(init)
                result.replace_all_uses_with(init)


def _gather_constants(entry: Block, owner: Operation) -> None:
    """Keeps one of each constant, at the start of the region that is isolated around it."""
    known: dict[Hashable, Operation] = {}
    pending = [op for region in owner.regions for block in region.blocks for op in block.ops][::-1]
    while pending:
        op = pending.pop()
        if isinstance(op, arith.ConstantOp) and constant_of(op.result) is not None:
            op.detach()
            op.result.replace_all_uses_with(known.setdefault(identity(op), op).results[0])
        elif not op.has_trait(IsolatedFromAbove):
            pending += [o for region in op.regions for block in region.blocks for o in block.ops][
                ::-1
            ]
    Rewriter.insert_op(list(known.values()), InsertPoint.at_start(entry))


def definitions_first(owner: Operation) -> list[Operation]:
    """The ops under `owner`, each after those that it holds or uses. Drops unreachable blocks."""
    found: list[Operation] = []
    for region in owner.regions:
        erase_unreachable_blocks(region)
        for op in (op for block in reverse_postorder(region) for op in block.ops):
            found += definitions_first(op) if op.regions else ()
            found.append(op)
    return found


def canonicalize(root: Operation) -> None:
    """Simplifies the ops under `root`."""
    simplifier = _Simplifier()
    for op in definitions_first(root):
        simplifier.visit(op)
    for region in root.regions:
        simplify_branches(region)
    remove_unused(root)
    for op in [op for op in root.walk() if op.regions and op.has_trait(IsolatedFromAbove)]:
        if (entry := op.regions[0].first_block) and not isinstance(op, ModuleOp):
            _gather_constants(entry, op)


@dataclass(frozen=True)
class Canonicalize(ModulePass):
    """Folds constants and identities, composes affine maps, and drops what is never run or used.

    It also joins blocks that `cf.br` links, and keeps one of each constant at the start of its
    function, kernel or task. Constants fold by the op table's arithmetic; a division by zero stays.

    %k = affine.apply (d0 + 1)(%i); affine.load %m[%k * 2]    ->    affine.load %m[%i * 2 + 2]
    """

    name = "canonicalize"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        canonicalize(op)
