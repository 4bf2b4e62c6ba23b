"""Which values of a loop's body lie on the way from an iter_arg to its next value."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from xdsl.dialects import affine, scf
from xdsl.ir import Operation, SSAValue

from ...analysis.loops import is_for, is_loop
from ..editing import terminator


def _inputs(op: Operation, result: int) -> list[SSAValue]:
    if not isinstance(op, affine.IfOp | scf.IfOp):
        return list(op.operands)
    ends = (terminator(block) for region in op.regions for block in region.blocks)
    return [*op.operands, *(end.operands[result] for end in ends)]


def own_ops(owner: Operation) -> Iterator[Operation]:
    """The ops under `owner` that no inner loop holds, each after those that it holds."""
    for op in [op for region in owner.regions for block in region.blocks for op in block.ops]:
        yield from () if is_loop(op) else own_ops(op)
        yield op


def carrying_loops(root: Operation) -> list[Operation]:
    return [op for op in root.walk() if is_for(op) and op.results]


class Recurrences:
    """For each value, the iter_args that it comes from and those that it feeds, as bit masks.

    They say where a rewrite pays, never whether it is legal.
    """

    def __init__(self, loop: Operation) -> None:
        body = loop.regions[0].block
        self._sources: dict[SSAValue, int] = defaultdict(int)
        self._feeds: dict[SSAValue, int] = defaultdict(int)
        for k, following in enumerate(terminator(body).operands):
            self._sources[body.args[1 + k]] = 1 << k
            self._feeds[following] |= 1 << k
        edges = [
            (source, result)
            for op in own_ops(loop)
            for result in op.results
            for source in _inputs(op, result.index)
        ]
        for source, result in edges:
            self._sources[result] |= self._sources[source]
        for source, result in reversed(edges):
            self._feeds[source] |= self._feeds[result]

    def delays(self, source: SSAValue, result: SSAValue) -> bool:
        """Whether `source` comes from an iter_arg whose next value `result` goes into."""
        return bool(self._sources[source] & self._feeds[result])

    def replace(self, old: SSAValue, new: SSAValue) -> None:
        """Makes all others use `new`, which may itself be computed from `old`."""
        old.replace_uses_with_if(new, lambda use: use.operation is not new.owner)
        self._sources[new], self._feeds[new] = self._sources[old], self._feeds[old]
