"""Reads attributes and types where xDSL differs from MLIR, and keeps them within the limits."""

from __future__ import annotations

import re
from math import prod
from typing import Any, NoReturn

from xdsl.dialects.builtin import (
    AffineMapAttr,
    AnyFloat,
    BytesAttr,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    IntegerType,
    LocationAttr,
    MemRefType,
    NoneAttr,
    TensorType,
    UnknownLoc,
    VectorType,
    i1,
)
from xdsl.ir import Attribute, TypeAttribute
from xdsl.ir.affine import AffineMap, AffineSet
from xdsl.parser import AttrParser, Parser

from ..support.errors import Location
from ..support.limits import MAX_GLOBAL_BYTES, MAX_INTEGER_BITS, MAX_NESTING
from .float_literals import float_from_bytes
from .lexer import STRING
from .stock.layouts import as_strides, is_static
from .unread import NotUnderstood
from .weights import MappedWeights, Resources, from_hexadecimal
from .xdsl_internals import resume_from


def parse_bracketed(parser: AttrParser, opening: str, closing: str) -> str:
    """The text from the `opening` that comes next to its `closing`, unread."""
    start, text, depth = parser.pos, parser.lexer.input.content, 0
    parser.parse_characters(opening)
    marks = re.compile(f'{STRING}|".*|{re.escape(opening)}|{re.escape(closing)}')
    for mark in marks.finditer(text, start):
        depth += {opening: 1, closing: -1}.get(mark[0], 0)
        if depth == 0:
            break
    else:
        parser.raise_error(f"this '{opening}' is never closed", start)
    resume_from(parser, mark.end())
    return text[start : mark.end()]


