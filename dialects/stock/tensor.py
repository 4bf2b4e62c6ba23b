"""MLIR's syntax for the tensor ops."""

from __future__ import annotations

from xdsl.dialects import tensor
from xdsl.irdl import IRDLOperation

from neura.dialects.stock.syntax import use_format, with_parsers

_FORMATS: dict[type[IRDLOperation], str] = {
    tensor.EmptyOp: "`(` $dynamic_sizes `)` attr-dict `:` type($tensor)",
}
Tensor = with_parsers(
    tensor.Tensor, {kind: use_format(kind, format) for kind, format in _FORMATS.items()}
)
