"""What every subcommand does alike: it guards its inputs, and shows switches with no value."""

from __future__ import annotations

import inspect
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

from typer.core import TyperCommand, TyperGroup

from ...support.overwrites import Named, guarding
from ...support.plugins import LOADED_FILES

_OUTPUT_FLAGS = ("--output", "--trace", "--waveform", "--testbench")
"""Every other parameter of the type `Path` is an input."""
_ARRAY_FLAGS = ("--architecture-spec", "--array")


def _with_bare_switches(parameters: list[Any]) -> list[Any]:
    """Some versions of Typer show `--check <bool>`, as if a switch took a value."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    return parameters


class Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_switches(super().get_params(ctx))


class Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_switches(super().get_params(ctx))

    def invoke(self, ctx: Any) -> Any:
        inputs, outputs = [Named(path, "a plugin") for path in LOADED_FILES], list[Named]()
        for path, option in self._paths(ctx.params):
            is_output = option in _OUTPUT_FLAGS
            # A folder may have the name of a preset, and is then not what the flag means.
            is_folder = os.path.isdir(path) and option not in _ARRAY_FLAGS
            is_folder |= option == "--testbench" and not os.path.lexists(path)
            files = self._files_in(path, is_output) if is_folder else [path]
            (outputs if is_output else inputs).extend(Named(file, option) for file in files)
        with guarding(inputs, outputs):
            return super().invoke(ctx)

    def _paths(self, values: dict[str, Any]) -> Iterator[Named]:
        assert self.callback
        declared = inspect.signature(inspect.unwrap(self.callback), eval_str=True).parameters
        for parameter in self.params:
            name, flag = str(parameter.name), parameter.opts[0]
            if values[name] and _holds_paths(declared[name].annotation):
                given = values[name] if isinstance(values[name], list | tuple) else [values[name]]
                option = flag if flag.startswith("-") else f"the argument '{name}'"
                yield from (Named(Path(path), option) for path in given)

    def _files_in(self, folder: Path, is_output: bool) -> list[Path]:
        """The files that this command reads or may replace in a folder."""
        if self.name == "explore":
            from ...driver.explore.results import files_of as files_of_sweep

            return files_of_sweep(folder)
        if is_output and self.name == "rtl":
            from ...rtl.verilog import RTL_FILES

            return [folder / name for name in RTL_FILES]
        if is_output and self.name == "simulate":
            from ...rtl.testbench import BENCH_FILES

            return [folder / name for name in BENCH_FILES]
        from ...driver.folder import files_of

        may_redraw = self.name == "view" and not is_output
        return [f for f in files_of(folder) if not (may_redraw and f.name == "report.html")]


def _holds_paths(annotation: object) -> bool:
    return annotation is Path or any(map(_holds_paths, get_args(annotation)))
