"""A cut bound on the II: all values that leave or enter a set of tiles must fit on its links.

When loads fill the memory tiles, every loaded value has to leave over the links out of them.
"""

from __future__ import annotations

import math
from collections import Counter

from ..target.array import Array
from .bounds import bounds
from .graph import Graph
from .problem import Problem


def least_ii(graph: Graph, array: Array) -> int:
    """The bound, raised past the IIs at which the links around scarce tiles are too few."""
    problem = Problem(graph, array)
    ii = bounds(graph).with_banks(array.ctrl_mem_items)
    while ii < array.ctrl_mem_items and overloaded_cut(problem, ii):
        ii += 1
    return ii


def overloaded_cut(problem: Problem, ii: int) -> str | None:
    """Describes a set of tiles whose links cannot carry its values at this II, if any."""
    nodes, period = problem.graph.nodes, problem.period(ii)
    for tiles in dict.fromkeys(node.tiles for node in nodes):
        inside = [node.tiles <= tiles for node in nodes]
        taken = (1 if problem.spatial_only else n.slots for n in nodes if n.tiles <= tiles)
        spare = max(0, len(tiles) * period - sum(taken))
        ends = Counter((k.source in tiles, k.target in tiles) for k in problem.links)
        for way, links, values in (
            ("out of", ends[True, False], _least_leaving(problem, inside, spare)),
            ("into", ends[False, True], _least_entering(problem, inside, spare)),
        ):
            if values > links * period:
                kind = next(node.name for node in nodes if node.tiles == tiles)
                return (
                    f"the {links} links {way} the tiles that run '{kind}' are short: "
                    f"{values} values must pass them"
                )
    return None


def _least_leaving(problem: Problem, inside: list[bool], spare: int) -> int:
    """A lower bound on the values that leave the tiles, if `spare` other ops can move onto them.

    A value stays only if all its readers move in, so each of its n readers saves 1/n of a value.
    """
    edges, count = problem.graph.edges, 0
    saved = [0.0] * len(inside)
    for net in problem.nets:
        readers = {edges[k].target for k in net if not inside[edges[k].target]}
        if readers and inside[edges[net[0]].source]:
            count += 1
            for reader in readers if len(readers) <= spare else ():
                saved[reader] += 1 / len(readers)
    return math.ceil(count - sum(sorted(saved, reverse=True)[:spare]) - 1e-6)


def _least_entering(problem: Problem, inside: list[bool], spare: int) -> int:
    edges = problem.graph.edges
    sources = Counter(
        edges[net[0]].source
        for net in problem.nets
        if not inside[edges[net[0]].source] and any(inside[edges[k].target] for k in net)
    )
    return sources.total() - sum(count for _, count in sources.most_common(spare))
