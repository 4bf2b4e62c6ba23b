"""The pictures of a report by name, for the page and for files of their own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from ...support.errors import NeuraError, suggestions
from .array_view import slots_picture
from .graph_view import graph_picture
from .picture import Picture
from .placement import Placement
from .run import Report, Run
from .timeline_view import timeline_picture
from .use_view import banks_picture, links_picture, registers_picture, tiles_picture


def _views(mapping: Placement, run: Run | None) -> dict[str, Callable[[Placement, str], Picture]]:
    runs = [kernel for kernel in run.profile.kernels if kernel.name == mapping.name] if run else []
    banks = {"banks": partial(banks_picture, runs=runs)} if mapping.array.memory.banks else {}
    return {
        "slots": slots_picture,
        "graph": graph_picture,
        "tiles": tiles_picture,
        "links": links_picture,
        "registers": registers_picture,
        **banks,
    }


def prefixes_of(mappings: Sequence[Placement]) -> dict[str, str]:
    """The page's key for each configuration."""
    return {mapping.name: f"k{number}" for number, mapping in enumerate(mappings)}


def kernel_pictures(mapping: Placement, prefix: str, run: Run | None) -> dict[str, Picture]:
    return {name: drawn(mapping, prefix) for name, drawn in _views(mapping, run).items()}


def by_cycles(mappings: Sequence[Placement], run: Run | None) -> list[Placement]:
    """The configurations, from the one that takes the most cycles."""
    kernels = run.profile.kernels if run else ()
    return sorted(mappings, key=lambda m: -sum(k.cycles for k in kernels if k.name == m.name))


def figure(report: Report, picture: str, kernel: str | None) -> str:
    """One picture as standalone SVG. With no `kernel`, that of the one with the most cycles."""
    mappings, run = report.mappings, report.run
    named = {mapping.name: mapping for mapping in by_cycles(mappings, run)}
    chosen = kernel or next(iter(named), "")
    if run and picture == "timeline" and (not kernel or kernel in named):
        return timeline_picture(run, prefixes_of(mappings)).standalone()
    _require("kernel", chosen, list(named))
    views = _views(named[chosen], run)
    _require("picture", picture, [*views, *["timeline"] * bool(run)])
    return views[picture](named[chosen], "k").standalone()


def _require(what: str, name: str, known: Sequence[str]) -> None:
    if name not in known:
        raise NeuraError(f"the report has no {what} '{name}'", None, suggestions(name, known))
