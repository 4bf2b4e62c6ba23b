"""Draws maps of how much a kernel uses each tile, link, register file and bank."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from ...execution.profile import Counts, KernelProfile
from ...mapping.traffic import fixed_banks
from ...target.fabric import Tile
from .array_view import PITCH, TILE, arrow, box, centre, draw_tiles, ends_of, panels
from .picture import Picture, draw, marks
from .placement import Placement, Route

_BANKS_ACROSS = 8


class _Use(NamedTuple):
    used: float
    total: int
    ops: Iterable[int]
    text: str = ""


def _point(tile: Tile) -> str:
    return f"({tile.x}, {tile.y})"


def _draw_use(
    panel: Element, at: tuple[float, float], use: _Use, is_peak: bool, **attributes: str
) -> Element:
    group = draw(panel, "g", kind=f"share{' peak' * is_peak}", **attributes)
    box(group, at, fill_opacity=0.7 * min(1, use.used / (use.total or 1)))
    draw(group, "text", use.text or f"{use.used}/{use.total}", x=at[0], y=at[1] + 4)
    return group


def _tile_map(
    mapping: Placement, prefix: str, name: str, title: str, unit: str, uses: Mapping[Tile, _Use]
) -> Picture:
    peak = max(uses, key=lambda tile: uses[tile].used)
    most = uses[peak].used
    picture, (panel,) = panels(mapping.array, [f"{title}peak {most} on {_point(peak)}"])
    for tile, use in uses.items():
        key, ops = f"{prefix}-{name}-{tile.x}-{tile.y}", marks(prefix, use.ops)
        at, is_peak = centre(mapping.array, tile), use.used == most > 0
        group = _draw_use(panel, at, use, is_peak, data_key=key, data_ops=ops)
        draw(group, "title", f"Tile {_point(tile)}: {use.used} of {use.total} {unit}")
    return picture


def tiles_picture(mapping: Placement, prefix: str) -> Picture:
    """The slots in which no other op could start on each tile."""
    on_tile: dict[int, list[int]] = defaultdict(list)
    for number, op in enumerate(mapping.ops):
        on_tile[mapping.tile_of(op)].append(number)
    uses = {
        tile: _Use(
            sum(mapping.ops[k].slots for k in on_tile[tile.id]), mapping.ii, on_tile[tile.id]
        )
        for tile in mapping.array.tiles
    }
    share = sum(use.used for use in uses.values()) / (len(uses) * mapping.ii)
    return _tile_map(mapping, prefix, "tiles", f"tiles: {share:.0%} of slots; ", "slots busy", uses)


def registers_picture(mapping: Placement, prefix: str) -> Picture:
    """The most registers of each tile that hold a value at once."""
    held = defaultdict[int, list[int]](lambda: [0] * mapping.ii)
    owners: dict[int, list[int]] = defaultdict(list)
    for (hop, slot), routes in mapping.occupants().items():
        if hop.register is not None:
            held[hop.id][slot] += 1
            owners[hop.id].append(routes[0].source)
    uses = {t: _Use(max(held[t.id]), t.registers, owners[t.id]) for t in mapping.array.tiles}
    return _tile_map(mapping, prefix, "registers", "registers: ", "registers at once", uses)


def links_picture(mapping: Placement, prefix: str) -> Picture:
    """The slots in which each link sends a value."""
    array, ii = mapping.array, mapping.ii
    sent: dict[int, list[list[Route]]] = defaultdict(list)
    for (hop, _), routes in mapping.occupants().items():
        if hop.register is None:
            sent[hop.id].append(routes)

    def name(id: int) -> str:
        link = array.links[id]
        return " to ".join(_point(array.tile_by_id[end]) for end in (link.source, link.target))

    title = f"links: {sum(map(len, sent.values())) / (len(array.links) * ii or 1):.0%} of slots"
    if sent:
        peak = max(sorted(sent), key=lambda id: len(sent[id]))
        title += f"; peak {len(sent[peak])} on {name(peak)}"
    picture, (panel,) = panels(array, [title])
    draw_tiles(panel, array)
    for id, slots in sent.items():
        ends = ends_of(prefix, [route for routes in slots for route in routes])
        width, key = f"stroke-width:{0.6 + 3.4 * len(slots) / ii:.1f}", f"{prefix}-links-{id}"
        path = arrow(array, array.links[id])
        shape = draw(panel, "path", d=path, kind="link", style=width, data_key=key, **ends)
        draw(shape, "title", f"Link from {name(id)}: {len(slots)} of {ii} slots busy")
    return picture


def banks_picture(mapping: Placement, prefix: str, runs: Sequence[KernelProfile]) -> Picture:
    """The share of a kernel's cycles in which each bank serves a word, in `runs` or as expected."""
    banks, traffic = mapping.array.memory.banks or 1, mapping.traffic
    known = [bank for bank in fixed_banks(traffic) if bank.number is not None] if traffic else []
    fixed = {bank.number: [access.node for access in bank.accesses] for bank in known}
    if served := sum((run.counts for run in runs), Counts()).bank_accesses:
        shares = [words / sum(run.cycles + run.stalls for run in runs) for words in served]
        how = "simulated"
    else:  # an access that moves through the banks is taken to come to all alike
        moving = (len(traffic.accesses) if traffic else 0) - sum(map(len, fixed.values()))
        words = [len(fixed.get(bank, ())) + moving / banks for bank in range(banks)]
        shares, how = [n / max(mapping.ii + mapping.stalls, *words) for n in words], "expected"
    peak = shares.index(max(shares))
    title = f"banks, {how}: peak {shares[peak]:.0%} of cycles on bank {peak}"
    width = max(min(banks, _BANKS_ACROSS) * PITCH, 7 * len(title))
    picture = Picture(width, -(-banks // _BANKS_ACROSS) * PITCH + TILE // 2)
    draw(picture.root, "text", title, y=14, kind="title")
    for bank, share in enumerate(shares):
        row, column = divmod(bank, _BANKS_ACROSS)
        x, y = column * PITCH + TILE / 2 + 2, row * PITCH + TILE
        use, key = _Use(share, 1, fixed.get(bank, ()), f"{share:.0%}"), f"{prefix}-banks-{bank}"
        is_peak, ops = share == shares[peak] > 0, marks(prefix, use.ops)
        group = _draw_use(picture.root, (x, y), use, is_peak, data_key=key, data_ops=ops)
        draw(group, "title", f"Bank {bank}: busy in {share:.0%} of the kernel's cycles, {how}")
        draw(picture.root, "text", f"bank {bank}", x=x, y=y + TILE / 2 + 12, kind="minor")
    return picture
