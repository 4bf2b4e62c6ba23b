"""--lower-to-data-flow"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import IntegerAttr, ModuleOp, i1
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from neura.dialects.context import array_of
from neura.dialects.neura import ArrayOp, ConstantOp, accelerated_ops, is_dataflow, predicated
from neura.dialects.taskflow import tasks_in
from neura.target.array import Array
from neura.transforms.dataflow.ctrl_to_data_flow import add_missing_order, to_dataflow
from neura.transforms.dataflow.fold_constant import fold_constants
from neura.transforms.dataflow.promote_arguments import promote_arguments
from neura.transforms.dataflow.simplify import simplify_dataflow
from neura.transforms.editing import insert_before, terminator
from neura.transforms.fusion.fuse import fuse
from neura.transforms.fusion.split_vectors import split_vectors
from neura.transforms.hyperblocks.to_scf import rebuild_loops
from neura.transforms.lowering.assign_accelerator import AssignAccelerator
from neura.transforms.lowering.canonicalize_cast import canonicalize_casts
from neura.transforms.lowering.fold_addresses import fold_addresses
from neura.transforms.lowering.llvm_to_neura import legalized, lower_to_neura
from neura.transforms.lowering.memref_to_neura import lower_memrefs
from neura.transforms.stock.lower_affine import lower_affine
from neura.transforms.stock.scf_to_cf import scf_to_cf
from neura.transforms.tasks.edges import inline_tasks


def _keep_an_op(unit: Operation) -> None:
    """An endless loop with no effects leaves no op, but a configuration needs one."""
    block = unit.regions[0].block
    if not any(isinstance(op, ArrayOp) for op in block.ops):
        insert_before(terminator(block), ConstantOp.build([IntegerAttr(0, i1)], [predicated(i1)]))


def lower_to_dataflow(unit: Operation, array: Array) -> None:
    """Takes a legal function or kernel, at any stage, to the smallest graph that we can make."""
    if is_dataflow(unit):
        add_missing_order(unit)
        return
    if tasks := tasks_in(unit):  # none of them holds a kernel, so the whole function is one
        for task in tasks:
            rebuild_loops(task)
        inline_tasks(unit)
    lower_affine(unit)
    scf_to_cf(unit)
    lower_memrefs(unit)
    lower_to_neura(unit)
    canonicalize_casts(unit)
    split_vectors(unit, array)
    promote_arguments(unit)
    fold_addresses(unit, array)
    fold_constants(unit)
    to_dataflow(unit, gate_carried=False)
    simplify_dataflow(unit)
    fuse(unit, array)
    fold_constants(unit)
    _keep_an_op(unit)


@dataclass(frozen=True)
class LowerToDataFlow(ModulePass):
    """All steps from any input dialect to the fused dataflow graph that `neura compile` maps."""

    name = "lower-to-data-flow"

    function: str | None = None
    """The function for the array. By default all but `main` and those that others call."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if not accelerated_ops(op):
            AssignAccelerator(self.function).apply(ctx, op)
        for unit in accelerated_ops(op):
            lower_to_dataflow(legalized(unit, array_of(ctx)), array_of(ctx))
