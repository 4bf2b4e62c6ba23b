"""C's type-based aliasing, as clang's `!tbaa` metadata and MLIR's `#llvm.tbaa_tag` state it.

The types form a tree, with `char` just under the root. Two accesses may touch the same bytes only
if the type of one is an ancestor of the other's, or the same.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from xdsl.dialects.builtin import ArrayAttr, StringAttr
from xdsl.ir import Attribute, Operation

from .attributes import BY_NAME, TextAttr

TBAA = "tbaa"
"""The key of the tags, on an llvm access and on the affine one that it is raised to."""

Lineage = tuple[str, ...]
"""The names from the root down to a type."""

_ID = re.compile(r'\s*id\s*=\s*("(?:[^"\\]|\\.)*")')


def _make(kind: str, *parts: str | Attribute) -> Attribute:
    return BY_NAME[f"llvm.tbaa_{kind}"](parts)  # type: ignore[call-arg]


@lru_cache(maxsize=256)
def tags_for(lineage: Lineage) -> Attribute:
    """For an access of a scalar type."""
    root, *names = (f"id = {StringAttr(name)}" for name in lineage)
    type = _make("root", root)
    for name in names:
        type = _make("type_desc", name + ", members = {<", type, ", 0>}")
    tag = _make("tag", "base_type = ", type, ", access_type = ", type, ", offset = 0")
    return ArrayAttr([tag])


def _nested(attribute: TextAttr) -> Sequence[TextAttr]:
    return [part for part in attribute.data if isinstance(part, TextAttr)]


def lineage_of(access: Operation) -> Lineage | None:
    """Of the type that an op accesses. None if it may access any."""
    tags = access.get_attr_or_prop(TBAA)
    if not isinstance(tags, ArrayAttr) or len(tags) != 1 or not isinstance(tags.data[0], TextAttr):
        return None
    parts, names = tags.data[0].data, list[str]()
    after = pairwise(parts)
    types = [b for a, b in after if isinstance(a, str) and re.search(r"access_type\s*=\s*$", a)]
    while len(types) == 1 and isinstance(type := types[0], TextAttr):
        if (found := _ID.match(type.text)) is None:
            break
        names.insert(0, found[1])
        if type.name == "llvm.tbaa_root":
            return tuple(names)
        types = [*_nested(type)]
    return None


def types_overlap(a: Lineage | None, b: Lineage | None) -> bool:
    """Types under different roots, as from two languages, say nothing of each other."""
    return not a or not b or a[0] != b[0] or a[: len(b)] == b[: len(a)]
