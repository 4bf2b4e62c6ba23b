"""--legalize-instructions"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import IntegerAttr, i32
from xdsl.ir import Operation

from ....analysis.cost import launch_words
from ....dialects import neura
from ....dialects.context import array_of
from ....dialects.location import location_of
from ....dialects.neura import ArrayOp
from ....dialects.xdsl_internals import top_level_ops
from ....execution.actions import Describer
from ....mapping.graph import DoesNotFit
from ....target.array import Array
from ....target.hardware import InstructionLimits
from ....target.instructions.limits import action_breaches, launch_breaches
from ....target.instructions.model import LOOPS, Value
from ...accelerated_pass import AcceleratedPass
from ...dataflow.dead_code import remove_dead_ops
from ...dataflow.guards import BOOLEAN
from ...dataflow.insert_data_mov import remove_data_movs
from ...editing import erase, insert_before
from .addresses import Addresses
from .constants import Constants


def _oversized(unit: Operation, limits: InstructionLimits) -> list[ArrayOp]:
    """The ops that break a limit. Most have too few sources to, and are not looked at closely."""
    counts = (limits.operands, limits.literals, limits.argument_slots)
    safe = 0 if limits.literal_bits else min((n for n in counts if n is not None), default=None)
    describer = Describer(unit)
    return [
        op
        for op in top_level_ops(unit)
        if isinstance(op, ArrayOp)
        and (
            isinstance(op, neura.AddressingOp | neura.FusedOp)
            or (safe is not None and len(op.sources) > safe)
        )
        and any(action_breaches(describer.action(op, lambda _: Value(0)), limits))
    ]


def _split_phi(op: neura.PhiOp, most: int, constants: Constants) -> None:
    sources = list(op.sources)
    while len(sources) > most:
        first = op.build([constants.value(sources[0], op), *sources[1:most]], op.result_types)
        sources[:most] = [insert_before(op, first)]
        constants.fit(first)
    op.sources = sources


def _split_return(op: neura.DataflowReturnOp, most: int, constants: Constants) -> None:
    """Each part waits for all sources, as the whole did."""
    values = [constants.value(source, op) for source in op.sources]
    test, *others = (
        insert_before(op, neura.ExtractPredicateOp.build([value], [BOOLEAN])) for value in values
    )
    for other in others:
        test = insert_before(op, neura.GrantPredicateOp.build([test, other], [BOOLEAN]))
    gives = isinstance(op, neura.ReturnValueOp)
    for k in range(0, len(values) if gives else 1, most):
        gated = insert_before(op, neura.GrantPredicateOp.build([values[k], test], [values[k].type]))
        part = op.clone()
        part.sources = [gated, *values[k + 1 : k + most]]
        if isinstance(op, neura.ReturnValueOp):
            part.attributes["result"] = IntegerAttr(op.first_result + k, i32)
        assert op.parent is not None
        op.parent.insert_op_before(part, op)
    erase(op)


def legalize(unit: Operation, array: Array) -> None:
    """Rewrites each op of a graph that breaks a limit, as far as that can be done."""
    limits, constants = array.limits, Constants(unit, array)
    if limits.arguments is not None:
        constants.fold_starts()
    if not (oversized := _oversized(unit, limits)):
        return
    remove_data_movs(unit)
    addresses = Addresses(constants)
    # Loops come first, as only arguments can stand for their literals.
    for op in sorted(oversized, key=lambda op: op.definition.name not in LOOPS):
        most = limits.operands or len(op.sources)
        if isinstance(op, neura.DataflowReturnOp) and len(op.sources) > most:
            _split_return(op, most, constants)
            continue
        if isinstance(op, neura.PhiOp):
            _split_phi(op, most, constants)
        elif isinstance(op, neura.AddressingOp):
            addresses.fit(op)
        constants.fit(op)
    remove_dead_ops(unit)


def require_legal(unit: Operation, array: Array) -> None:
    """Legalizes a graph, and refuses one that still breaks a limit."""
    try:
        check_legal(unit, array.limits)
    except DoesNotFit:
        legalize(unit, array)
        check_legal(unit, array.limits)


def check_legal(unit: Operation, limits: InstructionLimits) -> None:
    """Refuses a graph that breaks a limit however it is mapped."""
    for op in _oversized(unit, limits):
        breach = next(action_breaches(Describer(unit).action(op, lambda _: Value(0)), limits))
        raise DoesNotFit(breach.message(f"'{op.name}'", limits), location_of(op))
    ops = top_level_ops(unit)
    returns = (op for op in ops if isinstance(op, neura.ReturnValueOp))
    results = max((op.first_result + len(op.sources) for op in returns), default=0)
    loops = sum(isinstance(op, ArrayOp) and op.definition.name in LOOPS for op in ops)
    for breach in launch_breaches(limits, len(launch_words(unit)), results, loops):
        raise DoesNotFit(breach.message("the kernel", limits), location_of(unit))


@dataclass(frozen=True)
class LegalizeInstructions(AcceleratedPass):
    """Rewrites the ops of a graph that exceed the array's `instruction` limits.

    Folding selects the largest instructions, and this takes back what a tile cannot hold. A literal
    that is too wide, or one too many, becomes an argument of the kernel while the launch has words
    to spare, and else the result of other ops. Addresses, phis and returns are split.

    add %x {rhs_value = 4097}    ->    %c = constant 1; %h = shl %c, 12; %n = add %h, 1; add %x, %n
    load_indexed %a[%i, %j]      ->    %p = gep %a[%i]; load_indexed %p[%j]
    """

    name = "legalize-instructions"

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        if (array := array_of(ctx)).limits.are_set and neura.is_dataflow(unit):
            legalize(unit, array)
