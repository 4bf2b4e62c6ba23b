"""MLIR's rules for stock ops that xDSL does not check. Each gives what is wrong, or None."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from math import prod
from typing import Any

from xdsl.dialects.builtin import DYNAMIC_INDEX
from xdsl.ir import Attribute, Operation, Region

from .layouts import static_offset


def _mismatch(what: str, got: Sequence[Attribute], wanted: Sequence[Attribute]) -> str | None:
    if tuple(got) == tuple(wanted):
        return None
    return f"{what} ({', '.join(map(str, wanted))}), not ({', '.join(map(str, got))})"


def _ends(region: Region, name: str, types: Sequence[Attribute], skipped: int = 0) -> str | None:
    """Each block that leaves the region must do so through a `name` that passes `types`."""
    for end in (block.last_op for block in region.blocks):
        if end is None or end.successors or end.name == "llvm.unreachable":
            continue
        if end.name != name:
            return f"its body must end in '{name}', not '{end.name}'"
        if fault := _mismatch("its body must yield", end.operand_types[skipped:], types):
            return fault
    return None


def _yields(op: Operation) -> str | None:
    if op.results and not all(region.first_block for region in op.regions):
        return "it has results, so it needs an else region"
    faults = (_ends(r, f"{op.dialect_name()}.yield", op.result_types) for r in op.regions)
    return next(filter(None, faults), None)


def _choice(op: Operation) -> str | None:
    if any(region.first_block and region.first_block.args for region in op.regions):
        return "its regions take no arguments"
    return _yields(op)


def _while(op: Any) -> str | None:
    before, after = op.regions
    return (
        _mismatch("its first region must take", before.block.arg_types, op.operand_types)
        or _mismatch("its second region must take", after.block.arg_types, op.result_types)
        or _ends(before, "scf.condition", op.result_types, skipped=1)
        or _ends(after, "scf.yield", op.operand_types)
    )


def _affine_for(op: Any) -> str | None:
    if op.step.value.data < 1:
        return "the step of 'affine.for' must be positive"
    if not (op.lowerBoundMap.data.results and op.upperBoundMap.data.results):
        return "each bound needs a result"
    return "its body must be one block" if len(op.body.blocks) != 1 else _yields(op)


def _arity(applied: Any, count: int) -> str | None:
    wanted = applied.data.num_dims + applied.data.num_symbols
    return None if wanted == count else f"its {applied.name} takes {wanted} operands, not {count}"


def _subscripts(type: Any, count: int) -> str | None:
    rank = type.get_num_dims()
    return None if rank == count else f"a {type} takes {rank} subscripts, not {count}"


def _access(op: Any) -> str | None:
    return _subscripts(op.memref.type, len(op.map.data.results)) or _arity(op.map, len(op.indices))


def _vector_access(op: Any) -> str | None:
    strides = op.memref.type.get_strides()
    return _access(op) if strides and strides[-1] == 1 else "its memref's last stride must be 1"


def _extreme(op: Any) -> str | None:
    return _arity(op.map, len(op.operands)) if op.map.data.results else "its map needs a result"


def _branch(op: Any) -> str | None:
    if op.name == "cf.switch":
        sizes = op.case_operand_segments.get_values()
        bounds = pairwise(accumulate(sizes, initial=0))
        passed = [op.default_operands, *(op.case_operands[start:end] for start, end in bounds)]
    else:
        passed = [op.operands] if op.name == "cf.br" else [op.then_arguments, op.else_arguments]
    faults = (
        _mismatch("it must pass", [value.type for value in values], block.arg_types)
        for values, block in zip(passed, op.successors, strict=True)
    )
    return next(filter(None, faults), None)


def _dynamic_sizes(shape: Sequence[int], count: int) -> str | None:
    wanted = shape.count(DYNAMIC_INDEX)
    return None if wanted == count else f"it needs {wanted} dynamic sizes, not {count}"


def _reshape(op: Any) -> str | None:
    source, result = op.operands[0].type, op.results[0].type
    is_expansion = op.name.endswith("expand_shape")
    few, many = (t.get_shape() for t in ((source, result) if is_expansion else (result, source)))
    groups = [[dimension.value.data for dimension in group] for group in op.reassociation]
    listed = [dimension for group in groups for dimension in group]
    fault = f"its groups do not make a {result} of a {source}"
    if len(groups) != len(few) or not all(groups) or source.element_type != result.element_type:
        return fault
    if (listed != [*range(len(many))]) if groups else set(many) - {1}:
        return fault
    for size, parts in zip(few, ([many[k] for k in group] for group in groups), strict=True):
        if size != (DYNAMIC_INDEX if DYNAMIC_INDEX in parts else prod(parts)):
            return fault
    if not is_expansion:
        return None
    stated = op.static_output_shape.get_values()
    if len(stated) != len(many) or any(
        n not in (k, DYNAMIC_INDEX) for k, n in zip(stated, many, strict=True) if k != DYNAMIC_INDEX
    ):
        return f"its output_shape is not that of a {result}"
    return _dynamic_sizes(stated, len(op.operands) - 1)


def same_shape(a: Any, b: Any) -> bool:
    """Whether two shaped types can be one at run time."""
    if a.get_num_dims() != b.get_num_dims():
        return False
    return all(
        x == y or DYNAMIC_INDEX in (x, y) for x, y in zip(a.get_shape(), b.get_shape(), strict=True)
    )


def _allocation(op: Any) -> str | None:
    return _dynamic_sizes(op.memref.type.get_shape(), len(op.operands))


def _elements(op: Any) -> str | None:
    wanted = prod(op.result.type.get_shape())
    return None if wanted == len(op.operands) else "it needs an operand for each element"


def _cast(op: Any) -> str | None:
    """A cast only states or forgets what is known. It moves no element."""
    from ..neura import element_strides

    source, result = types = op.operands[0].type, op.results[0].type
    fits = source.element_type == result.element_type
    if not any(type.name.startswith("unranked") for type in types):
        fits = fits and same_shape(source, result)
        if fits and source.name == "memref":
            layouts = ([static_offset(type), *element_strides(type)] for type in types)
            sizes = [0, *source.get_shape()]  # the stride of a single element says nothing
            fits = all(
                a == b or None in (a, b) or size == 1
                for a, b, size in zip(*layouts, sizes, strict=True)
            )
    return None if fits else f"a {source} cannot be a {result}"


def _window(op: Any) -> str | None:
    whole = op.operands[op.name == "tensor.insert_slice"].type
    lists = op.static_offsets, op.static_sizes, op.static_strides
    if any(len(values) != whole.get_num_dims() for values in lists):
        return f"it needs an offset, a size and a stride for each dimension of {whole}"
    part = (op.operands if op.name == "tensor.insert_slice" else op.results)[0].type
    sizes = list(op.static_sizes.get_values())
    kept = [sizes[k] for k in kept_dimensions(sizes, part.get_shape())]
    if kept != list(part.get_shape()) or [n for n in sizes if n != 1] != [
        n for n in kept if n != 1
    ]:
        return f"its sizes do not make a {part}"
    return None


def kept_dimensions(sizes: Sequence[int], shape: Sequence[int]) -> list[int]:
    """Which of a window's `sizes` are in `shape`, which may leave out sizes of 1."""
    kept: list[int] = []
    for dimension, size in enumerate(sizes):
        if len(kept) < len(shape) and shape[len(kept)] == size:
            kept.append(dimension)
    return kept


