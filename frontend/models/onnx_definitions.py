"""Rewrites the ONNX ops that torch-mlir would lower wrongly into simpler ones that it gets right.

`child.py` runs this file, which therefore imports nothing of Neura.
"""

from collections.abc import Callable, Iterator
from math import prod
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import TensorProto

_QUANTIZED = TensorProto.INT8, TensorProto.UINT8, TensorProto.INT16, TensorProto.UINT16


class _Type(NamedTuple):
    element: int
    shape: list[int]
    """A dynamic size is 0."""


class _Op(NamedTuple):
    attributes: dict[str, Any]
    inputs: list[_Type]
    result: _Type
    opset: int


def _lp_normalization(op: _Op) -> str:
    """Zeros stay zeros. The division by the largest element keeps the squares in range."""
    attributes, element, opset = op.attributes, op.result.element, op.opset
    axis = attributes.get("axis", -1)
    wide = element if element == TensorProto.DOUBLE else TensorProto.FLOAT
    largest = "ReduceMax(size, axes)" if opset >= 18 else f"ReduceMax<axes = [{axis}]>(size)"
    norm = "ReduceL1" if attributes.get("p", 2) == 1 else "ReduceL2"
    norm += "(scaled, axes)" if opset >= 18 else f"<axes = [{axis}]>(scaled)"
    return f"""
        axes = Constant<value = int64[1] {{{axis}}}>()
        unit = Constant<value = float {{1}}>()
        one = Cast<to = {wide}>(unit)
        zero = Sub(one, one)
        x = Cast<to = {wide}>(in0)
        size = Abs(x)
        largest = {largest}
        spread = Div(largest, largest)
        is_usable = Equal(spread, one)
        scale = Where(is_usable, largest, one)
        scaled = Div(x, scale)
        norm = {norm}
        is_zero = Equal(norm, zero)
        divisor = Where(is_zero, one, norm)
        y = Div(scaled, divisor)
        out0 = Cast<to = {element}>(y)"""


def _local_response_normalization(op: _Op) -> str | None:
    """The squares of halves would overflow."""
    if op.result.element != TensorProto.FLOAT16:
        return None
    settings = ", ".join(f"{name} = {value!r}" for name, value in op.attributes.items())
    return f"""
        x = Cast<to = {TensorProto.FLOAT}>(in0)
        y = LRN<{settings}>(x)
        out0 = Cast<to = {TensorProto.FLOAT16}>(y)"""


def _channels(op: _Op, integers: int) -> str | None:
    """`x`, `scale` and `zero` as floats that broadcast, if each channel has a scale of its own."""
    data, scale, *zero = op.inputs
    is_plain = not op.attributes.get("block_size") and not op.attributes.get("precision")
    if len(scale.shape) != 1 or scale.shape == [1] or integers not in _QUANTIZED or not is_plain:
        return None
    rank, wide = len(data.shape), TensorProto.FLOAT
    shape = [-1] + [1] * (rank - 1 - op.attributes.get("axis", 1) % max(rank, 1))
    return f"""
        shape = Constant<value_ints = {shape}>()
        x = Cast<to = {wide}>(in0)
        scales = Cast<to = {wide}>(in1)
        zeros = {f"Cast<to = {wide}>(in2)" if zero else "Sub(scales, scales)"}
        scale = Reshape(scales, shape)
        zero = Reshape(zeros, shape)"""


def _dequantize_linear(op: _Op) -> str | None:
    """torch-mlir would read the channels' unsigned zero points as signed."""
    if (start := _channels(op, op.inputs[0].element)) is None:
        return None
    return f"""{start}
        steps = Sub(x, zero)
        y = Mul(steps, scale)
        out0 = Cast<to = {op.result.element}>(y)"""


def _saturated(op: _Op) -> str:
    """The quantized result, from the floats `steps` and `zero`."""
    ends = np.iinfo(onnx.helper.tensor_dtype_to_np_dtype(op.result.element))
    return f"""
        low = Constant<value = float {{{ends.min}}}>()
        high = Constant<value = float {{{ends.max}}}>()
        whole = Round(steps)
        moved = Add(whole, zero)
        y = Clip(moved, low, high)
        out0 = Cast<to = {op.result.element}>(y)"""


