"""The keywords that stand before the name of a function or a global."""

from __future__ import annotations

from collections.abc import Mapping

from xdsl.dialects.builtin import IntegerAttr, UnitAttr, i64
from xdsl.dialects.llvm import CallingConventionAttr, LinkageAttr, TailCallKind, TailCallKindAttr
from xdsl.ir import Attribute
from xdsl.parser import Parser

from ..printer import ATTRIBUTE_PRINTERS

LINKAGES = (
    *("private", "internal", "available_externally", "linkonce", "weak", "common"),
    *("appending", "extern_weak", "linkonce_odr", "weak_odr", "external"),
)
_CONVENTIONS = ("ccc", "fastcc", "coldcc", "tailcc", "preserve_mostcc", "preserve_allcc")

KEYWORDS: dict[str, tuple[str, Attribute]] = {
    **{word: ("linkage", LinkageAttr(word)) for word in LINKAGES},
    "hidden": ("visibility_", IntegerAttr(1, i64)),
    "protected": ("visibility_", IntegerAttr(2, i64)),
    "local_unnamed_addr": ("unnamed_addr", IntegerAttr(1, i64)),
    "unnamed_addr": ("unnamed_addr", IntegerAttr(2, i64)),
    "thread_local": ("thread_local_", UnitAttr()),
    "constant": ("constant", UnitAttr()),
    **{word: ("CConv", CallingConventionAttr(word)) for word in _CONVENTIONS},
    **{k.value: ("TailCallKind", TailCallKindAttr(k)) for k in TailCallKind if k.value != "none"},
}
"""Each keyword's property and value, in the order in which they are printed."""
KEYWORD_PROPERTIES = tuple(dict.fromkeys(key for key, _ in KEYWORDS.values()))
ATTRIBUTE_PRINTERS[LinkageAttr] = lambda a, out: out.print_string(f"#{a.name}<{a.linkage.data}>")


def parse_keywords(parser: Parser) -> dict[str, Attribute]:
    entries = {}
    while word := parser.parse_optional_keyword_in(KEYWORDS.keys()):
        key, value = KEYWORDS[word]
        entries[key] = value
    return entries


def keywords_text(properties: Mapping[str, Attribute], defaults: Mapping[str, Attribute]) -> str:
    return "".join(
        f" {word}"
        for word, (key, value) in KEYWORDS.items()
        if properties.get(key) == value and defaults.get(key) != value
    )
