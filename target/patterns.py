"""The shapes of fused ops: the built-in strategies, and those that users declare."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..support.errors import NeuraError, did_you_mean
from ..support.limits import MAX_PATTERN_OPS
from .ops import OPS

BRANCH = "br"
"""Stands for the `not` and the grant_predicates on a comparison."""
GLUE = ("not", "grant_predicate")
"""What a match takes in beyond its pattern's own ops, to branch or to close a recurrence."""

_FAMILIES = {
    "add": ("add", "sub", "fadd", "fsub"),
    # A shift counts only by a literal, which is what compilers turn `2 * x` into.
    "mul": ("mul", "fmul", "shl"),
    "phi": ("phi", "phi_start"),
    "cmp": ("icmp", "fcmp"),
    "load": ("load", "load_indexed"),
    "store": ("store", "store_indexed"),
    BRANCH: GLUE,
    # LLVM's spellings, which CGRA-Mapper's files use.
    "select": ("sel",),
    "getelementptr": ("gep",),
    "sdiv": ("div",),
    "srem": ("rem",),
}

UNFUSABLE = frozenset(
    {"alloca", "assert", "call", "counter", "fused_op", "loop_control", "memset"}
    | {"carry", "grant_always", "invariant", "return_value", "return_void"}
)
"""Ops that keep state of their own, or that belong to the launch as a whole."""


def op_names(opcode: str) -> tuple[str, ...]:
    """The rows of the op table that an opcode stands for. `neura.add` is `add` and no other."""
    return _FAMILIES.get(opcode) or (opcode.removeprefix("neura."),)


class Pattern(NamedTuple):
    """Ops that one tile runs as a single op."""

    name: str
    ops: tuple[str, ...]
    edges: tuple[tuple[int, int], ...]
    """Pairs of places in `ops`: the first feeds the second."""
    fusion_class: str | None = None
    """It runs on `complex-<class>` tiles; with no class, only on `complex` ones."""
    latency: int | None = None
    recurrence: bool = False
    """Whether the ops must also carry a value around the loop among themselves."""

    @property
    def unit(self) -> str:
        return f"complex-{self.fusion_class}" if self.fusion_class else "complex"


def make_pattern(
    ops: Sequence[str],
    edges: Iterable[tuple[int, int]] | None = None,
    name: str = "",
    fusion_class: str | None = None,
    latency: int | None = None,
    recurrence: bool = False,
) -> Pattern:
    """A checked pattern. With no `edges`, each op feeds the next."""
    name = name or "-".join(ops)
    if recurrence and edges is None and "phi" in ops:  # a round enters the cycle at its phi
        ops = [*ops[ops.index("phi") :], *ops[: ops.index("phi")]]
    chain = ((k, k + 1) for k in range(len(ops) - 1))
    pairs = tuple(chain if edges is None else dict.fromkeys(edges))
    pattern = Pattern(name, tuple(ops), pairs, fusion_class, latency, recurrence)
    _check_ops(pattern)
    _check_edges(pattern)
    return pattern


def _check_ops(pattern: Pattern) -> None:
    if not 2 <= len(pattern.ops) <= MAX_PATTERN_OPS:
        raise NeuraError(f"a pattern has 2 to {MAX_PATTERN_OPS} ops, not {len(pattern.ops)}")
    for opcode in pattern.ops:
        if (name := op_names(opcode)[0]) not in OPS:
            raise NeuraError(
                f"the pattern '{pattern.name}' names the unknown op '{opcode}'",
                notes=did_you_mean(name, [*OPS, *_FAMILIES]),
            )
        if name in UNFUSABLE:
            raise NeuraError(f"'{opcode}' cannot be part of the pattern '{pattern.name}'")


def _check_edges(pattern: Pattern) -> None:
    where, count = f"the pattern '{pattern.name}'", len(pattern.ops)
    joined = [{k} for k in range(count)]
    for first, second in pattern.edges:
        if not 0 <= first < second < count:
            raise NeuraError(
                f"an edge of {where} goes from an earlier to a later of its {count} ops, "
                f"counted from 0; not from {first} to {second}"
            )
        group = joined[first] | joined[second]
        joined = [group if k in group else old for k, old in enumerate(joined)]
    if len(joined[0]) < count:
        raise NeuraError(f"the edges of {where} must connect all its ops")
    for place, opcode in enumerate(pattern.ops):
        ends = [edge[1] for edge in pattern.edges if place in edge]
        if opcode == BRANCH and ends != [place]:
            raise NeuraError(f"'{BRANCH}' in {where} must follow one op and feed none")


def _builtin(fusion_class: str, *chains: str) -> tuple[Pattern, ...]:
    return tuple(make_pattern(chain.split("-"), fusion_class=fusion_class) for chain in chains)


_CONTROL = _builtin("Ctrl", "phi-add", "cmp-sel", "cmp-br")

STRATEGIES: dict[str, tuple[Pattern, ...]] = {
    "nonlinear": (
        make_pattern(("mul", "add", "add"), [(0, 2), (1, 2)], fusion_class="CoT"),
        *_builtin("CoT", "mul-add", "cmp-br"),
        *_builtin("BrT", "phi-add-add", "phi-add", "cmp-sel", "add-add"),
    ),
    "default_heterogeneous": _CONTROL,
    "ctrl_flow": _CONTROL,
}
"""The patterns of each built-in strategy. `ctrl_flow` also switches `fusionPattern` on."""
