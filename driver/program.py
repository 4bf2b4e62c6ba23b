"""A compiled program: kernels as instructions, and the host code that launches them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType, ModuleOp
from xdsl.ir import Block, Operation
from xdsl.rewriter import Rewriter

from ..dialects import llvm, neura
from ..dialects.context import make_context
from ..dialects.functions import Function, result_types, select_function
from ..dialects.location import error_at, locate
from ..dialects.parser import parse_module
from ..dialects.placement import INFO, mapped_array
from ..execution.data import Input, Outcome
from ..execution.energy import EnergyTable, with_energy
from ..execution.engines import EngineName
from ..execution.launcher import Sources
from ..execution.simulator import Simulation
from ..execution.variables import record_outputs
from ..support.errors import Location, NeuraError
from ..support.files import read_bytes, read_text
from ..support.garbage import collecting_rarely
from ..target.architecture import load_array
from ..target.array import Array
from ..target.instructions.bitstream import encode
from ..target.instructions.model import MOVES
from ..target.instructions.reader import read_configuration
from ..target.instructions.wiring import Wiring
from ..target.instructions.writer import to_assembly, to_yaml
from ..transforms.backend.generate_code.naming import KERNEL_NAME, KernelNames
from .folder import Manifest, reading, write_folder
from .source_map import SOURCE_MAP, apply_source_map, source_map_text

if TYPE_CHECKING:
    from ..execution.trace import Trace
    from .mapped import Mapping


@dataclass(frozen=True)
class Program:
    """What `neura compile` makes and `neura simulate` runs."""

    host: ModuleOp
    kernels: dict[str, Wiring]
    """Each configuration by name, connected to the array that it runs on."""
    array: Array
    function: str
    """The host's function that a run calls."""
    mapped: ModuleOp | None = None
    """The whole program as mapped IR. A program that was read from a folder has none."""
    names: dict[Operation, str] = field(default_factory=dict)
    """The configuration of each kernel in `mapped`."""
    sources: Sources = field(default_factory=dict)
    bitstreams: dict[str, bytes] = field(default_factory=dict)
    """As they were read from a folder. Only the RTL runs these in place of `kernels`."""

    def simulation(
        self,
        max_cycles: int | None = None,
        trace: Trace | None = None,
        engine: EngineName | None = None,
    ) -> Simulation:
        """A machine that is ready for one run."""
        machine = Simulation(
            self.host, self.kernels, max_cycles, trace, self.sources, self.array, engine
        )
        if len(self.array.fabrics) > 1:
            from ..execution.grid_timeline import GridTimeline

            GridTimeline(machine, self.array)
        return machine

    def simulate(
        self,
        args: Input | Sequence[Any],
        max_cycles: int | None = None,
        trace: Trace | None = None,
        energy_table: EnergyTable | None = None,
        engine: EngineName | Literal["rtl"] | None = None,
        waveform: Path | None = None,
        testbench: Path | None = None,
    ) -> Outcome:
        """Runs the instructions on `args`, which are as in an input file.

        A `waveform` or a `testbench` is of the hardware, and so chooses the engine `rtl`.
        """
        if engine != "rtl" and not (waveform or testbench):
            outcome = self.simulation(max_cycles, trace, engine).run(args, self.function)
            return with_energy(outcome, self.array, energy_table)
        if engine not in (None, "rtl"):
            raise NeuraError(f"only the engine 'rtl' writes a waveform or a bench, not '{engine}'")
        if trace or energy_table:
            wanted = "a trace; it writes a waveform" if trace else "energy; the other engines do"
            raise NeuraError(f"the engine 'rtl' does not record {wanted}")
        from ..rtl.engine import RtlSimulation

        machine = RtlSimulation(self.host, self.kernels, max_cycles, None, self.sources, self.array)
        with machine.connected(self.bitstreams, waveform, testbench):
            return machine.run(args, self.function)

    @property
    def units(self) -> dict[str, Operation]:
        """For each configuration, the first kernel or function in `mapped` that has it."""
        firsts = {name: unit for unit, name in reversed(self.names.items())}
        return {name: firsts[name] for name in self.kernels if firsts}

    @cached_property
    def mappings(self) -> dict[str, Mapping]:
        """The mapping of each configuration. A program that was read from a folder has none."""
        from .mapped import mapping_of

        return {name: mapping_of(unit, self.array, name) for name, unit in self.units.items()}

    def report(self, args: Input | Sequence[Any] | None = None) -> str:
        """The text of report.html. Its timeline is simulated on `args`, or else estimated."""
        from .report.page import render_report
        from .report.timing import report_of

        return render_report(report_of(self, args))

    @collecting_rarely()
    def save(self, folder: Path) -> None:
        """Writes the compiled folder, whole or not at all."""
        write_folder(folder, _contents(self), self.function)


def load_program(folder: Path) -> Program:
    """Reads what a run needs, which is neither `mapped.mlir` nor the source."""
    with reading(folder) as manifest:
        return _read_program(folder, manifest)


