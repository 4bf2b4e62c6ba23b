"""The options that several commands share, and what they do with them."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from ...support.errors import Location, NeuraError
from ...support.files import write_text
from ...support.plugins import load_plugins

if TYPE_CHECKING:
    from ...driver.api import Module
    from ...execution import data
    from ...target.array import Array

_ARRAY_SUFFIXES = (".npy", ".npz")


def _load_plugins(context: Context, files: list[Path] | None) -> None:
    if not context.resilient_parsing:  # as it is for shell completion
        load_plugins(files or ())


Source = Annotated[Path, Argument(help="A C, C++, LLVM IR, MLIR or ONNX file.", show_default=False)]
ArchitectureSpec = Annotated[
    Path | None,
    Option(
        "--architecture-spec", help="The array: YAML, param.json, ideal4x4, banked4x4 or plain4x4."
    ),
]
Function = Annotated[
    str | None, Option("--function", help="The function. Default: kernel, or the only one.")
]
Input = Annotated[
    Path | None, Option("--input", help="The arguments and globals: JSON, .npy or .npz.")
]
Output = Annotated[
    Path | None,
    Option("--output", "-o", help="The JSON, .npy or .npz file to write. Default: stdout."),
]
Clang = Annotated[str | None, Option("--clang", help="The clang that compiles C and C++.")]
Includes = Annotated[list[str] | None, Option("-I", help="A folder to search for headers.")]
Defines = Annotated[list[str] | None, Option("-D", help="A macro: NAME or NAME=VALUE.")]
CFlags = Annotated[str, Option("--cflags", help="Further flags for clang.")]
Plugins = Annotated[
    list[Path] | None,
    Option("--load-plugin", callback=_load_plugins, help="A Python file that adds ops or passes."),
]
Level = Annotated[int, Option("-O", min=0, max=3, help="0 is the plain pipeline.")]
Unroll = Annotated[int | None, Option(min=1, help="Force this unroll factor.")]
FastMath = Annotated[bool, Option("--fast-math", help="Reassociate float reductions.")]
AssumeNoOverlap = Annotated[
    bool, Option("--assume-no-overlap", help="Take every pointer argument to be restrict.")
]
TypicalSize = Annotated[
    int | None, Option(help="What to expect of sizes that are known only at run time.")
]
Effort = Annotated[str, Option(help="The mapper's effort: low, default or high.")]
Seed = Annotated[int, Option(help="The mapper's seed.")]
MappingStrategy = Annotated[str, Option(help="The mapper's search, or a plugin's.")]


def compile_options(
    level: int,
    unroll: int | None,
    fast_math: bool,
    assume_no_overlap: bool,
    typical_size: int | None,
    effort: str,
    seed: int,
    mapping_strategy: str,
    skip: list[str] | None,
) -> dict[str, Any]:
    """The flags as `Module.compile` takes them."""
    return {
        "optimize": level > 0,
        "unroll": unroll,
        "fast_math": fast_math,
        "assume_no_overlap": assume_no_overlap,
        "typical_size": typical_size,
        "effort": effort,
        "seed": seed,
        "mapping_strategy": mapping_strategy,
        "skip": [name.lstrip("-") for names in skip or () for name in names.split(",")],
    }


def load_source(
    source: Path,
    array: Array | Path | None,
    function: str | None,
    clang: str | None = None,
    includes: list[str] | None = None,
    defines: list[str] | None = None,
    cflags: str = "",
    on_buffers: bool = True,
) -> Module:
    """Reads a source file, and passes on what there is to say about the array's file."""
    from ...driver.api import load

    module = load(
        source,
        array=array,
        function=function,
        clang=clang,
        includes=includes or (),
        defines=defines or (),
        cflags=cflags,
    )
    if isinstance(array, Path):
        show_notes(module.array.notes)
    return module.on_buffers() if on_buffers else module


def show_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"note: {note}", file=sys.stderr)


@contextmanager
def arguments_from(path: Path | None) -> Iterator[data.Input]:
    """The arguments and globals in an input file. An error about them names the file."""
    from ...execution import data

    try:
        if path and path.suffix.lower() in _ARRAY_SUFFIXES:
            from ...driver.numpy_files import read_arrays

            yield read_arrays(path)
        else:
            yield data.read_input(path) if path else data.Input()
    except data.ArgumentError as error:
        if path is None:
            raise NeuraError(error.message, None, ["give the arguments with --input"]) from None
        raise NeuraError(error.message, Location(str(path)), error.notes) from None


def write_outcome(outcome: data.Outcome, path: Path | None) -> None:
    if path and path.suffix.lower() in _ARRAY_SUFFIXES:
        from ...driver.numpy_files import write_arrays

        write_arrays(outcome, path)
    elif path:
        write_text(path, outcome.to_json())
    else:
        sys.stdout.write(outcome.to_json())