RULES: dict[str, Callable[[Any], str | None]] = {
    "affine.for": _affine_for,
    "affine.if": lambda op: _arity(op.condition, len(op.operands)) or _choice(op),
    "affine.load": _access,
    "affine.store": _access,
    "affine.vector_load": _vector_access,
    "affine.vector_store": _vector_access,
    "affine.parallel": _yields,
    "affine.min": _extreme,
    "affine.max": _extreme,
    "cf.br": _branch,
    "cf.cond_br": _branch,
    "cf.switch": _branch,
    "memref.alloc": _allocation,
    "memref.alloca": _allocation,
    "memref.alloca_scope": lambda op: _ends(op.scope, f"{op.name}.return", op.result_types),
    "memref.atomic_rmw": lambda op: _subscripts(op.memref.type, len(op.indices)),
    "memref.cast": _cast,
    "memref.memory_space_cast": _cast,
    "memref.collapse_shape": _reshape,
    "memref.expand_shape": _reshape,
    "memref.subview": _window,
    "scf.execute_region": _choice,
    "scf.for": _yields,
    "scf.if": _choice,
    "scf.index_switch": _choice,
    "scf.parallel": lambda op: None if op.step else "it needs an index",
    "scf.while": _while,
    "tensor.collapse_shape": _reshape,
    "tensor.expand_shape": _reshape,
    "tensor.empty": lambda op: _dynamic_sizes(op.tensor.type.get_shape(), len(op.operands)),
    "tensor.extract": lambda op: _subscripts(op.tensor.type, len(op.indices)),
    "tensor.cast": _cast,
    "tensor.from_elements": _elements,
    "tensor.insert": lambda op: _subscripts(op.dest.type, len(op.indices)),
    "tensor.extract_slice": _window,
    "tensor.insert_slice": _window,
}
