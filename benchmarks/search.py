"""How near `neura explore --search` comes to the true front, on spaces that can be enumerated.

python benchmarks/search.py FOLDER [--space NAME]... [--against COST] [--seeds N] [--trim]

The first run measures every array of each space into FOLDER, and the searches replay those points.
With --trim they also measure trimmed arrays, which lie outside the space and so may exceed 100%.
It fails if the mean of the seeds is under 95% of the true front's hypervolume.
"""

from __future__ import annotations

import argparse
import random
import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import mean

import suite

from neura.driver import api, explore
from neura.driver.explore.front import hypervolume, pair_of, staircase
from neura.driver.explore.point import workload_on

TARGET, RANDOM_DRAWS = 0.95, 200
SPACES = {
    # The optimizer and its constants were chosen on this space, and on no other.
    "tuning": (
        ["dot", "relu"],
        "banked4x4",
        {"size": ["1x2", "2x2", "3x2", "3x3", "4x3"], "memory_tiles": [1, "edge"]},
        {
            "capacity": [8192],
            "banks": [1, 2, 4, 8],
            "ctrl_mem_items": [4, 8, 16],
            "num_registers": [8, 32],
        },
    ),
    "words": (
        ["fir", "histogram"],
        "ideal4x4",
        {"size": ["2x1", "2x2", "2x3", "3x3"], "topology": ["mesh", "king_mesh"]},
        {
            "word_bits": [32, 64],
            "latencies.load": [1, 3],
            "bus_bits": [16, 128],
            "ctrl_mem_items": [4, 8, 24],
        },
    ),
    "banks": (
        ["axpy", "compact"],
        "banked4x4",
        {"size": ["2x1", "2x2", "3x2", "3x3", "4x4"], "memory_tiles": [1, 2, "all"]},
        {
            "capacity": [16384],
            "banks": [1, 2, 4, 8],
            "latencies.load": [1, 3],
            "ctrl_mem_items": [6, 16],
        },
    ),
}


def kernel_named(name: str) -> explore.Workload:
    return workload_on(name, api.load(suite.source_of(name)), suite.input_of(name), 1, {})


def share(found: Sequence[explore.Trial], truth: explore.Results) -> float:
    """Of the true front's hypervolume, up to a point that is a tenth of its extent beyond it."""
    best = staircase(pair_of(trial, truth.against) for trial in truth.front)
    (cheapest, slowest), (dearest, fastest) = best[0], best[-1]
    reference = (
        dearest + ((dearest - cheapest) or dearest) / 10,
        slowest + ((slowest - fastest) or slowest) / 10,
    )
    pairs = (pair_of(trial, truth.against) for trial in found if trial.is_ok)
    return hypervolume(pairs, reference) / hypervolume(best, reference)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--space", action="append", choices=SPACES)
    parser.add_argument("--against", action="append", choices=["area", "energy"])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--trim", action="store_true")
    args, means = parser.parse_args(), []
    print("| Space | Against | Arrays | On the front | Tried | Mean | Worst | Within 5% | Random |")
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|")
    for name in args.space or SPACES:
        kernels, base, shapes, keys = SPACES[name]
        workloads, space = [*map(kernel_named, kernels)], explore.Space([base], keys, **shapes)
        trials, budget = explore.sweep(workloads, space, args.folder).trials, space.size // 5
        for against in args.against or ("area", "energy"):
            truth, draw = explore.Results(trials, against), random.Random(0)
            how = {"trim": args.trim, "against": against}
            searches = (
                explore.search(workloads, space, budget, args.folder, seed=seed, **how)
                for seed in range(args.seeds)
            )
            shares = [share(found.trials, truth) for found in searches]
            chance = mean(share(draw.sample(trials, budget), truth) for _ in range(RANDOM_DRAWS))
            means.append(mean(shares))
            print(
                f"| `{name}` | {against} | {space.size} | {len(truth.front)} | {budget} "
                f"| {means[-1]:.1%} | {min(shares):.1%} "
                f"| {sum(each >= TARGET for each in shares)} of {args.seeds} | {chance:.1%} |",
                flush=True,
            )
    return int(min(means) < TARGET)


if __name__ == "__main__":
    sys.exit(main())
