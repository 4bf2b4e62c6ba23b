"""Finds the subgraphs that recur in a module's kernels."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from xdsl.dialects.builtin import IntegerAttr, ModuleOp, StringAttr, i64
from xdsl.ir import Attribute

from ...dialects.neura import ArrayOp, FusedOp, accelerated_ops, int_attribute
from ...support.errors import NeuraError
from ...support.limits import MAX_PATTERN_OPS
from ...target.array import Array
from ...target.patterns import UNFUSABLE
from ..dataflow.graph_block import graph_block
from .fused_op import outside_sources
from .fuser import Fuser
from .shapes import Shape, plain_members, shape_of
from .topological import sort_block


class Pair(NamedTuple):
    """An op and one that it feeds, either of which may be fused already."""

    fuser: Fuser
    ops: tuple[ArrayOp, ArrayOp]


class Frequent(NamedTuple):
    """A shape, with places where it can be fused that share no op."""

    shape: Shape
    name: str
    pairs: list[Pair]


def _label(op: ArrayOp) -> str:
    return f"fused_op:{op.pattern_name}" if isinstance(op, FusedOp) else op.definition.name


def _is_minable(op: ArrayOp) -> bool:
    if isinstance(op, FusedOp):
        return op.fusion_class is None
    return op.definition.name not in UNFUSABLE and not op.units[0].startswith("call-")


@dataclass
class Miner:
    """Grows patterns a pair at a time, over all the graphs of a module."""

    module: ModuleOp
    array: Array
    min_support: int
    flag: str
    _known: dict[Shape, dict[str, Attribute]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.min_support < 1:
            raise NeuraError(f"min-support is 1 or more, not {self.min_support}")
        fused = (op for op in self.module.walk() if isinstance(op, FusedOp))
        self._first_id = max((int_attribute(op, "pattern_id") or 0 for op in fused), default=-1) + 1
        units = accelerated_ops(self.module)
        self._blocks = {graph_block(unit, self.flag): Fuser(unit, self.array) for unit in units}

    def frequent(self) -> list[Frequent]:
        """The shapes of pairs that have enough support, the most frequent first."""
        found: dict[Shape, list[Pair]] = defaultdict(list)
        for pair in self._pairs():
            found[shape_of(pair.ops)].append(pair)
        shapes = []
        for shape, pairs in found.items():
            name = "->".join(map(_label, pairs[0].ops))
            if len(pairs) >= self.min_support:
                shapes.append(Frequent(shape, name, self._disjoint(pairs, name)))
        enough = [shape for shape in shapes if len(shape.pairs) >= self.min_support]
        return sorted(enough, key=lambda shape: (-len(shape.pairs), -len(shape.shape.ops)))

    def merge(self) -> bool:
        """Fuses the frequent pairs, each op at most once. Says whether it fused any."""
        is_changed = False
        for shape, name, pairs in self.frequent():
            pairs = self._disjoint(pairs, name)
            if len(pairs) < self.min_support:
                continue
            attributes = self._known.setdefault(
                shape,
                {
                    "pattern_id": IntegerAttr(self._first_id + len(self._known), i64),
                    "pattern_name": StringAttr(name),
                },
            )
            attributes = attributes | {"frequency": IntegerAttr(len(pairs), i64)}
            for pair in pairs:
                if self._can_fuse(pair, name):
                    pair.fuser.fuse(pair.ops, attributes)
                    is_changed = True
        for block in self._blocks:
            sort_block(block)
        return is_changed

    def _pairs(self) -> Iterator[Pair]:
        for block, fuser in self._blocks.items():
            for op in (op for op in block.ops if isinstance(op, ArrayOp) and _is_minable(op)):
                for feeder in dict.fromkeys(operand.owner for operand in op.operands):
                    if isinstance(feeder, ArrayOp) and _is_minable(feeder):
                        members = plain_members([feeder, op])
                        accesses = sum(bool(member.definition.memory) for member in members)
                        if len(members) <= MAX_PATTERN_OPS and accesses <= 1:
                            yield Pair(fuser, (feeder, op))

    def _disjoint(self, pairs: Sequence[Pair], name: str) -> list[Pair]:
        taken: set[ArrayOp] = set()
        chosen = []
        for pair in pairs:
            if taken.isdisjoint(pair.ops) and self._can_fuse(pair, name):
                taken.update(pair.ops)
                chosen.append(pair)
        return chosen

    def _can_fuse(self, pair: Pair, name: str) -> bool:
        """Mining looks for hardware that is yet to be built, so a pattern need have no tile."""
        fuser, ops = pair
        ports = max(self.array.read_ports.values())
        if (
            not fuser.are_fusable(ops)
            or len(outside_sources(ops)) > ports
            or not fuser.encodes(ops)
        ):
            return False
        node = fuser.fused_node(ops, {"pattern_name": StringAttr(name)})
        return (not node.tiles or fuser.has_room(ops, node)) and fuser.is_legal(ops, ops, node)
