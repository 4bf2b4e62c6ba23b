"""The loops of one structured op."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from xdsl.ir import Block, Operation, SSAValue
from xdsl.ir.affine import AffineConstantExpr, AffineDimExpr, AffineMap

from ...analysis.linear import Linear, affine_form
from ...dialects.stock.linalg import StructuredOp
from ..stock.buffers import Contents, loop_nest
from ..stock.views import ONE, Forms, View

Inline = Callable[[Block, Operation, Sequence[SSAValue], Forms], Sequence[SSAValue]]
"""Copies a body ahead of an op, on these arguments and at these indices. Gives what it yields."""
_KEPT = AffineConstantExpr(0), ONE
"""The subscript and the size of a dimension that a reduction keeps."""


def applied(map: AffineMap, indices: Forms) -> list[Linear]:
    return [affine_form(expr, map.num_dims, indices) for expr in map.results]


class LoopSpace:
    """The sizes of an op's loops, and what they do with its operands."""

    def __init__(self, op: StructuredOp, operands: Sequence[Contents]) -> None:
        self.op, self.operands = op, operands
        self.maps, self.first_output = op.maps(), len(op.inputs)
        found: dict[int, Linear] = {}
        for map, operand in zip(self.maps, operands, strict=True):
            for expr, size in zip(map.results, operand.sizes, strict=True):
                if isinstance(expr, AffineDimExpr) and not (size.terms and expr.position in found):
                    found[expr.position] = size
        self.sizes = [found[k] for k in range(len(found))]

    def output_loops(self) -> list[int] | None:
        """The loops that subscript the outputs, if each of their points has elements of its own."""
        outputs = list(zip(self.maps, self.operands, strict=True))[self.first_output :]
        results = [
            [e for e, size in zip(map.results, output.sizes, strict=True) if (e, size) != _KEPT]
            for map, output in outputs
        ]
        loops = [expr.position for expr in results[0] if isinstance(expr, AffineDimExpr)]
        is_plain = len(set(loops)) == len(results[0])
        is_shared = all(len(r) == len(loops) and set(r) == set(results[0]) for r in results)
        return loops if is_plain and is_shared else None

    def output_sizes(self, number: int) -> Forms:
        """As static as the other operands make them."""
        map, own = self.maps[self.first_output + number], self.operands[self.first_output + number]
        pairs = zip(map.results, own.sizes, strict=True)
        return [self.sizes[e.position] if isinstance(e, AffineDimExpr) else n for e, n in pairs]

    def as_view(self) -> Contents | None:
        """The result of an op that only moves or repeats elements, which then needs no loops."""
        loops, body = self.output_loops(), self.op.body.block
        if loops is None or len(loops) < len(self.sizes) or len(self.op.yielded) != 1:
            return None
        (value,), sizes = self.op.yielded, self.output_sizes(0)
        if value not in body.args:
            return None if self.op.is_ancestor(value.owner) else Contents(value, sizes, [])
        number, subscripts = body.args.index(value), self.maps[self.first_output].results
        indices = [Linear.of(subscripts.index(AffineDimExpr(k))) for k in range(len(loops))]
        return self.operands[number].seen_as(View(sizes, applied(self.maps[number], indices)))


class Loops(LoopSpace):
    """Writes the loops."""

    def __init__(self, op: StructuredOp, operands: Sequence[Contents], inline: Inline) -> None:
        super().__init__(op, operands)
        self.inline = inline

    def _load(self, number: int, anchor: Operation, indices: Forms) -> SSAValue:
        return self.operands[number].load(anchor, applied(self.maps[number], indices))

    def _step(
        self, anchor: Operation, indices: Forms, old: Sequence[SSAValue]
    ) -> Sequence[SSAValue]:
        inputs = [self._load(k, anchor, indices) for k in range(self.first_output)]
        return self.inline(self.op.body.block, anchor, [*inputs, *old], indices)

    def _store(
        self,
        targets: Sequence[Contents | None],
        anchor: Operation,
        indices: Forms,
        values: Sequence[SSAValue],
    ) -> None:
        for target, map, value in zip(targets, self.maps[self.first_output :], values, strict=True):
            if target is not None:
                target.store(anchor, applied(map, indices), value)

    def write_once(self, loops: Sequence[int], targets: Sequence[Contents | None]) -> None:
        """Finishes each element in iter_args and then stores it. `loops` are the output loops."""
        others = [k for k in range(len(self.sizes)) if k not in loops]

        def point(outer: Forms, inner: Forms) -> Forms:
            found = dict(zip([*loops, *others], [*outer, *inner], strict=True))
            return [found[k] for k in range(len(found))]

        def element(anchor: Operation, outer: Forms, _: Sequence[SSAValue]) -> Sequence[SSAValue]:
            first = point(outer, [Linear()] * len(others))
            outputs = range(self.first_output, len(self.operands))
            values = loop_nest(
                anchor,
                [self.sizes[k] for k in others],
                lambda at, inner, old: self._step(at, point(outer, inner), old),
                [self._load(k, anchor, first) for k in outputs],
            )
            self._store(targets, anchor, first, values)
            return ()

        loop_nest(self.op, [self.sizes[k] for k in loops], element)

    def update(self, targets: Sequence[Contents]) -> None:
        """Reads and writes `targets` at every point, in the order of the op's loops."""

        def body(anchor: Operation, indices: Forms, _: Sequence[SSAValue]) -> Sequence[SSAValue]:
            pairs = zip(targets, self.maps[self.first_output :], strict=True)
            old = [target.load(anchor, applied(map, indices)) for target, map in pairs]
            self._store(targets, anchor, indices, self._step(anchor, indices, old))
            return ()

        loop_nest(self.op, self.sizes, body)
