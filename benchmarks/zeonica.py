"""Exports the suite, runs it on Zeonica, and checks each run against the native result.

python benchmarks/zeonica.py RUNNER [--memories] [KERNEL]...

RUNNER is the program that Go builds from the main.go of any export. The output is the table of
docs/zeonica.md. With --memories, each kernel runs under every setting that shares memory.
"""

from __future__ import annotations

import argparse
import subprocess
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import suite
import yaml

from neura.driver import api
from neura.driver.export import export
from neura.driver.exported import Exported
from neura.execution.data import read_json

_BANKED = ("shared_memory_banks", "shared_memory_base_latency")
_MODELS = [
    {"shared_memory_model": "ideal"},
    *(dict(zip(_BANKED, each, strict=True)) for each in product((1, 2, 8), (1, 2, 5))),
    {"shared_memory_banks": 2, "shared_memory_bank_interleave_bytes": 16},
]
_DEPTHS = ("port_incoming_buffer_depth", "port_outgoing_buffer_depth")
SETTINGS = [
    (policy, model | dict.fromkeys(_DEPTHS, depth))
    for policy in ("in_order_dataflow", "elastic_scheduled")
    for model, depth in product(_MODELS, (1, 8))
]


def cycles_on_zeonica(
    runner: Path, exported: Exported, kernel: str, policy: str = "", device: Any = None
) -> int:
    """Raises if the run does not give the native result."""
    with TemporaryDirectory() as scratch:
        exported.save(folder := Path(scratch))
        if policy:
            spec = yaml.safe_load(exported.files["arch_spec.yaml"])
            spec["simulator"]["execution_policy"] = policy
            spec["simulator"]["device"] |= device
            (folder / "arch_spec.yaml").write_text(yaml.safe_dump(spec))
        command = [runner, "-o", folder / "run.json", folder]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        run = read_json(folder / "run.json")
    suite.checked(kernel, exported.outcome_of(run["words"], run["returned"]))
    return int(run["cycles"])


def row(kernel: str, runner: Path, memories: bool) -> list[object]:
    module = api.load(suite.source_of(kernel))
    try:
        exported = export(module.ir, module.context, None, "zeonica", suite.input_of(kernel))
    except api.NeuraError as error:
        return [f"refused: {error.message.partition(',')[0]}", "", "", ""]
    settings = SETTINGS if memories else [("", None)]
    cycles = sorted(cycles_on_zeonica(runner, exported, kernel, *each) for each in settings)
    (wiring,) = exported.program.kernels.values()
    there = " to ".join(f"{each:,}" for each in dict.fromkeys((cycles[0], cycles[-1])))
    return [exported.unroll, wiring.config.ii, f"{exported.run.cycles:,}", there]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("runner", type=Path)
    parser.add_argument("--memories", action="store_true")
    parser.add_argument("kernels", nargs="*", metavar="KERNEL")
    options = parser.parse_intermixed_args()
    if unknown := [name for name in options.kernels if name not in suite.NAMES]:
        parser.error(f"there is no kernel '{unknown[0]}'")
    print("| Kernel | Unrolled by | II | Cycles here | Cycles on Zeonica |\n|---|--:|--:|--:|--:|")
    for kernel in options.kernels or suite.NAMES:
        cells = row(kernel, options.runner.resolve(), options.memories)
        print(f"| {kernel} | {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
