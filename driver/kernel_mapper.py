"""Maps the kernels of one program, equal ones once."""

from __future__ import annotations

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Operation

from neura.analysis.cost import Timing
from neura.driver.explain import explain_ii
from neura.driver.options import CompileOptions
from neura.mapping.graph import Graph
from neura.mapping.mapper import Result, map_graph
from neura.mapping.search import Options
from neura.support.progress import status_line
from neura.target.array import Array
from neura.transforms.backend.mapped_unit import default_options, map_unit, write_mapping

II_REASON = "ii_reason"


class KernelMapper:
    def __init__(self, array: Array, options: CompileOptions) -> None:
        self.array = array
        self.options = default_options(array)._replace(effort=options.effort, seed=options.seed)
        self.timings: dict[Operation, Timing] = {}
        self._results: dict[Graph, Result] = {}

    def map(self, unit: Operation, max_ii: int | None = None) -> None:
        """Writes the mapping onto a unit in dataflow form, with the reason for its II."""
        with status_line() as show:
            options = self.options._replace(max_ii=max_ii, progress=show)
            mapped = map_unit(unit, self.array, options, self._map_once)
        write_mapping(mapped)
        unit.attributes[II_REASON] = StringAttr(explain_ii(mapped))
        self.timings[unit] = Timing(mapped.result.ii, mapped.result.length)

    def _map_once(self, graph: Graph, array: Array, options: Options) -> Result:
        key = Graph(tuple(node._replace(location=None) for node in graph.nodes), graph.edges)
        if key not in self._results:
            self._results[key] = map_graph(graph, array, options)
        return self._results[key]
