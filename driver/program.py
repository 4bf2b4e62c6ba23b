"""A compiled program in memory: kernels as instructions, and the host code that launches them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from xdsl.dialects import func
from xdsl.dialects.builtin import FunctionType, ModuleOp
from xdsl.ir import Block, Operation
from xdsl.rewriter import Rewriter

from neura.dialects import llvm, neura
from neura.dialects.functions import Function, demangle, result_types, select_function
from neura.dialects.location import locate
from neura.dialects.placement import INFO, mapped_array
from neura.execution.data import Input, Outcome
from neura.execution.simulator import Simulation
from neura.execution.variables import record_outputs
from neura.support.limits import DEFAULT_MAX_CYCLES
from neura.target.array import Array
from neura.target.instructions.wiring import Wiring
from neura.target.instructions.writer import to_yaml

if TYPE_CHECKING:
    from neura.driver.mapped import Mapping
    from neura.execution.trace import Trace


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

    def simulation(
        self, max_cycles: int = DEFAULT_MAX_CYCLES, trace: Trace | None = None
    ) -> Simulation:
        """A machine that is ready for one run."""
        machine = Simulation(self.host, self.kernels, max_cycles, trace)
        self._spread_over_grid(machine, moves_data=True)
        return machine

    def _spread_over_grid(self, machine: Simulation, moves_data: bool) -> None:
        if len(self.array.fabrics) > 1:
            from neura.execution.grid_timeline import GridTimeline

            GridTimeline(machine, self.array, moves_data)

    def simulate(
        self,
        args: Input | Sequence[Any],
        max_cycles: int = DEFAULT_MAX_CYCLES,
        trace: Trace | None = None,
    ) -> Outcome:
        """Runs the instructions on `args`, which are as in an input file."""
        return self.simulation(max_cycles, trace).run(args, self.function)

    @cached_property
    def mappings(self) -> dict[str, Mapping]:
        """The mapping of each configuration. A program that was read from a folder has none."""
        from neura.driver.mapped import mapping_of

        units = {name: unit for unit, name in reversed(self.names.items())}
        return {name: mapping_of(units[name], self.array, name) for name in self.kernels if units}

    def report(self, args: Input | Sequence[Any] | None = None) -> str:
        """The text of report.html. Its timeline is simulated on `args`, or else estimated."""
        from neura.driver.report.page import render_report
        from neura.driver.report.timeline_view import Timeline
        from neura.execution.dry_run import ASSUMED_SIZE, DryRun

        if args is None:
            run: Simulation = (dry := DryRun(self.host, self.kernels))
            self._spread_over_grid(dry, moves_data=False)
            part = "" if dry.finishes(self.function) else "the start only, "
            note = (
                f"{part}estimated: scalar arguments and dynamic sizes are taken as {ASSUMED_SIZE}, "
                "and a loop with no counter as one round"
            )
            note += "; no time is counted for moving data" * (len(self.array.fabrics) > 1)
        else:
            run = self.simulation()
            note = f"simulated: {run.run(args, self.function).cycles:,} cycles"
        timeline = Timeline(run.timeline, run.launches, note)
        return render_report(demangle(self.function), list(self.mappings.values()), timeline)

    def save(self, folder: Path) -> None:
        """Writes the compiled folder, whole or not at all."""
        from neura.driver.folder import save_program

        save_program(self, folder)


def build_program(mapped: ModuleOp, array: Array, function: str | None = None) -> Program:
    """The program of a module whose accelerated kernels and functions are all mapped."""
    from neura.transforms.backend.generate_code.configuration import generate
    from neura.transforms.backend.generate_code.naming import KernelNames

    kernels: dict[str, Wiring] = {}
    known: dict[tuple[str, Array], str] = {}
    names, namer = dict[Operation, str](), KernelNames()
    for unit in neura.accelerated_ops(mapped):
        wiring = generate(unit, mapped_array(unit, array)).wiring
        if (key := (to_yaml(wiring.config), wiring.array)) not in known:
            known[key] = namer.take(unit)
            kernels[known[key]] = wiring
        names[unit] = known[key]
    entry = select_function(mapped, function)
    record_outputs(mapped, entry)
    host = mapped.clone()
    for unit, name in zip(neura.accelerated_ops(host), names.values(), strict=True):
        _replace_by_launch(unit, name)
    return Program(host, kernels, array, entry.sym_name.data, mapped, names)


def _replace_by_launch(unit: Operation, name: str) -> None:
    if isinstance(unit, neura.KernelOp):
        launch = neura.LaunchOp(name, unit.operands, unit.result_types)
        Rewriter.replace_op(unit, locate(launch, unit))
        return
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
