"""Takes a module at any stage to a program that runs."""

from __future__ import annotations

from xdsl.dialects.builtin import IntegerAttr, ModuleOp, i64
from xdsl.ir import Operation

from neura.dialects.context import NeuraContext, array_of
from neura.dialects.functions import Function, drop_unused_functions, select_function
from neura.dialects.neura import ArrayOp, KernelOp, accelerated_ops
from neura.dialects.placement import mapping_info_of
from neura.dialects.taskflow import tasks_in
from neura.dialects.taskflow.allocation import array_for
from neura.driver.options import CompileOptions
from neura.driver.pieces import launch_in_pieces
from neura.driver.program import Program, build_program
from neura.driver.tasks import TaskCompiler, compile_tasks, is_allocated
from neura.driver.variants.recipe import tidy
from neura.target.array import Array
from neura.transforms.grid.allocate import allocate
from neura.transforms.grid.estimate import Estimator
from neura.transforms.hyperblocks.to_scf import rebuild_loops
from neura.transforms.linalg.needed import lower_tensors, lower_views
from neura.transforms.llvm.expand_math import expand_math
from neura.transforms.llvm.legalize import legalize
from neura.transforms.llvm.raise_to_affine import raise_function
from neura.transforms.llvm.reroll import reroll_loops
from neura.transforms.loops.if_to_select import convert_ifs
from neura.transforms.loops.raise_scf import raise_scf
from neura.transforms.loops.reload import reload_carried_values
from neura.transforms.loops.trips import TYPICAL_SIZE
from neura.transforms.loops.unswitch import unswitch
from neura.transforms.lowering.assign_accelerator import assign_accelerator
from neura.transforms.lowering.llvm_to_neura import legalized
from neura.transforms.pipelines.data_flow import lower_to_dataflow
from neura.transforms.tasks.edges import inline_tasks


def _structure(function: Function, array: Array) -> Operation:
    """The function as tidy structured loops."""
    function.attributes.pop("accelerator", None)  # its loops will be kernels, and it the host
    reroll_loops(function)
    function = raise_function(function)
    expand_math(function, array)
    for task in tasks_in(function):
        rebuild_loops(task)
    raise_scf(function)
    tidy(function)
    convert_ifs(function)
    unswitch(function)
    # A nest's first value is loaded ahead of it, where the search in its task could not see that.
    reload_carried_values(function, inward_only=True)
    tidy(function)
    return function


def _map_as_written(function: Operation, array: Array, compiler: TaskCompiler) -> None:
    """Maps the kernels that a function has, or else the whole of it."""
    assign_accelerator(function)
    if len(array.fabrics) > 1 and not is_allocated(function):
        allocate(function, array, Estimator())
    for unit in accelerated_ops(function):
        if mapping_info_of(unit) is None:
            mapper = compiler.mapper(array_for(unit, array))
            lower_to_dataflow(unit := legalized(unit, mapper.array), mapper.array)
            mapper.map(unit)


def compile_module(
    ctx: NeuraContext, module: ModuleOp, name: str | None, options: CompileOptions
) -> Program:
    """Compiles one function of a module, which it changes."""
    array = array_of(ctx)
    compiler = TaskCompiler(options)
    lower_tensors(module)
    lower_views(module)
    chosen = select_function(module, name)
    name = chosen.sym_name.data
    legalize(chosen, array)
    drop_unused_functions(module, chosen)
    if options.typical_size:
        chosen.attributes[TYPICAL_SIZE] = IntegerAttr(options.typical_size, i64)
    function: Operation = chosen
    is_lowered = any(isinstance(op, ArrayOp | KernelOp) for op in function.walk())
    if options.optimize and not is_lowered:
        function = _structure(chosen, array)
        compile_tasks(function, array, compiler)
        if not accelerated_ops(function):
            inline_tasks(function)
            launch_in_pieces(function, compiler.mapper(array))
    if not any(map(mapping_info_of, accelerated_ops(function))) or is_lowered:
        _map_as_written(function, array, compiler)
    return build_program(module, array, name)