def _read_program(folder: Path, manifest: Manifest) -> Program:
    array, path = load_array(folder / "architecture.yaml"), folder / "host.mlir"
    ctx = make_context()
    ctx.array = array
    host, kernels = parse_module(ctx, text := read_text(path), str(path)), {}
    for op in host.walk():
        if isinstance(op, neura.LaunchOp) and (name := op.kernel) not in kernels:
            if not KERNEL_NAME.fullmatch(name):
                raise error_at(
                    op, f"a kernel's name has only letters, digits and _, unlike '{name}'"
                )
            own = f"arrays/{name}.yaml"
            config = read_configuration(folder / "kernels" / f"{name}.yaml")
            kernels[name] = Wiring(
                config, load_array(folder / own) if own in manifest.files else array
            )
    has_sources = SOURCE_MAP in manifest.files and (folder / SOURCE_MAP).exists()
    sources = apply_source_map(folder / SOURCE_MAP, host, text) if has_sources else {}
    stored = {name: f"kernels/{name}.bin" for name in kernels}
    bitstreams = {
        name: read_bytes(folder / file)
        for name, file in stored.items()
        if file in manifest.files and (folder / file).exists()
    }
    return Program(host, kernels, array, manifest.function, sources=sources, bitstreams=bitstreams)


def _contents(program: Program) -> dict[str, str | bytes]:
    from ..dialects.printer import print_without_weights
    from ..dialects.weights import WEIGHTS_FILE, WeightPool
    from ..target.architecture.writer import to_architecture_file

    weights = WeightPool(program.host)
    host = print_without_weights(program.host, weights)
    files: dict[str, str | bytes] = {
        "host.mlir": host,
        "architecture.yaml": to_architecture_file(program.array),
    }
    if weights:
        files[WEIGHTS_FILE] = weights.to_bytes()
    if program.sources or program.mapped is not None:
        files[SOURCE_MAP] = source_map_text(program.host, host, program.sources)
    for name, wiring in program.kernels.items():
        files[f"kernels/{name}.yaml"] = to_yaml(wiring.config)
        files[f"kernels/{name}.asm"] = to_assembly(wiring.config)
        if wiring.array.host.bus_bits:
            files[f"kernels/{name}.bin"] = encode(wiring.config, wiring.array)
        if wiring.array != program.array:
            files[f"arrays/{name}.yaml"] = to_architecture_file(wiring.array)
    if len(program.array.fabrics) > 1:
        from .task_schedule import schedule_text

        files["schedule.yaml"] = schedule_text(program.host, program.array)
    if program.mapped is not None:
        mapped = print_without_weights(program.mapped, weights)
        files["mapped.mlir"] = mapped + "\n"  # as neura-opt ends it
        files["report.html"] = program.report()
    return files


def build_program(mapped: ModuleOp, array: Array, function: str | None = None) -> Program:
    """The program of a module whose accelerated kernels and functions are all mapped."""
    from ..transforms.backend.generate_code.configuration import generate

    kernels: dict[str, Wiring] = {}
    known: dict[tuple[str, Array], str] = {}
    names, namer = dict[Operation, str](), KernelNames()
    places: list[dict[int, Location]] = []
    for unit in neura.accelerated_ops(mapped):
        wiring = generate(unit, mapped_array(unit, array)).wiring
        if (key := (to_yaml(wiring.config), wiring.array)) not in known:
            known[key] = namer.take(unit)
            kernels[known[key]] = wiring
        names[unit] = known[key]
        ops = (each for each in wiring.config.instructions if each.action.name not in MOVES)
        places.append({op.id: op.location for op in ops if op.location})
    entry = select_function(mapped, function)
    record_outputs(mapped, entry)
    host = mapped.clone()
    launches = map(_replace_by_launch, neura.accelerated_ops(host), names.values())
    sources = dict(zip(launches, places, strict=True))
    return Program(host, kernels, array, entry.sym_name.data, mapped, names, sources)


def _replace_by_launch(unit: Operation, name: str) -> neura.LaunchOp:
    if isinstance(unit, neura.KernelOp):
        launch = neura.LaunchOp(name, unit.operands, unit.result_types)
        Rewriter.replace_op(unit, locate(launch, unit))
        return launch
    assert isinstance(unit, Function)
    body = Block(arg_types=unit.function_type.inputs.data)
    results = result_types(unit)
    launch = locate(neura.LaunchOp(name, body.args, results), unit)
    if isinstance(unit, func.FuncOp):
        unit.function_type = FunctionType.from_lists(body.arg_types, results)
    end = func.ReturnOp if isinstance(unit, func.FuncOp) else llvm.ReturnOp
    body.add_ops([launch, locate(end.create(operands=launch.results), unit)])
    unit.regions[0].erase_block(0, safe_erase=False)
    unit.regions[0].add_block(body)
    for key in ("accelerator", "dataflow_mode", INFO):
        unit.attributes.pop(key, None)
    return launch
