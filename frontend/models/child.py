"""The process in which torch-mlir runs. It is a script, and imports nothing of Neura.

child.py onnx|mlir NAME LINALG REPORT CODE_LIMIT WEIGHT_LIMIT

It reads the ONNX file NAME, or MLIR from stdin. It writes linalg on tensors to LINALG. REPORT gets
the further `files` that it read, and any `failure`: a message, a line, a column and notes.
"""

import json
import re
import runpy
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from torch_mlir import ir
from torch_mlir.dialects import torch as torch_dialect
from torch_mlir.passmanager import PassManager

_FROM_ONNX = "torch-onnx-to-torch-backend-pipeline"
_FROM_EXPORT = """func.func(torch-match-quantized-custom-ops),
    torchdynamo-export-to-torch-backend-pipeline"""
_FROM_TORCH = "torch-backend-to-linalg-on-tensors-backend-pipeline"
_FROM_TOSA = """tosa-to-scf, tosa-optional-decompositions, canonicalize, tosa-infer-shapes,
    tosa-to-linalg-named, canonicalize, tosa-to-linalg, tosa-to-arith{include-apply-rescale},
    tosa-to-tensor"""
_LOWERINGS = {
    "stablehlo.": "stablehlo-legalize-to-linalg",
    "tosa.": f"func.func({_FROM_TOSA})",
    "tm_tensor.": "func.func(tm-tensor-bufferize, tm-tensor-to-loops)",
    "func.": """inline, func.func(convert-elementwise-to-linalg, linalg-generalize-named-ops),
        canonicalize, reconcile-unrealized-casts, cse, symbol-dce""",
}
"""In turn, each pipeline runs if some op's name starts with its key."""
_OLDEST_OPSET = 17
"""torch-mlir has patterns for the recent versions of ONNX's ops."""
_EXPANDED = ("HammingWindow", "SpaceToDepth")
"""torch-mlir would pass over the attributes that newer opsets give these."""
_OLD_TOSA = (
    "TOSA is read as of version 1.0. For an older file, use the mlir-opt of its time: mlir-opt "
    "--pass-pipeline='builtin.module(func.func("
    "tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor))'"
)


class Refusal(Exception):
    """A fault that this script finds itself, and words in full. Any location comes second."""


def _tensors(message: Any) -> list[Any]:
    """Every tensor in a part of an ONNX model: also those of attributes and of nested graphs."""
    if message.DESCRIPTOR.name == "TensorProto":
        return [message]
    parts = (value for field, value in message.ListFields() if field.message_type)
    each = (one for part in parts for one in ([part] if hasattr(part, "DESCRIPTOR") else part))
    return [tensor for one in each for tensor in _tensors(one)]


def _read_onnx(path: Path, files: list[str], code_limit: int, weight_limit: int) -> Any:
    """Adds the files of its external data to `files`."""
    from onnx import external_data_helper, load_model_from_string

    too_large = Refusal(f"the weights are larger than the limit of {weight_limit >> 20} MiB")
    if not path.is_file():
        raise Refusal("cannot read the file: there is no such plain file")
    if (total := path.stat().st_size) > code_limit + weight_limit:
        raise too_large
    model, folder = load_model_from_string(path.read_bytes()), path.parent.resolve()
    for tensor in filter(external_data_helper.uses_external_data, _tensors(model)):
        where = external_data_helper.ExternalDataInfo(tensor)
        if not (file := (folder / where.location).resolve()).is_relative_to(folder):
            message = f"the data of '{tensor.name}' is in '{where.location}'"
            raise Refusal(f"{message}, which is outside the model's folder")
        if not file.is_file():
            raise Refusal(f"the data of '{tensor.name}' is in '{where.location}', which is missing")
        if (total := total + (where.length or file.stat().st_size)) > code_limit + weight_limit:
            raise too_large
        files.append(str(file))
        external_data_helper.load_external_data_for_tensor(tensor, str(folder))
        tensor.ClearField("data_location")
        tensor.ClearField("external_data")
    return model


def _prepared(model: Any) -> Any:
    import onnx

    onnx.checker.check_model(model)
    if any(not each.domain and each.version < _OLDEST_OPSET for each in model.opset_import):
        with suppress(RuntimeError):  # some ops cannot be converted, and may not need to be
            model = onnx.version_converter.convert_version(model, _OLDEST_OPSET)
    for node in model.graph.node:
        node.name = node.name or next(iter(node.output), node.op_type)
    model = onnx.shape_inference.infer_shapes(model, data_prop=True)
    if runpy.run_path(str(Path(__file__).with_name("onnx_definitions.py")))["redefine"](model):
        model = onnx.shape_inference.infer_shapes(model, data_prop=True)
    return model


