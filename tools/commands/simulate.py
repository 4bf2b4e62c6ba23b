"""neura simulate."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from ...support.files import write_text
from ...support.limits import DEFAULT_MAX_CYCLES, DEFAULT_MAX_NATIVE_CYCLES
from . import options


def simulate(
    folder: Annotated[Path, Argument(help="What 'neura compile' wrote.", show_default=False)],
    input: options.Input = None,
    output: options.Output = None,
    max_cycles: Annotated[
        int | None,
        Option(
            min=1,
            help=f"Stop after this many cycles. Default: {DEFAULT_MAX_CYCLES:,}, "
            f"or {DEFAULT_MAX_NATIVE_CYCLES:,} in native code.",
        ),
    ] = None,
    engine: Annotated[
        Literal["python", "native", "rtl"] | None,
        Option(help="What runs the kernels. Default: native code where that is the quicker way."),
    ] = None,
    trace: Annotated[
        Path | None, Option(help="Write a VCD waveform here, also when the run fails.")
    ] = None,
    waveform: Annotated[
        Path | None, Option(help="Run the RTL, and write its ports and registers here as VCD.")
    ] = None,
    testbench: Annotated[
        Path | None,
        Option(help="Run the RTL, and write the run to this folder as a Verilog bench."),
    ] = None,
    energy_table: Annotated[
        Path | None, Option(help="Picojoules for each kind of event. Default: a 45 nm estimate.")
    ] = None,
    _: options.Plugins = None,
) -> None:
    """Run a compiled program's instructions cycle by cycle, and say where the cycles go."""
    from ...driver.api import load_compiled
    from ...execution.energy import load_energy_table
    from ...execution.trace import Trace

    table = load_energy_table(energy_table) if energy_table else None
    program, recorder = load_compiled(folder).program, Trace() if trace else None
    with options.arguments_from(input) as args:
        try:
            outcome = program.simulate(
                args, max_cycles, recorder, table, engine, waveform, testbench
            )
        except BaseException:
            if trace and recorder and recorder.has_launch:
                write_text(trace, recorder.to_vcd())
            raise
    if trace and recorder:
        write_text(trace, recorder.to_vcd())
    options.write_outcome(outcome, output)
    if outcome.profile and sys.stdout.isatty():
        from .profile_table import print_profile

        print_profile(outcome.profile, outcome.cycles or 0, sys.stdout)
