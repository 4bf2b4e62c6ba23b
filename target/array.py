"""The array that kernels are mapped to: one model, whichever file described it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from .fabric import (
    Fabric,
    Link,
    LinkSpec,
    Point,
    Shape,
    Tile,
    TileSpec,
    make_fabric,
    specs_of,
)
from .hardware import Host, InstructionLimits, Scratchpad
from .ops import OPS
from .patterns import STRATEGIES, Pattern
from .timing import TimingRule
from .units import VECTOR_UNIT, all_units, provides

DEFAULT_REGISTERS = 64
DEFAULT_CTRL_MEM_ITEMS = 20
MULTI_CYCLE_STRATEGIES = ("exclusive", "inclusive", "distributed")


class Bridge(NamedTuple):
    """A link between tiles of two CGRAs. With no `spec`, one that the topology must not make."""

    source_cgra: Point
    source: Point
    target_cgra: Point
    target: Point
    spec: LinkSpec | None


@dataclass(frozen=True)
class Array:
    """A grid of CGRAs. Its tiles and links are those of the CGRA at (0, 0)."""

    shape: Shape
    fabrics: tuple[Fabric, ...]
    """One for each CGRA, row by row."""
    grid: Shape = Shape(1, 1)  # noqa: RUF009 (a tuple)
    bridges: tuple[Bridge, ...] = ()
    link_defaults: LinkSpec = LinkSpec()  # noqa: RUF009 (a tuple)
    ctrl_mem_items: int = DEFAULT_CTRL_MEM_ITEMS
    """The largest II."""
    bypass_limit: int | None = None
    """How many links a tile may feed straight from its incoming links in one cycle."""
    kernel: str | None = None
    """The function to compile."""
    latencies: tuple[tuple[str, int], ...] = ()
    """Cycles by op name or pattern name, sorted."""
    pipelined: frozenset[str] = frozenset()
    multi_cycle_strategy: str = "exclusive"
    fusion_strategies: tuple[str, ...] = ()
    declared_patterns: tuple[Pattern, ...] = ()
    mined_on_member_units: bool = True
    """Whether, if no tile has a `complex` unit, a mined op runs where all its members can."""
    division_factor: int = 1
    """The parts that a vector division splits into."""
    spatial_only: bool = False
    exhaustive: bool = False
    """Whether the file asks for the exhaustive search."""
    word_bits: int = 64
    """The width of links, registers, literals and addresses."""
    memory: Scratchpad = Scratchpad()  # noqa: RUF009 (a tuple)
    host: Host = Host()  # noqa: RUF009 (a tuple)
    limits: InstructionLimits = InstructionLimits()  # noqa: RUF009 (a tuple)
    file: str = field(default="", compare=False)
    notes: tuple[str, ...] = field(default=(), compare=False)
    """What the user should hear once about the file."""

    @property
    def columns(self) -> int:
        return self.shape.columns

    @property
    def rows(self) -> int:
        return self.shape.rows

    @property
    def tiles(self) -> tuple[Tile, ...]:
        return self.fabrics[0].tiles

    @property
    def links(self) -> tuple[Link, ...]:
        """Indexed by id."""
        return self.fabrics[0].links

    @cached_property
    def tile_by_id(self) -> dict[int, Tile]:
        return {tile.id: tile for tile in self.tiles}

    @property
    def bank_word_bytes(self) -> int:
        """What a bank serves in one cycle."""
        return min(self.memory.interleave_bytes, self.word_bits // 8)

    @property
    def capacity(self) -> int | None:
        """The bytes of all the CGRAs' scratchpads, if they are limited."""
        return self.memory.capacity and self.memory.capacity * len(self.fabrics)

    @cached_property
    def timing_rule(self) -> TimingRule:
        slots = self.ctrl_mem_items if self.host.bus_bits else 0
        return TimingRule(self.host.cycles_per_op, self.host.bus_bits, self.word_bits, slots)

    def tile_at(self, x: int, y: int) -> Tile | None:
        return self.tile_by_id.get(y * self.columns + x) if 0 <= x < self.columns else None

    @cached_property
    def read_ports(self) -> dict[int, int]:
        """How many values an op can read on each tile: one for each link in and register file."""
        arriving = Counter(link.target for link in self.links)
        return {tile.id: arriving[tile.id] + tile.register_files for tile in self.tiles}

    @cached_property
    def units(self) -> frozenset[str]:
        """The units that at least one tile has."""
        return frozenset().union(*(tile.units for tile in self.tiles))

    @cached_property
    def patterns(self) -> tuple[Pattern, ...]:
        """What may be fused: the user's own patterns, then those of the strategies."""
        built_in = (pattern for name in self.fusion_strategies for pattern in STRATEGIES[name])
        return tuple(dict.fromkeys([*self.declared_patterns, *built_in]))

    @cached_property
    def _tiles_for(self) -> dict[tuple[str, tuple[str, ...]], frozenset[int]]:
        return {}

    def tiles_for(
        self, op_name: str, units: Iterable[str] | None = None, vector: bool = False
    ) -> frozenset[int]:
        """The ids of the tiles that run an op. `units` replaces those of its row in the table."""
        name = op_name.removeprefix("neura.")
        needed = (*(OPS[name].units if units is None else units), *[VECTOR_UNIT] * vector)
        if (name, needed) not in self._tiles_for:
            found = frozenset(t.id for t in self.tiles if provides(t.units, name, needed))
            self._tiles_for[name, needed] = found
        return self._tiles_for[name, needed]

    def supports(
        self, op_name: str, units: Iterable[str] | None = None, vector: bool = False
    ) -> bool:
        """Whether some tile runs the op."""
        return bool(self.tiles_for(op_name, units, vector))

    @property
    def memory_tiles(self) -> list[Tile]:
        """Those that have a port to the scratchpad."""
        ids = frozenset().union(*(self.tiles_for(op.name) for op in OPS.values() if op.memory))
        return [self.tile_by_id[id] for id in sorted(ids)]

    def latency_of(self, name: str) -> int | None:
        """The cycles that the file gives an op or a pattern, if it names it."""
        return next((cycles for key, cycles in self.latencies if key == name), None)

    def pattern_latency(self, pattern: Pattern) -> int:
        """The cycles for which a declared fused op takes its unit."""
        if self.multi_cycle_strategy == "distributed":
            return 1
        given = map(self.latency_of, (pattern.name, pattern.unit, "fused_op"))
        return pattern.latency or next(filter(None, given), 1)

    def joined(self, cgras: Collection[Point]) -> Array:
        """The CGRAs at these places of the grid as one array, whose origin is their corner.

        Tiles that face each other across a border are linked as they would be within a CGRA.
        """
        left, bottom = min(x for x, _ in cgras), min(y for _, y in cgras)
        width, height = max(x for x, _ in cgras) - left + 1, max(y for _, y in cgras) - bottom + 1

        def moved(cgra: Point, tile: Point) -> Point:
            x, y = (cgra[0] - left) * self.columns, (cgra[1] - bottom) * self.rows
            return x + tile[0], y + tile[1]

        if len(cgras) == 1:
            return self._single(self.shape, self.fabrics[bottom * self.grid.columns + left])
        shape = Shape(width * self.columns, height * self.rows, self.shape.open_topology)
        tiles: dict[Point, TileSpec] = {}
        links: dict[tuple[Point, Point], LinkSpec] = {}
        owner: dict[Point, Point] = {}
        for cgra in cgras:
            own_tiles, own_links = specs_of(self.fabrics[cgra[1] * self.grid.columns + cgra[0]])
            tiles |= {moved(cgra, point): spec for point, spec in own_tiles.items()}
            owner |= {moved(cgra, point): cgra for point in own_tiles}
            links |= {(moved(cgra, a), moved(cgra, b)): spec for (a, b), spec in own_links.items()}
        adjacent = set(self.grid.neighbours())
        for a, b in shape.neighbours():
            if (owner.get(a), owner.get(b)) in adjacent:
                links[a, b] = self.link_defaults
        for bridge in self.bridges:
            ends = (
                moved(bridge.source_cgra, bridge.source),
                moved(bridge.target_cgra, bridge.target),
            )
            links.pop(ends, None)
            if bridge.spec:
                links[ends] = bridge.spec
        return self._single(shape, make_fabric(shape, tiles, links))

    def resized(self, columns: int, rows: int, kept: Collection[Point] | None = None) -> Array:
        """The tiles in a rectangle from the origin, or just those `kept`, numbered anew.

        A rectangle larger than one CGRA takes in its neighbours; past the grid they repeat.
        """
        whole = self
        if columns > self.columns or rows > self.rows:
            grid = Shape(-(-columns // self.columns), -(-rows // self.rows))
            own = self.grid
            places = [y % own.rows * own.columns + x % own.columns for x, y in grid.points()]
            fabrics = tuple(self.fabrics[place] for place in places)
            whole = replace(self, grid=grid, fabrics=fabrics).joined(grid.points())
        shape = whole.shape
        if (columns, rows) != (shape.columns, shape.rows):
            shape = Shape(columns, rows, shape.open_topology)
        elif kept is None:
            return whole
        tiles, links = specs_of(whole.fabrics[0])
        inside = (p for p in shape.points() if p in tiles and (kept is None or p in kept))
        return self._single(shape, make_fabric(shape, {p: tiles[p] for p in inside}, links))

    def _single(self, shape: Shape, fabric: Fabric) -> Array:
        return replace(self, shape=shape, fabrics=(fabric,), grid=Shape(1, 1), bridges=())


def uniform_array(columns: int = 4, rows: int = 4, topology: str = "mesh") -> Array:
    """An array whose tiles all have the default units and registers."""
    shape, tile = Shape(columns, rows, topology), TileSpec(all_units(), DEFAULT_REGISTERS)
    tiles = dict.fromkeys(filter(shape.is_linked, shape.points()), tile)
    return Array(shape, (make_fabric(shape, tiles, dict.fromkeys(shape.neighbours(), LinkSpec())),))
