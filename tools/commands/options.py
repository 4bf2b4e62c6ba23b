"""The options that several commands share, and what they do with them."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from neura.support.errors import Location, NeuraError
from neura.support.files import write_text

if TYPE_CHECKING:
    from neura.execution.data import Outcome

Source = Annotated[Path, Argument(help="A C, C++, LLVM IR or MLIR file.", show_default=False)]
ArchitectureSpec = Annotated[
    Path | None,
    Option("--architecture-spec", help="The array, as YAML or param.json. Default: 4 x 4."),
]
Function = Annotated[
    str | None, Option("--function", help="The function. Default: kernel, or the only one.")
]
Input = Annotated[Path | None, Option("--input", help="A JSON file with the arguments.")]
Output = Annotated[
    Path | None, Option("--output", "-o", help="The JSON file to write. Default: stdout.")
]
Clang = Annotated[str | None, Option("--clang", help="The clang that compiles C and C++.")]
Includes = Annotated[list[str] | None, Option("-I", help="A folder to search for headers.")]
Defines = Annotated[list[str] | None, Option("-D", help="A macro: NAME or NAME=VALUE.")]
CFlags = Annotated[str, Option("--cflags", help="Further flags for clang.")]


@contextmanager
def arguments_from(path: Path | None) -> Iterator[list[object]]:
    """The arguments in an input file. An error about them names the file."""
    from neura.execution.data import ArgumentError, read_arguments

    try:
        yield read_arguments(path) if path else []
    except ArgumentError as error:
        if path is None:
            raise NeuraError(error.message, None, ["give the arguments with --input"]) from None
        raise NeuraError(error.message, Location(str(path)), error.notes) from None


def write_outcome(outcome: Outcome, path: Path | None) -> None:
    if path:
        write_text(path, outcome.to_json())
    else:
        sys.stdout.write(outcome.to_json())
