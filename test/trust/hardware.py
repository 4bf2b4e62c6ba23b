"""Runs random programs on the RTL of random arrays, and compares each run with the simulator's."""

from __future__ import annotations

import argparse
import itertools
import json
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from neura.driver import api, program as programs
from neura.execution.comparison import difference
from neura.execution.data import Input, Outcome
from neura.mapping.graph import DoesNotFit
from neura.support.errors import NeuraError
from neura.tools import collect_rarely
from trust.cases import Case, Fault, random_case
from trust.choices import Choices

_MAX_CYCLES = 500_000
_EVERYWHERE = "add logic cmp sel phi grant constant"
_SOMEWHERE = ("mul", "div", "shift type_conv", "fadd fmul fdiv", "return", "alloca")
_OPTIONAL = ("counter extract_predicate", "mem_indexed", "fmul_fadd fadd_fadd", "loop_control")
_UNSUITED = ("no tokens", "effects", "foreign target", "foreign layout")
_NO_CIRCUIT = re.compile(r"\bdouble\b|\bf64\b|vectorize")
_FAIR_REFUSALS = re.compile(
    r"cannot run in RTL: the op .* on .* has no circuit|'word_bits'|overlap"
)


def random_array(choices: Choices) -> dict[str, Any]:
    """It is small, and only two tiles have each large unit, so that it builds quickly."""
    topology = choices.pick(("mesh", "king_mesh", "torus", "ring"))
    columns, rows = choices.pick(((3, 3), (3, 2), (2, 3), (4, 2)))
    places = [(x, y) for y in range(rows) for x in range(columns)]
    places = [
        place for place in places if (topology, columns, rows, place) != ("ring", 3, 3, (1, 1))
    ]
    removed = (
        [places.pop()] if len(places) > 6 and topology != "ring" and choices.chance(40) else []
    )
    units = {place: _EVERYWHERE.split() for place in places}
    optional = [group for group in _OPTIONAL if choices.chance(70)]
    for group in (*_SOMEWHERE, "mem", *optional):
        first = 0 if group.startswith("mem") else choices.below(len(places))
        for k in range(3 if group.startswith("mem") else 1 + ("div" not in group)):
            units[places[(first + k) % len(places)]] += group.split()
    array: dict[str, Any] = {
        "per_cgra_defaults": {
            "columns": columns,
            "rows": rows,
            "base_topology": topology,
            "ctrl_mem_items": choices.pick((64, 50, 100)),
            "word_bits": choices.pick((32, 64)),
            "memory": {
                "banks": choices.pick((4, 2, 1, 3, 8)),
                "interleave_bytes": choices.pick((4, 4, 8, 2, 16, 1)),
                "capacity": choices.pick((65536, 30001)),
            },
        },
        "host": {"bus_bits": choices.pick((64, 32, 8, 24, 128))},
        "tile_defaults": {"num_registers": choices.pick((32, 24, 20))},
        "link_overrides": [],
    }
    if choices.chance(40):
        array["fusion"] = {"strategies": [choices.pick(("nonlinear", "default_heterogeneous"))]}
        units[choices.pick(places)].append("complex")
    if choices.chance(70):
        latencies = {"load": 2, "store": 2, "mul": 3, "fadd": 2, "div": 6, "fdiv": 5, "gep": 2}
        latencies = {name: cycles for name, cycles in latencies.items() if choices.chance(70)}
        array["multi_cycle"] = {
            "strategy": choices.pick(("exclusive", "inclusive", "inclusive", "distributed")),
            "latencies": latencies,
            "pipelined": [name for name in latencies if choices.chance(50)],
        }
    ends = {"src_tile_x": 0, "src_tile_y": 0, "dst_tile_x": 1, "dst_tile_y": 0}
    array["link_overrides"] += choices.pick(
        ([], [ends | {"latency": 3}], [ends | {"existence": False}])
    )
    array["tile_overrides"] = [
        *({"tile_x": x, "tile_y": y, "fu_types": own} for (x, y), own in units.items()),
        *({"tile_x": x, "tile_y": y, "existence": False} for x, y in removed),
    ]
    return array


