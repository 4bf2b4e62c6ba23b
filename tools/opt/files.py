"""The files that a run of neura-opt reads and writes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from xdsl.passes import ModulePass

from ...support.overwrites import Named, guarding
from .arguments import OPTIONS, Arguments

_GENERATED = ("instructions.yaml", "instructions.asm", "dfg.yaml", "dfg.dot")


def guarding_inputs(
    arguments: Arguments, passes: Sequence[ModulePass]
) -> AbstractContextManager[None]:
    """Refuses a command line that would write over one of its inputs, or write one file twice."""
    files = [
        Named(Path(path), f"{'-' if len(name) == 1 else '--'}{name}")
        for name, paths in arguments.given.items()
        for path in paths
        if OPTIONS[name].value in ("FILE", "PATH") and path != "-"
    ]
    inputs = [Named(arguments.input or Path("/dev/stdin"), "the source")]
    inputs += [file for file in files if file.option != "-o"]
    outputs = [file for file in files if file.option == "-o"][-1:]
    named = [file.path for file in (*inputs, *outputs)]
    for step in passes:
        outputs += [Named(path, f"--{step.name}") for path in _outputs_of(step, named)]
    return guarding(inputs, outputs)


def _outputs_of(step: ModulePass, named: Sequence[Path]) -> Iterator[Path]:
    """A pass's option `output` names a file, and `output-dir` a folder for instruction files."""
    if file := getattr(step, "output", None):
        yield Path(str(file))
    if (folder := getattr(step, "output_dir", None)) is not None:
        # Their names may end in those of kernels, which are not known yet.
        candidates = [*named, *Path(folder).glob("tmp-generated-*")]
        for stem, suffix in (name.split(".") for name in _GENERATED):
            yield Path(folder, f"tmp-generated-{stem}.{suffix}")
            pattern = f"tmp-generated-{stem}-*.{suffix}"
            yield from (Path(folder, path.name) for path in candidates if path.match(pattern))
