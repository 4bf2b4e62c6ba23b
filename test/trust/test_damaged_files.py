"""Files with a few words changed are taken, or refused with a place. Nothing crashes."""

import random
import re
from contextlib import suppress
from functools import cache

import pytest
from helpers import KERNELS, ROOT, source_of

from neura.driver import api
from neura.execution.data import ArgumentError, read_input
from neura.execution.interpreter import interpret
from neura.execution.sampling import sample_input
from neura.support.errors import NeuraError
from neura.target.architecture import parse_array
from neura.target.architecture.writer import to_architecture_file

WORD = re.compile(r'"[^"\n]*"|[%^@!#]?[\w.-]+|\s+|.')
STRANGERS = [
    "0",
    "-1",
    "99999999999999999999",
    "1.5",
    "null",
    "true",
    '""',
    "[]",
    "{}",
    "i1",
    "f32",
]
TO_COUNTERS = "--convert-affine-to-taskflow --construct-hyperblock-from-task"
TO_GRAPH = f"{TO_COUNTERS} --fuse-hyperblocks --lower-to-data-flow"
STAGES = {
    "counters": ("triangular_solve", TO_COUNTERS),
    "kernels": ("gemv", "--legalize-llvm --raise-to-affine --taskflow-conversion"),
    "branches": ("compact", "--assign-accelerator --lower-llvm-to-neura"),
    "graph": ("histogram", "--lower-to-data-flow"),
    "counted graph": ("heat1d", TO_GRAPH),
    "mapped": ("dot", f"{TO_GRAPH} --insert-data-mov --map-to-accelerator"),
}


def damaged(text, seed):
    """One word is dropped, doubled, or replaced by another that starts alike or by a stranger."""
    choose, words = random.Random(seed), WORD.findall(text)
    place = choose.choice([k for k, word in enumerate(words) if word.strip()])
    old = words[place]
    alike = [w for w in words if w[0] == old[0] or w[0].isdigit() == old[0].isdigit() is True]
    words[place] = choose.choice(
        ["", old * 2, choose.choice(STRANGERS), *choose.choices(alike, k=4)]
    )
    return "".join(words)


@cache
def text_at(stage):
    kernel, passes = STAGES[stage]
    return str(api.load(source_of(kernel)).run_passes(passes))


@pytest.mark.parametrize("stage", STAGES)
def test_ir(stage, seeds=range(25)):
    for seed in seeds:
        try:
            module = api.parse(damaged(text_at(stage), seed))
        except NeuraError as error:
            assert error.location and error.location.line, seed
            continue
        assert str(api.parse(str(module))) == str(module), seed
        with suppress(NeuraError):
            program = module.compile(effort="low", unroll=1).program
            program.simulate(sample_input(module.ir), 20_000)


@pytest.mark.parametrize("path", sorted(ROOT.glob("benchmarks/arr*/*")), ids=lambda path: path.name)
def test_arrays(path, seeds=range(150)):
    for seed in seeds:
        try:
            array = parse_array(damaged(path.read_text(), seed), path.name)
        except NeuraError as error:
            assert error.location, seed
        else:
            assert parse_array(to_architecture_file(array)).tiles == array.tiles, seed


def test_inputs(tmp_path, seeds=range(150)):
    module = api.load(KERNELS / "dynamic_rotate" / "kernel.mlir")
    buffer = '{"type": "i32", "shape": [1, 8], "data": [1, 2, 3, 4, 5, 6, 7, 8]}'
    refused = 0
    for seed in seeds:
        (path := tmp_path / "in.json").write_text(
            damaged(f'{{"args": [{buffer}, {buffer}, 3]}}', seed)
        )
        try:
            interpret(module.ir, read_input(path))
        except (NeuraError, ArgumentError):
            refused += 1
    assert 0 < refused < len(seeds)
