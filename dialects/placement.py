"""The attributes that hold a mapping: `mapping_locs`, `mapping_info` and `placement`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, IntegerAttr, StringAttr, i32
from xdsl.ir import Attribute, Operation

from ..support.limits import MAX_REGISTERS, MAX_TILES
from ..target.array import Array
from .location import error_at

LOCATIONS, INFO, PIN, NUMBER = "mapping_locs", "mapping_info", "placement", "dfg_id"


class Loc(NamedTuple):
    """Where an op or a value is during one step."""

    resource: str
    """`tile`, `link` or `register`."""
    id: int
    time_step: int
    x: int | None = None
    y: int | None = None
    register: int | None = None
    """A register's number within its tile."""


def register_id(tile: int, register: int) -> int:
    return tile * MAX_REGISTERS + register


class MappingInfo(NamedTuple):
    ii: int
    rec_mii: int
    res_mii: int
    x_tiles: int
    y_tiles: int
    mode: str
    strategy: str
    proof: str | None = None
    """Why no lower II exists: `bound` or `solver`; else `unproved`."""
    horizon: int | None = None
    """The longest schedule that the solver's proof covers."""
    valid_tiles: str | None = None
    """The option `valid-tiles`, where it was given."""


_INFO_KEYS = {
    "ii": "compiled_ii",
    "mode": "mapping_mode",
    "strategy": "mapping_strategy",
    "proof": "ii_proof",
    "horizon": "proof_horizon",
}


class _Fields:
    """The entries of a dictionary attribute, with errors that point at its op."""

    def __init__(self, op: Operation, name: str, attribute: Attribute) -> None:
        if not isinstance(attribute, DictionaryAttr):
            raise error_at(op, f"'{name}' holds a dictionary, not {attribute}")
        self.op, self.name, self.data = op, name, attribute.data

    def integer(self, key: str) -> int:
        if not isinstance(found := self.data.get(key), IntegerAttr):
            raise error_at(self.op, f"'{self.name}' needs the integer '{key}'")
        return found.value.data

    def optional(self, key: str) -> int | None:
        return self.integer(key) if key in self.data else None

    def text(self, key: str) -> str:
        found = self.data.get(key)
        return found.data if isinstance(found, StringAttr) else ""


def _entries(op: Operation) -> list[_Fields]:
    found = op.attributes.get(LOCATIONS, ArrayAttr[Attribute](()))
    if not isinstance(found, ArrayAttr):
        raise error_at(op, f"'{LOCATIONS}' is a list, not {found}")
    return [_Fields(op, LOCATIONS, entry) for entry in found.data]


def locations_of(op: Operation) -> tuple[Loc, ...]:
    """An op's steps on its tile, or a move's route. Empty if it is not mapped."""
    return tuple(map(_location, _entries(op)))


def _location(fields: _Fields) -> Loc:
    resource, id, step = fields.text("resource"), fields.integer("id"), fields.integer("time_step")
    if resource == "tile":
        return Loc(resource, id, step, fields.integer("x"), fields.integer("y"))
    if resource == "register":
        return Loc(resource, id, step, register=fields.integer("per_tile_register_id"))
    if resource != "link":
        raise error_at(fields.op, f"a resource is a tile, a link or a register, not '{resource}'")
    return Loc(resource, id, step)


def stated_slots(op: Operation) -> list[tuple[int, int]]:
    """The round and the slot that each location states, which follow from its step."""
    return [(f.integer("invalid_iterations"), f.integer("index_per_ii")) for f in _entries(op)]


@cache
def _attribute(value: int | str) -> Attribute:
    return StringAttr(value) if isinstance(value, str) else IntegerAttr(value, i32)


def _dictionary(entries: Mapping[str, int | str | None]) -> DictionaryAttr:
    return DictionaryAttr({k: _attribute(v) for k, v in sorted(entries.items()) if v is not None})


@lru_cache(maxsize=1 << 12)
def _entry(loc: Loc, ii: int) -> DictionaryAttr:
    """Routes and kernels that share a location share its attribute, which is then printed once."""
    return _dictionary(
        {
            "id": loc.id,
            "index_per_ii": loc.time_step % ii,
            "invalid_iterations": loc.time_step // ii,
            "per_tile_register_id": loc.register,
            "resource": loc.resource,
            "time_step": loc.time_step,
            "x": loc.x,
            "y": loc.y,
        }
    )


def set_locations(op: Operation, locations: Iterable[Loc], ii: int) -> None:
    op.attributes[LOCATIONS] = ArrayAttr(_entry(loc, ii) for loc in locations)


def mapping_info_of(accelerated: Operation) -> MappingInfo | None:
    if INFO not in accelerated.attributes:
        return None
    fields = _Fields(accelerated, INFO, accelerated.attributes[INFO])
    return MappingInfo(
        fields.integer("compiled_ii"),
        rec_mii=fields.optional("rec_mii") or 1,
        res_mii=fields.optional("res_mii") or 1,
        x_tiles=fields.integer("x_tiles"),
        y_tiles=fields.integer("y_tiles"),
        mode=fields.text("mapping_mode"),
        strategy=fields.text("mapping_strategy"),
        proof=fields.text("ii_proof") or None,
        horizon=fields.optional("proof_horizon"),
        valid_tiles=fields.text("valid_tiles") or None,
    )


def mapped_array(accelerated: Operation, array: Array) -> Array:
    """The array that a mapping's tile and link ids refer to: `array`, as it was cut or grown."""
    if (info := mapping_info_of(accelerated)) is None:
        return array
    from .taskflow.allocation import array_for

    array = array_for(accelerated, array)
    return selected_array(accelerated, array, info.x_tiles, info.y_tiles, info.valid_tiles)


def selected_array(
    accelerated: Operation, array: Array, columns: int, rows: int, valid_tiles: str | None
) -> Array:
    """The array that `x-tiles`, `y-tiles` and `valid-tiles` ask for."""
    if columns < 1 or rows < 1 or columns * rows > MAX_TILES:
        raise error_at(accelerated, f"an array has 1 to {MAX_TILES} tiles, not {columns} x {rows}")
    if not valid_tiles:
        return array.resized(columns, rows)
    kept = set()
    for name in valid_tiles.split(","):
        if not (match := re.fullmatch(r"([0-9]{1,4})_([0-9]{1,4})", name.strip())):
            raise error_at(accelerated, f"a valid tile is written x_y, such as 1_0, not '{name}'")
        if int(match[1]) >= columns or int(match[2]) >= rows:
            raise error_at(
                accelerated, f"the tile {name} is outside the grid of {columns} x {rows}"
            )
        kept.add((int(match[1]), int(match[2])))
    return array.resized(columns, rows, kept)


def set_mapping_info(accelerated: Operation, info: MappingInfo) -> None:
    entries = {_INFO_KEYS.get(name, name): value for name, value in info._asdict().items()}
    accelerated.attributes[INFO] = _dictionary(entries)


def set_number(op: Operation, number: int) -> None:
    """Gives an op the id that instruction files know it by."""
    op.attributes[NUMBER] = _attribute(number)


def pin_of(op: Operation) -> tuple[int, int] | None:
    """The tile that `placement = {x = 1, y = 2}` holds an op to."""
    if PIN not in op.attributes:
        return None
    fields = _Fields(op, PIN, op.attributes[PIN])
    return fields.integer("x"), fields.integer("y")


def set_pin(op: Operation, x: int, y: int) -> None:
    op.attributes[PIN] = _dictionary({"x": x, "y": y})
