"""The process in which torch-mlir runs. It is a script, and imports nothing of Neura.

child.py onnx|mlir NAME LINALG FAILURE CODE_LIMIT WEIGHT_LIMIT

It reads the ONNX file NAME, or MLIR from stdin. It writes linalg on tensors to LINALG, or else a
message, a line, a column and notes to FAILURE.
"""

import json
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from torch_mlir import ir
from torch_mlir.dialects import torch as torch_dialect
from torch_mlir.passmanager import PassManager

_FROM_TORCH = "torch-backend-to-linalg-on-tensors-backend-pipeline"
_FROM_TOSA = """tosa-to-scf, tosa-optional-decompositions, canonicalize, tosa-infer-shapes,
    tosa-to-linalg-named, canonicalize, tosa-to-linalg, tosa-to-arith{include-apply-rescale},
    tosa-to-tensor"""
_LOWERINGS = {
    "torch.operator": "torch-onnx-to-torch-backend-pipeline",
    "torch.": f"""func.func(torch-match-quantized-custom-ops),
        torchdynamo-export-to-torch-backend-pipeline, {_FROM_TORCH}""",
    "stablehlo.": "stablehlo-legalize-to-linalg",
    "tosa.": f"func.func({_FROM_TOSA})",
    "tm_tensor.": "func.func(tm-tensor-bufferize, tm-tensor-to-loops)",
    "func.": """inline, func.func(convert-elementwise-to-linalg, linalg-generalize-named-ops),
        canonicalize, reconcile-unrealized-casts, cse, symbol-dce""",
}
"""In turn, each pipeline runs if some op's name starts with its key."""
_OLDEST_OPSET = 17
"""torch-mlir has patterns for the recent versions of ONNX's ops."""
_OLD_TOSA = (
    "TOSA is read as of version 1.0. For an older file, use the mlir-opt of its time: mlir-opt "
    "--pass-pipeline='builtin.module(func.func("
    "tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor))'"
)


class Refusal(Exception):
    """Its arguments are a message and notes."""


def _tensors(message: Any) -> list[Any]:
    """Every tensor in a part of an ONNX model: also those of attributes and of nested graphs."""
    if message.DESCRIPTOR.name == "TensorProto":
        return [message]
    parts = (value for field, value in message.ListFields() if field.message_type)
    each = (one for part in parts for one in ([part] if hasattr(part, "DESCRIPTOR") else part))
    return [tensor for one in each for tensor in _tensors(one)]


def _read_onnx(path: Path, code_limit: int, weight_limit: int) -> Any:
    from onnx import external_data_helper, load_model_from_string

    too_large = Refusal(f"the weights are larger than the limit of {weight_limit >> 20} MiB")
    if not path.is_file():
        raise Refusal("cannot read the file: there is no such plain file")
    if (total := path.stat().st_size) > code_limit + weight_limit:
        raise too_large
    model, folder = load_model_from_string(path.read_bytes()), path.resolve().parent
    for tensor in filter(external_data_helper.uses_external_data, _tensors(model)):
        where = external_data_helper.ExternalDataInfo(tensor)
        if not (file := (folder / where.location).resolve()).is_relative_to(folder):
            message = f"the data of '{tensor.name}' is in '{where.location}'"
            raise Refusal(f"{message}, which is outside the model's folder")
        if not file.is_file():
            raise Refusal(f"the data of '{tensor.name}' is in '{where.location}', which is missing")
        if (total := total + (where.length or file.stat().st_size)) > code_limit + weight_limit:
            raise too_large
        external_data_helper.load_external_data_for_tensor(tensor, str(folder))
        tensor.ClearField("data_location")
        tensor.ClearField("external_data")
    return model


