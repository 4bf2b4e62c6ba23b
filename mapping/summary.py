"""A mapping, and the search for it, as text."""

from __future__ import annotations

from collections.abc import Sequence

from ..target.array import Array
from .graph import Graph, Mapping
from .mapper import Result, explain, explain_banks


def table(graph: Graph, array: Array, mapping: Mapping) -> str:
    """A row for each tile in use and a column for each slot. `add@7` starts at step 7."""
    rows: dict[int, list[str]] = {}
    for node, (tile, time) in zip(graph.nodes, mapping.places, strict=True):
        cells = rows.setdefault(tile, ["."] * mapping.ii)
        for step in range(time + 1, time + node.slots):
            cells[step % mapping.ii] = "(held)"
        cells[time % mapping.ii] = f"{node.name.removeprefix('neura.')}@{time}"
    header = ["tile", *(f"slot {slot}" for slot in range(mapping.ii))]
    body = [[f"({t.x}, {t.y})", *rows[t.id]] for t in array.tiles if t.id in rows]
    return _aligned([header, *body])


def statistics(graph: Graph, result: Result) -> str:
    bounds = result.bounds
    lines = [
        f"{len(graph.nodes)} ops at II {result.ii} in {result.length} steps, "
        f"found by {result.found_by}",
        f"rec_mii {bounds.rec_mii}, res_mii {bounds.res_mii}: {explain(graph, bounds)}",
        f"least II: {result.proof}" + (f", up to {result.horizon} steps" if result.horizon else ""),
    ]
    if graph.traffic:
        need = explain_banks(graph, bounds)
        lines.append(f"banks: {need + '; ' if need else ''}{result.stalls:.2f} stalls a round")
    counted = ["candidates", "backtracks", *(key for a in result.attempts for key in a.counts)]
    keys = list(dict.fromkeys(counted))
    rows = [["II", *keys, "seconds", "outcome"]]
    for attempt in result.attempts:
        outcome = attempt.found_by or attempt.shortage or "nothing found"
        counts = (str(attempt.counts[key]) for key in keys)
        rows.append([str(attempt.ii), *counts, f"{attempt.seconds:.2f}", outcome])
    return "\n".join([*lines, _aligned(rows)])


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