class AttributeParser(Parser):
    _attribute_depth = 0
    _repeated_bytes = 0
    """Of the constants that give one element for all. Others take no more than their text."""
    resources: Resources
    last_location = ("", -1)
    """The text of the last `loc`, and the position of the token after it."""
    binds_results = False
    """Whether the op that is being read has names for results."""

    def parse_optional_attribute(self) -> Attribute | None:
        self._attribute_depth += 1
        if self._attribute_depth > MAX_NESTING:
            self.raise_error(f"attributes nest deeper than the limit of {MAX_NESTING}")
        attribute = super().parse_optional_attribute()
        self._attribute_depth -= 1
        return attribute

    def _parse_optional_integer_or_float_type(self) -> TypeAttribute | None:
        start, type = self.pos, super()._parse_optional_integer_or_float_type()
        if isinstance(type, IntegerType) and not 1 <= type.bitwidth <= MAX_INTEGER_BITS:
            message = f"an integer has 1 to {MAX_INTEGER_BITS} bits, not {type.bitwidth}"
            self.raise_error(message, start)
        return type

    def place(self, position: int) -> Location | None:
        return None

    def _refuse(self, message: str, position: int) -> NoReturn:
        raise NotUnderstood(message, self.place(position))

    def _parse_optional_builtin_parametrized_type(self) -> TypeAttribute | None:
        start = self.pos
        type: Any = super()._parse_optional_builtin_parametrized_type()
        if isinstance(type, TensorType) and not isinstance(type.encoding, NoneAttr):
            self._refuse(f"a tensor with an encoding is not supported: {type}", start)
        if isinstance(type, VectorType) and type.get_num_scalable_dims():
            self._refuse(f"a vector of scalable size is not supported: {type}", start)
        held = getattr(type, "element_type", None)
        if isinstance(held, MemRefType) and not is_static(held):
            self._refuse(f"memory holds only the address of a memref, so not a {held}", start)
        if not isinstance(type, MemRefType) or isinstance(type.layout, NoneAttr):
            return type  # type: ignore[no-any-return]
        layout: Any = type.layout
        if isinstance(layout, AffineMapAttr):
            layout = as_strides(layout.data, type.get_shape())
            if layout is None:
                self._refuse(
                    f"a layout that strides cannot express is not supported: {type}", start
                )
        elif len(layout.strides) != type.get_num_dims():
            self.raise_error(f"a {type} needs a stride for each dimension", start)
        return MemRefType(type.element_type, type.shape, layout, type.memory_space)

    def parse_optional_builtin_int_or_float_attr(self) -> Any:
        """xDSL would quiet a signalling NaN."""
        text, found = self._current_token.text, super().parse_optional_builtin_int_or_float_attr()
        if isinstance(found, FloatAttr) and text.startswith(("0x", "0X")):
            size = found.type.compile_time_size
            return float_from_bytes(int(text, 16).to_bytes(size, "little"), found.type)
        return found

    def parse_optional_location(self) -> LocationAttr | None:
        """Errors point into the file that was read, so only a layer's name is of use."""
        if not self.parse_optional_keyword("loc"):
            return None
        self.last_location = parse_bracketed(self, "(", ")"), self.pos
        return UnknownLoc()

    def parse_affine_map(self) -> AffineMap:
        from .stock.affine_parser import ExpressionParser

        return ExpressionParser(self._parser_state).parse_affine_map()

    def parse_affine_set(self) -> AffineSet:
        from .stock.affine_parser import ExpressionParser

        return ExpressionParser(self._parser_state).parse_affine_set()

    def _parse_builtin_dense_attr(self) -> DenseIntOrFPElementsAttr:
        start, literal = self.pos, self._parse_dense_literal()
        self.parse_punctuation(":", " in dense attribute")
        return self._dense(literal, self._parse_dense_literal_type(), start)

    def parse_dense_of(self, type: Any) -> Attribute:
        """A `dense` or `dense_resource` attribute whose type is known and not written."""
        start = self.pos
        if self.parse_optional_keyword("dense_resource"):
            return self._resource(self._parse_resource_key(), type, start)
        self.parse_keyword("dense")
        return self._dense(self._parse_dense_literal(), type, start)

    def _parse_dense_literal(self) -> bytes | tuple[list[Any], list[int]]:
        """Raw bytes, or elements and their shape. A single element has no shape."""
        with self.in_angle_brackets():
            if self._current_token.text == ">":
                return b""
            if (text := self.parse_optional_str_literal()) is None:
                return self._parse_tensor_literal()
            try:
                return from_hexadecimal(text[2:] if text.startswith("0x") else "?")
            except ValueError as error:
                self.raise_error(str(error))

    def _dense(
        self, literal: bytes | tuple[list[Any], list[int]], type: Any, start: int
    ) -> DenseIntOrFPElementsAttr:
        element, count = type.element_type, prod(type.get_shape())
        size = element.compile_time_size
        if count * size > MAX_GLOBAL_BYTES:
            limit = MAX_GLOBAL_BYTES // 2**20
            self.raise_error(f"the constant is larger than the limit of {limit} MiB", start)
        if not isinstance(literal, bytes):
            items, shape = literal
            if shape and shape != list(type.get_shape()):
                self.raise_error(f"a literal of shape {shape} is not a {type}", start)
            data = b"".join(self._packed(item, element) for item in items)
        elif element == i1 and len(literal) == (count + 7) // 8:
            data = element.pack([-(literal[k // 8] >> k % 8 & 1) for k in range(count)])
        else:
            data = literal
        if len(data) not in (size, size * count):
            self.raise_error(f"a {type} has {size * count} bytes, not {len(data)}", start)
        if len(data) == size:
            self._repeated_bytes += size * count
            if self._repeated_bytes > MAX_GLOBAL_BYTES:
                limit = MAX_GLOBAL_BYTES // 2**20
                self.raise_error(f"the constants are larger than the limit of {limit} MiB", start)
            data *= count
        return DenseIntOrFPElementsAttr(type, BytesAttr(data))

    def _packed(self, item: Any, element: Any) -> bytes:
        if isinstance(element, AnyFloat) and item.span.text.startswith("0x"):
            return int(item.value).to_bytes(element.compile_time_size, "little")
        value = item.to_type(self, element)
        is_integer = isinstance(element, IntegerType)
        return bytes(element.pack([element.get_normalized_value(value) if is_integer else value]))

    def _parse_builtin_dense_resource_attr(self) -> Any:
        """Reads a resource as the `dense` attribute with the same elements."""
        start, key = self.pos, self._parse_resource_key()
        self.parse_punctuation(":", " in dense_resource attribute")
        found = self._resource(key, self._parse_dense_literal_type(), start)
        return found.to_dense() if isinstance(found, MappedWeights) else found

    def _parse_resource_key(self) -> tuple[str, int]:
        with self.in_angle_brackets():
            start = self.pos
            return self.parse_identifier_or_str_literal(), start

    def _resource(self, key: tuple[str, int], type: Any, start: int) -> Attribute:
        try:
            found = self.resources.read(key[0], type)
        except ValueError as error:
            self.raise_error(str(error), key[1])
        return found if isinstance(found, MappedWeights) else self._dense(found, type, start)

    def skip_resources(self) -> None:
        parse_bracketed(self, "{-#", "#-}")
