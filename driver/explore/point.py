"""One point of a sweep: a kernel compiled for one array, simulated and checked."""

from __future__ import annotations

import json
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from ...execution.comparison import ROUNDING_TOLERANCE, difference
from ...execution.data import Input, Outcome
from ...support.errors import NeuraError
from ...support.files import read_text
from ...support.plugins import load_plugins
from ...support.version import version
from ...target.architecture import parse_array


class Workload(NamedTuple):
    """A kernel with its input and right outcome. Only plugins are named as files."""

    name: str
    ir: str
    function: str | None
    input: Input
    expected: Outcome
    plugins: tuple[Path, ...] = ()

    def digest(self) -> str:
        return _digest(
            [version(), self.ir, self.function, vars(self.input), *map(read_text, self.plugins)]
        )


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
    status: str
    """`ok`; `failed` if it does not compile or run; `wrong`; or `crashed`, which is tried again."""
    cycles: int | None = None
    ii: int | None = None
    """The highest among the program's kernels."""
    error: str = ""


def _digest(parts: list[Any]) -> str:
    return sha256(json.dumps(parts, default=lambda array: array.tolist()).encode()).hexdigest()[:24]


def measure(job: Job) -> Measurement:
    from .. import api

    workload = job.workload
    try:
        load_plugins(workload.plugins)
        module = api.parse(workload.ir, array=parse_array(job.array), function=workload.function)
        program = module.compile().program
        outcome = program.simulate(workload.input)
    except NeuraError as error:
        return Measurement("failed", error=error.message)
    if wrong := difference(outcome, workload.expected, ROUNDING_TOLERANCE):
        return Measurement("wrong", error=wrong)
    ii = max((wiring.config.ii for wiring in program.kernels.values()), default=None)
    return Measurement("ok", outcome.cycles, ii)
