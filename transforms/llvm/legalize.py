"""--legalize-llvm"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, VectorType
from xdsl.ir import Attribute, Operation
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter
from xdsl.transforms.dead_code_elimination import is_trivially_dead

from neura.dialects import llvm
from neura.dialects.context import array_of
from neura.dialects.functions import callee_of, demangle, functions_of, functions_to_compile
from neura.dialects.llvm.startup import registers_destructor
from neura.dialects.llvm.understood import refuse_unknown
from neura.dialects.location import error_at
from neura.dialects.semantics import constant_of, library_meaning
from neura.target.array import Array
from neura.transforms.editing import erase_unreachable_blocks
from neura.transforms.llvm.assertions import lower_stops
from neura.transforms.llvm.blocks import regions_under
from neura.transforms.llvm.branches import avoid_unreachable, lower_switch
from neura.transforms.llvm.emitter import Emitter
from neura.transforms.llvm.inline import copy_own_arguments, inline_calls, is_on_values
from neura.transforms.llvm.integer_ops import EXPANSIONS, expand_integer_op
from neura.transforms.llvm.irreducible import make_reducible
from neura.transforms.llvm.members import access_as_integer, is_aggregate, split_values
from neura.transforms.llvm.transfers import lower_transfer

_TRANSFERS = {"memset": llvm.MemsetOp, "memcpy": llvm.MemcpyOp, "memmove": llvm.MemmoveOp}


def legalize(unit: Operation, array: Array) -> None:
    """Rewrites one function or kernel, or refuses it. Legal code stays exactly as it is."""
    refuse_unknown(unit)
    copy_own_arguments(unit)
    inline_calls(unit, array)
    for op in reversed(list(unit.walk())):
        if isinstance(op, llvm.SwitchOp):
            lower_switch(op)
    lower_stops(unit)
    for op in reversed(list(unit.walk())):  # so that each cut of a block moves few ops
        _legalize_op(op, array)
    for region in regions_under(unit):
        avoid_unreachable(region)
        erase_unreachable_blocks(region)
        make_reducible(region)
    has_vectors = array.supports("vadd", vector=True)

    def is_whole(type: Attribute) -> bool:
        if isinstance(type, VectorType):
            return not has_vectors or type.element_type == llvm.PTR
        return is_aggregate(type)

    split_values(unit, is_whole)
    for op in reversed(list(unit.walk())):
        _finish(op, is_whole)


def _legalize_op(op: Operation, array: Array) -> None:
    # Only a variable-length array needs a StackOp, and is refused.
    if isinstance(op, llvm.HintOp | llvm.StackOp) or registers_destructor(op):
        Emitter(op).replace(*(Emitter(op).constant(0, type) for type in op.result_types))
    elif op.name in ("llvm.freeze", "llvm.intr.expect", "llvm.intr.threadlocal.address"):
        Emitter(op).replace(op.operands[0])
    elif isinstance(op, llvm.AccessOp) and llvm.is_bit_packed(op.value.type):
        access_as_integer(op)
    elif isinstance(op, llvm.TransferOp):
        lower_transfer(op)
    elif op.name in EXPANSIONS:
        expand_integer_op(op)
    elif isinstance(op, llvm.AllocaOp) and constant_of(op.count) is None:
        raise error_at(op, "a local array needs a constant size")
    elif isinstance(op, llvm.CallOp) or callee_of(op):
        _legalize_call(op, array)


def _legalize_call(call: Operation, array: Array) -> None:
    """The calls left after inlining go to a unit of the array, or to the C library."""
    name, module = callee_of(call), call.get_toplevel_object()
    if name is None:
        raise error_at(call, "a call through a pointer cannot be inlined")
    if library_meaning(name, call) or (
        isinstance(module, ModuleOp) and name in functions_of(module)
    ):
        return
    emit = Emitter(call)
    if name in _TRANSFERS and len(call.operands) == 3 and call.operands[0].type == llvm.PTR:
        destination, source, length = emit.operands
        source = source.resize(8) if name == "memset" else source
        transfer = emit.insert(_TRANSFERS[name].make([destination.ssa, source.ssa, length.ssa]))
        emit.replace(*[destination][: len(call.results)])
        lower_transfer(transfer)
    elif name.startswith("llvm."):
        raise error_at(call, f"the intrinsic '{name}' is not supported")
    else:
        _require_unit(call, demangle(name), array)


def _require_unit(call: Operation, name: str, array: Array) -> None:
    """A function with no body can only be a special function. It then maps, but cannot simulate."""
    message = f"'{name}' has no body here, so it cannot run on the array"
    if not is_on_values(call.operand_types, call.result_types):
        raise error_at(call, message)
    if f"call-{name}" not in array.units:
        advice = f"define it, or add 'call-{name}' to a tile's fu_types or to additionalFunc"
        raise error_at(call, message, advice)


def _finish(op: Operation, is_whole: Callable[[Attribute], bool]) -> None:
    """Removes what the split left unused, and gives undefined values a value."""
    is_filler = isinstance(op, llvm.UndefOp | llvm.PoisonOp)
    is_address = isinstance(op, llvm.AddressOfOp)  # of a message or a destructor, if unused
    if not (is_filler or is_address or any(map(is_whole, (*op.operand_types, *op.result_types)))):
        return
    if is_trivially_dead(op):
        Rewriter.erase_op(op)
    elif is_filler and not is_aggregate(op.results[0].type):
        Emitter(op).replace(Emitter(op).constant(0, op.results[0].type))
    elif whole := next(filter(is_aggregate, (*op.operand_types, *op.result_types)), None):
        note = "pass a struct through a pointer"
        raise error_at(op, f"'{op.name}' cannot have a value of type {whole} on the array", note)


@dataclass(frozen=True)
class LegalizeLlvm(ModulePass):
    """Inlines calls, and rewrites what the array has no op for: switch, memset and memcpy,
    structs, shuffles, most intrinsics, and loops with two entries. C's `assert` becomes
    `cf.assert`.

    %r = llvm.intr.usub.sat(%a, %b)    ->    %m = arith.maxui %a, %b; %r = arith.subi %m, %b
    """

    name = "legalize-llvm"

    function: str | None = None
    """The function to work on. By default `kernel`, or if there is none, all but `main`."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in functions_to_compile(op, self.function):
            legalize(function, array_of(ctx))