def cases_for(seed: int) -> Iterator[tuple[int, Case]]:
    """The array of a seed, with one program after another that may have circuits for its ops."""
    array = random_array(Choices(seed))
    for number in itertools.count(1000 * seed):
        case = random_case(Choices(number))
        text = f"{case.program.text} {case.program.cflags}"
        if case.kind not in _UNSUITED and not _NO_CIRCUIT.search(text):
            options = case.options if number % 4 == 0 else {"unroll": 1}
            yield number, case._replace(array=array, passes=[], options=options)


def _outcome(program: programs.Program, input: Input, engine: Any) -> Outcome | NeuraError:
    try:
        return program.simulate(input, _MAX_CYCLES, engine=engine)
    except NeuraError as error:
        return error


def compare(program: programs.Program, input: Input) -> str:
    """Says "alike" or "refused", or raises a Fault. Runs that fail must do so at the same op."""
    modelled, built = (_outcome(program, input, engine) for engine in ("python", "rtl"))
    if any(
        isinstance(each, NeuraError) and _FAIR_REFUSALS.search(each.message)
        for each in (modelled, built)
    ):
        return "refused"
    if isinstance(modelled, NeuraError) or isinstance(built, NeuraError):
        found, wanted = (re.sub(r" in cycle \d+", "", str(each)) for each in (built, modelled))
        if found != wanted:
            raise Fault("rtl", "another error", f"{found[:300]}, and not {wanted[:300]}")
    elif wrong := difference(built, modelled):
        raise Fault("rtl", "wrong result", wrong)
    elif built.profile.parts != modelled.profile.parts or built.cycles != modelled.cycles:
        raise Fault("rtl", "other cycles", f"{built.profile.parts}, not {modelled.profile.parts}")
    return "alike"


def replay(program: programs.Program, input: Input, folder: Path) -> None:
    """Runs the Verilog under Icarus, where state that was never set is unknown and not 0."""
    try:
        program.simulate(input, _MAX_CYCLES, testbench=folder)
    except NeuraError:
        return  # a run that traps has no bench
    subprocess.run(["iverilog", "-o", "bench", "testbench.v", "cgra.v"], cwd=folder, check=True)
    done = subprocess.run(["vvp", "bench"], cwd=folder, capture_output=True, text=True)
    if done.returncode or "PASS" not in done.stdout:
        raise Fault("rtl", "fails under Icarus", done.stdout[:300])


def check(case: Case, under_icarus: bool = False) -> str:
    with TemporaryDirectory() as scratch:
        case.save(folder := Path(scratch))
        source, own = folder / f"kernel{case.program.suffix}", case.program
        try:
            module = api.load(source, array=folder / "array.yaml", cflags=own.cflags)
            module.compile(effort="low", **case.options).save(folder / "build")
        except DoesNotFit:
            return "too big for the array"
        except NeuraError as error:
            if _FAIR_REFUSALS.search(error.message):
                return "refused"
            raise Fault("compile", "refused", error.message) from None
        program = programs.load_program(folder / "build")
        if not program.kernels:
            return "no kernel"
        inputs = [Input(args, own.globals) for args in own.inputs]
        verdict = max(compare(program, input) for input in inputs)
        if under_icarus and verdict == "alike":
            replay(program, inputs[0], folder / "bench")
        return verdict


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m trust.hardware", description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the seed of the first array")
    parser.add_argument("--arrays", type=int, default=10)
    parser.add_argument("--programs", type=int, default=30, help="that must run on each array")
    parser.add_argument("--benches", type=int, default=0, help="how many also run under Icarus")
    parser.add_argument("--output", type=Path, default=Path("faults"))
    args = parser.parse_args()
    collect_rarely()
    totals = Counter[str]()
    for seed in range(args.first, args.first + args.arrays):
        verdicts = Counter[str]()
        for number, case in itertools.islice(cases_for(seed), 3 * args.programs):
            try:
                verdicts[check(case, verdicts["alike"] < args.benches)] += 1
            except Fault as fault:
                verdicts["faults"] += 1
                print(f"program {number} ({case.kind}): {fault}", flush=True)
                case.save(args.output / str(number))
            if verdicts["alike"] + verdicts["faults"] == args.programs:
                break
        print(f"array {seed}: {json.dumps(verdicts)}", flush=True)
        totals += verdicts
    print(json.dumps(totals))
    return 1 if totals["faults"] else 0


if __name__ == "__main__":
    raise SystemExit(main())
