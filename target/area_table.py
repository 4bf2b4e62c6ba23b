"""An array's area in milliseconds and with no tools, from a table of synthesized parts.

A unit's area is interpolated between the latencies at which it was synthesized. That of any other
part is a weighted sum of the counts below, which follow the structure of its circuit.
`benchmarks/area_table.py` synthesizes samples, fits the weights and writes `area_table.json`.
"""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeAlias

from .area import Area, Block, area_of, summed
from .array import Array
from .built import TileKind, tile_kinds
from .circuits import Datapath, Operation, circuit_of, datapaths_of, timing_of
from .instructions.model import LOOPS, RETURNS
from .instructions.word import ADDRESSING, Stage, TileWord, launch_layout, limit_of
from .ops import OPS

TABLE_FILE = Path(__file__).with_name("area_table.json")
Terms: TypeAlias = dict[str, dict[str, float]]
"""For each part, what its area grows with."""

_STATEFUL = ("grant_always", "invariant", *LOOPS)
_PREDICATE_UNITS = {"constant", "grant", "phi", "extract_predicate"}


def estimated_area(array: Array) -> Area:
    """For any array. What its file leaves ideal is taken as `built.as_built` says."""
    return area_of(array, Table(_table()))


@cache
def _table() -> dict[str, Any]:
    return dict(json.loads(TABLE_FILE.read_text(encoding="utf-8")))


def datapath_key(datapath: Datapath, word_bits: int) -> str:
    bits = 32 if datapath.circuit.startswith("float_") else word_bits
    return f"{datapath.circuit}, {bits} bits, {'pipelined' if datapath.pipelined else 'iterative'}"


class Table:
    method = "table"

    def __init__(self, figures: Mapping[str, Any]) -> None:
        self._figures, self.flip_flop_area = figures, figures["flip_flop"]

    def tile(self, kind: TileKind) -> Block:
        word = kind.word
        return Block(
            self._parts(self.tile_terms(word)), self._units(word.array, word.main.operations)
        )

    def shared(self, cgra: Array) -> Block:
        return Block(self._parts(shared_terms(cgra)))

    def _parts(self, terms: Terms) -> dict[str, float]:
        weights = self._figures["weights"]
        areas = {
            part: math.fsum(weights[part][name] * count for name, count in counts.items())
            for part, counts in sorted(terms.items())
        }
        return {part: area for part, area in areas.items() if area}

    def _units(
        self, array: Array, operations: Iterable[Operation], combinational: bool = False
    ) -> dict[str, float]:
        built_in = (op for op in operations if circuit_of(*op) and not OPS[op[0]].circuit)
        datapaths = datapaths_of(array, built_in, combinational)
        return summed(sorted((d.unit, self._datapath(d, array.word_bits)) for d in datapaths))

    def _datapath(self, datapath: Datapath, word_bits: int) -> float:
        known = self._figures["datapaths"][datapath_key(datapath, word_bits)]
        spans = list(pairwise((int(latency), area) for latency, area in known.items()))
        latency = datapath.latency
        (left, low), (right, high) = next((s for s in spans if latency <= s[1][0]), spans[-1])
        if latency > right and not datapath.pipelined:  # more cycles add next to no registers
            return float(high)
        return float(low + (high - low) * (latency - left) / (right - left))

    def tile_terms(self, word: TileWord) -> Terms:
        array, main, registers = word.array, word.main, word.tile.registers
        bits, depth, control = array.word_bits, array.ctrl_mem_items, word.layout.bits
        routed = len(word.results) + len(word.incoming) + len(word.files)
        choices = main.sources * len(main.inputs) + (len(word.outgoing) + len(word.files)) * routed
        is_stateful, can_return = (any(map(word.runs, names)) for names in (_STATEFUL, RETURNS))
        own = [op for op in main.operations if circuit_of(*op)]
        waits = [timing_of(array, name)[0] - 1 for name in main.names if not OPS[name].arithmetic]
        fused_wait = max(word.fused_latencies, default=1) - 1
        delays = max([*waits, fused_wait]) + (len(word.results) - 1) * fused_wait
        fused_units = (self._units(array, stage.operations, True) for stage in word.members)
        fused_choices = sum(stage.sources * len(stage.inputs) for stage in word.members)
        outputs = len(word.results) * len(word.members[-1].inputs) if word.members else 0
        return {
            "control_memory": {"bits": depth * control, "width": control, "rows": depth},
            "registers": {"bits": registers * bits, "registers": registers},
            "crossbar": {"crosspoints": choices * bits, "link_bits": len(word.outgoing) * bits},
            "decoder": {"width": control, "strides": word.indices_of(main)},
            "predicates": {
                "op_bits": _predicate_ops(main) * bits,
                "phi_bits": word.runs("phi") * bits,
            },
            "counters": {"bits": is_stateful * depth * bits, "word": is_stateful * bits},
            "address": _address_terms(word, [main]),
            "memory_port": {"word": word.reaches_memory * bits},
            "returns": {"bits": can_return * limit_of(array, "results") * bits},
            "results": {
                "unit_bits": len(datapaths_of(array, own)) * bits,
                "op_bits": _predicate_ops(main) * bits,
                "delay_bits": delays * bits,
            },
            "fused": {
                "units": sum(sum(units.values()) for units in fused_units),
                "crosspoints": (fused_choices + outputs) * bits,
                "products": _address_terms(word, word.members)["products"],
            },
        }


