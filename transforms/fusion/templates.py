"""Merges the shapes of fused ops into templates: units and wires that several shapes share."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import TypeAlias

from ...target.ops import OPS
from .shapes import Shape

Binding: TypeAlias = tuple[int, ...]
"""The unit of a template for each op of a shape."""

_BEAM_WIDTH = 64


def _accesses_memory(ops: Iterable[str]) -> bool:
    return any(OPS[name.removeprefix("neura.")].memory for name in ops)


@dataclass
class Template:
    """One piece of hardware. Its wires form no loop, whichever shape it runs."""

    units: list[str] = field(default_factory=list)
    wires: set[tuple[int, int]] = field(default_factory=set)
    bindings: dict[Shape, Binding] = field(default_factory=dict)

    def add(self, shape: Shape, binding: Binding) -> None:
        self.units += [shape.ops[k] for k, unit in enumerate(binding) if unit >= len(self.units)]
        self.wires |= _wires(shape, binding)
        self.bindings[shape] = binding

    def cost(self, shape: Shape, binding: Binding) -> tuple[int, int]:
        """The units, then the wires, that a binding of the shape's first ops would add."""
        new_units = sum(unit >= len(self.units) for unit in binding)
        return new_units, len(_wires(shape, binding) - self.wires)

    def cheapest_binding(self, shape: Shape) -> Binding:
        beam: list[Binding] = [()]
        for _ in shape.ops:
            longer = [grown for binding in beam for grown in self._grow(shape, binding)]
            beam = sorted(longer, key=lambda binding: self.cost(shape, binding))[:_BEAM_WIDTH]
        return beam[0]

    def _grow(self, shape: Shape, binding: Binding) -> Iterator[Binding]:
        for unit, name in enumerate(self.units):
            grown = (*binding, unit)
            fits = name == shape.ops[len(binding)] and unit not in binding
            if fits and not _has_loop(self.wires | _wires(shape, grown)):
                yield grown
        yield *binding, max([len(self.units) - 1, *binding]) + 1


def _wires(shape: Shape, binding: Binding) -> set[tuple[int, int]]:
    return {(binding[a], binding[b]) for a, b in shape.edges if b < len(binding)}


def _has_loop(wires: Iterable[tuple[int, int]]) -> bool:
    sorter: TopologicalSorter[int] = TopologicalSorter()
    for source, target in wires:
        sorter.add(target, source)
    try:
        sorter.prepare()
    except CycleError:
        return True
    return False


def merge_shapes(shapes: Iterable[Shape]) -> list[Template]:
    """Each shape, largest first, joins the template that has units for most of its ops.

    That must be half of them or more. Shapes that access memory are kept apart from those that do
    not, since only some tiles reach it.
    """
    templates: list[Template] = []
    for shape in sorted(shapes, key=lambda shape: -len(shape.ops)):
        offers = [
            (template.cost(shape, binding := template.cheapest_binding(shape)), k, binding)
            for k, template in enumerate(templates)
            if _accesses_memory(template.units) == _accesses_memory(shape.ops)
        ]
        best = min(offers, default=None)
        if best and 2 * best[0][0] <= len(shape.ops):
            templates[best[1]].add(shape, best[2])
        else:
            templates.append(Template())
            templates[-1].add(shape, tuple(range(len(shape.ops))))
    return templates
