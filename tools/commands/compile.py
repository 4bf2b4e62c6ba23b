"""neura compile."""

from __future__ import annotations

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from ...support.errors import NeuraError
from ...support.files import write_text
from ...support.plugins import LOADED_FILES
from . import options

if TYPE_CHECKING:
    from ...driver.api import Module


_PASSES = "The pipeline"


def _switch(flag: str, help: str) -> Any:
    return Option(flag, help=help, rich_help_panel=_PASSES)


def _at_passes(when: str) -> Any:
    help = f"Print the IR to stderr {when} these passes."
    return Option(f"--mlir-print-ir-{when}", help=help, rich_help_panel=_PASSES)


def _at_all_passes(when: str) -> Any:
    return _switch(f"--mlir-print-ir-{when}-all", f"Print the IR to stderr {when} each pass.")


def compile(
    source: options.Source,
    folder: Annotated[Path | None, Option("--output", "-o", help="The folder to write.")] = None,
    architecture_spec: options.ArchitectureSpec = None,
    function: options.Function = None,
    check: Annotated[
        bool, Option("--check", help="Run the source and the instructions, and compare them.")
    ] = False,
    input: options.Input = None,
    level: options.Level = 2,
    unroll: options.Unroll = None,
    fast_math: options.FastMath = False,
    assume_no_overlap: options.AssumeNoOverlap = False,
    typical_size: options.TypicalSize = None,
    effort: options.Effort = "default",
    seed: options.Seed = 0,
    mapping_strategy: options.MappingStrategy = "",
    skip: Annotated[
        list[str] | None,
        Option("--skip-pass", help="Leave this pass out.", rich_help_panel=_PASSES),
    ] = None,
    stop_after: Annotated[
        str | None,
        Option(help="Print the IR after this stage, or write it to -o.", rich_help_panel=_PASSES),
    ] = None,
    print_pipeline: Annotated[
        bool,
        _switch("--print-pipeline", "Only print the flags with which neura-opt does the same."),
    ] = False,
    print_before: Annotated[list[str] | None, _at_passes("before")] = None,
    print_before_all: Annotated[bool, _at_all_passes("before")] = False,
    print_after: Annotated[list[str] | None, _at_passes("after")] = None,
    print_after_all: Annotated[bool, _at_all_passes("after")] = False,
    timing: Annotated[
        bool, _switch("--mlir-timing", "Print the time of each pass to stderr.")
    ] = False,
    clang: options.Clang = None,
    includes: options.Includes = None,
    defines: options.Defines = None,
    cflags: options.CFlags = "",
    _: options.Plugins = None,
) -> None:
    """Compile a function, and say for each kernel what sets its II."""
    from ...driver.summary import summary_of
    from ...transforms.manager import PassManager, passes_named

    if check and (stop_after or print_pipeline):
        raise NeuraError("--check needs instructions, which only the whole pipeline gives")
    manager = PassManager(
        passes_named(print_before or (), print_before_all),
        passes_named(print_after or (), print_after_all),
    )
    with manager.timer.measure("Parser"):
        module = options.load_source(
            source, architecture_spec, function, clang, includes, defines, cflags, on_buffers=False
        )
    chosen = options.compile_options(
        level,
        unroll,
        fast_math,
        assume_no_overlap,
        typical_size,
        effort,
        seed,
        mapping_strategy,
        skip,
    )
    chosen["stop_after"] = stop_after
    if print_pipeline:
        print(shlex.join(_flags_for_neura_opt(module, chosen)))
        return
    lowered = module.lower(manager, **chosen)
    with manager.timer.measure("Output"):
        result = f"{lowered}\n" if stop_after else lowered.generate()
    if timing:
        print(manager.timer.report(), file=sys.stderr)
    if isinstance(result, str):
        write_text(folder, result) if folder else sys.stdout.write(result)
        return
    print(*summary_of(result.program), sep="\n")
    if check:
        from ...driver.check import check_program

        with options.arguments_from(input) as given:
            report = check_program(
                module.on_buffers(), result.program, given if input else None, fast_math
            )
        print(*report.lines(input), sep="\n")
    if folder:
        result.program.save(folder)


def _flags_for_neura_opt(module: Module, chosen: dict[str, Any]) -> list[str]:
    """The options that read the source as it was read here, and then the passes."""
    from ...transforms.registry import flag_of

    assert module.source is not None
    how = module.source[1]
    given = [
        *(("--load-plugin", path) for path in LOADED_FILES),
        ("--architecture-spec", module.context.array_spec),
        ("--function", how.function),
        ("--clang", how.clang),
        *(("-I", folder) for folder in how.includes),
        *(("-D", macro) for macro in how.defines),
        ("--cflags", how.cflags),
    ]
    passes = map(flag_of, module.pipeline(**chosen))
    return [*(f"{flag}={value}" for flag, value in given if value), *passes]
