"""What the compiler has to know about a target of `neura export`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from ...support.errors import Location, NeuraError
from ..architecture import load_array
from ..array import Array
from ..fabric import LinkSpec, TileSpec, make_fabric, specs_of
from ..instructions.model import Configuration
from ..ops import parse_opcode
from ..units import MEMORY_UNITS, ONE_WAY_MEMORY

WORD_BYTES = 4


@dataclass(frozen=True)
class Profile:
    """A target with no host, 32-bit words, and one memory that is addressed by the word.

    The passes of `transforms/export/` read these fields, and know no target by its name.
    """

    name: str
    opcodes: Mapping[str, str]
    """Its name for each of our opcodes that it has. Others are expanded into these, or refused."""
    write: Callable[[Configuration, Array], dict[str, str]]
    """The text of `instructions.*`, `arch_spec.*` and any runner `main.*`, by file name."""
    preset: str
    """The array, unless the user gives one."""
    slots: int
    """The largest II on that preset."""
    first_predicate_only: frozenset[str] = frozenset()
    """The comparisons for equality whose result is true whenever their first source is."""
    divides_when_false: bool = False
    """Whether a divisor of 0 stops the run even in a round in which the division is false."""
    exclusive_phis: bool = False
    """Whether a phi has two sources of which at most one may be true, and whether an instruction
    writes nothing before its round 0, so that only a phi_start can read a carried value."""
    is_elastic: bool = False
    """Whether each tile goes through its slots in order but at its own pace, and a return stops
    all tiles at once. Time then orders nothing between tiles."""

    def array_for(self, array: Array) -> Array:
        """An array with only what the target has. The preset stands in for our default array."""
        if not array.file and array == load_array():
            array = replace(load_array(self.preset), ctrl_mem_items=self.slots)
        if len(array.fabrics) > 1:
            message = f"{self.name} runs one CGRA, and this array has {len(array.fabrics)}"
            raise NeuraError(message, Location(array.file) if array.file else None)
        tiles, links = specs_of(array.fabrics[0])
        near = {
            (a, b): LinkSpec() for a, b in links if max(abs(a[0] - b[0]), abs(a[1] - b[1])) == 1
        }
        unused = {
            "links between tiles that are not neighbours": len(near) < len(links),
            "latencies": array.latencies or any(link.latency > 1 for link in array.links),
            "instruction limits": array.limits.are_set,
            "the host": array.host != Array.host,
        }
        names = ", ".join(name for name, is_given in unused.items() if is_given)
        shape = array.shape._replace(topology=array.shape.open_topology)
        kept = {p: TileSpec(self._units(tile.units), tile.registers) for p, tile in tiles.items()}
        return Array(
            shape,
            (make_fabric(shape, kept, near),),
            ctrl_mem_items=array.ctrl_mem_items,
            bypass_limit=array.bypass_limit,
            kernel=array.kernel,
            spatial_only=array.spatial_only,
            exhaustive=array.exhaustive,
            word_bits=8 * WORD_BYTES,
            memory=array.memory,
            file=array.file,
            notes=(f"an export to {self.name} leaves out {names}",) * bool(names),
        )

    def _units(self, held: frozenset[str]) -> frozenset[str]:
        """An access by word address is an indexed one, which any tile with memory then has."""
        ops = (found[0] for found in map(parse_opcode, self.opcodes) if found)
        usable = {*(unit for op in ops for unit in op.units), *ONE_WAY_MEMORY.values()}
        return held & usable | (MEMORY_UNITS if held & MEMORY_UNITS else frozenset())
