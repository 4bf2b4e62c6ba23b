"""--fold-constant"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import IntegerAttr, IntegerType
from xdsl.ir import Attribute, Operation, OpResult, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern
from xdsl.rewriter import Rewriter

from ...dialects.neura import (
    AddressingOp,
    ArrayOp,
    ConstantOp,
    CounterOp,
    ForwardingOp,
    GrantAlwaysOp,
    GrantOnceOp,
    KernelOp,
    SelOp,
    Source,
    argument_of,
    source_type,
    value_type,
)
from ...dialects.semantics import constant_of, evaluator_of, literal_attribute
from ...dialects.xdsl_internals import operands_of, ops_under
from ...target.arithmetic import Trap
from ...target.types import PTR
from ..accelerated_pass import AcceleratedPass
from ..editing import insert_before
from ..patterns import apply_patterns, replaces
from .dead_code import remove_dead_ops


def folded(source: Source) -> Source:
    """The constant that a source is, else the source itself."""
    if not isinstance(source, OpResult) or not isinstance(constant := source.op, ConstantOp):
        return source
    # The null pointer's literal is an integer, so folded it would lose its type.
    is_null = value_type(source.type) == PTR and constant_of(source) is not None
    return source if is_null else constant.value


@replaces(ArrayOp)
def _evaluate(op: ArrayOp) -> Operation | None:
    """Arithmetic on literals becomes its result."""
    if not op.definition.arithmetic or None in map(constant_of, operands_of(op)):
        return None
    payloads = [constant_of(source) for source in op.sources]
    if None in payloads or not (compute := evaluator_of(op)) or value_type(op.result.type) == PTR:
        return None
    try:
        literal = literal_attribute(compute(*payloads), op.result.type)
    except Trap:  # the program may never get here
        return None
    return ConstantOp.build([literal], [op.result.type])


class _FoldSources(RewritePattern):
    """Constants become attributes of their user, and go to the right where it commutes."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: ArrayOp, rewriter: PatternRewriter, /) -> None:
        needs_operand = not isinstance(op, (GrantOnceOp, GrantAlwaysOp, CounterOp))
        if needs_operand and not (op.definition.arithmetic or isinstance(op, AddressingOp)):
            return
        before = op.sources
        sources = [folded(source) for source in before]
        if sources == before and not op.definition.commutative:
            return
        if needs_operand and op.operands and all(isinstance(s, Attribute) for s in sources):
            # The operand that stays lets the op be predicated; a store's is its address.
            operands = [k for k, source in enumerate(before) if isinstance(source, SSAValue)]
            kept = operands[-1 if isinstance(op, AddressingOp) else 0]
            sources[kept] = before[kept]
        if op.definition.commutative and len(sources) == 2:
            sources.sort(key=lambda source: isinstance(source, Attribute))
        set_sources(op, sources, rewriter)


def set_sources(op: ArrayOp, sources: list[Source], rewriter: PatternRewriter) -> None:
    if sources != op.sources:
        op.sources = sources
        rewriter.notify_op_modified(op)


def fold_constants(unit: Operation) -> None:
    apply_patterns(unit, _evaluate, _FoldSources())
    remove_dead_ops(unit)


def typed_for(user: ArrayOp, constant: Source) -> Source:
    """The C++ Neura leaves some integer literals narrower than the op that holds them."""
    if not isinstance(constant, IntegerAttr) or constant.type == IntegerType(1):
        return constant
    if user.definition.domain == "int" and user.operands:
        type = user.operand_types[0]
    elif isinstance(user, ForwardingOp | SelOp):
        type = user.result.type
    else:
        return constant
    is_integer = (held := value_type(type)) and held.kind == "int" and not held.lanes
    return literal_attribute(constant_of(constant), type) if is_integer else constant


def unfold_constants(unit: Operation) -> None:
    """Makes every source an operand again, for a pass that follows values. Not for a graph."""
    for op in ops_under(unit):
        if isinstance(op, ConstantOp):
            if argument := _argument_value(op.value, op, unit):
                Rewriter.replace_op(op, [], [argument])
        elif isinstance(op, ArrayOp) and len(sources := op.sources) > len(op.operands):
            op.sources = [_unfolded(source, op, unit) for source in sources]


def _unfolded(source: Source, user: ArrayOp, unit: Operation) -> SSAValue:
    if isinstance(source, SSAValue):
        return source
    if argument := _argument_value(source, user, unit):
        return argument
    from ...dialects import llvm

    type = source_type(source := typed_for(user, source), user) or llvm.PTR
    return insert_before(user, ConstantOp.build([source], [type]))


def _argument_value(constant: Source, user: Operation, unit: Operation) -> SSAValue | None:
    """The block argument that always holds what a constant such as `"%arg0"` names."""
    if (argument := argument_of(constant, user)) is None or argument.dimension is not None:
        return None
    if isinstance(unit, KernelOp) and argument.value in unit.iter_args:  # which changes
        return unit.add_operand(unit.operands[argument.number])
    return argument.value


@dataclass(frozen=True)
class FoldConstant(AcceleratedPass):
    """Moves constants into the ops that use them, which frees a tile slot for each.

    This is constant folding, with the selection of immediate operands.

    %c = constant 1; add %x, %c       ->    add %x {rhs_value = 1}
    %c = constant 0; grant_once %c    ->    grant_once {constant_value = 0}
    """

    name = "fold-constant"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        fold_constants(unit)
