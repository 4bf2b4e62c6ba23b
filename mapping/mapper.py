"""Maps a graph to an array, or says why it cannot."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from ..support.errors import NeuraError
from ..support.wording import counted
from ..target.array import Array
from ..target.hardware import InstructionLimits
from .bounds import Bounds, bounds
from .graph import DoesNotFit, Graph, Mapping
from .legality import violations
from .problem import UNREACHABLE, Problem
from .search import Attempt, Options, OutOfTime, Search, strategy_named
from .traffic import bank_bound

_TOLERATED_STALLS = 0.02
"""This share of the II is not worth another search."""


class Result(NamedTuple):
    mapping: Mapping
    bounds: Bounds
    length: int
    """The steps of one round."""
    found_by: str
    proof: str
    """Why no lower II exists: `bound` or `solver`; else `unproved`."""
    horizon: int | None
    """The solver's proof covers schedules up to this long."""
    attempts: tuple[Attempt, ...]
    stalls: float = 0.0
    """The cycles for which the banks are expected to hold up a round."""
    offsets: tuple[int, ...] = ()
    """Where each object of the graph's traffic has to lie for that."""
    raised_by: str | None = None
    """The key of an instruction limit that rules out the II of the bound."""

    @property
    def ii(self) -> int:
        return self.mapping.ii


def map_graph(
    graph: Graph, array: Array, options: Options | None = None, earlier: Result | None = None
) -> Result:
    """A legal mapping at the lowest II that the strategy finds; on banks, the fastest.

    `earlier` is a mapping for other offsets of the objects. It stays unless that costs stalls.
    Raises DoesNotFit if the array lacks room, and NeuraError if it lacks a unit.
    """
    options = options or Options()
    strategy = strategy_named(options.strategy)
    problem = Problem(graph, array, spatial_only=options.spatial_only)
    _check_tiles(graph, problem)
    search = Search(problem, bounds(problem.graph), options)
    if not search.iis:
        raise _bound_too_high(search)
    if options.spatial_only:
        _check_one_op_a_tile(problem)
    if not graph.nodes:
        return Result(Mapping(search.iis[0], (), ()), search.bounds, 0, "", "bound", None, ())
    timed_out = True
    with suppress(OutOfTime):
        if not (earlier and _still_serves(earlier, search)):
            strategy(search).run()
        timed_out = False
    if search.best is None:
        raise _nothing_found(search, timed_out)
    if broken := violations(graph, array, search.best, options.spatial_only):
        message = f"the strategy '{options.strategy}' made an illegal mapping: {broken[0].message}"
        raise NeuraError(message, graph.location)
    return Result(
        search.best,
        search.bounds,
        search.best.length(graph),
        search.found_by,
        *_proof(search, search.best.ii),
        tuple(search.attempts),
        search.stalls,
        tuple(search.offsets),
        search.raised_by,
    )


def _still_serves(earlier: Result, search: Search) -> bool:
    """Gives a search the earlier mapping to beat, and says whether there is little to gain."""
    search.attempts += earlier.attempts
    if earlier.horizon:
        search.refuted |= dict.fromkeys(range(search.iis.start, earlier.ii), earlier.horizon)
    search.iis = range(max(earlier.ii, search.iis.start), search.iis.stop)
    search.offer(earlier.mapping, earlier.found_by, earlier.offsets)
    return search.stalls - earlier.stalls <= _TOLERATED_STALLS * earlier.ii


def _proof(search: Search, ii: int) -> tuple[str, int | None]:
    lower = range(search.least_ii, ii)
    if not all(other in search.refuted for other in lower):
        return "unproved", None
    horizon = min(filter(None, map(search.refuted.get, lower)), default=None)
    return "solver" if horizon else "bound", horizon


