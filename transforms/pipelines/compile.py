"""Makes the passes for one compilation out of the stages, the options and what plugins add."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields, replace

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ...dialects.context import array_of
from ...dialects.functions import select_function
from ...dialects.neura import accelerated_ops, holds_array_code, is_dataflow
from ...dialects.taskflow import tasks_in
from ...dialects.taskflow.allocation import ALLOCATION
from ...support.errors import NeuraError, did_you_mean
from ...target.array import Array
from ..manager import PassManager
from ..registry import flag_name, make_pass
from .options import CompileOptions, Searched, TrialOptions
from .stages import AFTER_UNROLLING, ALTERNATIVES, PLAIN_STAGES, STAGES


def _check_choice(what: str, name: str, known: Iterable[str]) -> None:
    if name not in (names := list(dict.fromkeys(known))):
        notes = did_you_mean(name, names) or [f"they are: {', '.join(names)}"]
        raise NeuraError(f"the pipeline has no {what} '{name}'", None, notes)


def add_to_stage(
    stage: str, *flags: str, before: str | None = None, after: str | None = None
) -> None:
    """Has `neura compile` run passes in a stage: at its end, or next to one of its own passes.

    The flags are written as for neura-opt. `before` means the first run of that pass in the stage,
    and `after` the last.
    """
    _check_choice("stage", stage, STAGES)
    names = [flag_name(flag) for flag in STAGES[stage]]
    place = len(names)
    if before is not None and after is not None:
        raise NeuraError("a pass goes before another or after one, not both")
    if (neighbour := before or after) is not None:
        _check_choice(f"pass in its stage '{stage}' named", name := flag_name(neighbour), names)
        place = names.index(name) if before else place - names[::-1].index(name)
    for flag in flags:
        make_pass(flag)  # refuses a wrong flag now, while the plugin's line can be named
    STAGES[stage][place:place] = flags


def passes_of(flags: Iterable[str], options: TrialOptions) -> list[ModulePass]:
    """The passes that are not skipped, each with those of the options that it has a field for."""
    chosen = {f.name: v for f in fields(options) if (v := getattr(options, f.name)) != f.default}
    passes = (make_pass(flag) for flag in flags if flag_name(flag) not in options.skip)
    return [
        replace(each, **{f.name: chosen[f.name] for f in fields(each) if f.name in chosen})
        for each in passes
    ]


def stages_between(first: str, last: str) -> Iterator[str]:
    """The flags of these two stages and of those between them."""
    for stage in (first, last):
        _check_choice("stage", stage, STAGES)
    names = list(STAGES)
    for stage in names[names.index(first) : names.index(last) + 1]:
        yield from STAGES[stage]


def flags_for_graphs() -> list[str]:
    """The stage `dataflow` for kernels that are graphs already, and stay as they were given."""
    flags = STAGES["dataflow"]
    return flags[: flags.index("lower-to-cfg")]


def _stages_for(
    module: ModuleOp, function: str | None, array: Array, optimize: bool
) -> dict[str, list[str]]:
    """The stages, without what the source has behind it or the array has no use for."""
    entry, stages = select_function(module, function), dict(STAGES)
    tasks, units = tasks_in(entry), accelerated_ops(entry)
    if not optimize or holds_array_code(entry):
        stages = {name: stages[name] if name in PLAIN_STAGES else [] for name in stages}
        stages["grid"] = ["allocate-cgra-to-task"] if tasks else []
    if units and all(map(is_dataflow, units)):
        stages["dataflow"] = flags_for_graphs()
    if tasks and all(ALLOCATION in task.attributes for task in tasks):
        stages["tasks"] = [flag for flag in stages["tasks"] if flag_name(flag) != "fuse-task"]
        stages["grid"] = ["allocate-cgra-to-task=keep-allocated"]
    if len(array.fabrics) == 1:
        stages["grid"] = []
    return stages


def pipeline_for(
    module: ModuleOp, function: str | None, array: Array, options: CompileOptions
) -> list[ModulePass]:
    """What `neura compile` runs on a module."""
    listed = (
        *(flag for flags in STAGES.values() for flag in flags),
        *ALTERNATIVES,
        *AFTER_UNROLLING,
    )
    for name in options.skip:
        _check_choice("pass", name, [*map(flag_name, listed), *Searched])
    if options.stop_after is not None:
        _check_choice("stage", options.stop_after, STAGES)
    passes: list[ModulePass] = []
    for stage, flags in _stages_for(module, function, array, options.optimize).items():
        passes += passes_of(flags, options)
        if stage == options.stop_after:
            break
    return [
        replace(each, function=function) if each.name == "select-function" else each  # type: ignore[call-arg]
        for each in passes
    ]


@dataclass(frozen=True)
class RunStages(TrialOptions, ModulePass):
    """Runs stages of `neura compile`, with the passes that plugins add to them.

    The stages are source, loops, tasks, grid, tuning, hyperblocks, kernels, dataflow and mapping.

    neura-opt tuned.mlir --run-stages="first=hyperblocks last=dataflow"
    """

    name = "run-stages"

    first: str = "source"
    """The stage to begin with."""
    last: str = "mapping"
    """The stage to end with."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        unused = STAGES["grid"] if len(array_of(ctx).fabrics) == 1 else []
        flags = (flag for flag in stages_between(self.first, self.last) if flag not in unused)
        PassManager().run(ctx, op, passes_of(flags, self.trial_options))
