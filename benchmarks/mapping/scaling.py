"""II, time and memory from 20 to 1,000 ops. Prints a table and redraws docs/mapping-scaling.svg."""

import multiprocessing
import resource
import time
from pathlib import Path
from random import Random
from statistics import median
from typing import NamedTuple

from cases import mesh, random_graph

from neura.mapping.mapper import map_graph

PLOT = Path(__file__).parents[2] / "docs" / "mapping-scaling.svg"
SIDES = {20: 4, 50: 4, 100: 4, 200: 8, 350: 8, 500: 16, 700: 16, 1000: 16}
SEEDS = range(3)


class Run(NamedTuple):
    bound: int
    ii: int
    seconds: float
    megabytes: float


def measure(ops: int, seed: int) -> Run:
    array = mesh(SIDES[ops])
    graph = random_graph(Random(seed), ops, array)
    start = time.process_time()
    result = map_graph(graph, array)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return Run(result.bounds.ii, result.ii, time.process_time() - start, peak)


def plot(runs: dict[int, list[Run]]) -> None:
    import matplotlib.pyplot as plt

    plt.rcParams.update({"svg.hashsalt": "neura", "svg.fonttype": "none"})
    figure, (left, middle, right) = plt.subplots(1, 3, figsize=(10, 3), layout="constrained")

    def draw(axes: plt.Axes, field: str, style: str, label: str = "") -> None:
        medians = [median(getattr(run, field) for run in own) for own in runs.values()]
        axes.semilogx(list(runs), medians, style, label=label)
        axes.set_xticks([20, 50, 100, 200, 500, 1000], ["20", "50", "100", "200", "500", "1000"])
        axes.set_xlabel("ops")

    draw(left, "ii", "o-", "found")
    draw(left, "bound", "x--", "bound")
    draw(middle, "seconds", "o-")
    draw(right, "megabytes", "o-")
    left.set(title="II", ylim=(0, None))
    left.legend()
    middle.set(title="CPU seconds", yscale="log")
    right.set(title="Peak memory, MB", ylim=(0, None))
    figure.savefig(PLOT, metadata={"Date": None})


def main() -> None:
    print("| Ops | Array | II / bound of each graph | CPU seconds | MB |\n|---|---|---|---|---|")
    runs = {}
    # A process for each run gives its own peak memory, and keeps it to one core.
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for ops, side in SIDES.items():
            own = runs[ops] = [pool.apply(measure, (ops, seed)) for seed in SEEDS]
            iis = ", ".join(f"{run.ii}/{run.bound}" for run in own)
            seconds = ", ".join(f"{run.seconds:.1f}" for run in own)
            megabytes = max(run.megabytes for run in own)
            print(f"| {ops} | {side} x {side} | {iis} | {seconds} | {megabytes:.0f} |", flush=True)
    plot(runs)


if __name__ == "__main__":
    main()
