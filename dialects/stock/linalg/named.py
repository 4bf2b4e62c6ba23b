"""The structured ops whose name implies their maps and their body."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import ClassVar, Self

from xdsl.dialects import arith, math
from xdsl.dialects.builtin import (
    AnyFloat,
    FloatAttr,
    IndexType,
    IntegerType,
    i1,
)
from xdsl.dialects.linalg.abstract_ops import NamedOperation
from xdsl.dialects.linalg.ops import YieldOp
from xdsl.ir import Attribute, Block, Region, SSAValue
from xdsl.ir.affine import AffineExpr, AffineMap
from xdsl.irdl import opt_prop_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

from ..syntax import parse_arrow_types
from .base import (
    StructuredOp,
    TypeFnAttr,
    element_of,
    linalg_op,
    parse_operands,
    shape_of,
)

_ARITHMETIC = {  # for floats, for integers, and for i1 where that differs
    "add": ("arith.addf", "arith.addi", "arith.ori"),
    "sub": ("arith.subf", "arith.subi"),
    "mul": ("arith.mulf", "arith.muli", "arith.andi"),
    "div": ("arith.divf", "arith.divsi"),
    "max": ("arith.maximumf", "arith.maxsi"),
    "min": ("arith.minimumf", "arith.minsi"),
    "powf": ("math.powf",),
    "abs": ("math.absf",),
    "negf": ("arith.negf",),
    **{
        name: (f"math.{name}",)
        for name in ("exp", "log", "ceil", "floor", "round", "sqrt", "rsqrt", "tanh", "erf")
    },
}
_SCALAR_OPS = {op.name: op for op in (*arith.Arith.operations, *math.Math.operations)}


class _Body:
    """Builds a body whose values all have the type of the output's elements."""

    def __init__(self, types: list[Attribute], is_signed: bool) -> None:
        self.type, self.is_signed = types[-1], is_signed
        self.block = Block(arg_types=types)

    def emit(self, name: str, *operands: SSAValue, **properties: Attribute) -> SSAValue:
        op = _SCALAR_OPS[name].create(
            operands=operands, result_types=[self.type], properties=properties
        )
        self.block.add_op(op)
        return op.results[0]

    def cast(self, value: SSAValue) -> SSAValue:
        sign = "si" if self.is_signed else "ui"
        match value.type, self.type:
            case source, target if source == target:
                return value
            case IntegerType() as source, IntegerType() as target:
                name = f"ext{sign}" if source.bitwidth < target.bitwidth else "trunci"
            case source, target if isinstance(source, AnyFloat) and isinstance(target, AnyFloat):
                name = "extf" if source.bitwidth < target.bitwidth else "truncf"
            case (IndexType(), _) | (_, IndexType()):
                name = "index_cast"
            case source, _:
                name = f"{sign}tofp" if isinstance(source, IntegerType) else f"fpto{sign}"
        return self.emit(f"arith.{name}", value)

    def apply(self, operation: str, *operands: SSAValue) -> SSAValue:
        names = _ARITHMETIC[operation]
        column = 0 if isinstance(self.type, AnyFloat) else 2 if self.type == i1 else 1
        return self.emit(names[min(column, len(names) - 1)], *map(self.cast, operands))

    def one(self) -> SSAValue:
        if not isinstance(self.type, AnyFloat):
            raise VerifyException(f"expected float elements, not {self.type}")
        return self.emit("arith.constant", value=FloatAttr(1.0, self.type))


_Formula = Callable[..., SSAValue]
"""From a `_Body` and one element of each operand to the output's new element."""


