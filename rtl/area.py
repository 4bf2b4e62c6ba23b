"""Measures an array's area by synthesis: one tile of each kind, and what the tiles share."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from amaranth.hdl import Module, Value
from amaranth.lib import wiring

from ..support.errors import Location, NeuraError
from ..support.limits import MAX_RTL_MEMORY_BYTES, MAX_SYNTHESIZED_CROSSINGS, MAX_SYNTHESIZED_TILES
from ..target.area import Area, Block, area_of, summed
from ..target.array import Array
from ..target.built import TileKind, as_built, cgras_of
from ..target.circuits import datapaths_of, operations_of
from .array.cgra import Cgra
from .array.tile import TileCircuit
from .synthesis import DEFAULT_LIBERTY, Library, Netlist
from .yosys import to_rtlil

_TILE_PARTS = {"": "decoder", "alu": "results", "access": "memory_port", "loads": "memory_port"}
_SHARED_PARTS = {"": "sequencer", "loader": "sequencer", "scratchpad": "bank_logic"}
"""The parts of the submodules that are not parts by their own names."""


class _Socket(TileCircuit):
    """The ports of a tile, with nothing behind them."""

    def elaborate(self, platform: object) -> Module:
        return Module()


@dataclass(frozen=True)
class Synthesis:
    library: Library
    method = "synthesis"

    @property
    def flip_flop_area(self) -> float:
        return self.library.flip_flop_area

    def tile(self, kind: TileKind) -> Block:
        array, tile = kind.word.array, kind.word.tile
        netlist = self.library.synthesize(
            TileCircuit(array, tile), lambda name: "." not in name.removeprefix("alu.")
        )
        datapaths = enumerate(datapaths_of(array, operations_of(tile.units)))
        return _block(netlist, _TILE_PARTS, {f"alu.{d.circuit}_{k}": d.unit for k, d in datapaths})

    def shared(self, cgra: Array) -> Block:
        """The tiles' ports become ports of the design, so that the logic behind them is kept."""
        sockets = {tile: _Socket(cgra, tile) for tile in cgra.tiles}
        top = Cgra(cgra, lambda _, tile: sockets[tile])
        components: list[wiring.Component] = [top, *sockets.values()]
        ports = [
            Value.cast(signal)
            for component in components
            for *_, signal in component.signature.flatten(component)
        ]
        rtlil = to_rtlil(top, ports=ports)
        netlist = self.library.synthesize(rtlil, lambda name: "." not in name, ["scratchpad"])
        return _block(netlist, _SHARED_PARTS, {})


def _block(netlist: Netlist, parts: Mapping[str, str], units: Mapping[str, str]) -> Block:
    def plain(module: str) -> str:
        return re.sub(r"\$\d+", "", module)  # Amaranth numbers one that is named like a signal

    areas = sorted((plain(module), area) for module, area in netlist.areas.items() if area)
    if path := netlist.critical_path:
        names = ({**parts, **units}.get(name, name) for name in map(plain, path.through))
        path = path._replace(through=tuple(dict.fromkeys(names)))
    return Block(
        summed((parts.get(name, name), area) for name, area in areas if name not in units),
        summed((units[name], area) for name, area in areas if name in units),
        path,
    )


def synthesized_area(array: Array, liberty: Path | None = None) -> Area:
    """With a library that has delays, and OpenSTA on the path, it has critical paths too."""
    for cgra in cgras_of(as_built(array)):
        _refuse_too_large(cgra)
    synthesis = Synthesis(Library(liberty or DEFAULT_LIBERTY))
    synthesis.library.check()
    area = area_of(array, synthesis)
    if area.critical_path:
        return area.noting("paths end at a tile's edge and at the SRAM, and wires take no time")
    if not liberty:
        return area
    cause = (
        "OpenSTA is not installed" if synthesis.library.has_timing else "the cells have no delays"
    )
    return area.noting(f"there is no critical path, since {cause}")


def _refuse_too_large(cgra: Array) -> None:
    crossings = len(cgra.memory_tiles) * (cgra.memory.banks or 1)
    for count, limit, what in (
        (cgra.memory.capacity or 0, MAX_RTL_MEMORY_BYTES, "bytes of scratchpad"),
        (len(cgra.tiles), MAX_SYNTHESIZED_TILES, "tiles"),
        (crossings, MAX_SYNTHESIZED_CROSSINGS, "pairs of a memory tile and a bank"),
    ):
        if count > limit:
            message = f"a CGRA has {count} {what}, and synthesis takes at most {limit}"
            place = Location(cgra.file) if cgra.file else None
            raise NeuraError(message, place, ["--method table has no limit"])
