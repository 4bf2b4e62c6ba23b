"""Chooses the inputs and the reference of a check, and judges what they show."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from random import Random
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...dialects.functions import select_function
from ...dialects.location import error_at
from ...execution.binding import by_position
from ...execution.comparison import ROUNDING_TOLERANCE, difference
from ...execution.data import Input, Outcome, packed
from ...execution.interpreter import interpret
from ...execution.overlap import exclusive_kind
from ...execution.sampling.recipes import Recipe, further_recipes
from ...execution.sampling.sampler import Sample, Sampler, describe
from ...execution.simulator import Simulation
from ...frontend.load import is_c_or_cxx
from ...support.errors import NeuraError
from ...support.limits import DEFAULT_MAX_STEPS
from ...support.wording import counted
from ..program import Program
from .coverage import Coverage
from .library import Unavailable
from .native import Crash, NativeFunction
from .tolerance import tolerance_for

if TYPE_CHECKING:
    from ..api import Module

_LEAST_EFFORT, _MOST_EFFORT = (30, 2_000_000), (400, 10_000_000)
"""The further trials, and their ops, once every kernel has fired and while one has not."""
_DIAGNOSIS_STEPS = 20_000_000


@dataclass(frozen=True)
class Report:
    """What a check that has passed rests on."""

    inputs: list[str]
    """The sizes of each generated input."""
    cycles: int
    values: int
    """How many were compared."""
    nans: int
    kernels: int
    coverage: Coverage
    reference: str
    tolerance: float

    def lines(self, input_name: object = None) -> Iterator[str]:
        yield from (f"generated input: {sizes}" for sizes in self.inputs)
        coverage, idle = self.coverage, self.coverage.idle_kernels
        how = f"within {self.tolerance:g}" if self.tolerance >= ROUNDING_TOLERANCE else "exactly"
        yield (
            f"{self.kernels - len(idle)} of {self.kernels} kernels fired, and {coverage.ops_fired} "
            f"of their {coverage.ops} loads, stores and arithmetic ops; "
            f"{counted(self.values, 'value')} compared {how}"
            + f", of which {self.nans} are NaN"
            * (self.nans > 0)
        )
        if idle:
            yield f"not checked, since no input made it fire: {', '.join(idle)}"
        yield (
            f"check passed on {input_name or 'generated data'}: {self.cycles} cycles, "
            f"same results as the source, {self.reference}"
        )


def check_program(
    module: Module, program: Program, input: Input | None = None, fast_math: bool = False
) -> Report:
    """Raises a `NeuraError` at the first difference, or if the runs are no evidence."""
    with ExitStack() as stack:
        checker = _Checker(module, program, fast_math, stack)
        if input is None:
            checker.check_generated()
        else:
            checker.check_given(input)
        return checker.report(is_generated=input is None)


class _Checker:
    def __init__(self, module: Module, program: Program, fast_math: bool, stack: ExitStack) -> None:
        self._ir, self._program, self._fast_math = module.ir, program, fast_math
        self._function = select_function(module.ir, program.function)
        self._native: NativeFunction | None = None
        self._reference = "interpreted"
        if module.source and is_c_or_cxx(module.source[0]):
            native = NativeFunction(module.ir, self._function, *module.source)
            self._native, self._reference = stack.enter_context(native), "run natively"
        self._coverage = Coverage(program)
        self._inputs: list[str] = []
        self._corpus: list[Recipe] = []
        self._cycles = self._values = self._nans = self._simulated_work = 0
        self._has_output = False
        """Whether a run has returned or changed anything."""
        self._has_numbers = False
        """Whether one has done so with no NaN among it, which would hide most faults."""

    def _tolerance(self) -> float:
        uses = self._native.uses if self._native else None
        word_bits = self._program.array.word_bits
        return tolerance_for(self._ir, self._function, self._fast_math, uses, word_bits)

    def _interpreted(self, input: Input, max_steps: int = DEFAULT_MAX_STEPS) -> Outcome:
        return interpret(self._ir, input, self._program.function, max_steps)

    def _wanted(self, input: Input, known: Outcome | None = None) -> Outcome:
        if self._native:
            try:
                return self._native.run(input)
            except Unavailable as why:
                self._native, self._reference = None, f"interpreted and not run natively ({why})"
        return known or self._interpreted(input)

    def _simulated(
        self, input: Input, max_cycles: int = DEFAULT_MAX_STEPS
    ) -> tuple[Simulation, Outcome]:
        """Unless told otherwise, the array may take as many cycles as the interpreter may ops."""
        run = self._program.simulation(max_cycles)
        try:
            return run, run.run(input, self._program.function)
        finally:
            self._simulated_work += run.firings + run.clock

    def _disagreement(self, input: Input, got: Outcome, wanted: Outcome) -> NeuraError | None:
        if (found := difference(got, wanted, tolerance := self._tolerance())) is None:
            return None
        notes = []
        if self._native:
            is_early = difference(self._interpreted(input), wanted, tolerance)
            notes = [
                "the interpreter differs from the native run too, so the fault is in the front end"
                if is_early
                else "the interpreter agrees with the native run"
            ]
        message = f"the instructions and the source disagree: {found}"
        return error_at(self._function, message, *notes)

    def _accept(self, input: Input, run: Simulation, got: Outcome) -> None:
        self._coverage.add(run)
        self._cycles += got.cycles or 0
        self._values += sum(len(data) for data, _ in _outputs(input, got))
        self._nans += sum(int((data != data).sum()) for data, _ in _outputs(input, got))
        self._has_output |= any(is_new for _, is_new in _outputs(input, got))
        self._has_numbers |= _shows_numbers(input, got)

    def check_given(self, input: Input) -> None:
        input = by_position(input, self._function)
        try:
            wanted = self._wanted(input)
        except Crash as crash:
            try:
                self._interpreted(input, _DIAGNOSIS_STEPS)
            except NeuraError as cause:
                crash.notes += (f"interpreted, it stops at {cause.location}: {cause.message}",)
            raise
        run, got = self._simulated(input)
        if error := self._disagreement(input, got, wanted):
            if self._native and self._native.has_undefined_behaviour(input):
                error.notes = ("the source has undefined behaviour on this input",)
            raise error
        self._accept(input, run, got)

    def check_generated(self) -> None:
        """Searches as a coverage-guided fuzzer does, and compares each input that fires more."""
        sampler = Sampler(self._ir, self._function)
        compiled = select_function(self._program.host, self._program.function)
        plain = [k for k in sampler.facts.plain_pointers if not exclusive_kind(compiled, k)]
        sampler.facts = sampler.facts._replace(plain_pointers=plain)  # for --assume-no-overlap
        first = next(each for each in sampler.first_samples() if self._check_sample(each, sampler))
        spent, tried = self._work(sampler), {first.recipe}
        # A recipe that takes far longer than the first waits until the quick ones have had a turn.
        quick, slow = 2 * first.steps + 100_000, list[Recipe]()
        recipes = islice(further_recipes(self._corpus, sampler.facts, Random(0)), _MOST_EFFORT[0])
        for count, recipe in enumerate(recipes):
            trials, steps = _LEAST_EFFORT if self._is_evidence else _MOST_EFFORT
            if self._is_complete or count >= trials or self._work(sampler) > spent + steps:
                break
            strays = max(recipe.scalars, default=0) > max(sampler.facts.row, first.recipe.size)
            if recipe not in tried and not (strays and self._is_evidence):
                tried.add(recipe)
                if sample := sampler.sample(recipe, quick):
                    self._check_sample(sample, sampler)
                elif sampler.has_overrun:
                    slow.append(recipe)
        for recipe in sorted(slow, key=lambda recipe: sum(map(abs, recipe.scalars)))[-2:]:
            if not self._is_evidence and (sample := sampler.sample(recipe, _MOST_EFFORT[1] // 3)):
                self._check_sample(sample, sampler)

    @property
    def _is_evidence(self) -> bool:
        return self._has_output and not self._coverage.has_idle_main_kernel

    @property
    def _is_complete(self) -> bool:
        return self._coverage.is_complete and self._has_numbers

    def _work(self, sampler: Sampler) -> int:
        """A measure of time that is the same on every machine."""
        return sampler.steps + self._simulated_work // 2

    def _check_sample(self, sample: Sample, sampler: Sampler) -> bool:
        """False if the sample turns out to be no fair input for the source."""
        input, sizes = sample.input, describe(self._function, sample.input)
        try:
            run, got = self._simulated(input, _cycle_limit(sample))
            is_telling = not self._has_numbers and _shows_numbers(input, got)
            if self._inputs and not is_telling and not self._coverage.gains_from(run):
                return True
            if error := self._disagreement(input, got, self._wanted(input, sample.outcome)):
                raise error
        except NeuraError as error:
            if self._native and (sample.is_punned or self._native.has_undefined_behaviour(input)):
                sampler.faults.append("the source has undefined behaviour on it")
                return False
            error.notes += (f"the input was generated: {sizes}",)
            raise
        self._inputs.append(sizes)
        self._corpus.append(sample.recipe)
        self._accept(input, run, got)
        return True

    def report(self, is_generated: bool) -> Report:
        coverage, kernels = self._coverage, len(self._program.kernels)
        source = "the generated inputs" if is_generated else "this input"
        notes = ["give an input that reaches the work with --input"] * is_generated
        has_fired = len(coverage.idle_kernels) < kernels
        # A given input may aim at a loop with no trips, whose result is then worth comparing.
        if not has_fired and (is_generated or not (coverage.launched and self._has_output)):
            message = f"the check ran nothing: no kernel fired on {source}"
            raise error_at(self._function, message, *notes)
        if not (self._has_output or (self._values and coverage.has_stored)):
            message = f"the check compared nothing: on {source} the function has no output"
            raise error_at(
                self._function, message, "it returns no value and writes no argument or global"
            )
        facts = (self._cycles, self._values, self._nans, kernels, coverage, self._reference)
        return Report(self._inputs, *facts, self._tolerance())


def _cycle_limit(sample: Sample) -> int:
    """Past this the instructions are taken to be endless. One op of the source may be a long math
    function, or copy a whole buffer."""
    buffers = (*sample.input.args, *sample.input.globals.values())
    values = sum(len(each.get("data", ())) for each in buffers if isinstance(each, Mapping))
    return 10_000_000 + 1000 * (sample.steps + values)


def _scalars(result: Any) -> list[Any]:
    return [x for part in result for x in _scalars(part)] if isinstance(result, list) else [result]


def _outputs(input: Input, outcome: Outcome) -> Iterator[tuple[NDArray[Any], bool]]:
    """Each part of an outcome that is compared, and whether the run made or changed it."""
    for result in outcome.results:
        is_memref = isinstance(result, Mapping)
        yield np.ravel(result["data"]) if is_memref else np.array(_scalars(result), object), True
    for before, after in zip(input.args, outcome.args, strict=True):
        if isinstance(after, Mapping) and "data" in after:
            yield np.asarray(after["data"]), packed(before)[0] != packed(after)[0]
    for name, after in outcome.globals.items():
        yield np.asarray(after["data"]), name not in outcome.unchanged


def _shows_numbers(input: Input, outcome: Outcome) -> bool:
    made = [data for data, is_new in _outputs(input, outcome) if is_new]
    return bool(made) and all((data == data).all() for data in made)
