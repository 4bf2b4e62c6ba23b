"""Compares the searches on the benchmark kernels, and weighs each term of the award."""

import time
from pathlib import Path

from neura.analysis.graph import graph_of
from neura.dialects.context import make_context
from neura.dialects.neura import accelerated_ops
from neura.frontend.load import load
from neura.mapping.award import Award
from neura.mapping.backtracking import Backtracking
from neura.mapping.graph import DoesNotFit, Graph
from neura.mapping.mapper import map_graph
from neura.mapping.search import CONFIGS, Options, register_strategy
from neura.target.architecture import load_array
from neura.transforms.manager import run_passes

BENCHMARKS = Path(__file__).parent.parent
SPEC = Path("ideal4x4")
ARRAY = load_array(SPEC)


def kernel_graphs() -> list[Graph]:
    """Each C kernel as one graph, with no loop transforms."""
    graphs = []
    for source in sorted(BENCHMARKS.glob("kernels/*/kernel.ll")):
        ctx = make_context(SPEC)
        module = load(ctx, source)
        run_passes(
            ctx, module, "--legalize-llvm --expand-math --assign-accelerator --lower-to-data-flow"
        )
        units = accelerated_ops(module)
        graphs.append(
            max((graph_of(unit, ARRAY).graph for unit in units), key=lambda g: len(g.nodes))
        )
    return graphs


def row(name: str, graphs: list[Graph], options: Options) -> str:
    start, excesses = time.process_time(), []
    for graph in graphs:
        try:
            result = map_graph(graph, ARRAY, options)
            excesses.append(result.ii - result.bounds.ii)
        except DoesNotFit:
            continue
    seconds = time.process_time() - start
    return f"| {name} | {len(excesses)} | {excesses.count(0)} | {sum(excesses)} | {seconds:.1f} |"


def main() -> None:
    graphs = kernel_graphs()
    sizes = [len(graph.nodes) for graph in graphs]
    print(f"{len(graphs)} graphs of {min(sizes)} to {max(sizes)} ops\n")
    print("| Search | Mapped | At the bound | Sum of II over the bound | CPU seconds |")
    print("|---|---|---|---|---|")
    print(row("`heuristic`", graphs, Options()))
    for name in ("simple", "greedy", "customized"):
        print(row(f"`{name}` {CONFIGS[name]}", graphs, Options("backtrack_mapping", CONFIGS[name])))
    for term in Award._fields:
        register_strategy(term)(type(term, (Backtracking,), {"award": Award(**{term: 0.0})}))
        print(row(f"(5, 3) without `{term}`", graphs, Options(term)), flush=True)


if __name__ == "__main__":
    main()
