"""Puts the views together. The page needs no network, and users' text in it stays text."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined

from ...support.errors import Location, NeuraError
from ...support.files import read_text
from ...target.instructions.writer import operand_label
from .array_view import slots_picture, use_picture
from .graph_view import graph_picture
from .picture import asset, shortened
from .placement import Placement
from .run import Run
from .timeline_view import timeline_picture

_SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".ll", ".mlir")


class _LoopLabel(NamedTuple):
    op: int
    bounds: str
    children: list[_LoopLabel]


class _Kernel(NamedTuple):
    prefix: str
    mapping: Placement
    loops: list[_LoopLabel]
    slots: str
    graph: str
    use: str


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


def _kernel(prefix: str, mapping: Placement) -> _Kernel:
    views = (view(mapping, prefix) for view in (slots_picture, graph_picture, use_picture))
    return _Kernel(prefix, mapping, _loop_tree(mapping), *(view.inline() for view in views))


def render_report(title: str, mappings: Sequence[Placement], run: Run | None) -> str:
    """The text of report.html."""
    kernels = [_kernel(f"k{number}", mapping) for number, mapping in enumerate(mappings)]
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return environment.from_string(asset("page.html")).render(
        title=title,
        kernels=kernels,
        sources=_Sources(),
        style=asset("picture.css"),
        timeline=run
        and timeline_picture(run, {k.mapping.name: k.prefix for k in kernels}).inline(),
        timeline_note=run and run.note,
    )