def _from_onnx(model: Any) -> Any:
    """ONNX defines many ops by simpler ones. Those that torch-mlir lacks are expanded that way."""
    from onnx import defs
    from torch_mlir.extras import onnx_importer

    composite = {each.name for each in defs.get_all_schemas() if each.has_function}
    composite |= {s.name for s in defs.get_all_schemas() if s.has_context_dependent_function}
    config = onnx_importer.Config()
    expanded = config.function_expansion_allowlists_by_domain[""]
    expanded.update(_EXPANDED)
    while True:
        info = onnx_importer.ModelInfo(model, config=config)
        module = info.create_module(context=ir.Context.current)
        onnx_importer.NodeImporter.define_function(info.main_graph, module.operation).import_all()
        name_arguments(module, list(info.main_graph.input_map))
        try:
            _lower(module)
        except ir.MLIRError as error:
            if (lacking := _unlowered(error).removeprefix("onnx.")) not in composite - expanded:
                raise
            expanded.add(lacking)
        else:
            _state_sizes(module, [*info.main_graph.input_map.values()], model.graph.output)
            return module


def _state_sizes(module: Any, inputs: list[Any], outputs: Any) -> None:
    """Gives each dimension of a result the argument and the dimension that have its name, or -1."""

    def names(value: Any) -> list[str]:
        return [size.dim_param for size in value.type.tensor_type.shape.dim]

    places = {n: (k, d) for k, each in enumerate(inputs) for d, n in enumerate(names(each)) if n}
    stated = [[x for name in names(each) for x in places.get(name, (-1, -1))] for each in outputs]
    if places:
        _mark_results(module, "neura.sized_like", [*map(ir.DenseI64ArrayAttr.get, stated)])


def _mark_results(module: Any, key: str, values: list[Any]) -> None:
    """Adds an attribute to each result of the first function whose value is not None."""
    attributes = _functions(module)[0].attributes
    earlier = attributes["res_attrs"] if "res_attrs" in attributes else [()] * len(values)
    marks = (
        {each.name: each.attr for each in old} | ({} if value is None else {key: value})
        for old, value in zip(earlier, values, strict=True)
    )
    attributes["res_attrs"] = ir.ArrayAttr.get([*map(ir.DictAttr.get, marks)])


def _functions(module: Any) -> list[Any]:
    return [op for op in module.body.operations if "function_type" in op.attributes]


def name_arguments(module: Any, names: list[str]) -> None:
    """Names the arguments of the first function, for messages and for .npz files."""
    function = _functions(module)[0]
    named = [ir.DictAttr.get({"neura.name": ir.StringAttr.get(name)}) for name in names]
    if len(named) == len(function.regions[0].blocks[0].arguments):
        function.attributes["arg_attrs"] = ir.ArrayAttr.get(named)


def _ops(module: Any) -> list[Any]:
    ops = list[Any]()

    def note(op: Any) -> Any:
        ops.append(op)
        return ir.WalkResult.ADVANCE

    module.operation.walk(note)
    return ops


def _setting(op: Any, name: str, default: Any = 0) -> Any:
    """An attribute of an ONNX op."""
    if (key := f"torch.onnx.{name}") not in op.attributes:
        return default
    found = op.attributes[key]
    return [each.value for each in found] if isinstance(found, ir.ArrayAttr) else found.value


def _is_zero(value: Any) -> bool:
    owner = value.owner
    return (
        getattr(owner, "name", "") == "torch.constant.int" and not owner.attributes["value"].value
    )


def _is_given(op: Any, number: int) -> bool:
    """Of an ONNX op's optional input."""
    return number < len(op.operands) and str(op.operands[number].type) != "!torch.none"


def _known_fault(op: Any) -> str | None:
    """What to call an op that torch-mlir would give another meaning than its framework does."""
    name = op.attributes["name"].value if op.name == "torch.operator" else op.name
    match name:
        case "onnx.LSTM" | "onnx.GRU" | "onnx.RNN" if _is_given(op, 4):
            return f"'{name.removeprefix('onnx.')}' with sequence_lens"
        case "onnx.LSTM" if _is_given(op, 7):
            return "'LSTM' with peepholes"
        case "onnx.ScatterElements" if _setting(op, "reduction") == "mean":
            if re.search(r",[su]i\d+>", str(op.results[0].type)):
                return "'ScatterElements' with the mean of integers"
        case "onnx.SoftmaxCrossEntropyLoss" if _is_given(op, 2):
            if _setting(op, "reduction", "mean") == "mean":
                return "'SoftmaxCrossEntropyLoss' with a weighted mean"
        case "onnx.SpaceToDepth" if _setting(op, "mode", "DCR") != "DCR":
            return "'SpaceToDepth' in this form"
        case "onnx.Pad" if _setting(op, "mode") == "wrap":  # its pass would never end
            return "'Pad' in the mode 'wrap'"
        case "onnx.QLinearMatMul" if re.search(r"<\[[^],]*(,[^],]*){2}", str(op.results[0].type)):
            return "'QLinearMatMul' of batches in this form"
        case "onnx.RNN" if _setting(op, "clip"):
            return "'RNN' with clip"
        case "onnx.AveragePool" if max(_setting(op, "dilations", [1])) > 1:
            if _setting(op, "ceil_mode") and _setting(op, "count_include_pad"):
                return "'AveragePool' with all of dilations, ceil_mode and count_include_pad"
        case "onnx.GridSample" if _setting(op, "mode", "") == "nearest":
            return "'GridSample' in the mode 'nearest'"
        case "torch.aten.grid_sampler" if not all(map(_is_zero, op.operands[2:4])):
            return "'grid_sample' that is not bilinear and padded with zeros"
        case "torch.aten._make_per_channel_quantized_tensor" if ",ui" in str(op.operands[2].type):
            return "quantization with an unsigned zero point for each channel"
        case "onnx.HammingWindow" | "onnx.LpNormalization":
            return f"'{name}' in this form"  # in an ONNX file, simpler ops have taken its place
    return None


