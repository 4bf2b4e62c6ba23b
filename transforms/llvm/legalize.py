"""--legalize-llvm"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from xdsl.context import Context
from xdsl.dialects import func
from xdsl.dialects.builtin import IntegerType, ModuleOp, VectorType
from xdsl.ir import Attribute, Operation, Region
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern
from xdsl.transforms.dead_code_elimination import is_trivially_dead

from ...dialects import llvm
from ...dialects.context import array_of
from ...dialects.functions import (
    by_value_types,
    callee_of,
    demangle,
    functions_of,
    functions_to_compile,
)
from ...dialects.llvm.startup import registers_destructor
from ...dialects.llvm.understood import refuse_unknown
from ...dialects.location import error_at, locate
from ...dialects.neura import HEAP_FUNCTIONS, FreeOp, HeapOp, MallocOp
from ...dialects.semantics import constant_of, library_meaning
from ...dialects.xdsl_internals import operands_of, ops_under
from ...target.array import Array
from ..editing import erase_unreachable_blocks
from ..patterns import Replace, apply_patterns, replaces
from .assertions import lower_stops
from .branches import LowerSwitch, avoid_unreachable
from .emitter import Emitter
from .inline import copy_own_arguments, inline_calls, is_on_values
from .integer_ops import EXPANSIONS, ExpandIntegerOp
from .irreducible import make_reducible
from .members import IsWhole, access_as_integer, is_aggregate, split_values
from .struct_results import split_struct_result
from .transfers import LowerTransfer

_TRANSFERS = {"memset": llvm.MemsetOp, "memcpy": llvm.MemcpyOp, "memmove": llvm.MemmoveOp}
_REWRITTEN = (
    *(func.CallOp, llvm.CallOp, llvm.SwitchOp, llvm.TrapOp, llvm.UnreachableOp, llvm.HintOp),
    *(llvm.IdentityOp, llvm.TransferOp, llvm.AllocaOp, llvm.FillerOp, llvm.AddressOfOp),
)
_COMPOSITE = (VectorType, llvm.LLVMArrayType, llvm.LLVMStructType)


def legalize(unit: Operation, array: Array) -> None:
    """Rewrites one function or kernel, or refuses it. Legal code stays exactly as it is."""
    ops = [unit, *ops_under(unit)]
    regions, kinds = _regions_of(ops), set(map(type, ops))
    if any(issubclass(kind, llvm.LLVMOp) for kind in kinds):
        refuse_unknown(unit)
    if by_value_types(unit) or any(map(_is_rewritten, kinds)) or _has_composites(ops, regions):
        _rewrite(unit, array)
    else:
        _legalize_control([r for r in regions if r.first_block is not r.last_block])


def _regions_of(ops: list[Operation]) -> list[Region]:
    return [region for op in ops for region in op.regions]


@cache
def _is_rewritten(kind: type[Operation]) -> bool:
    return issubclass(kind, _REWRITTEN) or kind.name in EXPANSIONS


def _has_composites(ops: list[Operation], regions: list[Region]) -> bool:
    kinds = {type(value.type) for op in ops for value in (*operands_of(op), *op.results)}
    kinds.update(type(a.type) for region in regions for b in region.blocks for a in b.args)
    return any(issubclass(kind, _COMPOSITE) for kind in kinds)


def _legalize_control(regions: list[Region]) -> None:
    for region in regions:
        avoid_unreachable(region)
        erase_unreachable_blocks(region)
        make_reducible(region)


def _rewrite(unit: Operation, array: Array) -> None:
    def sweep(*patterns: RewritePattern) -> None:
        # Last op first, so that splitting a block after an op moves few others.
        apply_patterns(unit, *patterns, ops=reversed(ops_under(unit)))

    def is_whole(type: Attribute) -> bool:
        if isinstance(type, VectorType):
            return not has_vectors or type.element_type == llvm.PTR
        return is_aggregate(type)

    has_vectors = array.supports("vadd", vector=True)
    copy_own_arguments(unit)
    inline_calls(unit, array)
    sweep(LowerSwitch())
    lower_stops(unit)
    sweep(*_PATTERNS, _LegalizeCall(array))
    _legalize_control(_regions_of([unit, *ops_under(unit)]))
    split_values(unit, is_whole)
    sweep(_CleanUp(is_whole))


class _DropHint(RewritePattern):
    """Also drops calls of `atexit`, as a run ends before the program exits."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: llvm.HintOp | llvm.CallOp, rewriter: PatternRewriter) -> None:
        if isinstance(op, llvm.HintOp) or registers_destructor(op):
            emit = Emitter(op, rewriter)
            emit.replace(*(emit.constant(0, type) for type in op.result_types))


