"""The pictures of a report by name, for the page and for files of their own."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ...support.errors import NeuraError, did_you_mean
from .array_view import slots_picture
from .graph_view import graph_picture
from .picture import Picture
from .placement import Placement
from .run import Report, Run
from .timeline_view import timeline_picture
from .use_view import links_picture, registers_picture, tiles_picture

_OF_A_KERNEL: dict[str, Callable[[Placement, str], Picture]] = {
    "slots": slots_picture,
    "graph": graph_picture,
    "tiles": tiles_picture,
    "links": links_picture,
    "registers": registers_picture,
}


def prefixes_of(mappings: Sequence[Placement]) -> dict[str, str]:
    """The page's key for each configuration."""
    return {mapping.name: f"k{number}" for number, mapping in enumerate(mappings)}


def kernel_pictures(mapping: Placement, prefix: str) -> dict[str, Picture]:
    return {name: drawn(mapping, prefix) for name, drawn in _OF_A_KERNEL.items()}


def by_cycles(mappings: Sequence[Placement], run: Run | None) -> list[Placement]:
    """The configurations, from the one that takes the most cycles."""
    kernels = run.profile.kernels if run else ()
    return sorted(mappings, key=lambda m: -sum(k.cycles for k in kernels if k.name == m.name))


def figure(report: Report, picture: str, kernel: str | None) -> str:
    """One picture as standalone SVG. With no `kernel`, that of the one with the most cycles."""
    _, mappings, run = report
    _require("picture", picture, [*_OF_A_KERNEL, *["timeline"] * bool(run)])
    if run and picture == "timeline":
        return timeline_picture(run, prefixes_of(mappings)).standalone()
    named = {mapping.name: mapping for mapping in by_cycles(mappings, run)}
    _require("kernel", kernel := kernel or next(iter(named), ""), list(named))
    return _OF_A_KERNEL[picture](named[kernel], "k").standalone()


def _require(what: str, name: str, known: Sequence[str]) -> None:
    if name not in known:
        notes = did_you_mean(name, known) or [f"known: {', '.join(known)}"]
        raise NeuraError(f"the report has no {what} '{name}'", None, notes)
