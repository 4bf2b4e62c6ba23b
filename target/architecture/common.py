"""What both forms of architecture file, and the latency file, spell alike."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import TypeAlias

from ...support.document import Entry, read_document
from ...support.errors import NeuraError
from ...support.limits import MAX_LATENCY, MAX_TILES
from ..fabric import Shape
from ..ops import OPS
from ..patterns import STRATEGIES, Pattern, make_pattern

DIVISIONS = ("div", "rem", "udiv", "urem")
MAX_DIVISION_FACTOR = 1024

Groups: TypeAlias = Mapping[str, tuple[str, ...]]
"""Further names that a form of file has for one op or for several."""
_NO_GROUPS: Groups = {}


def check_size(shape: Shape, where: Entry, copies: int = 1) -> None:
    if (count := shape.columns * shape.rows * copies) > MAX_TILES:
        raise where.error(f"an array has at most {MAX_TILES} tiles, not {count}")


def read_strategies(entry: Entry) -> tuple[str, ...]:
    return tuple(
        dict.fromkeys(item.choice("fusion strategy", STRATEGIES) for item in entry.items())
    )


def read_pattern(entry: Entry, name: str = "") -> Pattern:
    """`{ops, edges, name, class, latency, recurrence}`, of which only `ops` is needed."""
    keys = entry.fields("name", "ops", "edges", "class", "latency", "recurrence")
    ops = [item.text() for item in keys["ops"].items()]
    edges = [_read_edge(item) for item in keys["edges"].items()] if keys["edges"] else None
    latency = keys["latency"].integer(1, MAX_LATENCY) if keys["latency"] else None
    name, fusion_class = keys["name"].text(name), keys["class"].text("") or None
    recurrence = keys["recurrence"].boolean(False)
    return located(entry, lambda: make_pattern(ops, edges, name, fusion_class, latency, recurrence))


def located(entry: Entry, make: Callable[[], Pattern]) -> Pattern:
    """The pattern that `make` gives, or its error placed at `entry`."""
    try:
        return make()
    except NeuraError as error:
        raise entry.error(error.message, *error.notes) from None


def _read_edge(entry: Entry) -> tuple[int, int]:
    ends = [item.integer(0, MAX_TILES) for item in entry.items()]
    if len(ends) != 2:
        raise entry.error(f"an edge is a list of 2 places among the ops, not of {len(ends)}")
    return ends[0], ends[1]


def read_op_name(entry: Entry, pattern_names: Collection[str]) -> str:
    """An op of the table, a special function, a class of fused ops, or a pattern."""
    name = entry.text().removeprefix("neura.")
    # Mined patterns are named `a->b`, and no architecture file declares them.
    if (
        name in OPS
        or name in pattern_names
        or "->" in name
        or name.startswith(("call-", "complex"))
    ):
        return name
    raise entry.unknown("op", [*OPS, *pattern_names])


def pattern_names(declared: Iterable[Pattern]) -> set[str]:
    """The names of these patterns and of all built-in ones."""
    return {pattern.name for group in (declared, *STRATEGIES.values()) for pattern in group}


def _timed_ops(entry: Entry, names: Collection[str], groups: Groups) -> tuple[str, ...]:
    """The ops whose timing a key sets."""
    if entry.text() in groups:
        return groups[entry.text()]
    name = read_op_name(entry, names)
    return (name, f"{name}_indexed") if name in ("load", "store") else (name,)


def read_latencies(
    entry: Entry, names: Collection[str], groups: Groups = _NO_GROUPS
) -> dict[str, int]:
    """Cycles by op. An op's own key wins over one that covers several ops."""
    pairs = [(_timed_ops(k, names, groups), v.integer(1, MAX_LATENCY)) for k, v in entry.pairs()]
    pairs.sort(key=lambda pair: -len(pair[0]))
    return {op: cycles for ops, cycles in pairs for op in ops}


def read_pipelined(
    entry: Entry, names: Collection[str], groups: Groups = _NO_GROUPS
) -> frozenset[str]:
    return frozenset(op for item in entry.items() for op in _timed_ops(item, names, groups))


def load_latencies(path: Path, names: Collection[str]) -> dict[str, int]:
    """Reads a `--latency-spec` file: cycles by op name, or by one of the pattern `names`."""
    return read_latencies(read_document(path), names)