def _from_onnx(model: Any) -> Any:
    import onnx
    from torch_mlir.extras import onnx_importer

    onnx.checker.check_model(model)
    if any(not each.domain and each.version < _OLDEST_OPSET for each in model.opset_import):
        with suppress(RuntimeError):  # some ops cannot be converted, and may not need to be
            model = onnx.version_converter.convert_version(model, _OLDEST_OPSET)
    model = onnx.shape_inference.infer_shapes(model, data_prop=True)
    for node in model.graph.node:
        node.name = node.name or next(iter(node.output), node.op_type)
    info = onnx_importer.ModelInfo(model)
    module = info.create_module(context=ir.Context.current)
    onnx_importer.NodeImporter.define_function(info.main_graph, module.operation).import_all()
    name_arguments(module, list(info.main_graph.input_map))
    return module


def name_arguments(module: Any, names: list[str]) -> None:
    """Names the arguments of the first function, for messages and for .npz files."""
    function = module.body.operations[0]
    named = [ir.DictAttr.get({"neura.name": ir.StringAttr.get(name)}) for name in names]
    if len(named) == len(function.regions[0].blocks[0].arguments):
        function.attributes["arg_attrs"] = ir.ArrayAttr.get(named)


def _op_names(module: Any) -> set[str]:
    names = set[str]()

    def note(op: Any) -> Any:
        names.add(op.name)
        return ir.WalkResult.ADVANCE

    module.operation.walk(note)
    return names


def _lower(module: Any) -> None:
    module.operation.verify()
    for start, pipeline in _LOWERINGS.items():
        if start == "torch.operator" and not _is_onnx(module):
            continue
        if any(name.startswith(start) for name in _op_names(module)):
            PassManager.parse(f"builtin.module({pipeline})").run(module.operation)


def _is_onnx(module: Any) -> bool:
    return any("torch.onnx_meta.opset_version" in op.attributes for op in module.body.operations)


def _failure(error: Exception, name: str, notes: list[str]) -> list[Any]:
    """MLIR's first diagnostic has the cause and the place. The rest of it shows the op whole."""
    line, column, said = 1, 1, str(error)
    if isinstance(error, Refusal):
        return [error.args[0], line, column, error.args[1:]]
    for diagnostic in getattr(error, "error_diagnostics", ())[:1]:
        said, where = diagnostic.message, str(diagnostic.location)
        if (found := re.fullmatch(r'loc\("-":(\d+):(\d+)\)', where)) is not None:
            line, column = int(found[1]), int(found[2])
        elif found := re.search(r'"([^"]+)"(:\d+)?', where):
            notes = [f"at {found[1]}{found[2]}" if found[2] else f"in the layer '{found[1]}'"]
    if found := re.search(
        r"failed to legalize operation '([\w.]+)'(?:.*name = \"([\w.]+)\")?", said
    ):
        op = (found[2] or found[1]).removeprefix("torch.")
        said = f"torch-mlir cannot lower '{op}' with these operands and attributes"
    return [f"cannot import the model: {' '.join(said.split())[:400]}", line, column, notes]


def main(kind: str, name: str, linalg: str, failure: str, *limits: str) -> None:
    notes = list[str]()
    with ir.Context() as context, ir.Location.unknown():
        torch_dialect.register_dialect(context)
        context.enable_multithreading(False)  # so that the first error is always the same
        # Only a pass can load tm_tensor, which has PyTorch's scans, sorts and scatters.
        loader = PassManager.parse("builtin.module(func.func(convert-torch-to-tmtensor))")
        loader.run(ir.Module.create().operation)
        try:
            if kind == "onnx":
                module = _from_onnx(_read_onnx(Path(name), *map(int, limits)))
            else:
                source = sys.stdin.buffer.read()
                notes = [_OLD_TOSA] * (b"tosa." in source)
                module, notes = ir.Module.parse(source), []
            _lower(module)
            with open(linalg, "wb") as file:
                module.operation.print(file=file, binary=True, enable_debug_info=True)
        except Exception as error:  # the importers raise all kinds
            Path(failure).write_text(json.dumps(_failure(error, name, notes)))


if __name__ == "__main__":
    main(*sys.argv[1:])