class NamedOp(StructuredOp, NamedOperation):
    SUBSCRIPTS: ClassVar[str]
    """As for einsum. `*` is every loop in order.

    In a window, `d`, `h` and `w` are output positions and `z`, `y` and `x` offsets; a capital is
    the input position that they make with the op's strides and dilations.
    """
    FORMULA: ClassVar[_Formula]

    memoized_indexing_maps = opt_prop_def(prop_name="linalg.memoized_indexing_maps")

    @classmethod
    def get_hidden_region(
        cls, inputs: Sequence[SSAValue], outputs: Sequence[SSAValue], cast: object = None
    ) -> Region:
        body = _Body([*map(element_of, (*inputs, *outputs))], cast != TypeFnAttr("cast_unsigned"))
        body.block.add_op(YieldOp(cls.FORMULA(body, *body.block.args)))
        return Region(body.block)

    def maps(self) -> list[AffineMap]:
        return self.get_default_indexing_maps() if self.indexing_maps is None else super().maps()

    def get_default_indexing_maps(self) -> list[AffineMap]:
        operands = self.SUBSCRIPTS.replace("->", ",").split(",")
        if operands[-1] == "*":
            rank = len(shape_of(self.outputs[0]))
            whole, none = AffineMap.identity(rank), AffineMap(rank, 0, ())
            return [whole if shape_of(value) else none for value in self.operands][: len(operands)]
        offsets = "".join(operands[:-1]).translate(str.maketrans("DHW", "zyx"))
        loops = dict.fromkeys(operands[-1] + offsets)
        index = {letter: AffineExpr.dimension(k) for k, letter in enumerate(loops)}
        spatial = [letters for letters in ("Ddz", "Hhy", "Wwx") if letters[0] in operands[0]]
        steps = (self._steps(key, len(spatial)) for key in ("strides", "dilations"))
        for (place, position, offset), stride, dilation in zip(spatial, *steps, strict=True):
            index[place] = index[position] * stride + index[offset] * dilation
        return [AffineMap(len(loops), 0, tuple(index[c] for c in text)) for text in operands]

    def _steps(self, key: str, count: int) -> list[int]:
        found = getattr(self, key)
        values = [1] * count if found is None else list(found.get_values())
        if len(values) != count or not all(isinstance(n, int) and n > 0 for n in values):
            raise VerifyException(f"its {key} must be {count} positive integers, not {values}")
        return values

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        start, settings = parser.pos, parser.parse_optional_attr_dict()
        if parser.parse_optional_keyword("indexing_maps"):
            parser.parse_punctuation("=")
            settings["indexing_maps"] = parser.parse_attribute()
        settings |= parser.parse_optional_attr_dict()
        inputs, outputs = parse_operands(parser, "ins"), parse_operands(parser, "outs")
        count = cls.SUBSCRIPTS.count(",") + 1
        if (len(inputs), len(outputs)) != (count, 1):
            parser.raise_error(f"'{cls.name}' takes {count} inputs and one output", start)
        body = cls.get_hidden_region(inputs, outputs, settings.get("cast"))
        op = cls.of(inputs, outputs, body, settings)
        if cls.name == "linalg.matmul":  # MLIR's generic form of this one op needs its maps
            op.properties["indexing_maps"] = op.get_indexing_maps()
        return op.with_result_types(parser, parse_arrow_types(parser))

    def print(self, printer: Printer) -> None:
        if self.indexing_maps is not None and self.maps() != self.get_default_indexing_maps():
            printer.print_string(" indexing_maps = ")
            printer.print_attribute(self.indexing_maps)
        printer.print_op_attributes(self.settings("indexing_maps"))
        self.print_operands(printer)
        self.print_result_types(printer)