class _AccessPackedVector(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: llvm.AccessOp, rewriter: PatternRewriter) -> None:
        if llvm.is_bit_packed(op.value.type):
            access_as_integer(op, Emitter(op, rewriter))


@replaces(llvm.AllocaOp)
def _refuse_variable_length(op: llvm.AllocaOp) -> None:
    if constant_of(op.count) is None:
        raise error_at(op, "a local array needs a constant size")


_PATTERNS = (
    *(_DropHint(), Replace(llvm.IdentityOp, lambda op: op.operands[0]), _AccessPackedVector()),
    *(LowerTransfer(), ExpandIntegerOp(), _refuse_variable_length),
)


@dataclass(frozen=True)
class _LegalizeCall(RewritePattern):
    """The calls left after inlining go to a unit of the array, or to the C library."""

    array: Array

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: llvm.CallOp | func.CallOp, rewriter: PatternRewriter) -> None:
        name, module = callee_of(op), op.get_toplevel_object()
        if name is None:
            raise error_at(op, "a call through a pointer cannot be inlined")
        is_defined = isinstance(module, ModuleOp) and name in functions_of(module)
        if is_defined or library_meaning(name, op):
            return
        if name in _TRANSFERS and len(op.operands) == 3 and op.operands[0].type == llvm.PTR:
            emit = Emitter(op, rewriter)
            destination, source, length = emit.operands
            source = source.resize(8) if name == "memset" else source
            transfer = emit.insert(_TRANSFERS[name].make([destination.ssa, source.ssa, length.ssa]))
            emit.replace(*[destination][: len(op.results)])
            LowerTransfer().match_and_rewrite(transfer, rewriter)
        elif f"call-{name}" not in self.array.units and (heap := _heap_op(op, name)):
            rewriter.replace(op, locate(heap, op))
        elif name.startswith("llvm."):
            raise error_at(op, f"the intrinsic '{name}' is not supported")
        else:
            _require_unit(op, demangle(name), self.array)


def _heap_op(call: Operation, name: str) -> HeapOp | None:
    """None also for a call that does not fit, as that of an undeclared `malloc` may not."""
    kind, types = HEAP_FUNCTIONS.get(name), call.operand_types
    if kind == "free" and types[:1] == (llvm.PTR,) and not call.results:
        return FreeOp.create(operands=call.operands[:1])
    are_sizes = all(isinstance(type, IntegerType) for type in types)
    allocates = (kind, len(types)) in (("malloc", 1), ("calloc", 2))
    if allocates and are_sizes and call.result_types == (llvm.PTR,):
        return MallocOp.create(operands=call.operands, result_types=[llvm.PTR])
    return None


def _require_unit(call: Operation, name: str, array: Array) -> None:
    """A function with no body can only be a special function. It then maps, but cannot simulate."""
    message = f"'{name}' has no body here, so it cannot run on the array"
    if not is_on_values(call.operand_types, call.result_types):
        raise error_at(call, message)
    if f"call-{name}" not in array.units:
        advice = f"define it, or add 'call-{name}' to a tile's fu_types or to additionalFunc"
        raise error_at(call, message, advice)


@dataclass(frozen=True)
class _CleanUp(RewritePattern):
    """Removes what scalarization left unused, and makes undefined values zero."""

    is_whole: IsWhole

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        types = (*op.operand_types, *op.result_types)
        is_undefined = isinstance(op, llvm.UndefOp | llvm.PoisonOp)
        is_address = isinstance(op, llvm.AddressOfOp)  # of a message or a destructor, if unused
        if not (is_undefined or is_address or any(map(self.is_whole, types))):
            return
        if is_trivially_dead(op):
            rewriter.erase(op)
        elif is_undefined and not is_aggregate(types[0]):
            emit = Emitter(op, rewriter)
            emit.replace(emit.constant(0, types[0]))
        elif whole := next(filter(is_aggregate, types), None):
            message = f"'{op.name}' cannot have a value of type {whole} on the array"
            raise error_at(op, message, "pass a struct through a pointer")


@dataclass(frozen=True)
class LegalizeLlvm(ModulePass):
    """Inlines calls, and rewrites what the array has no op for: switch, memset and memcpy,
    structs, shuffles, most intrinsics, and loops with two entries. C's `assert` becomes
    `cf.assert`, and `malloc` and `free` become ops of the host.

    %r = llvm.intr.usub.sat(%a, %b)    ->    %m = arith.maxui %a, %b; %r = arith.subi %m, %b
    """

    name = "legalize-llvm"

    function: str | None = None
    """The function to work on. By default `kernel`, or if there is none, all but `main`."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in functions_to_compile(op, self.function):
            legalize(split_struct_result(function), array_of(ctx))
