"""The Python API: load, run passes, compile, simulate, and read mappings.

Bad input raises `NeuraError`, whose text is what the commands print.
"""

from __future__ import annotations

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from xdsl.dialects.builtin import ModuleOp

from ..dialects.context import NeuraContext, array_of, make_context
from ..execution.data import Input, Outcome
from ..execution.engines import EngineName
from ..execution.interpreter import interpret
from ..support.errors import NeuraError
from ..support.garbage import collecting_rarely
from ..support.limits import DEFAULT_MAX_STEPS
from ..target.array import Array
from ..transforms.linalg.needed import has_tensors

if TYPE_CHECKING:
    from xdsl.passes import ModulePass

    from ..frontend.options import SourceOptions
    from ..target.area import Area
    from ..transforms.manager import PassManager
    from .exported import Exported
    from .mapped import Mapping
    from .program import Program
    from .report.run import Report

__all__ = [
    "Compiled",
    "Module",
    "NeuraError",
    "Outcome",
    "area",
    "from_torch",
    "load",
    "load_compiled",
    "parse",
]

ArraySpec: TypeAlias = Array | Path | str | None
"""An array, the path of its file, or None for the default 4 x 4."""
Arrays: TypeAlias = dict[str, Any]
"""NumPy arrays, by the source names of the globals that they set."""


@dataclass(frozen=True)
class Module:
    """A program at any stage, with the array that it is meant for. `str()` gives its MLIR."""

    ir: ModuleOp
    context: NeuraContext
    function: str | None = None
    source: tuple[Path, SourceOptions] | None = None
    """The file that it was read from, and how."""

    @property
    def array(self) -> Array:
        return array_of(self.context)

    def run_passes(self, flags: str | Sequence[str]) -> Module:
        """A new module, after passes that are written as for `neura-opt`."""
        from ..transforms.manager import run_passes

        run_passes(self.context, ir := self.ir.clone(), flags)
        return replace(self, ir=ir)

    def interpret(
        self, *args: Any, globals: Arrays | None = None, max_steps: int = DEFAULT_MAX_STEPS
    ) -> Outcome:
        """Runs the function on numbers and NumPy arrays, which stay as they are."""
        ir = self.on_buffers().ir
        return _on_arrays(
            lambda given: interpret(ir, given, self.function, max_steps), args, globals
        )

    def on_buffers(self) -> Module:
        """The module as it can run: after --linalg-to-affine-conversion if it uses tensors."""
        flag = f"--linalg-to-affine-conversion=function={shlex.quote(self.function or '')}"
        return self.run_passes([flag]) if has_tensors(self.ir) else self

    def compile(self, **options: Any) -> Compiled:
        """Compiles it as `neura compile` does. The options are the fields of `CompileOptions`."""
        return self.lower(**options).generate()

    def export(
        self, target: str, *args: Any, globals: Arrays | None = None, **options: Any
    ) -> Exported:
        """Compiles it for another target and these arguments, as `neura export` does.

        The options are `unroll`, `effort`, `seed` and `max_steps`.
        """
        from .export import export
        from .numpy_arrays import to_input, with_arrays

        module, input = self.on_buffers(), to_input(args, globals or {})
        exported = export(module.ir, self.context, self.function, target, input, **options)
        return replace(exported, shown=partial(with_arrays, values=args))

    def pipeline(self, **options: Any) -> list[ModulePass]:
        """The passes that `compile` runs on this module, with these options."""
        from ..transforms.pipelines.compile import pipeline_for
        from ..transforms.pipelines.options import CompileOptions

        return pipeline_for(self.ir, self.function, self.array, CompileOptions(**options))

    def lower(self, manager: PassManager | None = None, **options: Any) -> Module:
        """A new module, after the passes of `compile`. The option `stop_after` names a stage."""
        from ..transforms.manager import PassManager

        (manager or PassManager()).run(
            self.context, ir := self.ir.clone(), self.pipeline(**options)
        )
        return replace(self, ir=ir)

    @property
    def mappings(self) -> dict[str, Mapping]:
        """The mapping of each mapped function and kernel, by name."""
        from .mapped import mappings_of

        return mappings_of(self.ir, self.array)

    @collecting_rarely()
    def generate(self) -> Compiled:
        """The program of a module whose kernels are already mapped."""
        from .program import build_program

        return Compiled(build_program(self.ir.clone(), self.array, self.function))

    def report(self, args: Input | Sequence[Any] | None = None) -> str:
        """The text of report.html for mapped IR. `args`, as in an input file, time its timeline."""
        from .report.page import render_report

        return render_report(self._report(args))

    def figure(
        self,
        picture: str = "slots",
        kernel: str | None = None,
        args: Input | Sequence[Any] | None = None,
    ) -> str:
        """One picture of the report as standalone SVG, by default of the busiest kernel."""
        from .report.figures import figure

        return figure(self._report(args), picture, kernel)

    def _report(self, args: Input | Sequence[Any] | None) -> Report:
        from .report.run import Report
        from .report.timing import report_of

        try:
            program = self.generate().program
        except NeuraError:
            if args is not None:
                raise
            mappings = self.mappings
            return Report(", ".join(mappings), list(mappings.values()), None, self.array)
        return report_of(program, args)

    def __str__(self) -> str:
        from ..dialects.printer import print_module

        return print_module(self.ir)