_CONTRACTIONS = {
    "dot": "k,k->",
    "matvec": "mk,k->m",
    "vecmat": "k,kn->n",
    "matmul": "mk,kn->mn",
    "matmul_transpose_a": "km,kn->mn",
    "matmul_transpose_b": "mk,nk->mn",
    "batch_matvec": "bmk,bk->bm",
    "batch_vecmat": "bk,bkn->bn",
    "batch_matmul": "bmk,bkn->bmn",
    "batch_matmul_transpose_a": "bkm,bkn->bmn",
    "batch_matmul_transpose_b": "bmk,bnk->bmn",
    "batch_reduce_matmul": "bmk,bkn->mn",
    "conv_1d": "W,x->w",
    "conv_2d": "HW,yx->hw",
    "conv_3d": "DHW,zyx->dhw",
    "conv_1d_ncw_fcw": "ncW,fcx->nfw",
    "conv_1d_nwc_wcf": "nWc,xcf->nwf",
    "conv_2d_nchw_fchw": "ncHW,fcyx->nfhw",
    "conv_2d_nhwc_hwcf": "nHWc,yxcf->nhwf",
    "conv_2d_nhwc_fhwc": "nHWc,fyxc->nhwf",
    "conv_2d_ngchw_gfchw": "ngcHW,gfcyx->ngfhw",
    "conv_2d_ngchw_fgchw": "ngcHW,fgcyx->ngfhw",
    "conv_2d_nhwgc_gfhwc": "nHWgc,gfyxc->nhwgf",
    "conv_3d_ncdhw_fcdhw": "ncDHW,fczyx->nfdhw",
    "depthwise_conv_2d_nchw_chw": "ncHW,cyx->nchw",
    "depthwise_conv_2d_nhwc_hwc": "nHWc,yxc->nhwc",
    "depthwise_conv_2d_nhwc_hwcm": "nHWc,yxcm->nhwcm",
}
_ONLY_PLAIN = ("conv_2d_ngchw_fgchw", "depthwise_conv_2d_nchw_chw")
_QUANTIZED = {
    **{f"quantized_{name}": name for name in ("matmul", "batch_matmul")},
    **{
        f"{name}_q": name
        for name in _CONTRACTIONS
        if "conv_2d_n" in name and name not in _ONLY_PLAIN
    },
}
_POOLINGS = {
    "ncw": ("ncW,x->ncw", "sum max"),
    "nwc": ("nWc,x->nwc", "sum max min"),
    "nchw": ("ncHW,yx->nchw", "sum max"),
    "nhwc": ("nHWc,yx->nhwc", "sum max min"),
}


def _multiply_add(body: _Body, left: SSAValue, right: SSAValue, total: SSAValue) -> SSAValue:
    return body.apply("add", total, body.apply("mul", left, right))


def _quantized(body: _Body, *values: SSAValue) -> SSAValue:
    """The third and fourth operands are the zero points of the first two."""
    left, right = (body.apply("sub", values[k], values[k + 2]) for k in (0, 1))
    return _multiply_add(body, left, right, values[4])


def _pooling(operation: str) -> _Formula:
    return lambda body, value, _, total: body.apply(operation, total, value)


def _elementwise(operation: str) -> _Formula:
    return lambda body, *values: body.apply(operation, *values[:-1])


def _named(name: str, subscripts: str, formula: _Formula) -> type[NamedOp]:
    kind: type[NamedOp] = linalg_op(type(name, (NamedOp,), {"name": f"linalg.{name}"}))
    kind.SUBSCRIPTS, kind.FORMULA = subscripts, staticmethod(formula)
    return kind


_BINARY = ("add", "sub", "mul", "div", "max", "min", "powf")
NAMED_OPS = [
    *(_named(name, text, _multiply_add) for name, text in _CONTRACTIONS.items()),
    *(
        _named(f"pooling_{layout}_{kind}", text, _pooling("add" if kind == "sum" else kind))
        for layout, (text, kinds) in _POOLINGS.items()
        for kind in kinds.split()
    ),
    *(_named(n, "*,*->*" if n in _BINARY else "*->*", _elementwise(n)) for n in _ARITHMETIC),
    *(
        _named(name, _CONTRACTIONS[plain].replace("->", ",,->"), _quantized)
        for name, plain in _QUANTIZED.items()
    ),
    _named("fill", "->*", lambda body, value, _: body.cast(value)),
    _named("copy", "*->*", lambda body, value, _: body.cast(value)),
    _named("square", "*->*", lambda body, value, _: body.apply("mul", value, value)),
    _named("reciprocal", "*->*", lambda body, value, _: body.apply("div", body.one(), value)),
    _named("select", "*,*,*->*", lambda body, *values: body.emit("arith.select", *values[:-1])),
]
