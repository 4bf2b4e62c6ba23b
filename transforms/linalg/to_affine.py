"""--linalg-to-affine-conversion"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import func, memref, ml_program
from xdsl.dialects.builtin import (
    ArrayAttr,
    DenseIntOrFPElementsAttr,
    DictionaryAttr,
    FunctionType,
    ModuleOp,
    StringAttr,
    TensorType,
    UnitAttr,
    UnrankedTensorType,
)
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ...dialects.functions import drop_unused_functions, select_function
from ...dialects.location import error_at
from ...dialects.tensor_results import TensorResult
from ..editing import erase
from ..patterns import apply_patterns
from ..stock.buffers import add_before
from ..stock.canonicalize import canonicalize
from .bufferize import Bufferizer, memref_type
from .copy_to_loops import CopyToLoops
from .fold_subview import fold_subviews
from .result_sizes import describe_results


class _Globals:
    """One constant global for each distinct dense tensor."""

    def __init__(self, module: ModuleOp) -> None:
        self.taken = {op.get_attr_or_prop("sym_name") for op in module.ops}
        self.names: dict[DenseIntOrFPElementsAttr, str] = {}
        self.module = module

    def name_for(self, dense: DenseIntOrFPElementsAttr, user: Operation) -> str:
        if dense not in self.names:
            name = f"__constant_{len(self.names)}"
            while StringAttr(name) in self.taken:
                name += "_"
            type = memref_type(dense.type)
            function = self.module.body.block.find_ancestor_op_in_block(user)
            add_before(
                function or user,
                memref.GlobalOp.get(StringAttr(name), type, dense, constant=UnitAttr()),
            )
            self.names[dense] = name
        return self.names[dense]


def _convert_signature(function: func.FuncOp, results: list[TensorResult]) -> None:
    inputs, outputs = function.function_type.inputs.data, function.function_type.outputs.data
    moved = [type for type in outputs if isinstance(type, TensorType)]
    function.function_type = FunctionType.from_lists(
        [memref_type(type) for type in (*inputs, *moved)],
        [type for type in outputs if not isinstance(type, TensorType)],
    )
    if moved:
        function.res_attrs, blank = None, DictionaryAttr({})
        if function.arg_attrs or results:
            marks = [DictionaryAttr(each.attributes()) for each in results] or [blank] * len(moved)
            function.arg_attrs = ArrayAttr([*(function.arg_attrs or [blank] * len(inputs)), *marks])


def linalg_to_affine(module: ModuleOp, marks_results: bool = False) -> None:
    globals = _Globals(module)
    for op in list(module.ops):
        if isinstance(op, ml_program.GlobalOp):
            erase(op)
        elif isinstance(op, ModuleOp):
            linalg_to_affine(op, marks_results)
        elif isinstance(op, func.FuncOp):
            for type in (*op.function_type.inputs, *op.function_type.outputs):
                if isinstance(type, UnrankedTensorType):
                    raise error_at(op, f"a tensor must have a known rank, unlike {type}")
            results = []
            if not op.is_declaration:
                (bufferizer := Bufferizer(globals.name_for)).run(op)
                results = describe_results(op, bufferizer.returned_sizes) if marks_results else []
            _convert_signature(op, results)
    apply_patterns(module, CopyToLoops())
    fold_subviews(module)
    canonicalize(module)


@dataclass(frozen=True)
class LinalgToAffineConversion(ModulePass):
    """Lowers linalg, on tensors or memrefs, to affine loops on memrefs.

    This is bufferization in destination-passing style. A tensor argument becomes a memref. Each
    tensor result becomes one more memref argument, after the others, which the function fills.
    Dense constants become constant globals.

        func @f(%a: tensor<4x8xf32>, %x: tensor<8xf32>) -> tensor<4xf32> { fill 0; matvec }
        ->
        func @f(%a: memref<4x8xf32>, %x: memref<8xf32>, %y: memref<4xf32>) {
          for %i { %y[%i] = for %k iter_args(%s = 0) { yield %s + %a[%i, %k] * %x[%k] } }
        }
    """

    name = "linalg-to-affine-conversion"

    function: str | None = None
    """If given, only this function and those that it uses are kept, and the arguments that stand
    for results are marked, so that a run can return them. Empty: as `neura compile`."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if self.function is not None:
            drop_unused_functions(op, select_function(op, self.function))
        linalg_to_affine(op, marks_results=self.function is not None)
