"""A small layer over ElementTree for drawing SVG, which keeps all text as text."""

from __future__ import annotations

from collections.abc import Iterable
from importlib.resources import files
from xml.etree.ElementTree import Element, SubElement, tostring

Value = str | float


def asset(name: str) -> str:
    """A file that ships beside this module."""
    return files("neura.driver.report").joinpath(name).read_text(encoding="utf-8")


def marks(prefix: str, ops: Iterable[int]) -> str:
    """The `data-ops` of a shape: selecting any of these ops marks it."""
    return " ".join(f"{prefix}-{op}" for op in dict.fromkeys(ops))


def draw(parent: Element, tag: str, text: str | None = None, /, **attributes: Value) -> Element:
    """Adds a shape. In attribute names `_` stands for `-`, and `kind` for `class`."""
    names = ("class" if name == "kind" else name.replace("_", "-") for name in attributes)
    values = (f"{v:.6g}" if isinstance(v, float) else str(v) for v in attributes.values())
    element = SubElement(parent, tag, dict(zip(names, values, strict=True)))
    element.text = text and "".join(c if c.isprintable() else "?" for c in text)
    return element


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


class Picture:
    """An SVG whose looks come from `picture.css`."""

    def __init__(self, width: float, height: float) -> None:
        size = {"width": f"{width:.0f}", "height": f"{height:.0f}"}
        box = f"0 0 {size['width']} {size['height']}"
        self.root = Element("svg", {"class": "neura", "viewBox": box, **size})

    def inline(self) -> str:
        """For a page that has the style sheet."""
        return tostring(self.root, encoding="unicode")

    def standalone(self) -> str:
        self.root.set("xmlns", "http://www.w3.org/2000/svg")
        SubElement(self.root, "style").text = asset("picture.css")
        return self.inline()
