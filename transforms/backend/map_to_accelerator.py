"""--map-to-accelerator"""

from __future__ import annotations

import re
import sys
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace

from xdsl.context import Context
from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Operation

from ...dialects.context import array_of
from ...dialects.placement import INFO, selected_array
from ...mapping.graph import DoesNotFit
from ...mapping.search import CONFIGS, EFFORTS, Limits, Options
from ...support.errors import NeuraError, did_you_mean
from ...support.progress import status_line
from ...target.array import Array
from ..accelerated_pass import AcceleratedPass
from ..hyperblocks.marks import RARE
from ..manager import shared
from .mapped_unit import (
    SPATIAL_ONLY,
    SPATIAL_TEMPORAL,
    MappedUnit,
    MappingCache,
    default_options,
    map_unit,
    write_mapping,
)


@dataclass(frozen=True)
class MapToAccelerator(AcceleratedPass):
    """Gives each op a tile and a time step, and each move a route, at the lowest II it finds.

    add %a    ->    add %a {mapping_locs = [{resource = "tile", x = 1, y = 0, time_step = 2, ...}]}
    """

    name = "map-to-accelerator"

    mapping_strategy: str = ""
    """heuristic (the default), backtrack_mapping, exhaustive, exact, or a plugin's."""
    mapping_mode: str = ""
    """spatial-temporal (the default) or spatial-only."""
    backtrack_config: str = ""
    """Runs just one backtracking search: simple, greedy, exhaustive, customized[=L,D]."""
    max_location_to_try: int | None = None
    """The candidates that backtracking tries for an op."""
    max_backtrack_depth: int | None = None
    """How many ops backtracking may undo."""
    x_tiles: int = 0
    """The columns to use; 0 for those of the array."""
    y_tiles: int = 0
    """The rows to use; 0 for those of the array."""
    valid_tiles: str = ""
    """The only tiles to use, such as 0_0,1_0."""
    effort: str = "default"
    """low, default or high."""
    seed: int = 0
    """Another seed gives another search."""
    max_ii: int | None = None
    """The largest II to try; by default ctrl_mem_items."""
    time_limit: float | None = None
    """Seconds after which the best mapping so far is kept."""
    dump_mapping_table: bool = False
    """Prints the op in each tile and slot on stderr."""
    statistics: bool = False
    """Prints what each search did on stderr."""
    explain: bool = False
    """Writes what limits the II on the unit, as `ii_reason`."""
    keep_mapped: bool = False
    """Leaves a unit as it is if it has a mapping."""

    on_mapped = True

    def solve(self, ctx: Context, unit: Operation, largest_ii: int | None = None) -> MappedUnit:
        """Finds a mapping without writing it. Equal graphs of one pipeline are mapped once."""
        if self.effort == "default" and RARE in unit.attributes:
            with suppress(DoesNotFit):
                return replace(self, effort="low").solve(ctx, unit, largest_ii)
        whole = array_of(ctx)
        columns, rows = self.x_tiles or whole.columns, self.y_tiles or whole.rows
        array = selected_array(unit, whole, columns, rows, self.valid_tiles)
        options = self._options(array)
        with status_line() as show:
            capped = options._replace(progress=show, max_ii=largest_ii or options.max_ii)
            return map_unit(unit, array, capped, self.cache_for(array).map)

    def cache_for(self, array: Array) -> MappingCache:
        return shared(MappingCache, array, self._options(array))

    def apply_to(self, ctx: Context, unit: Operation) -> None:
        if self.keep_mapped and INFO in unit.attributes:
            return
        write_mapping(mapped := self.solve(ctx, unit), self.valid_tiles or None)
        array = mapped.array
        if self.explain:
            from .explain import II_REASON, explain_ii

            unit.attributes[II_REASON] = StringAttr(explain_ii(mapped))
        if self.statistics or self.dump_mapping_table:
            from ...mapping import summary

            graph, result = mapped.source.graph, mapped.result
            if self.dump_mapping_table:
                print(summary.table(graph, array, result.mapping), file=sys.stderr)
            if self.statistics:
                print(summary.statistics(graph, result), file=sys.stderr)

    def _options(self, array: Array) -> Options:
        defaults, limits = default_options(array), self._limits()
        strategy = self.mapping_strategy or ("heuristic" if limits else defaults.strategy)
        if limits and strategy == "exact":
            raise NeuraError("the strategy 'exact' does not backtrack, so it takes no limits")
        if self.mapping_mode:
            _check_choice("mapping-mode", self.mapping_mode, (SPATIAL_ONLY, SPATIAL_TEMPORAL))
        _check_choice("effort", self.effort, EFFORTS)
        _check_least("max-ii", self.max_ii, 1)
        if self.time_limit is not None and not self.time_limit > 0:
            raise NeuraError(f"time-limit is more than 0 seconds, not {self.time_limit:g}")
        return Options(
            strategy,
            limits,
            self.mapping_mode == SPATIAL_ONLY if self.mapping_mode else defaults.spatial_only,
            self.effort,
            self.seed,
            max_ii=self.max_ii,
            time_limit=self.time_limit,
        )

    def _limits(self) -> Limits | None:
        locations, depth = self.max_location_to_try, self.max_backtrack_depth
        if not self.backtrack_config and locations is None and depth is None:
            return None
        usual = "exhaustive" if self.mapping_strategy == "exhaustive" else "customized"
        config = self.backtrack_config or usual
        if match := re.fullmatch(r"customized=([0-9]{1,9}),([0-9]{1,9})", config):
            limits = Limits(int(match[1]), int(match[2]))
        else:
            _check_choice("backtrack-config", config, [*CONFIGS, "customized=L,D"])
            limits = CONFIGS.get(config, CONFIGS["customized"])
        limits = Limits(
            limits.locations if locations is None else locations,
            limits.depth if depth is None else depth,
        )
        _check_least("the number of locations to try", limits.locations, 1)
        _check_least("the backtrack depth", limits.depth, 0)
        return limits


def _check_choice(option: str, value: str, known: Collection[str]) -> None:
    if value not in known:
        message = f"{option} is one of {', '.join(known)}; not '{value}'"
        raise NeuraError(message, notes=did_you_mean(value, known))


def _check_least(what: str, value: int | None, least: int) -> None:
    if value is not None and value < least:
        raise NeuraError(f"{what} is {least} or more, not {value}")