def _quantize_linear(op: _Op) -> str | None:
    is_single = op.inputs[0].element == op.inputs[1].element == TensorProto.FLOAT
    if not is_single or (start := _channels(op, op.result.element)) is None:
        return None
    return f"""{start}
        steps = Div(x, scale)
        {_saturated(op)}"""


def _quantized_matmul(op: _Op) -> str | None:
    """torch-mlir is right only for matrices."""
    (left, left_scale, _, right, *_), wide = op.inputs, TensorProto.FLOAT
    is_matrices = len(left.shape) == len(right.shape) == 2
    if is_matrices or prod(left_scale.shape) != 1 or op.result.element not in _QUANTIZED:
        return None
    return f"""
        sums = MatMulInteger(in0, in3, in2, in5)
        x = Cast<to = {wide}>(sums)
        both = Mul(in1, in4)
        ratio = Div(both, in6)
        scale = Cast<to = {wide}>(ratio)
        zero = Cast<to = {wide}>(in7)
        steps = Mul(x, scale)
        {_saturated(op)}"""


def _dynamic_quantize_linear(op: _Op) -> str:
    """torch-mlir would give a tensor of zeros the scale 0, and divide by that."""
    return """
        zero = Constant<value = float {0}>()
        one = Constant<value = float {1}>()
        none = Constant<value = uint8 {0}>()
        y, scale, point = DynamicQuantizeLinear(in0)
        is_flat = Equal(scale, zero)
        out0 = Where(is_flat, none, y)
        out1 = Where(is_flat, one, scale)
        out2 = Where(is_flat, none, point)"""


_DEFINITIONS: dict[str, Callable[[_Op], str | None]] = {
    "DequantizeLinear": _dequantize_linear,
    "DynamicQuantizeLinear": _dynamic_quantize_linear,
    "LRN": _local_response_normalization,
    "LpNormalization": _lp_normalization,
    "QLinearMatMul": _quantized_matmul,
    "QuantizeLinear": _quantize_linear,
}
"""Each gives nodes in ONNX's text form, or None for an op that can stay. The op's inputs are
`in0`, `in1` and so on, and its results likewise `out0`."""


def _graphs(graph: Any) -> Iterator[Any]:
    """Inner ones first."""
    for attribute in (each for node in graph.node for each in node.attribute):
        if attribute.HasField("g"):
            yield from _graphs(attribute.g)
    yield graph


def _types(graph: Any) -> Iterator[tuple[str, _Type]]:
    for value in (*graph.input, *graph.output, *graph.value_info):
        if (type := value.type.tensor_type).HasField("shape"):
            yield value.name, _Type(type.elem_type, [size.dim_value for size in type.shape.dim])
    yield from ((each.name, _Type(each.data_type, list(each.dims))) for each in graph.initializer)


def _parts_of(node: Any, types: dict[str, _Type], opset: int) -> list[Any]:
    """The nodes that take its place, if any do."""
    inputs, result = [*filter(None, node.input)], node.output[0]
    if not all(name in types for name in (*inputs, result)):
        return []
    attributes = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
    op = _Op(attributes, [types[name] for name in inputs], types[result], opset)
    text = _DEFINITIONS[node.op_type](op)
    parts = list(onnx.parser.parse_graph(f"g () => () {{ {text} }}").node) if text else []
    outer = {f"in{k}": name for k, name in enumerate(inputs)}
    outer |= {f"out{k}": name for k, name in enumerate(node.output) if name}
    for part in parts:
        part.name = node.name
        for names in (part.input, part.output):
            names[:] = [outer.get(name, f"{result}::{name}") for name in names]
    return parts


def redefine(model: Any) -> bool:
    """Says whether it changed the model, whose types must have been inferred."""
    graphs, changed = list(_graphs(model.graph)), False
    opset = max((each.version for each in model.opset_import if not each.domain), default=0)
    types = {name: type for graph in graphs for name, type in _types(graph)}
    for graph in graphs:
        for place, node in reversed(list(enumerate(graph.node))):
            is_listed = node.op_type in _DEFINITIONS and not node.domain
            if is_listed and (parts := _parts_of(node, types, opset)):
                changed = True
                del graph.node[place]
                for part in reversed(parts):
                    graph.node.insert(place, part)
    return changed
