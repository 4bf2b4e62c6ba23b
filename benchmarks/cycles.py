"""Compiles and simulates the benchmark kernels, and rewrites their figures in the manual."""

import csv
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

import suite

from neura.dialects.placement import mapping_info_of
from neura.driver import api
from neura.driver.check import check_program
from neura.driver.program import Program
from neura.execution.data import Outcome
from neura.execution.profile import PARTS, Profile
from neura.execution.sampling import sample_input

HERE = Path(__file__).parent
ARRAY, BANKED = "ideal4x4", "banked4x4"
PAGE, README = HERE.parent / "docs" / "benchmarks.md", HERE.parent / "README.md"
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
    banked: Profile | None


def compile_seconds(source: Path, defines: list[str]) -> float:
    """The CPU time of the whole command, start-up and clang included."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryDirectory() as folder:
        command = [Path(sys.executable).with_name("neura"), "compile", source, "-o", folder]
        flags = [f"--architecture-spec={ARRAY}", *(f"-D{define}" for define in defines)]
        subprocess.run([*command, *flags], check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def checked_run(program: Program, kernel: str) -> Outcome:
    return suite.checked(kernel, program.simulate(suite.input_of(kernel)))


def measure(name: str, group: str, source: Path, defines: list[str], peers: dict[str, int]) -> Row:
    module, banked = api.load(source, array=ARRAY, defines=defines), None
    programs = [module.compile(optimize=optimize).program for optimize in (True, False)]
    if defines:
        cycles = [check_program(module, each, sample_input(module.ir)).cycles for each in programs]
    else:
        cycles = [checked_run(program, name).cycles for program in programs]
        banked = checked_run(api.load(source, array=BANKED).compile().program, name).profile
    infos = [mapping_info_of(unit) for unit in programs[0].names]
    iis = [(info.ii, max(info.rec_mii, info.res_mii)) for info in infos]
    return Row(name, group, iis, *cycles, compile_seconds(source, defines), peers, banked)


def cases():
    with (HERE / "peers.csv").open() as file:
        for record in csv.DictReader(file):
            source = suite.source_of(record["kernel"])
            group = "C" if source.suffix == ".ll" else "affine"
            peers = {peer: int(record[peer]) for peer in PEERS if record[peer]}
            yield record["kernel"], group, source, [], peers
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


def banked_ratios(rows: list[Row]) -> tuple[float, float]:
    """Over the cycles on the ideal array: in all, and with the configurations already loaded."""
    totals = [(row, sum(row.banked.parts.values())) for row in rows if row.banked]
    return (
        geometric_mean(total / row.cycles for row, total in totals),
        geometric_mean((total - row.banked.configuration) / row.cycles for row, total in totals),
    )


def banked_table(rows: list[Row]) -> list[str]:
    whole, resident = banked_ratios(rows)
    lines = [
        f"As geometric means, `{BANKED}` takes {whole:.2f}x the cycles of `{ARRAY}`, "
        f"or {resident:.2f}x without loading configurations.",
        "",
        f"| Kernel | Ideal | Banked | {' | '.join(f'`{part}`' for part in PARTS)} |",
        f"|---|{'--:|' * (2 + len(PARTS))}",
    ]
    for row in (row for row in rows if row.banked):
        parts = row.banked.parts.values()
        lines.append(
            f"| {row.name} | {' | '.join(f'{n:,}' for n in (row.cycles, sum(parts), *parts))} |"
        )
    return lines


def headlines(rows: list[Row]) -> list[str]:
    own = [row for row in rows if row.group == "C"]
    neura, mapper = (
        geometric_mean(row.peers[peer] / row.cycles for row in own if peer in row.peers)
        for peer in PEERS
    )
    whole, resident = banked_ratios(rows)
    return [
        f"- **Cycles** on ideal memory: {neura:.1f}x fewer than the C++ Neura on C kernels, "
        f"and {mapper:.1f}x fewer than CGRA-Mapper.",
        f"- **On an array that could be built**, with 8 banks and a host bus: {whole:.2f}x those "
        f"cycles, or {resident:.2f}x without loading configurations.",
        f"- **Compile time:** a median of {median(row.seconds for row in rows):.1f} s, "
        "start-up included.",
    ]


def rewrite(page: Path, name: str, lines: list[str]) -> None:
    """Replaces what stands between the two comments of this name."""
    before, start, rest = page.read_text("utf-8").partition(f"<!-- {name} -->\n")
    end = rest[rest.index(f"<!-- /{name} -->") :]
    page.write_text("".join([before, start, *(f"{line}\n" for line in lines), end]), "utf-8")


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
    rewrite(PAGE, "cycles", [*summary_of(rows), "", *table])
    rewrite(PAGE, "banked", banked_table(rows))
    rewrite(README, "cycles", headlines(rows))


if __name__ == "__main__":
    main()
