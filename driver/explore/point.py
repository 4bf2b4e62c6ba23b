"""One point of a sweep: a kernel compiled for one array, simulated and checked."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from ...dialects.functions import select_function
from ...dialects.printer import print_module
from ...execution.comparison import ROUNDING_TOLERANCE, difference
from ...execution.data import Input, Outcome
from ...execution.interpreter import interpret
from ...execution.sampling import sample_input
from ...support.errors import NeuraError
from ...support.files import read_text
from ...support.plugins import LOADED_FILES, load_plugins
from ...support.version import version
from ...target.architecture import parse_array
from ...transforms.pipelines.options import CompileOptions
from .. import api
from ..check.tolerance import tolerance_for
from ..numpy_arrays import to_input
from .bottleneck import bottleneck
from .trimming import used_links, used_units

MOST_RUNS = 10**9


class Workload(NamedTuple):
    """A kernel with its input and right outcome. Only plugins are named as files."""

    name: str
    ir: str
    function: str | None
    options: Mapping[str, Any]
    """Fields of `CompileOptions`."""
    input: Input
    expected: Outcome
    tolerance: float
    plugins: tuple[Path, ...]
    runs: int
    """How many times it counts in the totals of a set of kernels."""

    def digest(self) -> str:
        plugins = map(read_text, self.plugins)
        return _digest(
            [version(), self.ir, self.function, self.options, vars(self.input), *plugins]
        )


def workload(
    name: str,
    module: api.Module,
    *args: Any,
    globals: api.Arrays | None = None,
    runs: int = 1,
    **options: Any,
) -> Workload:
    """A kernel to measure, with the options of `Module.compile`.

    It runs on these numbers and NumPy arrays, or else on generated data.
    """
    given = to_input(args, globals or {}) if args or globals else None
    return workload_on(name, module, given, runs, options)


def workload_on(
    name: str, module: api.Module, given: Input | None, runs: int, options: Mapping[str, Any]
) -> Workload:
    if not 1 <= runs <= MOST_RUNS:
        raise NeuraError(f"a kernel has 1 to {MOST_RUNS} runs, not {runs}")
    module.pipeline(**options)  # refuses a bad option here, and not at each point
    chosen, usual = vars(CompileOptions(**options)), vars(CompileOptions())
    if chosen["stop_after"]:
        raise NeuraError("a sweep runs the whole pipeline, so it takes no 'stop_after'")
    changed = {key: value for key, value in chosen.items() if value != usual[key]}
    ir, function = module.on_buffers().ir, module.function
    given = sample_input(ir, function) if given is None else given
    expected = interpret(ir, given, function)
    allowed = tolerance_for(ir, select_function(ir, function), fast_math=True, native_uses=None)
    text = print_module(module.ir, debuginfo=True)  # the reasons for an II name source lines
    tolerance, plugins = max(allowed, ROUNDING_TOLERANCE), tuple(LOADED_FILES)
    return Workload(name, text, function, changed, given, expected, tolerance, plugins, runs)


class Job(NamedTuple):
    key: str
    """Changes with anything that could change the measurement."""
    workload: Workload
    array: str
    """The text of an architecture file."""

    @staticmethod
    def key_for(workload_digest: str, array: str) -> str:
        return _digest([workload_digest, array])


class Measurement(NamedTuple):
    """It holds only what JSON can. Area and energy follow from it and the array."""

    status: str
    """`ok`; `failed` if it does not compile or run; `wrong`; or `crashed`, which is tried again."""
    cycles: int | None = None
    ii: int | None = None
    """The highest among the program's kernels."""
    error: str = ""
    limit: str = ""
    """Where most of the cycles go, and why."""
    parts: Mapping[str, int] = {}
    """Of the profile."""
    counts: Mapping[str, Any] = {}
    """The events that take energy."""
    units: Sequence[tuple[int, str]] = ()
    """Each tile's id with each unit that the mappings use there."""
    links: Sequence[int] = ()


def _digest(parts: list[Any]) -> str:
    def hashed(array: Any) -> list[str]:
        return [array.dtype.str, sha256(array.tobytes()).hexdigest()]

    return sha256(json.dumps(parts, default=hashed, sort_keys=True).encode()).hexdigest()[:24]


def measure(job: Job) -> Measurement:
    workload = job.workload
    try:
        load_plugins(workload.plugins)
        module = api.parse(workload.ir, array=parse_array(job.array), function=workload.function)
        program = module.compile(**workload.options).program
        outcome = program.simulate(workload.input)
    except NeuraError as error:
        return Measurement("failed", error=error.message)
    if wrong := difference(outcome, workload.expected, workload.tolerance):
        return Measurement("wrong", error=wrong)
    profile = outcome.profile
    assert profile
    wirings = program.kernels.values()
    return Measurement(
        "ok",
        outcome.cycles,
        max((wiring.config.ii for wiring in wirings), default=None),
        limit=bottleneck(program, profile),
        parts=profile.parts,
        counts=profile.counts.to_document(),
        units=sorted({use for wiring in wirings for use in used_units(wiring)}),
        links=sorted({link for wiring in wirings for link in used_links(wiring)}),
    )
