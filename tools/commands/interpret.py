"""neura interpret."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ...support.errors import Location, NeuraError
from ...support.limits import DEFAULT_MAX_STEPS
from . import options

if TYPE_CHECKING:
    from ...driver.api import Module


def interpret(
    source: options.Source,
    input: options.Input = None,
    output: options.Output = None,
    function: options.Function = None,
    max_steps: Annotated[int, Option(min=1, help="Stop after this many ops.")] = DEFAULT_MAX_STEPS,
    architecture_spec: options.ArchitectureSpec = None,
    clang: options.Clang = None,
    includes: options.Includes = None,
    defines: options.Defines = None,
    cflags: options.CFlags = "",
    _: options.Plugins = None,
) -> None:
    """Run a program at any stage, from source to mapped.

    With no --input or --output, run each function that takes no arguments and print its results.
    """
    from ...execution import interpreter

    module = options.load_source(
        source, architecture_spec, function, clang, includes, defines, cflags
    )
    if input or output:
        with options.arguments_from(input) as args:
            outcome = interpreter.interpret(module.ir, args, module.function, max_steps)
        options.write_outcome(outcome, output)
        return
    if not (names := _without_arguments(module)):
        message = "no function runs without arguments"
        raise NeuraError(message, Location(str(source)), ["give them with --input"])
    for name in names:
        results = interpreter.interpret(module.ir, [], name, max_steps).results
        print(f"{name}: {', '.join(map(json.dumps, results))}".rstrip())


def _without_arguments(module: Module) -> list[str]:
    from ...dialects.functions import functions_of, select_function

    functions = list(functions_of(module.ir).values())
    if module.function:
        functions = [select_function(module.ir, module.function)]
    return [each.sym_name.data for each in functions if not each.function_type.inputs.data]
