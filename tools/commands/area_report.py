"""Shows an array's area on a terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TextIO

from ...target.area import Area, Block
from ...target.built import TileKind

_KINDS_IN_A_ROW = 7


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    """Not a table of rich's, which would cut figures short to fit a narrow terminal."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in rows)
    return "".join("  ".join(line).rstrip() + "\n" for line in lines)


def _kind_rows(kinds: Sequence[tuple[TileKind, Block]]) -> Iterator[list[str]]:
    blocks = [block for _, block in kinds]
    yield ["Tiles like", *(f"({kind.tiles[0].x}, {kind.tiles[0].y})" for kind, _ in kinds)]
    yield ["how many", *(str(len(kind.tiles)) for kind, _ in kinds)]
    areas = [
        {**b.parts, **{f"unit {name}": area for name, area in b.units.items()}} for b in blocks
    ]
    for name in sorted({name for own in areas for name in own}):
        yield [name, *(f"{own[name]:,.0f}" if name in own else "" for own in areas)]
    yield ["one tile", *(f"{block.total:,.0f}" for block in blocks)]
    if paths := [block.critical_path for block in blocks if block.critical_path]:
        yield ["critical path, ns", *(f"{path.nanoseconds:.2f}" for path in paths)]


def print_area(area: Area, stream: TextIO) -> None:
    for places, kinds, _ in area.cgras:
        if len(places) > 1 or len(area.cgras) > 1:
            print(f"CGRAs like {places[0]}: {len(places)}", file=stream)
        for start in range(0, len(kinds), _KINDS_IN_A_ROW):
            print(_aligned([*_kind_rows(kinds[start : start + _KINDS_IN_A_ROW])]), file=stream)
    parts = [*sorted(area.parts.items(), key=lambda part: -part[1]), ("total", area.total)]
    rows = [(name, f"{part:,.0f}", f"{part / area.total:.0%}") for name, part in parts if part]
    print(_aligned([("Whole array", f"um2, by {area.method}", "Share"), *rows]), file=stream)
    if path := area.critical_path:
        through = ", ".join(path.through)
        print(f"critical path: {path.nanoseconds:.2f} ns, through {through}", file=stream)
    stream.writelines(f"note: {note}\n" for note in area.notes)
