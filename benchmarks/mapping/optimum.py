"""How often the default strategy gives the II that `exact` finds, on seeded graphs and arrays."""

import time
from collections import Counter

from cases import random_case

from neura.mapping.mapper import map_graph
from neura.mapping.search import Options

CASES = 200


def main() -> None:
    counts, seconds = Counter[str](), dict.fromkeys(["heuristic", "exact"], 0.0)
    for seed in range(CASES):
        results = []
        for strategy in seconds:
            start = time.process_time()
            results.append(map_graph(*random_case(seed), Options(strategy)))
            seconds[strategy] += time.process_time() - start
        default, exact = results
        verdict = "the same II" if default.ii == exact.ii else f"II + {default.ii - exact.ii}"
        counts[f"default has {verdict}; exact's proof: {exact.proof}"] += 1
    for verdict, count in counts.most_common():
        print(f"{count:4} of {CASES}  {verdict}")
    print(", ".join(f"{strategy} {total:.0f} s" for strategy, total in seconds.items()))


if __name__ == "__main__":
    main()
