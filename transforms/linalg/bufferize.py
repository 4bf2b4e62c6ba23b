"""Gives the tensors of one function buffers, and its linalg ops loops.

This is bufferization. No buffer is written while a tensor in it can still be read. So a slice, a
transpose or a broadcast is only another way to subscript its source, and a fill is only its scalar.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

from xdsl.dialects import arith, func, memref, tensor
from xdsl.dialects.bufferization import ToBufferOp, ToTensorOp
from xdsl.dialects.builtin import DYNAMIC_INDEX, DenseIntOrFPElementsAttr, MemRefType, TensorType
from xdsl.dialects.linalg.ops import IndexOp
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...analysis.linear import Linear
from ...dialects.dominance import reverse_postorder
from ...dialects.location import error_at
from ...dialects.stock.adoption import adopt
from ...dialects.stock.advice import BUFFERIZE, advice_for
from ...dialects.stock.linalg import StructuredOp
from ...dialects.weights import is_splat
from ...support.errors import NeuraError
from ..editing import (
    INDEX,
    constant_before,
    erase,
    erase_unreachable_blocks,
    insert_before,
)
from ..stock import views
from ..stock.affine_maps import IndexForms, value_of
from ..stock.buffers import (
    Contents,
    add_before,
    allocate,
    contents_of,
    loop_nest,
    size_at,
    zero_before,
)
from ..stock.merges import convert_merges
from ..stock.views import ZERO, Forms, View, axes
from .in_place import InPlace, find_in_place
from .queries import is_tensor
from .structured import Loops


def memref_type(type: Attribute) -> Attribute:
    return MemRefType(type.element_type, type.shape) if isinstance(type, TensorType) else type


def _type(value: SSAValue) -> Any:
    return value.type


def _unsupported(op: Operation) -> NeuraError:
    is_elementwise = op.dialect_name() in ("arith", "math")
    command = "mlir-opt --convert-elementwise-to-linalg" if is_elementwise else BUFFERIZE
    advice = advice_for(op.name) or [f"lower it first: {command}"]
    return error_at(op, f"cannot give buffers to the tensors of '{op.name}'", *advice)


def _to_buffer(value: SSAValue, anchor: Operation) -> list[SSAValue]:
    types = [memref_type(value.type)]
    return [insert_before(anchor, ToBufferOp.create(operands=[value], result_types=types))]


def _to_tensor(parts: Sequence[SSAValue], type: Attribute, anchor: Operation) -> SSAValue:
    return insert_before(anchor, ToTensorOp.create(operands=parts, result_types=[type]))


class Bufferizer:
    def __init__(self, global_for: Callable[[DenseIntOrFPElementsAttr, Operation], str]) -> None:
        self.global_for = global_for
        self.forms = IndexForms()
        self.tensors: dict[SSAValue, Contents] = {}
        self.outputs: list[Contents] = []
        """The arguments that take the function's tensor results."""
        self.returned_sizes: list[list[Forms]] = []
        """For each return, the sizes of its tensors."""
        self._in_place = InPlace()
        self._carried: dict[SSAValue, Forms] = {}
        """The sizes of each buffer that comes out of a loop, a branch or a select."""
        self._replaced: list[Operation] = []

    def run(self, function: func.FuncOp) -> None:
        """Converts a function whose type is still the one with tensors."""
        self._in_place = find_in_place(function)
        convert_merges(function, lambda type: isinstance(type, TensorType), _to_buffer, _to_tensor)
        entry = function.body.blocks[0]
        start = entry.first_op
        assert start is not None
        for argument in [argument for argument in entry.args if is_tensor(argument)]:
            buffer = entry.insert_arg(memref_type(argument.type), argument.index)
            self.tensors[argument] = contents_of(buffer, start)
        for type in function.function_type.outputs:
            if isinstance(type, TensorType):
                buffer = entry.insert_arg(memref_type(type), len(entry.args))
                self.outputs.append(contents_of(buffer, start))
        erase_unreachable_blocks(function.body)
        for block in reverse_postorder(function.body):
            self._lower_all(list(block.ops))
        for op in reversed(self._replaced):
            erase(op)
        for argument in [argument for argument in entry.args if is_tensor(argument)]:
            entry.erase_arg(argument)

    def _lower_all(self, ops: Sequence[Operation]) -> None:
        for op in ops:
            adopt(op)
            if isinstance(op, StructuredOp):
                self._structured(op)
            elif not any(map(is_tensor, (*op.operands, *op.results))):
                for block in (block for region in op.regions for block in region.blocks):
                    self._lower_all(list(block.ops))
                continue
            elif lower := getattr(self, f"_{op.name.replace('.', '_')}", None):
                if any(value.type.name == "unranked_tensor" for value in op.results):
                    raise _unsupported(op)
                if (contents := lower(op)) is not None:
                    self._define(op.results[0], contents)
            else:
                raise _unsupported(op)
            self._replaced.append(op)

    def _define(self, value: SSAValue, contents: Contents) -> None:
        pairs = zip(_type(value).get_shape(), contents.sizes, strict=True)
        sizes = [size if stated == DYNAMIC_INDEX else Linear(stated) for stated, size in pairs]
        self.tensors.setdefault(value, contents._replace(sizes=sizes))

    def _contents(self, value: SSAValue, user: Operation) -> Contents:
        if isinstance(value.type, MemRefType):
            return contents_of(value, user)
        if is_tensor(value) and value not in self.tensors:
            raise _unsupported(user)
        return self.tensors.get(value) or Contents(value, [], [])

    def _buffer_for(self, value: SSAValue, sizes: Forms, anchor: Operation) -> Contents:
        """Where to compute a tensor: as its one reshape, or in the caller's buffer, if it can."""
        users = [use for use in value.uses if use.operation.parent is anchor.parent]
        for use in users:
            if isinstance(use.operation, func.ReturnOp):
                earlier = sum(map(is_tensor, use.operation.operands[: use.index]))
                return self.outputs[earlier]._replace(sizes=sizes)
        user = users[0].operation if users and value.has_one_use() else None
        if isinstance(user, tensor.CollapseShapeOp) and not any(size.terms for size in sizes):
            groups = views.groups_of(user)
            flat = self._buffer_for(user.result, views.collapsed(groups, sizes).sizes, anchor)
            self._define(user.result, flat)
            return flat.seen_as(views.expanded(groups, sizes))
        return allocate(anchor, sizes, _type(value).element_type)

    def _copy_of(self, contents: Contents, value: SSAValue, anchor: Operation) -> Contents:
        contents.copy_to(copy := self._buffer_for(value, contents.sizes, anchor), anchor)
        return copy

    def _inline(
        self, body: Block, anchor: Operation, arguments: Sequence[SSAValue], indices: Forms
    ) -> Sequence[SSAValue]:
        values: dict[SSAValue, SSAValue] = dict(zip(body.args, arguments, strict=False))
        *ops, end = body.ops
        copies = []
        for op in ops:
            if isinstance(op, IndexOp):
                values[op.result] = value_of(indices[op.dim.value.data], anchor)
            else:
                copies.append(op.clone(values))
                add_before(anchor, copies[-1])
        # The terminator's copy follows what lowering puts in the place of its operands.
        add_before(anchor, last := end.clone(values))
        self._lower_all(copies)
        yielded = list(last.operands)
        erase(last)
        return yielded

    def _structured(self, op: StructuredOp) -> None:
        operands = [self._contents(value, op) for value in op.operands]
        loops, initial = Loops(op, operands, self._inline), operands[len(op.inputs) :]
        if not op.results:
            loops.update(initial)
            return
        targets: Sequence[Contents | None]
        # A memref may change later, so what is read from one is computed at once.
        has_memrefs = any(isinstance(type, MemRefType) for type in op.operand_types)
        if not has_memrefs and (view := loops.as_view()) is not None:
            targets = [view]
        elif (output_loops := loops.output_loops()) is not None:
            targets = [
                self._buffer_for(value, loops.output_sizes(k), op) if value.first_use else None
                for k, value in enumerate(op.results)
            ]
            loops.write_once(output_loops, targets)
        else:
            copies = [self._copy_of(*pair, op) for pair in zip(initial, op.results, strict=True)]
            loops.update(targets := copies)
        for value, target in zip(op.results, targets, strict=True):
            if target is not None:
                self._define(value, target)

    def _uniform(self, op: Operation, scalar: SSAValue, dynamic: Sequence[SSAValue]) -> Contents:
        sizes = views.mixed(_type(op.results[0]).get_shape(), dynamic, self.forms)
        return Contents(scalar, sizes, [])

    def _arith_constant(self, op: arith.ConstantOp) -> Contents:
        dense = op.value
        if not isinstance(dense, DenseIntOrFPElementsAttr):
            raise _unsupported(op)
        if is_splat(dense):
            only: Any = next(dense.iter_attrs())
            return self._uniform(op, insert_before(op, arith.ConstantOp(only)), ())
        buffer = memref.GetGlobalOp(self.global_for(dense, op), memref_type(dense.type))
        return contents_of(insert_before(op, buffer), op)

    def _zeros(self, op: Operation, dynamic: Sequence[SSAValue]) -> Contents:
        return self._uniform(op, zero_before(op, _type(op.results[0]).element_type), dynamic)

    def _tensor_empty(self, op: tensor.EmptyOp) -> Contents:
        return self._zeros(op, op.dynamic_sizes)

    def _tensor_splat(self, op: tensor.SplatOp) -> Contents:
        return self._uniform(op, op.input, op.dynamicSizes)

    def _tensor_cast(self, op: tensor.CastOp) -> Contents:
        return self._contents(op.source, op)

    def _tensor_dim(self, op: tensor.DimOp) -> None:
        op.result.replace_all_uses_with(size_at(self._contents(op.source, op).sizes, op.index, op))

    def _ub_poison(self, op: Operation) -> Contents:
        shape = _type(op.results[0]).get_shape()
        return self._zeros(op, [constant_before(op, 0)] * shape.count(DYNAMIC_INDEX))

    def _tensor_from_elements(self, op: tensor.FromElementsOp) -> Contents:
        shape = _type(op.result).get_shape()
        whole = self._buffer_for(op.result, [*map(Linear, shape)], op)
        for place, value in zip(product(*map(range, shape)), op.elements, strict=True):
            whole.store(op, [*map(Linear, place)], value)
        return whole

    def _to_update(self, op: tensor.InsertOp | tensor.InsertSliceOp) -> Contents:
        dest = self._contents(op.dest, op)
        return dest if op in self._in_place.ops else self._copy_of(dest, op.result, op)

    def _tensor_insert(self, op: tensor.InsertOp) -> Contents:
        whole = self._to_update(op)
        indices = self._subscripts(whole, op.indices, op)
        add_before(op, memref.StoreOp.get(op.scalar, whole.source, indices))
        return whole

    def _tensor_reshape(self, op: tensor.ReshapeOp) -> Contents:
        source, shape = self._contents(op.source, op), self._contents(op.shape, op)

        def size(dimension: int, stated: int) -> Linear:
            if stated != DYNAMIC_INDEX:
                return Linear(stated)
            read = shape.load(op, [Linear(dimension)])
            is_index = read.type == INDEX
            return Linear.of(
                read if is_index else insert_before(op, arith.IndexCastOp(read, INDEX))
            )

        sizes = [size(*pair) for pair in enumerate(_type(op.result).get_shape())]
        row = allocate(op, [views.product(source.sizes)], _type(op.result).element_type)
        source.copy_to(row.seen_as(views.of_row(source.sizes)), op)
        return row.seen_as(views.of_row(sizes))

    def _subscripts(
        self, contents: Contents, indices: Sequence[SSAValue], anchor: Operation
    ) -> list[SSAValue]:
        """For a memref access: the indices may be data, which no affine op may take."""
        place = views.placed(contents.place, [Linear.of(index) for index in indices])
        return [value_of(form, anchor) for form in place]

    def _tensor_extract(self, op: tensor.ExtractOp) -> None:
        contents = self._contents(op.tensor, op)
        value = contents.source
        if not contents.is_uniform:
            indices = self._subscripts(contents, op.indices, op)
            value = insert_before(op, memref.LoadOp.get(contents.source, indices))
        op.result.replace_all_uses_with(value)

    def _tensor_extract_slice(self, op: tensor.ExtractSliceOp) -> Contents:
        window = views.window(op, op.result.type.get_shape(), self.forms)
        part = self._contents(op.source, op).seen_as(window)
        return self._copy_of(part, op.result, op) if op in self._in_place.ops else part

    def _tensor_insert_slice(self, op: tensor.InsertSliceOp) -> Contents:
        whole = self._to_update(op)
        window = views.window(op, _type(op.source).get_shape(), self.forms)
        self._contents(op.source, op).copy_to(whole.seen_as(window), op)
        return whole

    def _tensor_expand_shape(self, op: tensor.ExpandShapeOp) -> Contents:
        sizes = views.mixed(
            op.static_output_shape.get_values(), op.dynamic_output_shape, self.forms
        )
        return self._contents(op.src, op).seen_as(views.expanded(views.groups_of(op), sizes))

    def _tensor_collapse_shape(self, op: tensor.CollapseShapeOp) -> Contents | None:
        if op.result in self.tensors:
            return None
        source, groups = self._contents(op.src, op), views.groups_of(op)
        view = views.collapsed(groups, source.sizes)
        seen = source.seen_as(view)
        if all(isinstance(atom, int | SSAValue) for form in seen.place for atom in form.terms):
            return seen
        # One copy costs less than a division at every read.
        flat = self._buffer_for(op.result, view.sizes, op)
        source.copy_to(flat.seen_as(views.expanded(groups, source.sizes)), op)
        return flat

    def _place_in(self, whole: Contents, part: Contents, offsets: Forms, anchor: Operation) -> None:
        place = [axis + offset for axis, offset in zip(axes(len(offsets)), offsets, strict=True)]
        part.copy_to(whole.seen_as(View(part.sizes, place)), anchor)

    def _tensor_pad(self, op: tensor.PadOp) -> Contents:
        source = self._contents(op.source, op)
        lows = views.mixed(op.static_low.get_values(), op.low, self.forms)
        highs = views.mixed(op.static_high.get_values(), op.high, self.forms)
        sizes = [sum(parts, ZERO) for parts in zip(lows, source.sizes, highs, strict=True)]
        whole = self._buffer_for(op.result, sizes, op)

        def fill(anchor: Operation, indices: Forms, _: Sequence[SSAValue]) -> Sequence[SSAValue]:
            arguments = [value_of(index, anchor) for index in indices]
            whole.store(anchor, indices, self._inline(op.region.block, anchor, arguments, ())[0])
            return ()

        loop_nest(op, sizes, fill)
        self._place_in(whole, source, lows, op)
        return whole

    def _tensor_concat(self, op: tensor.ConcatOp) -> Contents:
        parts, axis = [self._contents(value, op) for value in op.inputs], op.dim.value.data
        sizes, offsets = list(parts[0].sizes), [ZERO] * len(parts[0].sizes)
        sizes[axis] = sum((part.sizes[axis] for part in parts), ZERO)
        whole = self._buffer_for(op.result, sizes, op)
        for part in parts:
            self._place_in(whole, part, offsets, op)
            offsets[axis] += part.sizes[axis]
        return whole

    def _func_call(self, op: func.CallOp) -> None:
        arguments = [
            self._passed(value, op) if is_tensor(value) else value for value in op.operands
        ]
        for result in filter(is_tensor, op.results):
            if DYNAMIC_INDEX in (shape := _type(result).get_shape()):
                message = f"cannot make a buffer for a call's result of type {result.type}"
                raise error_at(op, message, "inline it first: mlir-opt --inline")
            buffer = allocate(op, [*map(Linear, shape)], _type(result).element_type)
            self._define(result, buffer)
            arguments.append(buffer.source)
        scalars = [result for result in op.results if not is_tensor(result)]
        add_before(op, call := func.CallOp(op.callee, arguments, [r.type for r in scalars]))
        for old, new in zip(scalars, call.results, strict=True):
            old.replace_all_uses_with(new)

    def _passed(self, value: SSAValue, call: Operation) -> SSAValue:
        """A copy of its own, because the memref arguments of a function must not overlap."""
        contents = self._contents(value, call)
        contents.copy_to(copy := allocate(call, contents.sizes, _type(value).element_type), call)
        if copy.source.type == (wanted := memref_type(value.type)):
            return copy.source
        return insert_before(
            call, memref.CastOp.create(operands=[copy.source], result_types=[wanted])
        )

    def _bufferization_to_tensor(self, op: Operation) -> Contents:
        contents = contents_of(op.operands[0], op)
        self._carried[contents.source] = contents.sizes
        return contents

    def _bufferization_to_buffer(self, op: Operation) -> None:
        """A buffer that holds just this tensor needs no copy, unless a loop is to update it."""
        contents, buffer = self._contents(op.operands[0], op), op.results[0]
        shape = _type(buffer).get_shape()
        has_sizes = (
            DYNAMIC_INDEX not in shape or self._carried.get(contents.source) == contents.sizes
        )
        is_whole = contents.source.type == buffer.type and has_sizes
        is_updated = any((use.operation, use.index) in self._in_place.inits for use in buffer.uses)
        if is_whole and list(contents.place) == axes(len(shape)) and not is_updated:
            buffer.replace_all_uses_with(contents.source)
        else:
            buffer.replace_all_uses_with(self._passed(op.operands[0], op))

    def _func_return(self, op: func.ReturnOp) -> None:
        tensors = filter(is_tensor, op.operands)
        self.returned_sizes.append([self._contents(value, op).sizes for value in tensors])
        for value, output in zip(filter(is_tensor, op.operands), self.outputs, strict=True):
            contents = self._contents(value, op)
            if (contents.source, list(contents.place)) != (output.source, list(output.place)):
                contents.copy_to(output, op)
        add_before(op, func.ReturnOp(*(value for value in op.operands if not is_tensor(value))))