@dataclass(frozen=True)
class Compiled:
    """Instructions for the array, and the host code that launches them."""

    program: Program

    def simulate(
        self,
        *args: Any,
        globals: Arrays | None = None,
        max_cycles: int | None = None,
        engine: EngineName | Literal["rtl"] | None = None,
        energy_table: Path | str | None = None,
        waveform: Path | str | None = None,
        testbench: Path | str | None = None,
    ) -> Outcome:
        """Runs it cycle by cycle on numbers and NumPy arrays, which stay as they are."""
        from ..execution.energy import load_energy_table

        run = partial(
            self.program.simulate,
            max_cycles=max_cycles,
            energy_table=load_energy_table(energy_table) if energy_table else None,
            engine=engine,
            waveform=Path(waveform) if waveform else None,
            testbench=Path(testbench) if testbench else None,
        )
        return _on_arrays(run, args, globals)

    @property
    def mappings(self) -> dict[str, Mapping]:
        """The mapping of each configuration, by name."""
        return self.program.mappings

    def save(self, folder: Path | str) -> None:
        """Writes the folder that `neura compile -o` writes."""
        self.program.save(Path(folder))


def load(
    path: Path | str,
    *,
    array: ArraySpec = None,
    function: str | None = None,
    clang: str | None = None,
    includes: Sequence[str] = (),
    defines: Sequence[str] = (),
    cflags: str = "",
) -> Module:
    """Reads a C, C++, LLVM IR, MLIR or ONNX file. The last four options are for C and C++."""
    from ..frontend import load as frontend

    context = _context(array)
    function = function or (array_of(context).kernel if array else None)
    options = frontend.SourceOptions(function, clang, tuple(includes), tuple(defines), cflags)
    ir = frontend.load(context, Path(path), options)
    return Module(ir, context, function, (Path(path), options))


def parse(text: str, *, array: ArraySpec = None, function: str | None = None) -> Module:
    """Reads MLIR from a string."""
    from ..frontend.load import load_mlir

    context = _context(array)
    function = function or (array_of(context).kernel if array else None)
    return Module(load_mlir(context, text, "<string>", function), context, function)


def from_torch(
    module: Any, *example_inputs: Any, array: ArraySpec = None, dynamic_shapes: Any = None
) -> Module:
    """Reads a `torch.nn.Module` as `torch.export` traces it, or an `ExportedProgram`.

    Sizes are those of the examples, except what `dynamic_shapes` leaves open, as in `torch.export`.
    """
    from ..frontend.models.pytorch import import_torch

    context = _context(array)
    return Module(import_torch(context, module, example_inputs, dynamic_shapes), context)


def load_compiled(folder: Path | str) -> Compiled:
    """Reads a compiled folder, to simulate it."""
    from .program import load_program

    return Compiled(load_program(Path(folder)))


def area(
    array: ArraySpec = None, *, method: str | None = None, liberty: Path | str | None = None
) -> Area:
    """An array's area by part, as `neura area` gives it. A method is `synthesis` or `table`."""
    from .area import measure_area

    return measure_area(array_of(_context(array)), method, Path(liberty) if liberty else None)


def _context(array: ArraySpec) -> NeuraContext:
    context = make_context(Path(array) if isinstance(array, Path | str) else None)
    if isinstance(array, Array):
        context.array = array
    return context


def _on_arrays(
    run: Callable[[Input], Outcome], values: Sequence[Any], variables: Arrays | None
) -> Outcome:
    from .numpy_arrays import to_input, with_arrays

    return with_arrays(run(to_input(values, variables or {})), values)
