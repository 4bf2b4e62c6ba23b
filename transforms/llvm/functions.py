"""Turns `llvm.func` into `func.func`."""

from __future__ import annotations

from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType
from xdsl.rewriter import Rewriter

from ...dialects import llvm
from ...dialects.functions import result_types
from ...dialects.location import locate


def as_func(function: llvm.FuncOp, keep_settings: bool) -> func.FuncOp:
    """Replaces the function with a `func.func` that has its body and its arguments' attributes.

    With `keep_settings` it also has the linkage and the like as attributes, and may return
    `!llvm.void`, which is how the C++ Neura prints a lowered function.
    """
    settings, type = dict(function.properties), function.function_type
    own = ("sym_name", "function_type", "arg_attrs", *(["res_attrs"] if keep_settings else []))
    properties = {key: settings.pop(key) for key in own if key in settings}
    outputs = [type.output] if keep_settings else result_types(function)
    inputs = function.body.blocks[0].arg_types
    new = func.FuncOp.create(
        properties=properties | {"function_type": FunctionType.from_lists(inputs, outputs)},
        attributes=(settings if keep_settings else {}) | function.attributes,
        regions=[Rewriter.move_region_contents_to_new_regions(function.body)],
    )
    Rewriter.replace_op(function, locate(new, function))
    return new
