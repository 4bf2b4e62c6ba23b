"""neura compile."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

from typer import Option

from neura.tools.commands import options


def compile(
    source: options.Source,
    folder: Annotated[Path | None, Option("--output", "-o", help="The folder to write.")] = None,
    architecture_spec: options.ArchitectureSpec = None,
    function: options.Function = None,
    check: Annotated[
        bool, Option("--check", help="Run the source and the instructions, and compare them.")
    ] = False,
    input: options.Input = None,
    level: Annotated[int, Option("-O", min=0, max=3, help="0 is the plain pipeline.")] = 2,
    unroll: Annotated[int | None, Option(min=1, help="Force this unroll factor.")] = None,
    fast_math: Annotated[bool, Option("--fast-math", help="Reassociate float reductions.")] = False,
    typical_size: Annotated[
        int | None, Option(help="What to expect of sizes that are known only at run time.")
    ] = None,
    effort: Annotated[str, Option(help="The mapper's effort: low, default or high.")] = "default",
    seed: Annotated[int, Option(help="The mapper's seed.")] = 0,
    clang: options.Clang = None,
    includes: options.Includes = None,
    defines: options.Defines = None,
    cflags: options.CFlags = "",
    _: options.Plugins = None,
) -> None:
    """Compile a function, and say for each kernel what sets its II."""
    from neura.driver.summary import summary_of

    module = options.load_source(
        source, architecture_spec, function, clang, includes, defines, cflags
    )
    compiled = module.compile(
        optimize=level > 0,
        unroll=unroll,
        fast_math=fast_math,
        typical_size=typical_size,
        effort=effort,
        seed=seed,
    )
    print(*summary_of(compiled.program), sep="\n")
    if check:
        from neura.driver.check import check_program

        with options.arguments_from(input) as given:
            report = check_program(module, compiled.program, given if input else None, fast_math)
        print(*report.lines(input), sep="\n")
    if folder:
        compiled.program.save(folder)
