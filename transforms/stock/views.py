"""The subscripts that slices and reshapes stand for, alike for tensors and memrefs.

Subscripts and sizes are linear forms. In a view's `place`, the atom `k` is its own k-th subscript.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any, NamedTuple

from xdsl.dialects.builtin import DYNAMIC_INDEX
from xdsl.ir import SSAValue
from xdsl.ir.affine import AffineBinaryOpKind

from ...analysis.linear import Atom, Linear, Product, Quotient
from ...dialects.stock.rules import kept_dimensions
from .affine_maps import IndexForms

Forms = Sequence[Linear]
ZERO, ONE = Linear(0), Linear(1)


class View(NamedTuple):
    sizes: Forms
    place: Forms
    """The subscripts in what it is a view of."""


def axes(rank: int) -> list[Linear]:
    return [Linear.of(k) for k in range(rank)]


def times(a: Linear, b: Linear) -> Linear:
    if a.terms and b.terms:
        return Linear.of(Product(AffineBinaryOpKind.Mul, (a, b)))
    return a * b.constant if a.terms else b * a.constant


def product(forms: Iterable[Linear]) -> Linear:
    return reduce(times, forms, ONE)


def _divided(form: Linear, size: Linear) -> tuple[Linear, Linear]:
    """The quotient and the remainder."""
    if size.terms:
        quotient = Linear.of(Product(AffineBinaryOpKind.FloorDiv, (form, size)))
    else:
        quotient = form // max(size.constant, 1)
    return quotient, form - times(quotient, size)


def placed(place: Forms, subscripts: Forms) -> list[Linear]:
    """`place` with these subscripts in it."""

    def of_atom(atom: Atom) -> Linear:
        if isinstance(atom, Quotient):
            return of_form(atom.dividend) // atom.divisor
        if isinstance(atom, Product):
            left, right = map(of_form, atom.sides)
            is_product = atom.kind == AffineBinaryOpKind.Mul
            return (
                times(left, right) if is_product else Linear.of(Product(atom.kind, (left, right)))
            )
        return subscripts[atom] if isinstance(atom, int) else Linear.of(atom)

    def of_form(form: Linear) -> Linear:
        return sum((of_atom(atom) * n for atom, n in form.terms.items()), Linear(form.constant))

    return [of_form(form) for form in place]


def mixed(static: Iterable[Any], dynamic: Iterable[SSAValue], forms: IndexForms) -> list[Linear]:
    """`static` with the `dynamic` values in its gaps."""
    rest = iter(dynamic)
    return [forms.form(next(rest)) if n == DYNAMIC_INDEX else Linear(n) for n in static]


def window(op: Any, shape: Sequence[int], forms: IndexForms) -> View:
    """The part, of type `shape`, that a subview or a slice names."""
    offsets = mixed(op.static_offsets.get_values(), op.offsets, forms)
    sizes = mixed(op.static_sizes.get_values(), op.sizes, forms)
    strides = mixed(op.static_strides.get_values(), op.strides, forms)
    kept = kept_dimensions(op.static_sizes.get_values(), shape)
    for axis, dimension in enumerate(kept):
        offsets[dimension] += times(Linear.of(axis), strides[dimension])
    return View([sizes[dimension] for dimension in kept], offsets)


def groups_of(reshape: Any) -> list[list[int]]:
    """For each dimension of a reshape's lower rank, the dimensions of the higher."""
    return [[dimension.value.data for dimension in group] for group in reshape.reassociation]


def expanded(groups: Sequence[Sequence[int]], sizes: Forms) -> View:
    """A view with `sizes` of something that has one dimension for each group."""

    def joined(group: Sequence[int]) -> Linear:
        steps = ((k, product(sizes[k + 1 : group[-1] + 1])) for k in group if sizes[k] != ONE)
        return sum((times(Linear.of(k), step) for k, step in steps), ZERO)

    return View(sizes, [joined(group) for group in groups])


def collapsed(groups: Sequence[Sequence[int]], sizes: Forms) -> View:
    """A view, with one dimension for each group, of something that has `sizes`."""
    place = [ZERO] * len(sizes)
    for axis, group in enumerate(groups):
        first, *others = [k for k in group if sizes[k] != ONE] or group[:1]
        place[first] = Linear.of(axis)
        for k in reversed(others):
            place[first], place[k] = _divided(place[first], sizes[k])
    return View([product(sizes[k] for k in group) for group in groups], place)


def of_row(sizes: Forms) -> View:
    """A view with `sizes`, in row-major order, of something that has one dimension."""
    return expanded([range(len(sizes))], sizes) if sizes else View([], [ZERO])
