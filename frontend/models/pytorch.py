"""Exports a PyTorch module to torch-mlir's own dialect."""

from __future__ import annotations

import io
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from ...support.errors import Location, NeuraError
from .importer import import_mlir, require_packages


def import_torch(ctx: Context, module: Any, inputs: Sequence[Any], dynamic_shapes: Any) -> ModuleOp:
    place = Location(f"<{type(module).__name__}>")
    require_packages("a PyTorch module", place, "torch_mlir")
    if not find_spec("torch"):
        raise NeuraError("reading a PyTorch module needs PyTorch", place, ["pip install torch"])
    try:
        bytecode = _exported(module, inputs, dynamic_shapes)
    except Exception as error:  # tracing runs the user's code
        cause, *notes = str(error).strip().splitlines()[:3] or [type(error).__name__]
        message = f"cannot export the module: {cause}"
        raise NeuraError(message, place, filter(None, notes)) from error
    return import_mlir(ctx, bytecode, place.file)


def _exported(module: Any, inputs: Sequence[Any], dynamic_shapes: Any) -> bytes:
    import torch
    from torch_mlir import fx, ir
    from torch_mlir.dialects import torch as torch_dialect
    from torch_mlir.extras.fx_importer import ContextCache, FxImporter

    from .child import name_arguments

    class LayerNames(ContextCache):  # type: ignore[misc]
        """Gives an op the name of its submodule, where torch-mlir gives it a Python traceback."""

        def get_node_location(self, node: Any) -> Any:
            paths = [path for path, _ in node.meta.get("nn_module_stack", {}).values() if path]
            return ir.Location.name(paths[-1] if paths else node.name)

    program = module
    if not isinstance(module, torch.export.ExportedProgram):
        examples = tuple(torch.as_tensor(x) if hasattr(x, "dtype") else x for x in inputs)
        program = torch.export.export(module, examples, dynamic_shapes=dynamic_shapes)
    with ir.Context() as context, ir.Location.unknown():
        torch_dialect.register_dialect(context)
        importer = FxImporter(context=context)
        importer._cc = LayerNames(context, py_attr_tracker=importer._py_attr_tracker)
        exported = fx.export_and_import(program, fx_importer=importer)
        name_arguments(exported, [str(name) for name in program.graph_signature.user_inputs])
        exported.operation.write_bytecode(file := io.BytesIO())
    return file.getvalue()
