"""--place-objects"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import lcm
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from xdsl.context import Context
from xdsl.dialects.builtin import IntegerAttr, ModuleOp, i64
from xdsl.passes import ModulePass

from ...analysis.alias import MemoryObject, function_argument
from ...analysis.cost import expected_launches
from ...analysis.graph import graph_of
from ...dialects.context import array_of
from ...dialects.functions import (
    BANK_OFFSET,
    Function,
    mark_argument,
    selected_functions,
)
from ...dialects.neura import KernelOp, accelerated_ops, is_fallback
from ...dialects.placement import locations_of, mapped_array, mapping_info_of
from ...dialects.semantics import shows_address
from ...target.array import Array
from ..accelerated_pass import context_for
from ..backend.map_to_accelerator import MapToAccelerator
from ..pipelines.compile import passes_of
from ..pipelines.options import TrialOptions
from .capacity import fullest_moment, total_size

if TYPE_CHECKING:
    from ...mapping.stalls import BankTable

_FALLBACK_SHARE = 0.01
"""Of the runs, for a kernel that is only for pointers that overlap."""


class _Scheduled(NamedTuple):
    """A kernel's schedule, with its objects where it alone would have them."""

    table: BankTable
    rounds: float
    """Of all its launches."""
    objects: list[MemoryObject | None]


def _schedules(ctx: Context, module: ModuleOp, mapper: MapToAccelerator) -> Iterator[_Scheduled]:
    from ...analysis.banks import BankAnalysis
    from ...mapping.stalls import table_of

    launches = expected_launches(module)
    for unit in accelerated_ops(module):
        own, offsets = context_for(unit, ctx), tuple[int, ...]()
        if info := mapping_info_of(unit):
            ii, ops = info.ii, graph_of(unit, mapped_array(unit, array_of(own))).ops
            times = [loc.time_step for op in ops for loc in locations_of(op)[:1]]
        else:
            mapped = mapper.solve(own, unit)
            ii, ops, offsets = mapped.result.ii, mapped.source.ops, mapped.result.offsets
            times = [place.time for place in mapped.result.mapping.places]
        banks = BankAnalysis(unit, ops, array_of(own))
        if banks.traffic.accesses and ii > 0 and len(times) == len(ops):
            rounds = banks.traffic.rounds * (launches[unit] if isinstance(unit, KernelOp) else 1)
            share = _FALLBACK_SHARE if is_fallback(unit) else 1
            table = table_of(banks.traffic, ii, times, offsets)
            yield _Scheduled(table, rounds * share, banks.objects)


def _has_room(module: ModuleOp, array: Array) -> bool:
    """Whether the data still fits with the gap that an offset may leave before each object."""
    if (capacity := array.capacity) is None:
        return True
    moments = (fullest_moment(module, function) for function in selected_functions(module))
    return all(total_size(own) + len(own) * array.memory.period <= capacity for own in moments)


def _stated_alignment(object: MemoryObject, module: ModuleOp) -> int:
    from ...analysis.banks import attributes_of, declaration_of

    declaration = declaration_of(object, module)
    stated = (attributes_of(object, module) or {}).get("llvm.align")
    stated = declaration.get_attr_or_prop("alignment") if declaration else stated
    return max(1, stated.value.data) if isinstance(stated, IntegerAttr) else 1


def _free_objects(kernels: list[_Scheduled], module: ModuleOp) -> dict[MemoryObject | None, int]:
    """The alignment of each object that has no offset yet."""
    free: dict[MemoryObject, int] = {}
    for table, _, objects in kernels:
        for object, (offset, alignment) in zip(objects, table.traffic.objects, strict=True):
            if object is not None and offset is None:
                free[object] = lcm(free.get(object, 1), alignment)
    if not (free and any(map(shows_address, module.walk()))):
        return dict(free.items())
    # A program that sees addresses may rely on an alignment that it has asked for.
    period = kernels[0].table.traffic.memory.period
    stated = {object: _stated_alignment(object, module) for object in free}
    return {o: lcm(n, stated[o]) for o, n in free.items() if not period % stated[o]}


def _reconcile(kernels: list[_Scheduled], free: dict[MemoryObject | None, int]) -> None:
    """Gives each object one offset: the one that its busiest kernel wants, beside those before."""
    chosen: dict[MemoryObject | None, int] = {}
    for table, _, objects in sorted(kernels, key=lambda kernel: -kernel.rounds):
        wanted = dict(zip(objects, table.starts, strict=True))
        shift = next((chosen[o] - start for o, start in wanted.items() if o in chosen), 0)
        for k, object in enumerate(objects):
            if object in free:
                start = (wanted[object] + shift) % table.traffic.memory.period
                table.move_object(k, chosen.setdefault(object, start - start % free[object]))


def _write_offset(object: MemoryObject, offset: int, module: ModuleOp) -> None:
    from ...analysis.banks import declaration_of

    function, number = function_argument(object) or (None, 0)
    if isinstance(function, Function):
        mark_argument(function, number, BANK_OFFSET, IntegerAttr(offset, i64))
    elif declaration := declaration_of(object, module):
        declaration.attributes[BANK_OFFSET] = IntegerAttr(offset, i64)


@dataclass(frozen=True)
class PlaceObjects(TrialOptions, ModulePass):
    """Chooses the bank on which each argument, global and buffer starts.

    It maps each kernel as if its objects could lie anywhere, and then takes the offsets at which
    all those schedules together stall least. An object that has an offset keeps it.

        func.func @f(%x: memref<64xf32>)    ->    func.func @f(%x: ... {neura.bank_offset = 8})
    """

    name = "place-objects"

    needs_whole_program: ClassVar[bool] = True

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if not array_of(ctx).memory.banks or not _has_room(op, array_of(ctx)):
            return
        from ...mapping.stalls import choose_offsets

        (mapper,) = passes_of([MapToAccelerator.name], replace(self.trial_options, skip=()))
        assert isinstance(mapper, MapToAccelerator)
        kernels = list(_schedules(ctx, op, mapper))
        _reconcile(kernels, free := _free_objects(kernels, op))
        for object, offset in choose_offsets(kernels, free).items():
            assert object is not None
            _write_offset(object, offset, op)