def _check_tiles(graph: Graph, problem: Problem) -> None:
    array = problem.array
    for k, node in enumerate(graph.nodes):
        if not node.tiles:
            raise NeuraError(
                f"no tile can run '{node.name}'", node.location, [_advice(node.units, array)]
            )
        if not problem.allowed[k]:
            ports = max(problem.ports_in(problem.index[tile]) for tile in node.tiles)
            values = len(problem.inputs[k])
            verb = f"reads {values} values" if values > ports else "writes several values"
            raise NeuraError(
                f"'{node.name}' {verb} at once, but no tile that runs it has the ports for that",
                node.location,
                ["each link and each file of 8 registers passes one value a cycle; add either"],
            )
    kinds = {
        (graph.nodes[e.source].tiles, graph.nodes[e.target].tiles): e
        for e in graph.edges
        if e.is_value
    }
    for edge in kinds.values():
        sources, targets = problem.allowed[edge.source], problem.allowed[edge.target]
        if not any(problem.hops_from[a][b] < UNREACHABLE for a in sources for b in targets):
            source, target = graph.nodes[edge.source], graph.nodes[edge.target]
            raise NeuraError(
                f"no links lead from a tile that runs '{source.name}' "
                f"to one that runs '{target.name}'",
                target.location,
            )


def _advice(units: tuple[str, ...], array: Array) -> str:
    file = array.file.rpartition("/")[2] or "the default array"
    missing = [unit for unit in units if unit not in array.units]
    key = "additionalFunc" if file.lower().endswith(".json") else "fu_types"
    if missing:
        return f"{file} gives no tile the unit '{missing[0]}'; add it to {key}"
    return (
        f"{file} gives no single tile all that it needs, such as {' and '.join(map(repr, units))}"
    )


def _check_one_op_a_tile(problem: Problem) -> None:
    graph = problem.graph
    single = tuple(node._replace(latency=1) for node in graph.nodes)
    found = bounds(Graph(single, ()))
    if found.res_mii > 1:
        raise DoesNotFit(
            f"a spatial-only mapping needs a tile for each op, but {len(found.scarce_nodes)} ops "
            f"share {len(found.scarce_tiles)} tiles",
            graph.location,
        )


def explain(graph: Graph, found: Bounds) -> str:
    """What sets the bound, in words."""
    if found.rec_mii > found.res_mii:
        names = [
            graph.nodes[graph.edges[k].source].name.removeprefix("neura.") for k in found.cycle
        ]
        shown = names if len(names) <= 12 else [*names[:10], f"{len(names) - 10} more"]
        return f"the recurrence {' -> '.join(shown)} needs II {found.rec_mii}"
    kinds = Counter(graph.nodes[k].name.removeprefix("neura.") for k in found.scarce_nodes)
    commonest = ", ".join(f"{count} {name}" for name, count in kinds.most_common(3))
    tiles = counted(len(found.scarce_tiles), "tile")
    return (
        f"{len(found.scarce_nodes)} ops ({commonest}{', ...' * (len(kinds) > 3)}) on {tiles} "
        f"need II {found.res_mii}"
    )


def explain_banks(graph: Graph, found: Bounds) -> str | None:
    """What the banks need, if that is more than the recurrences and the tiles do."""
    if graph.traffic is None or found.bank_mii <= found.ii:
        return None
    return f"{bank_bound(graph.traffic)[1]} need II {found.bank_mii}"


def routing_limits(array: Array) -> str:
    """The keys that the array sets which make routes scarcer, in words."""
    limits, keys = array.limits, ("moves", "moves_beside_op", "same_register")
    own = (key for key in keys if getattr(limits, key) is not getattr(InstructionLimits(), key))
    return " and ".join(f"instruction.{key}" for key in own)


def _limit(search: Search) -> str:
    largest = search.iis.stop - 1
    is_memory = largest == search.problem.array.ctrl_mem_items
    return f"{'ctrl_mem_items' if is_memory else 'max-ii'} ({largest})"


def _bound_too_high(search: Search) -> DoesNotFit:
    graph = search.problem.graph
    message = f"the II is at least {search.iis.start}, which exceeds {_limit(search)}"
    key = search.raised_by
    cause = f"instruction.{key} rules out each lower II" if key else explain(graph, search.bounds)
    return DoesNotFit(message, graph.location, [cause])


def _nothing_found(search: Search, timed_out: bool) -> NeuraError:
    location = search.problem.graph.location
    if timed_out:
        limit = search.options.time_limit
        return NeuraError(f"found no mapping within the time limit of {limit:g} s", location)
    notes = [f"at II {a.ii}: {a.shortage}" for a in search.attempts if a.shortage][-1:]
    if keys := routing_limits(search.problem.array):
        notes.append(f"routes are bound by {keys}")
    message = f"found no mapping at any II from {search.iis.start} up to {_limit(search)}"
    return DoesNotFit(message, location, notes)
