"""neura export."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Option

from ...support.limits import DEFAULT_MAX_STEPS
from . import options


def export(
    source: options.Source,
    target: Annotated[str, Option("--to", help="The target: zeonica, or a plugin's.")],
    folder: Annotated[Path, Option("--output", "-o", help="The folder to write.")],
    input: options.Input = None,
    architecture_spec: options.ArchitectureSpec = None,
    function: options.Function = None,
    unroll: options.Unroll = None,
    effort: options.Effort = "default",
    seed: options.Seed = 0,
    max_steps: Annotated[
        int, Option(min=1, help="Stop the run on the input after this many ops.")
    ] = DEFAULT_MAX_STEPS,
    clang: options.Clang = None,
    includes: options.Includes = None,
    defines: options.Defines = None,
    cflags: options.CFlags = "",
    _: options.Plugins = None,
) -> None:
    """Compile a function and one input for another simulator, such as Zeonica."""
    from ...driver.export import export
    from ...driver.summary import summary_of

    module = options.load_source(
        source, architecture_spec, function, clang, includes, defines, cflags
    )
    with options.arguments_from(input) as given:
        chosen = unroll, effort, seed, max_steps
        exported = export(module.ir, module.context, module.function, target, given, *chosen)
    options.show_notes(exported.program.array.notes)
    exported.save(folder)
    *lines, _our_memory = summary_of(exported.program)
    print(*lines, sep="\n")
    unrolled = f", with loops unrolled by {exported.unroll}" * (exported.unroll > 1)
    print(f"checked on the input: {exported.run.cycles} cycles in our simulator{unrolled}")
