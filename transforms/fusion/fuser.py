"""The legality and profitability of a fusion, by the ResMII and RecMII of modulo scheduling."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from xdsl.ir import Attribute, Block, Operation, Region

from ...analysis.graph import node_of
from ...dialects.location import error_at
from ...dialects.neura import ArrayOp, FusedOp
from ...dialects.placement import pin_of
from ...dialects.xdsl_internals import top_level_ops
from ...execution.actions import Describer
from ...mapping.bounds import resource_bound
from ...mapping.graph import Node
from ...support.errors import NeuraError
from ...target.array import Array
from ...target.instructions.limits import action_breaches
from ...target.instructions.model import Action, Value
from .fused_op import inner_orders, outside_sources, wrap
from .matcher import Match
from .recurrences import Recurrences
from .shapes import plain_members


def _demand(nodes: Iterable[Node]) -> Counter[frozenset[int]]:
    demand = Counter[frozenset[int]]()
    for node in nodes:
        if node.tiles:
            demand[node.tiles] += node.slots
    return demand


def _prototype(members: Sequence[ArrayOp], attributes: Mapping[str, Attribute]) -> FusedOp:
    """A detached fused op with no operands, from which to read its tiles and latency."""
    copies = [
        op.create(result_types=op.result_types, properties=op.properties, attributes=op.attributes)
        for op in plain_members(members)
    ]
    fused = FusedOp.build([], [type for op in copies for type in op.result_types], attributes)
    fused.add_region(Region(Block(copies)))
    return fused


class Fuser:
    """Follows the bounds on one unit's II while its ops are fused, and lets neither rise."""

    def __init__(self, unit: Operation, array: Array) -> None:
        self._unit, self.array = unit, array
        ops = top_level_ops(unit)
        self.nodes = {op: node_of(op, array) for op in ops if isinstance(op, ArrayOp)}
        try:
            self.recurrences = Recurrences(self.nodes, array)
        except NeuraError as error:
            raise error_at(unit, error.message) from None
        self._demand = _demand(self.nodes.values())
        self._rec_mii: int | None = self.recurrences.ii

    def critical_lengths(self, matches: Sequence[Match]) -> dict[Match, int]:
        """For each match, the cycles of the longest recurrence that it shortens.

        0 if that is below the ResMII that fusing every match could reach, and so cannot set the II.
        Likewise if the fusions that it displaces would raise the ResMII above it.
        """
        ends = {match.ops[-1] for match in matches}
        fewest_ops = len(self.nodes) - len(ends)
        floor = resource_bound(self._demand)[0] * fewest_ops / max(1, len(self.nodes))
        members = {op for match in matches for op in match.ops}
        if others := _demand(node for op, node in self.nodes.items() if op not in members):
            least = resource_bound(others)[0]  # of loads, say, which no fusion spares
            # A recurrence that just fits the II is hard to place. Idle tiles can buy it slack.
            has_idle_tiles = len(self.nodes) <= (least - 1) * len(self.array.tiles)
            floor = max(floor, least - has_idle_tiles)
        lengths = {match: self.recurrences.longest_within(match.members) for match in matches}
        # Two additions of a sum that are fused with each other leave both their products unfused.
        critical = (match for match, length in lengths.items() if length > floor)
        displaced = ends & {op for match in critical for op in match.ops[:-1]}
        longest = max(lengths.values(), default=0)
        if fewest_ops + len(displaced) // 2 > longest * len(self.array.tiles):
            floor = longest
        return {match: length if length > floor else 0 for match, length in lengths.items()}

    def are_fusable(self, members: Iterable[ArrayOp]) -> bool:
        """Whether none of the ops is fused already, or pinned to a tile."""
        return all(op in self.nodes and pin_of(op) is None for op in members)

    def node_for(self, op: ArrayOp, source_count: int) -> Node:
        """The op's node, on those of its tiles that can read so many values at once."""
        node, ports = node_of(op, self.array), self.array.read_ports
        return node._replace(tiles=frozenset(t for t in node.tiles if ports[t] >= source_count))

    def is_legal(
        self,
        members: Sequence[ArrayOp],
        replaced: Sequence[ArrayOp],
        new: Node,
        may_trade: bool = True,
    ) -> bool:
        # A fused op's accesses all happen at its start, loads first.
        if any(order.delay for order in inner_orders(members)):
            return False
        return self.recurrences.allows(members, replaced, new, may_trade)

    def has_room(self, replaced: Sequence[ArrayOp], new: Node) -> bool:
        """Whether the op has tiles, and enough of them not to raise the II."""
        old = [self.nodes[op] for op in replaced]
        if not new.tiles:
            return False
        if any(node.tiles and node.tiles <= new.tiles and node.slots >= new.slots for node in old):
            return True
        res_mii = resource_bound(self._demand - _demand(old) + _demand([new]))[0]
        if res_mii <= resource_bound(self._demand)[0]:
            return True
        if res_mii > self.recurrences.ii:
            return False
        self._rec_mii = self._rec_mii or self.recurrences.bound()
        return res_mii <= self._rec_mii

    def record(self, replaced: Sequence[ArrayOp], new: ArrayOp, node: Node) -> None:
        """Updates the bounds after a fusion has been made in the IR."""
        self._demand += _demand([node])
        self._demand -= _demand([self.nodes.pop(op) for op in replaced])
        self.nodes[new] = node
        self._rec_mii = None
        self.recurrences.contract(replaced, new)

    def fuse(self, members: Sequence[ArrayOp], attributes: Mapping[str, Attribute]) -> FusedOp:
        node = self.fused_node(members, attributes)
        self.record(members, fused := wrap(members, attributes), node)
        return fused

    def fused_node(self, members: Sequence[ArrayOp], attributes: Mapping[str, Attribute]) -> Node:
        """It has no tiles if one instruction cannot hold its members' sources."""
        node = self.node_for(_prototype(members, attributes), len(outside_sources(members)))
        return node if self.encodes(members) else node._replace(tiles=frozenset())

    def encodes(self, members: Sequence[ArrayOp]) -> bool:
        """Whether a fused op of these members keeps the array's instruction limits."""
        if not self.array.limits.are_set:
            return True
        body = tuple(self._describer.action(op, lambda _: Value(0)) for op in members)
        action = Action("fused_op", (Value(0),) * len(outside_sources(members)), body=body)
        return not any(action_breaches(action, self.array.limits))

    @cached_property
    def _describer(self) -> Describer:
        return Describer(self._unit)
