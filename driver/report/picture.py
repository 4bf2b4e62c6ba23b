"""A small layer over ElementTree for drawing SVG, which keeps all text as text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from importlib.resources import files
from itertools import count
from xml.etree.ElementTree import Element, SubElement, tostring

Value = str | float

_SHEET_WIDTH, _SHEET_HEIGHT = 700, 900
"""The pixels that a picture may take on a sheet of A4, with margins and a heading."""


def asset(name: str) -> str:
    """A file that ships beside this module."""
    return files("neura.driver.report").joinpath(name).read_text(encoding="utf-8")


def marks(prefix: str, ops: Iterable[int]) -> str:
    """The keys of these ops, for an attribute by which the page finds the shapes of an op."""
    return " ".join(f"{prefix}-{op}" for op in dict.fromkeys(ops))


def draw(parent: Element, tag: str, text: str | None = None, /, **attributes: Value) -> Element:
    """Adds a shape. In attribute names `_` stands for `-`, and `kind` for `class`."""
    names = ("class" if name == "kind" else name.replace("_", "-") for name in attributes)
    values = (f"{v:.6g}" if isinstance(v, float) else str(v) for v in attributes.values())
    element = SubElement(parent, tag, dict(zip(names, values, strict=True)))
    element.text = text and "".join(c if c.isprintable() else "?" for c in text)
    return element


def round_step(span: float, most_steps: int) -> int:
    """The least of 1, 2, 5, 10, 20 and so on that covers an axis in so many steps."""
    steps: Iterator[int] = (k * 10**power for power in count() for k in (1, 2, 5))
    return next(step for step in steps if most_steps * step >= span)


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


class Picture:
    """An SVG whose looks come from `picture.css`. Shapes are drawn into `root`."""

    def __init__(self, width: float, height: float, row_height: float | None = None) -> None:
        """A picture of rows may go on over several sheets, and breaks between two rows."""
        self.width, self.height, self._row_height = round(width), round(height), row_height
        self.root = Element("g", {"class": "neura"})

    def _svg(self, top: int, bottom: int, *content: Element, **attributes: Value) -> str:
        height = bottom - top
        box = f"0 {top} {self.width} {height}"
        svg = draw(Element("g"), "svg", viewBox=box, width=self.width, height=height, **attributes)
        svg.extend(content)
        return tostring(svg, encoding="unicode")

    def inline(self, id: str) -> str:
        """For a page that has the style sheet. A tall picture is printed as views of its parts."""
        self.root.set("id", id)
        sheets, view = list(self._sheets()), Element("use", href=f"#{id}")
        if len(sheets) < 2:
            return self._svg(0, self.height, self.root)
        parts = (self._svg(*sheet, view, kind="sheet") for sheet in sheets)
        return self._svg(0, self.height, self.root, kind="tall") + "".join(parts)

    def _sheets(self) -> Iterator[tuple[int, int]]:
        row = self._row_height or self.height
        rows = max(1, _SHEET_HEIGHT * max(1, self.width / _SHEET_WIDTH) // row)
        for top in range(0, self.height, step := round(rows * row)):
            yield top, min(top + step, self.height)

    def standalone(self) -> str:
        style = Element("style")
        style.text = asset("picture.css")
        return self._svg(0, self.height, style, self.root, xmlns="http://www.w3.org/2000/svg")