def _predicate_ops(stage: Stage) -> int:
    return 1 + sum(not _PREDICATE_UNITS.isdisjoint(OPS[name].units) for name in stage.names)


def _address_terms(word: TileWord, stages: Iterable[Stage]) -> dict[str, float]:
    bits, stride = word.array.word_bits, limit_of(word.array, "stride_bits")
    counts = [word.indices_of(s) for s in stages if not s.names.isdisjoint(ADDRESSING)]
    return {
        "products": sum(counts) * stride * (bits - stride / 2),
        "index_bits": sum(counts) * bits,
        "word": len(counts) * bits,
    }


def shared_terms(cgra: Array) -> Terms:
    bits, tiles, banks = cgra.word_bits, len(cgra.tiles), cgra.memory.banks or 1
    loops, ports = limit_of(cgra, "counters"), max(len(cgra.memory_tiles), 1)
    counting, returning = (
        sum(len(kind.tiles) for kind in tile_kinds(cgra) if any(map(kind.word.runs, names)))
        for names in (LOOPS, RETURNS)
    )
    arguments, results = limit_of(cgra, "arguments") * bits, limit_of(cgra, "results") * bits
    readers = tiles * limit_of(cgra, "argument_slots") + 3 * loops
    history = loops << limit_of(cgra, "prologue").bit_length()
    # A load of a whole word may touch this many of the banks' words.
    pieces = -(-(bits // 8 - 1) // cgra.bank_word_bytes) + 1
    address = (cgra.memory.capacity or 1).bit_length()
    return {
        "arguments": {"bits": arguments, "read_bits": arguments * readers},
        "sequencer": {
            "control_bits": launch_layout(cgra).bits * cgra.ctrl_mem_items,
            "loop_bits": loops * bits,
            "history_bits": history * bool(counting),
            "history_read_bits": history * counting,
            "result_bits": results * bool(returning),
            "return_bits": results * returning,
            "tiles": tiles,
        },
        "bank_logic": {
            "crossing_address_bits": ports * banks * address,
            "crossing_data_bits": ports
            * banks
            * (bits + pieces * (8 * cgra.bank_word_bytes + address)),
            "port_bits": ports * bits,
            "banks": banks,
            "dividers": ports * (pieces + 2) * address * address * (banks.bit_count() > 1),
        },
        "links": {"bits": sum(link.latency - 1 for link in cgra.links) * bits},
    }
