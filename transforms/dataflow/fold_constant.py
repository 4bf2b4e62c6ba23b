"""--fold-constant"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.rewriter import Rewriter

from neura.dialects.location import locate
from neura.dialects.neura import (
    AddressingOp,
    ArrayOp,
    ConstantOp,
    CounterOp,
    GrantAlwaysOp,
    GrantOnceOp,
    Source,
    value_type,
)
from neura.dialects.semantics import constant_of, evaluator_of, literal_attribute
from neura.target.arithmetic import Trap
from neura.target.types import PTR
from neura.transforms.accelerated_pass import AcceleratedPass
from neura.transforms.dataflow.dead_code import remove_dead_ops


def folded(source: Source) -> Source:
    """The constant that a source is, else the source itself."""
    if not isinstance(source, SSAValue) or not isinstance(constant := source.owner, ConstantOp):
        return source
    # The null pointer's literal is an integer, so folded it would lose its type.
    is_null = constant_of(source) is not None and value_type(source.type) == PTR
    return source if is_null else constant.value


def _evaluate(op: ArrayOp) -> bool:
    """Replaces arithmetic on literals with its result."""
    payloads = [constant_of(source) for source in op.sources]
    if None in payloads or not (compute := evaluator_of(op)) or value_type(op.result.type) == PTR:
        return False
    try:
        literal = literal_attribute(compute(*payloads), op.result.type)
    except Trap:  # the program may never get here
        return False
    Rewriter.replace_op(op, locate(ConstantOp.build([literal], [op.result.type]), op))
    return True


def _fold_sources(op: ArrayOp, keep_operand: bool) -> None:
    before = list(op.sources)
    sources = [folded(source) for source in before]
    if keep_operand and all(isinstance(source, Attribute) for source in sources):
        # The operand that stays lets the op be predicated; a store's is its address.
        operands = [k for k, source in enumerate(before) if isinstance(source, SSAValue)]
        if operands:
            kept = operands[-1 if isinstance(op, AddressingOp) else 0]
            sources[kept] = before[kept]
    if op.definition.commutative and [isinstance(s, Attribute) for s in sources] == [True, False]:
        sources.reverse()
    if sources != before:
        op.sources = sources


def fold_constants(unit: Operation) -> None:
    for op in [op for op in unit.walk() if isinstance(op, ArrayOp)]:
        if isinstance(op, GrantOnceOp | GrantAlwaysOp | CounterOp):
            _fold_sources(op, keep_operand=False)
        elif isinstance(op, AddressingOp) or (op.definition.arithmetic and not _evaluate(op)):
            _fold_sources(op, keep_operand=True)
    remove_dead_ops(unit)


@dataclass(frozen=True)
class FoldConstant(AcceleratedPass):
    """Moves constants into the ops that use them, which frees a tile slot for each.

    %c = constant 1; add %x, %c       ->    add %x {rhs_value = 1}
    %c = constant 0; grant_once %c    ->    grant_once {constant_value = 0}
    """

    name = "fold-constant"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        fold_constants(unit)
