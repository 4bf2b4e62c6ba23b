"""Makes target/area_table.json by synthesis, or compares that table with synthesis.

    python benchmarks/area_table.py                  # after a change to anything in rtl/
    python benchmarks/area_table.py FILE_OR_PRESET...

Both need the `rtl` extra. What was synthesized before comes from the cache.
"""

from __future__ import annotations

import argparse
import json
import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from neura.rtl.area import Synthesis, synthesized_area
from neura.rtl.synthesis import Library
from neura.rtl.units.alu import Unit
from neura.target.architecture import load_array, parse_array
from neura.target.area_table import TABLE_FILE, Table, datapath_key, estimated_area, shared_terms
from neura.target.array import Array, uniform_array
from neura.target.built import tile_kinds
from neura.target.circuits import datapaths_of, operations_of
from neura.target.units import all_units

SAMPLES = 14
LONG = ("multiplier", "divider", "float_")
"""The circuits that have work for many stages."""
LIGHT_UNITS = (
    *("add", "logic", "sel", "cmp", "shift", "constant", "grant", "phi", "return", "counter"),
    *("loop_control", "extract_predicate", "mem", "mem_indexed"),
)
"""The other units would only make the samples slow, since they do not touch the fitted parts."""


def datapath_areas(library: Library) -> dict[str, dict[int, int]]:
    table: dict[str, dict[int, int]] = {}
    for plain in datapaths_of(uniform_array(), operations_of(all_units())):
        latencies = (1, 2, 4, 8, 16) if plain.circuit.startswith(LONG) else (1, 2, 4)
        for word_bits, pipelined in ((32, False), (32, True), (64, False), (64, True)):
            key = datapath_key(plain._replace(pipelined=pipelined), word_bits)
            timed = (plain._replace(latency=n, pipelined=pipelined and n > 1) for n in latencies)
            table[key] = table.get(key) or {
                each.latency: round(library.synthesize(Unit(each, word_bits)).areas[""])
                for each in timed
            }
    return table


def samples() -> Iterator[Array]:
    """Small arrays that differ in all that the fitted parts grow with."""
    for seed in range(SAMPLES):
        rng = random.Random(seed)
        pick = rng.choice
        units = [unit for unit in LIGHT_UNITS if rng.random() < 0.7]
        is_fused = seed % 4 == 3
        document = {
            "per_cgra_defaults": {
                "rows": pick((1, 2, 2, 3)),
                "columns": 2,
                "base_topology": pick(("mesh", "torus", "king_mesh")),
                "word_bits": 64 if seed % 3 == 1 else 32,
                "ctrl_mem_items": pick((3, 8, 12, 20, 32)),
                "memory": {
                    "banks": (1, 2, 4, 8, 3, 4, 6)[seed % 7],
                    "interleave_bytes": pick((4, 4, 8)),
                    "capacity": pick((4096, 65536, 262144)),
                },
                "instruction": {
                    "operands": pick((3, 4, 5, 5)),
                    "indices": pick((1, 2, 3)),
                    "stride_bits": pick((12, 20, 20)),
                    "arguments": pick((8, 32, 64)),
                    "results": pick((2, 8, 16)),
                    "counters": pick((2, 4, 8)),
                    "prologue": pick((15, 63)),
                    "fused_grants": pick((0, 1)),
                },
            },
            "host": {"bus_bits": pick((32, 64, 64, 128))},
            "multi_cycle": {"latencies": {"load": pick((1, 2, 4))}},
            "link_defaults": {"latency": pick((1, 1, 2))},
            "tile_defaults": {
                "num_registers": pick((4, 8, 16, 32, 64)),
                "fu_types": units + ["complex"] * is_fused,
            },
            "fusion": {"strategies": [pick(("nonlinear", "ctrl_flow"))] * is_fused},
        }
        yield parse_array(json.dumps(document))


def fit(rows: list[tuple[dict[str, float], float]]) -> dict[str, float]:
    """Least squares, halfway between absolute and relative errors, with no negative weight."""
    names, used = list(rows[0][0]), [row for row in rows if row[1]]
    scale = np.array([area**-0.5 for _, area in used])
    kept = names
    while True:
        counts = np.array([[terms[name] for name in kept] for terms, _ in used], float)
        weights = np.linalg.lstsq(counts * scale[:, None], 1 / scale, rcond=None)[0]
        if weights.min() >= 0:
            found = {name: float(f"{w:.4g}") for name, w in zip(kept, weights, strict=True)}
            return dict.fromkeys(names, 0.0) | found
        kept = [name for name, weight in zip(kept, weights, strict=True) if weight > weights.min()]


def make_table() -> None:
    synthesis = Synthesis(library := Library())
    figures = {"flip_flop": library.flip_flop_area, "datapaths": datapath_areas(library)}
    table, rows = Table(figures), defaultdict(list)
    for array in samples():
        kind = tile_kinds(array)[-1]
        for terms, block in (
            (table.tile_terms(kind.word), synthesis.tile(kind)),
            (shared_terms(array), synthesis.shared(array)),
        ):
            assert block.parts.keys() <= terms.keys(), "a part has no terms"
            for part, counts in terms.items():
                rows[part].append((counts, block.parts.get(part, 0)))
    figures["weights"] = {part: fit(own) for part, own in rows.items()}
    TABLE_FILE.write_text(json.dumps(figures, indent=1) + "\n", encoding="utf-8")


def compare(files: list[Path]) -> None:
    """Without the SRAM, which both take from the same estimate."""
    for file in files:
        array = load_array(file)
        true, estimate = synthesized_area(array), estimated_area(array)
        print(f"{file}: {true.logic / 1e6:.3f} mm2, table {estimate.logic / true.logic - 1:+.1%}")
        for part, area in true.parts.items():
            if area and part != "sram":
                print(
                    f"  {part:16}{area / 1e6:8.3f} {estimate.parts.get(part, 0) / area - 1:+7.1%}"
                )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("arrays", nargs="*", type=Path, help="compare on these arrays")
    arrays = parser.parse_args().arrays
    compare(arrays) if arrays else make_table()
