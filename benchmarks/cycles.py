"""Compiles and simulates the benchmark kernels, and rewrites their table in docs/benchmarks.md."""

import csv
import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

from neura.dialects.placement import mapping_info_of
from neura.driver import api
from neura.driver.check import check_program
from neura.execution.comparison import ROUNDING_TOLERANCE, difference
from neura.execution.data import Outcome
from neura.execution.sampling import sample_input

HERE = Path(__file__).parent
ARRAY = "ideal4x4"
PAGE = HERE.parent / "docs" / "benchmarks.md"
START, END = "<!-- cycles -->\n", "<!-- /cycles -->"
SIZES = (12, 64)
PEERS = {"neura": "the C++ Neura", "cgra_mapper": "CGRA-Mapper"}


class Row(NamedTuple):
    name: str
    group: str
    iis: list[tuple[int, int]]
    cycles: int
    plain_cycles: int
    seconds: float
    peers: dict[str, int]


def compile_seconds(source: Path, defines: list[str]) -> float:
    """The CPU time of the whole command, start-up and clang included."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryDirectory() as folder:
        command = [Path(sys.executable).with_name("neura"), "compile", source, "-o", folder]
        flags = [f"--architecture-spec={ARRAY}", *(f"-D{define}" for define in defines)]
        subprocess.run([*command, *flags], check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(name: str, group: str, source: Path, defines: list[str], peers: dict[str, int]) -> Row:
    module = api.load(source, array=ARRAY, defines=defines)
    programs = [module.compile(optimize=optimize).program for optimize in (True, False)]
    cycles = []
    for program in programs:
        if defines:
            count, mismatch = check_program(module, program, sample_input(module.ir)).cycles, None
        else:
            args = json.loads(source.with_name("input.json").read_text())["args"]
            native = Outcome(**json.loads(source.with_name("expected.json").read_text()))
            outcome = program.simulate(args)
            count, mismatch = outcome.cycles, difference(outcome, native, ROUNDING_TOLERANCE)
        if mismatch:
            sys.exit(f"{name}: {mismatch}")
        cycles.append(count)
    infos = [mapping_info_of(unit) for unit in programs[0].names]
    iis = [(info.ii, max(info.rec_mii, info.res_mii)) for info in infos]
    return Row(name, group, iis, *cycles, compile_seconds(source, defines), peers)


def cases():
    with (HERE / "peers.csv").open() as file:
        for record in csv.DictReader(file):
            folder = HERE / "kernels" / record["kernel"]
            group, name = (
                ("C", "kernel.ll") if (folder / "kernel.ll").exists() else ("affine", "kernel.mlir")
            )
            peers = {peer: int(record[peer]) for peer in PEERS if record[peer]}
            yield folder.name, group, folder / name, [], peers
    for source in sorted((HERE / "untuned").glob("*.c")):
        for size in SIZES:
            yield f"{source.stem}, N = {size}", "untuned C", source, [f"N={size}"], {}


def line_of(row: Row) -> str:
    iis, bounds = (", ".join(map(str, column)) for column in zip(*row.iis, strict=True))
    others = [row.plain_cycles, *(row.peers.get(peer) for peer in PEERS)]
    ratios = [f"{other:,} ({other / row.cycles:.1f}x)" if other else "" for other in others]
    cells = [row.name, row.group, iis, bounds, f"{row.cycles:,}", *ratios, f"{row.seconds:.1f}"]
    return f"| {' | '.join(cells)} |"


def summary_of(rows: list[Row]) -> list[str]:
    lines = []
    for group in dict.fromkeys(row.group for row in rows):
        own = [row for row in rows if row.group == group]
        gains = {"`-O0`": [row.plain_cycles / row.cycles for row in own]}
        for peer, title in PEERS.items():
            gains[title] = [row.peers[peer] / row.cycles for row in own if peer in row.peers]
        means = (f"{geometric_mean(g):.1f}x fewer than {title}" for title, g in gains.items() if g)
        lines.append(f"- Cycles on {group} kernels, as geometric means: {', '.join(means)}.")
    seconds = [row.seconds for row in rows]
    return [
        *lines,
        f"- Compile time: median {median(seconds):.1f} s, longest {max(seconds):.1f} s.",
    ]


def main() -> None:
    table = [
        "| Kernel | Input | II | Bound | Cycles | `-O0` | C++ Neura | CGRA-Mapper | Compile (s) |",
        "|---|---|---|---|--:|--:|--:|--:|--:|",
    ]
    rows = []
    for case in cases():
        rows.append(measure(*case))
        table.append(line_of(rows[-1]))
        print(table[-1], flush=True)
    before, _, rest = PAGE.read_text().partition(START)
    text = "\n".join([*summary_of(rows), "", *table, ""])
    PAGE.write_text(before + START + text + rest[rest.index(END) :])


if __name__ == "__main__":
    main()
