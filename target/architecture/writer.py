"""Writes an array as an architecture file: the commonest tile, and overrides for the rest."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import TypeAlias

import yaml

from ..array import Array
from ..fabric import Fabric, LinkSpec, Point, Shape, TileSpec, specs_of
from ..patterns import Pattern
from .hardware_keys import hardware_keys, host_keys

_Keys: TypeAlias = dict[str, object]


def to_architecture_file(array: Array) -> str:
    """The YAML text that reads back to an equal array."""
    kinds = Counter(TileSpec(tile.units, tile.registers) for tile in array.tiles)
    usual = kinds.most_common(1)[0][0]
    cgras: dict[Point | None, Fabric] = {None: array.fabrics[0]}
    if len(set(array.fabrics)) > 1:
        cgras = dict(zip(array.grid.points(), array.fabrics, strict=True))
    sections = {
        "multi_cgra_defaults": _shape(array.grid),
        "per_cgra_defaults": _shape(array.shape)
        | _given(ctrl_mem_items=array.ctrl_mem_items, bypass_limit=array.bypass_limit)
        | hardware_keys(array),
        "host": host_keys(array),
        "tile_defaults": _tile(usual),
        "link_defaults": _link_spec(array.link_defaults, LinkSpec()),
        "tile_overrides": [
            _point("cgra", cgra) | keys
            for cgra, fabric in cgras.items()
            for keys in _tile_overrides(array.shape, fabric, usual)
        ],
        "link_overrides": [
            *(
                _point("src_cgra", cgra) | _point("dst_cgra", cgra) | keys
                for cgra, fabric in cgras.items()
                for keys in _link_overrides(array, fabric)
            ),
            *(
                _point("src_cgra", bridge.source_cgra)
                | _point("dst_cgra", bridge.target_cgra)
                | _link(bridge.source, bridge.target, bridge.spec, array)
                for bridge in array.bridges
            ),
        ],
        **_settings(array),
    }
    return _dump(sections)


def patterns_to_yaml(patterns: Iterable[Pattern]) -> str:
    """The section of an architecture file that declares these patterns."""
    return _dump({"fusion": {"patterns": [_pattern(pattern) for pattern in patterns]}})


def _dump(sections: Mapping[str, object]) -> str:
    kept = {name: section for name, section in sections.items() if section}
    return yaml.safe_dump(kept, sort_keys=False, default_flow_style=None, width=100)


def _given(**keys: object) -> _Keys:
    return {key: value for key, value in keys.items() if value not in (None, [], {})}


def _shape(shape: Shape) -> _Keys:
    return {"rows": shape.rows, "columns": shape.columns, "base_topology": shape.topology}


def _point(prefix: str, point: Point | None) -> _Keys:
    return {f"{prefix}_x": point[0], f"{prefix}_y": point[1]} if point else {}


def _tile(spec: TileSpec) -> _Keys:
    return {"num_registers": spec.registers, "fu_types": sorted(spec.units)}


def _link_spec(spec: LinkSpec, usual: LinkSpec) -> _Keys:
    """A bandwidth gets a note where it has no effect, so the usual one is left out."""
    bandwidth = None if spec.bandwidth == usual.bandwidth else spec.bandwidth
    return _given(latency=spec.latency, bandwidth=bandwidth)


def _link(source: Point, target: Point, spec: LinkSpec | None, array: Array) -> _Keys:
    ends = _point("src_tile", source) | _point("dst_tile", target)
    return ends | (_link_spec(spec, array.link_defaults) if spec else {"existence": False})


def _tile_overrides(shape: Shape, fabric: Fabric, usual: TileSpec) -> Iterator[_Keys]:
    tiles, _ = specs_of(fabric)
    for point in shape.points():
        spec, keys = tiles.get(point), dict[str, object]()
        if (spec is not None) != shape.is_linked(point):
            keys["existence"] = spec is not None
        if spec not in (None, usual):
            keys |= _tile(tiles[point])
        if keys:
            yield _point("tile", point) | keys


def _link_overrides(array: Array, fabric: Fabric) -> Iterator[_Keys]:
    tiles, links = specs_of(fabric)
    usual = dict.fromkeys(array.shape.neighbours(), array.link_defaults)
    for source, target in usual | links:
        spec = links.get((source, target))
        if source in tiles and target in tiles and spec != usual.get((source, target)):
            yield _link(source, target, spec, array)


def _pattern(pattern: Pattern) -> _Keys:
    return _given(
        name=pattern.name,
        ops=list(pattern.ops),
        edges=[list(edge) for edge in pattern.edges],
        latency=pattern.latency,
        recurrence=pattern.recurrence or None,
        **{"class": pattern.fusion_class},
    )


def _settings(array: Array) -> _Keys:
    """The sections beyond the C++ Neura's, each only where it departs from the default."""
    strategy = array.multi_cycle_strategy
    return {
        "kernel": array.kernel,
        "multi_cycle": _given(
            strategy=None if strategy == "exclusive" else strategy,
            latencies=dict(array.latencies),
            pipelined=sorted(array.pipelined),
        ),
        "fusion": _given(
            strategies=list(array.fusion_strategies),
            patterns=list(map(_pattern, array.declared_patterns)),
            mined_on_member_units=None if array.mined_on_member_units else False,
        ),
        "vector": _given(
            division_factor=array.division_factor if array.division_factor > 1 else None
        ),
        "mapping": _given(
            spatial_only=array.spatial_only or None, exhaustive=array.exhaustive or None
        ),
    }
