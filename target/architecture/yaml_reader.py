"""Reads the architecture YAML. docs/architecture.md lists its keys."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from ...support.document import Entry
from ...support.limits import MAX_II, MAX_LATENCY, MAX_REGISTERS, MAX_TILES
from ..array import (
    DEFAULT_CTRL_MEM_ITEMS,
    DEFAULT_REGISTERS,
    MULTI_CYCLE_STRATEGIES,
    Array,
    Bridge,
)
from ..fabric import TOPOLOGIES, Fabric, LinkSpec, Point, Shape, TileSpec, make_fabric
from ..ops import known_units
from ..units import ONE_WAY_MEMORY, all_units, is_named_unit
from . import common
from .hardware_keys import HARDWARE_KEYS, idle_memory_keys, with_hardware

SPELLINGS = {"cgra_defaults": "per_cgra_defaults"}
"""Other names of sections."""

_FABRIC_SECTIONS = (
    *("multi_cgra_defaults", "per_cgra_defaults", "cgra_defaults"),
    *("tile_defaults", "link_defaults", "tile_overrides", "link_overrides"),
)
_SECTIONS = (*_FABRIC_SECTIONS, "kernel", "multi_cycle", "fusion", "vector", "mapping", "host")
_OTHER_TOOLS = ("architecture", "extensions", "simulator", "memory")
_SHAPE_KEYS = ("rows", "columns", "base_topology", *_OTHER_TOOLS)
_ZEONICA_KEYS = ("local_memory_words", "vector_lanes")
_TILE_KEYS = ("fu_types", "num_registers", *_OTHER_TOOLS, *_ZEONICA_KEYS)
_LINK_KEYS = ("latency", "bandwidth")
_LINK_ENDS = [f"{e}_{p}_{a}" for e in ("src", "dst") for p in ("cgra", "tile") for a in "xy"]
_MAX_BANDWIDTH = 2**31 - 1


class _Override(NamedTuple):
    cgra: tuple[int | None, int | None]
    """None in a coordinate stands for every CGRA."""
    points: tuple[Point, ...]
    keys: dict[str, Entry]

    def applies_to(self, cgra: Point) -> bool:
        return all(own in (None, other) for own, other in zip(self.cgra, cgra, strict=True))


def read_array(document: Entry, is_strict: bool = False) -> Array:
    """If `is_strict`, no bad value is taken to be meant for another tool."""
    sections = document.fields(*_SECTIONS, *_OTHER_TOOLS)
    if sections["per_cgra_defaults"] and sections["cgra_defaults"]:
        raise sections["cgra_defaults"].error(
            "'cgra_defaults' is another spelling of 'per_cgra_defaults'; give only one"
        )
    per_cgra = sections["per_cgra_defaults"] or sections["cgra_defaults"]
    cgra_keys = per_cgra.fields(*_SHAPE_KEYS, "ctrl_mem_items", "bypass_limit", *HARDWARE_KEYS)
    shape = _read_shape(cgra_keys, 4)
    grid = _read_shape(sections["multi_cgra_defaults"].fields(*_SHAPE_KEYS), 1)
    common.check_size(shape, per_cgra, grid.rows * grid.columns)

    tile = _read_tile(
        _tile_fields(sections["tile_defaults"]), TileSpec(all_units(), DEFAULT_REGISTERS)
    )
    link = _read_link(sections["link_defaults"].fields(*_LINK_KEYS), LinkSpec())
    tiles = [_tile_override(item, shape, grid) for item in sections["tile_overrides"].items()]
    links, bridges = _link_overrides(sections["link_overrides"], shape, grid, link)
    fabrics = tuple(_build(shape, tile, link, tiles, links, cgra) for cgra in grid.points())
    if not fabrics[0].tiles:
        raise sections["tile_overrides"].error("the overrides remove every tile")
    bypass = cgra_keys["bypass_limit"]
    array = Array(
        shape,
        fabrics,
        grid,
        bridges,
        link,
        cgra_keys["ctrl_mem_items"].integer(1, MAX_II, DEFAULT_CTRL_MEM_ITEMS),
        bypass.integer(0, MAX_TILES) if bypass else None,
    )
    array = _with_settings(with_hardware(array, cgra_keys, sections["host"], is_strict), sections)
    idle = [*_idle_keys(sections, per_cgra, len(fabrics) > 1)]
    idle += (
        f"{per_cgra.name}.memory.{k}" for k in idle_memory_keys(cgra_keys["memory"], array.memory)
    )
    note = f"read, but without effect here: {', '.join(dict.fromkeys(idle))}"
    return replace(array, notes=(*array.notes, note)) if idle else array


def _idle_keys(sections: dict[str, Entry], per_cgra: Entry, is_grid: bool) -> Iterator[str]:
    """The keys that belong to other tools, and bandwidths that no transfer depends on."""
    yield from (name for name in _OTHER_TOOLS if sections[name])
    for section in map(sections.__getitem__, _FABRIC_SECTIONS):
        idle = {*_OTHER_TOOLS, *_ZEONICA_KEYS, "bandwidth"}
        idle -= {"memory"} if section is per_cgra else set()
        idle -= {"bandwidth"} if section.name == "link_defaults" and is_grid else set()
        for item in section.items() if section.is_list else [section]:
            names = (value.name for _, value in item.pairs() if value)
            yield from (f"{section.name}.{name}" for name in names if name in idle)


def _read_shape(keys: dict[str, Entry], size: int) -> Shape:
    topology = keys["base_topology"].choice("topology", [*TOPOLOGIES, "king mesh"], "mesh")
    columns, rows = (keys[key].integer(1, MAX_TILES, size) for key in ("columns", "rows"))
    return Shape(columns, rows, topology.replace(" ", "_"))


def _read_units(entry: Entry) -> frozenset[str]:
    known = known_units() | {*ONE_WAY_MEMORY.values(), "complex", "all"}
    names = {
        item.text() if is_named_unit(item.text()) else item.choice("unit", known)
        for item in (entry.items() if entry.is_list else [entry])
    }
    return frozenset(names - {"all"}) | (all_units() if "all" in names else frozenset())


def _tile_fields(entry: Entry, *more: str) -> dict[str, Entry]:
    for key, value in entry.pairs():
        if value.name == "operations":
            raise key.error(
                "unknown key 'operations'; list a tile's units under 'fu_types'",
                "a unit runs several ops, as in fu_types: [add, mul, cmp, mem]",
                f"known units: {', '.join(sorted(known_units()))}",
            )
    return entry.fields(*more, *_TILE_KEYS)


def _read_tile(keys: dict[str, Entry], base: TileSpec) -> TileSpec:
    units = _read_units(keys["fu_types"]) if keys["fu_types"] else base.units
    return TileSpec(units, keys["num_registers"].integer(0, MAX_REGISTERS, base.registers))


def _read_link(keys: dict[str, Entry], base: LinkSpec) -> LinkSpec:
    return LinkSpec(
        keys["latency"].integer(1, MAX_LATENCY, base.latency),
        keys["bandwidth"].integer(1, _MAX_BANDWIDTH, base.bandwidth),
    )


def _read_point(keys: dict[str, Entry], prefix: str, shape: Shape) -> Point:
    x, y = (keys[f"{prefix}_{axis}"].integer(-(2**31), 2**31) for axis in "xy")
    if not (0 <= x < shape.columns and 0 <= y < shape.rows):
        nearest = min(max(x, 0), shape.columns - 1), min(max(y, 0), shape.rows - 1)
        raise keys[f"{prefix}_{'y' if x == nearest[0] else 'x'}"].error(
            f"tile ({x}, {y}) is outside the grid of {shape.columns} columns and {shape.rows} rows",
            f"the nearest tile is {nearest}",
        )
    return x, y


def _read_cgra(keys: dict[str, Entry], prefix: str, grid: Shape) -> tuple[int | None, int | None]:
    x = keys[f"{prefix}_x"].integer(-1, grid.columns - 1, -1)
    y = keys[f"{prefix}_y"].integer(-1, grid.rows - 1, -1)
    return (None if x < 0 else x), (None if y < 0 else y)


def _tile_override(entry: Entry, shape: Shape, grid: Shape) -> _Override:
    keys = _tile_fields(entry, "cgra_x", "cgra_y", "tile_x", "tile_y", "existence")
    return _Override(_read_cgra(keys, "cgra", grid), (_read_point(keys, "tile", shape),), keys)


def _link_overrides(
    section: Entry, shape: Shape, grid: Shape, default: LinkSpec
) -> tuple[list[_Override], tuple[Bridge, ...]]:
    """The overrides within a CGRA, and those between two."""
    within, bridges = [], []
    for entry in section.items():
        keys = entry.fields(*_LINK_ENDS, *_LINK_KEYS, "existence")
        source, target = _read_point(keys, "src_tile", shape), _read_point(keys, "dst_tile", shape)
        (ax, ay), (bx, by) = _read_cgra(keys, "src_cgra", grid), _read_cgra(keys, "dst_cgra", grid)
        if (None not in (ax, bx) and ax != bx) or (None not in (ay, by) and ay != by):
            spec = _read_link(keys, default) if keys["existence"].boolean(True) else None
            bridges.append(Bridge((ax or 0, ay or 0), source, (bx or 0, by or 0), target, spec))
        elif source == target:
            raise entry.error(f"a link joins two tiles, not tile {source} to itself")
        else:
            cgra = bx if ax is None else ax, by if ay is None else ay
            within.append(_Override(cgra, (source, target), keys))
    return within, tuple(bridges)


def _build(
    shape: Shape,
    tile: TileSpec,
    link: LinkSpec,
    tile_overrides: list[_Override],
    link_overrides: list[_Override],
    cgra: Point,
) -> Fabric:
    tiles, links = dict.fromkeys(shape.points(), tile), dict.fromkeys(shape.neighbours(), link)
    for override in (o for o in link_overrides if o.applies_to(cgra)):
        ends = override.points[0], override.points[1]
        links[ends] = _read_link(override.keys, links.get(ends, link))
        if not override.keys["existence"].boolean(True):
            del links[ends]
    # The interior of a ring has no tiles, but for those that the user links to or asks for.
    present = {*filter(shape.is_linked, tiles), *(point for ends in links for point in ends)}
    for override in (o for o in tile_overrides if o.applies_to(cgra)):
        point = override.points[0]
        tiles[point] = _read_tile(override.keys, tiles[point])
        exists = override.keys["existence"].boolean(point in present)
        (present.add if exists else present.discard)(point)
    return make_fabric(shape, {point: tiles[point] for point in present}, links)


def _with_settings(array: Array, sections: dict[str, Entry]) -> Array:
    fusion = sections["fusion"].fields("strategies", "patterns", "mined_on_member_units")
    timing = sections["multi_cycle"].fields("strategy", "latencies", "pipelined")
    vector = sections["vector"].fields("division_factor")
    mapping = sections["mapping"].fields("spatial_only", "exhaustive")
    patterns = tuple(map(common.read_pattern, fusion["patterns"].items()))
    names = common.pattern_names(patterns)
    # An array that could be built has one divider, and not a second that takes a single cycle.
    groups = {"div": common.DIVISIONS} if array.host.bus_bits else {}
    return replace(
        array,
        kernel=sections["kernel"].text("") or None,
        latencies=tuple(sorted(common.read_latencies(timing["latencies"], names, groups).items())),
        pipelined=common.read_pipelined(timing["pipelined"], names, groups),
        multi_cycle_strategy=timing["strategy"].choice(
            "multi-cycle strategy", MULTI_CYCLE_STRATEGIES, "exclusive"
        ),
        fusion_strategies=common.read_strategies(fusion["strategies"]),
        declared_patterns=patterns,
        mined_on_member_units=fusion["mined_on_member_units"].boolean(True),
        division_factor=vector["division_factor"].integer(1, common.MAX_DIVISION_FACTOR, 1),
        spatial_only=mapping["spatial_only"].boolean(False),
        exhaustive=mapping["exhaustive"].boolean(False),
    )
