"""Puts the views together. The page needs no network, and users' text in it stays text."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined

from ...execution.profile import KernelProfile
from ...support.errors import Location, NeuraError
from ...support.files import read_text
from ...target.area_table import estimated_area
from ...target.instructions.writer import operand_label
from .figures import by_cycles, kernel_pictures, prefixes_of
from .neighbours import Neighbour, neighbours
from .picture import Picture, asset, shortened
from .placement import Placement
from .run import DOING, Report, Run
from .timeline_view import timeline_picture

_OPEN_KERNELS = 3
_SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".ll", ".mlir")


class _LoopLabel(NamedTuple):
    op: int
    bounds: str
    children: list[_LoopLabel]


class _Kernel(NamedTuple):
    prefix: str
    mapping: Placement
    loops: list[_LoopLabel]
    pictures: dict[str, Picture]
    inputs: list[list[Neighbour]]
    outputs: list[list[Neighbour]]
    main: Placement | None
    """The kernel whose remainder this one runs."""


class _Row(NamedTuple):
    """A kernel, or another part of the profile."""

    name: str
    cycles: int
    shares: dict[str, float]
    kernel: KernelProfile | None


class _Sources:
    """The lines that locations point at. Only source files are read, whatever a location names."""

    def __init__(self) -> None:
        self._lines: dict[str, list[str]] = {}

    def place(self, location: Location | None) -> str:
        return f"{Path(location.file).name}:{location.line}" if location else ""

    def line(self, location: Location | None) -> str:
        if location is None:
            return ""
        if location.file not in self._lines:
            self._lines[location.file] = self._read(Path(location.file))
        found = self._lines[location.file][max(0, location.line - 1) : location.line]
        return shortened("".join(found).strip(), 140)

    @staticmethod
    def _read(path: Path) -> list[str]:
        try:
            is_source = path.suffix in _SOURCE_SUFFIXES and path.is_file()
            return read_text(path).split("\n") if is_source else []
        except (NeuraError, OSError):
            return []


def _loop_tree(mapping: Placement) -> list[_LoopLabel]:
    found = {loop.loop: (k, loop) for k, op in enumerate(mapping.ops) for loop in op.loops}
    children: dict[int | None, list[_LoopLabel]] = {number: [] for number in (None, *found)}
    for number, (op, loop) in sorted(found.items()):
        bounds = map(operand_label, loop.sources[-3:], loop.source_types[-3:])
        text = "from {} to {} step {}".format(*bounds).replace("#", "")
        children[loop.parent].append(_LoopLabel(op, text, children[number]))
    return children[None]


def _kernel(
    prefix: str, mapping: Placement, earlier: Sequence[Placement], run: Run | None
) -> _Kernel:
    """A remainder follows its main kernel, and both stand for one loop of the source."""
    mains = (m for m in reversed(earlier) if not m.is_remainder and m.remarks)
    main = next(mains, None) if mapping.is_remainder else None
    pictures = kernel_pictures(mapping, prefix, run)
    return _Kernel(prefix, mapping, _loop_tree(mapping), pictures, *neighbours(mapping), main)


def _row(run: Run, name: str, cycles: dict[str, int], kernel: KernelProfile | None = None) -> _Row:
    """The shares are of all work, which on a grid is more than the time that has passed."""
    total = sum(run.profile.parts.values()) or 1
    return _Row(name, sum(cycles.values()), {p: n / total for p, n in cycles.items()}, kernel)


def _layer_rows(run: Run) -> list[_Row]:
    layers = run.profile.layers
    return [_row(run, each.name, {"array": each.cycles, "stalls": each.stalls}) for each in layers]


def _rows(run: Run) -> list[_Row]:
    parts, kernels, row = run.profile.parts, run.profile.kernels, partial(_row, run)
    rows = [row(k.name, {"array": k.cycles, "stalls": k.stalls}, k) for k in kernels if k.cycles]
    rest = parts | {"array": 0, "stalls": parts["stalls"] - sum(k.stalls for k in kernels)}
    names = DOING | {"stalls": "waiting for another CGRA's data"}
    rows += [row(names[part], {part: cycles}) for part, cycles in rest.items() if cycles]
    return sorted(rows, key=lambda row: -row.cycles)


def render_report(report: Report) -> str:
    """The text of report.html."""
    title, mappings, run, array = report
    prefixes = prefixes_of(mappings)
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters |= {"grouped": "{:,}".format, "percent": "{:.0%}".format}
    return environment.from_string(asset("page.html")).render(
        title=title,
        kernels=[_kernel(prefixes[m.name], m, mappings[:k], run) for k, m in enumerate(mappings)],
        prefixes=prefixes,
        opened=[mapping.name for mapping in by_cycles(mappings, run)[:_OPEN_KERNELS]],
        sources=_Sources(),
        asset=asset,
        run=run,
        area=estimated_area(array),
        rows=run and _rows(run),
        layers=run and _layer_rows(run),
        timeline=run and timeline_picture(run, prefixes),
    )
