"""Checks many random cases, and writes each kind of fault, shrunk, to a folder."""

from __future__ import annotations

import argparse
import gc
import time
from collections import Counter
from pathlib import Path

from neura.mapping.graph import DoesNotFit
from neura.support.garbage import THRESHOLDS
from trust.cases import KINDS, Fault, check, random_case
from trust.choices import Choices, shrink

_SLOW_SECONDS = 10


def _shrunk(choices: Choices, args: argparse.Namespace, fault: Fault) -> Choices:
    in_compile = fault.signature[0] in ("compiling", "simulating")

    def replay(numbers: list[int]) -> Choices | None:
        case = random_case(replayed := Choices(numbers), args.kind, args.word_bits)
        try:
            skips_passes = in_compile and case.kind != "no tokens"
            check(case._replace(passes=[]) if skips_passes else case, in_compile)
        except DoesNotFit:
            return None
        except Fault as other:
            return replayed if other.signature == fault.signature else None
        return None

    return shrink(choices, replay, args.shrink)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m trust", description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--kind", choices=KINDS, help="make only programs of this kind")
    parser.add_argument("--word-bits", type=int, choices=(32, 64), help="of every array")
    parser.add_argument("--passes-only", action="store_true", help="neither map nor simulate")
    parser.add_argument("--shrink", type=int, default=150, help="the tries to shrink a fault")
    parser.add_argument("--output", type=Path, default=Path("faults"))
    args = parser.parse_args()
    gc.set_threshold(*THRESHOLDS)  # as the commands do
    totals, seen = Counter[str](), set[tuple[str, str]]()
    for seed in range(args.first, args.first + args.count):
        case = random_case(choices := Choices(seed), args.kind, args.word_bits)
        start = time.process_time()
        try:
            totals[check(case, not args.passes_only)] += 1
        except DoesNotFit as error:
            totals["too big for the array"] += 1
            print(f"seed {seed}: {error.message}", *error.notes, sep="; ", flush=True)
        except Fault as fault:
            totals["faults"] += 1
            print(f"seed {seed} ({case.kind}): {fault}", flush=True)
            if fault.signature not in seen:
                small = _shrunk(choices, args, fault)
                case = random_case(Choices(small.made), args.kind, args.word_bits)
            seen.add(fault.signature)
            case.save(args.output / str(seed))
        else:
            if (seconds := time.process_time() - start) > _SLOW_SECONDS:
                print(f"seed {seed}: took {seconds:.0f} s", flush=True)
        if totals.total() % 25 == 0 or totals.total() == args.count:
            print(f"{totals.total()} cases:", dict(totals), flush=True)
    return 1 if totals["faults"] else 0


if __name__ == "__main__":
    raise SystemExit(main())
