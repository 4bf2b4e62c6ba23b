"""Reads CGRA-Mapper's `param.json`. docs/architecture.md lists its keys."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

from ...support.document import Entry
from ...support.errors import NeuraError
from ...support.limits import MAX_II, MAX_REGISTERS, MAX_TILES
from ..array import DEFAULT_CTRL_MEM_ITEMS, MULTI_CYCLE_STRATEGIES, Array
from ..fabric import LinkSpec, Point, Shape, TileSpec, make_fabric
from ..patterns import Pattern, make_pattern
from ..units import FUSED_UNITS, MEMORY_UNITS, VECTOR_UNIT, all_units, is_named_unit
from . import common

_KEYS = (
    *("kernel", "row", "column", "ctrlMemConstraint", "regConstraint", "bypassConstraint"),
    *("additionalFunc", "fusionStrategy", "fusionPattern", "vectorFactorForIdiv"),
    *("vectorizationMode", "optLatency", "optPipelined", "multiCycleStrategy"),
    *("heuristicMapping", "parameterizableCGRA", "tiles", "links", "isStaticElasticCGRA"),
)
_REPLACED_BY = {"heterogeneity": "fusionStrategy", "diagonalVectorization": "vectorizationMode"}
"""Keys of CGRA-Mapper until 2025. Each counts only in a file that lacks its successor."""
_WITHOUT_EFFECT = (
    *("targetFunction", "targetNested", "targetLoopsID", "doCGRAMapping", "precisionAware"),
    *("isTrimmedDemo", "incrementalMapping", "expandableMapping", "opcodeOffset"),
    *("testingOpcodeOffset", "supportDVFS", "DVFSAwareMapping", "DVFSIslandDim"),
    "enablePowerGating",
)
_DEFAULT_REGISTERS = 8
_CAPABILITIES = ("load", "store", "return", "div", "counter", "loop_control")
_ALIASES = {
    "div": common.DIVISIONS,
    "sdiv": ("div",),
    "srem": ("rem",),
    "select": ("sel",),
    "getelementptr": ("gep",),
}
_SUPPORTED_FUS = {
    "Add": {"add", "fadd"},
    "Br": {"grant"},
    "Cmp": {"cmp"},
    "Ld": {"load"},
    "Logic": {"logic"},
    "MAC": {"fmul_fadd"},
    "Mul": {"mul", "fmul"},
    "Phi": {"phi"},
    "Ret": {"return"},
    "Sel": {"sel"},
    "Shift": {"shift"},
    "St": {"store"},
}


def read_array(document: Entry) -> Array:
    keys = document.fields(*_KEYS, *_REPLACED_BY, *_WITHOUT_EFFECT)
    shape = Shape(keys["column"].integer(1, MAX_TILES, 4), keys["row"].integer(1, MAX_TILES, 4))
    common.check_size(shape, keys["row"])
    is_custom = keys["parameterizableCGRA"].boolean(False)
    registers = keys["regConstraint"].integer(0, MAX_REGISTERS, _DEFAULT_REGISTERS)
    tiles = {p: TileSpec(units, registers) for p, units in _units(keys, shape, is_custom).items()}
    if not tiles:
        raise keys["tiles"].error("every tile is disabled")
    ends = _links(keys["links"], shape) if is_custom and keys["links"] else shape.neighbours()
    strategies = common.read_strategies(keys["fusionStrategy"])
    if _older_switch(keys, "heterogeneity"):
        strategies = ("ctrl_flow", "nonlinear")
    patterns = _patterns(keys["fusionPattern"], "ctrl_flow" in strategies)
    names = common.pattern_names(patterns)
    bypass = keys["bypassConstraint"]
    idle = [key for key in _WITHOUT_EFFECT if _is_set(keys, key)]
    idle += [key for key in ("tiles", "links") if keys[key] and not is_custom]
    if len(patterns) < len(keys["fusionPattern"].pairs()):
        idle.append("fusionPattern")
    idle += [old for old, new in _REPLACED_BY.items() if keys[old].is_on and keys[new]]
    return Array(
        shape,
        (make_fabric(shape, tiles, dict.fromkeys(ends, LinkSpec())),),
        ctrl_mem_items=keys["ctrlMemConstraint"].integer(1, MAX_II, DEFAULT_CTRL_MEM_ITEMS),
        bypass_limit=bypass.integer(0, MAX_TILES) if bypass else None,
        kernel=keys["kernel"].text("") or None,
        latencies=tuple(sorted(common.read_latencies(keys["optLatency"], names, _ALIASES).items())),
        pipelined=common.read_pipelined(keys["optPipelined"], names, _ALIASES),
        multi_cycle_strategy=keys["multiCycleStrategy"].choice(
            "multi-cycle strategy", MULTI_CYCLE_STRATEGIES, "exclusive"
        ),
        fusion_strategies=strategies,
        declared_patterns=patterns,
        mined_on_member_units=False,
        division_factor=keys["vectorFactorForIdiv"].integer(1, common.MAX_DIVISION_FACTOR, 1),
        spatial_only=keys["isStaticElasticCGRA"].boolean(False),
        exhaustive=not keys["heuristicMapping"].boolean(True),
        notes=(f"switched on, but without effect here: {', '.join(idle)}",) if idle else (),
    )


def _is_set(keys: dict[str, Entry], name: str) -> bool:
    """Whether a switch is on, or a number asks for more than what is done anyway."""
    entry = keys[name]
    if name == "DVFSIslandDim":
        return bool(entry) and keys["supportDVFS"].is_on
    if name in ("targetLoopsID", "opcodeOffset", "testingOpcodeOffset"):
        with suppress(NeuraError):
            return any(
                item.text("0") != "0" for item in (entry.items() if entry.is_list else [entry])
            )
        return True
    return entry.is_on


def _older_switch(keys: dict[str, Entry], name: str) -> bool | None:
    """The value of a key that has been replaced; None if it is missing or overruled."""
    value = keys[name].boolean(False)
    return value if keys[name] and not keys[_REPLACED_BY[name]] else None


def _point(entry: Entry, shape: Shape) -> Point:
    """The tile that an id names. As a key it is a string."""
    text, count = entry.text(), shape.columns * shape.rows
    if not (text.isascii() and text.isdigit() and len(text) < 10 and int(text) < count):
        raise entry.error(f"a tile id is from 0 to {count - 1}, not '{text}'")
    return int(text) % shape.columns, int(text) // shape.columns


def _units(keys: dict[str, Entry], shape: Shape, is_custom: bool) -> dict[Point, frozenset[str]]:
    listed: dict[str, set[Point]] = {}
    for key, value in keys["additionalFunc"].pairs():
        name = key.text() if is_named_unit(key.text()) else key.choice("capability", _CAPABILITIES)
        listed[name] = {_point(item, shape) for item in value.items()}
    mode = keys["vectorizationMode"].choice("mode", ("all", "interleaved", "none", ""), "none")
    if (is_diagonal := _older_switch(keys, "diagonalVectorization")) is not None:
        mode = "interleaved" if is_diagonal else "all"
    if _older_switch(keys, "heterogeneity") and not any(n.startswith("complex") for n in listed):
        listed["complex"] = {(x, y) for x, y in shape.points() if x % 2 and y % 2}
    plain = all_units() - FUSED_UNITS - MEMORY_UNITS - {VECTOR_UNIT, *listed}
    described = {_point(key, shape): v for key, v in keys["tiles"].pairs()} if is_custom else {}
    found = {}
    for x, y in shape.points():
        units: set[str] | None = set(plain) | ({"load", "store"} - set(listed) if x == 0 else set())
        if (x, y) in described:
            units = _custom_units(described[x, y], plain)
        if units is None:
            continue
        units |= {name for name, points in listed.items() if (x, y) in points}
        if mode == "all" or (mode == "interleaved" and (x + y) % 2 == 0):
            units.add(VECTOR_UNIT)
        if {"load", "store"} <= units:
            units = units - {"load", "store"} | MEMORY_UNITS
        found[x, y] = frozenset(units)
    return found


def _custom_units(entry: Entry, plain: frozenset[str]) -> set[str] | None:
    """The units of an entry of `tiles`; None if it is disabled."""
    keys = entry.fields("disabled", "supportAllFUs", "accessMem", "supportedFUs")
    if keys["disabled"].boolean(False):
        return None
    units = set(plain)
    if not keys["supportAllFUs"].boolean(not keys["supportedFUs"]):
        units = units.difference(*_SUPPORTED_FUS.values())
        for item in keys["supportedFUs"].items():
            units |= _SUPPORTED_FUS[item.choice("unit", _SUPPORTED_FUS)]
    elif keys["accessMem"].is_on:
        units |= {"load", "store"}
    if not keys["accessMem"].boolean(True):
        return units - {"load", "store"}
    return (
        units | {"load", "store"} if keys["accessMem"] and not units & {"load", "store"} else units
    )


def _links(section: Entry, shape: Shape) -> list[tuple[Point, Point]]:
    ends = []
    for entry in section.items():
        keys = entry.fields("srcTile", "dstTile", "disabled")
        source, target = _point(keys["srcTile"], shape), _point(keys["dstTile"], shape)
        if source == target:
            raise entry.error(
                f"a link joins two tiles, not tile {keys['srcTile'].text()} to itself"
            )
        if not keys["disabled"].boolean(False):
            ends.append((source, target))
    return ends


def _patterns(section: Entry, with_recurrences: bool) -> tuple[Pattern, ...]:
    """A list of opcodes is a recurrence of class Ctrl; a map is a pattern as in the YAML."""
    patterns = []
    for _, entry in section.pairs():
        if not entry.is_list:
            patterns.append(common.read_pattern(entry, entry.name))
        elif with_recurrences:
            ops = [item.text() for item in entry.items()]
            make = partial(make_pattern, ops, fusion_class="Ctrl", recurrence=True)
            patterns.append(common.located(entry, make))
    return tuple(patterns)