def _refuse_known_faults(module: Any) -> None:
    for op in _ops(module):
        if fault := _known_fault(op):
            message = f"cannot import the model: torch-mlir cannot lower {fault} rightly"
            raise Refusal(message, str(op.location))


def _run(pipeline: str, module: Any) -> None:
    PassManager.parse(f"builtin.module({pipeline})").run(module.operation)


def _lower(module: Any) -> None:
    module.operation.verify()
    functions = _functions(module)
    if any("!torch." in str(op.attributes["function_type"]) for op in functions):
        is_onnx = any("torch.onnx_meta.opset_version" in op.attributes for op in functions)
        _refuse_known_faults(module)
        _run(_FROM_ONNX if is_onnx else _FROM_EXPORT, module)
        _refuse_known_faults(module)  # among the ops that others have been decomposed into
        results = _functions(module)[0].attributes["function_type"].value.results
        unsigned = [ir.UnitAttr.get() if ",ui" in str(type) else None for type in results]
        _run(_FROM_TORCH, module)
        if any(each is not None for each in unsigned):  # linalg's integers have no sign
            _mark_results(module, "neura.unsigned", unsigned)
    for start, pipeline in _LOWERINGS.items():
        if any(op.name.startswith(start) for op in _ops(module)):
            _run(pipeline, module)


def _unlowered(error: Exception) -> str:
    """The op that a pass has no pattern for, if that is what the error says."""
    said = "".join(each.message for each in getattr(error, "error_diagnostics", ())[:1])
    found = re.search(r"legalize operation '([\w.]+)'(?:.*?name = \"(onnx\.[\w.]+)\")?", said)
    return (found[2] or found[1]).removeprefix("torch.") if found else ""


def _failure(error: Exception, notes: list[str]) -> list[Any]:
    """MLIR's first diagnostic has the cause and the place. The rest of it shows the op whole."""
    line, column, said, where = 1, 1, str(error), ""
    for diagnostic in getattr(error, "error_diagnostics", ())[:1]:
        said, where = diagnostic.message, str(diagnostic.location)
    if op := _unlowered(error):
        said = f"torch-mlir cannot lower '{op}' with these operands and attributes"
    said = f"cannot import the model: {' '.join(said.split())[:400]}"
    if isinstance(error, Refusal):
        said, where, notes = error.args[0], "".join(error.args[1:]), []
    if (found := re.fullmatch(r'loc\("-":(\d+):(\d+)\)', where)) is not None:
        line, column = int(found[1]), int(found[2])
    elif found := re.search(r'"([^"]+)"(:\d+)?', where):
        notes.insert(0, f"at {found[1]}{found[2]}" if found[2] else f"in the layer '{found[1]}'")
    return [said, line, column, notes]


def main(kind: str, name: str, linalg: str, report: str, *limits: str) -> None:
    notes, files, failure = list[str](), list[str](), None
    with ir.Context() as context, ir.Location.unknown():
        torch_dialect.register_dialect(context)
        context.enable_multithreading(False)  # so that the first error is always the same
        # Only a pass can load tm_tensor, which has PyTorch's scans, sorts and scatters.
        _run("func.func(convert-torch-to-tmtensor)", ir.Module.create())
        try:
            if kind == "onnx":
                model = _read_onnx(Path(name), files, *map(int, limits))
                others = sorted({f"{n.domain}.{n.op_type}" for n in model.graph.node if n.domain})
                notes = [f"it has ops outside standard ONNX: {', '.join(others)}"] * bool(others)
                module = _from_onnx(_prepared(model))
            else:
                source = sys.stdin.buffer.read()
                notes = [_OLD_TOSA] * (b"tosa." in source)
                module, notes = ir.Module.parse(source), []
                _lower(module)
            with open(linalg, "wb") as file:
                module.operation.print(file=file, binary=True, enable_debug_info=True)
        except Exception as error:  # the importers raise all kinds
            failure = _failure(error, notes)
    Path(report).write_text(json.dumps({"failure": failure, "files": files}))


if __name__ == "__main__":
    main(*sys.argv[1:])
