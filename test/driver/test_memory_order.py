"""Code generation refuses a schedule that breaks memory order, and no other."""

from __future__ import annotations

import re

import pytest
from array_helpers import TO_GRAPH
from helpers import assert_same_outcome, buffer, run, source_of

from neura.driver import api
from neura.support.errors import NeuraError

MAP = "--insert-data-mov --map-to-accelerator"


def _update(load: str, store: str) -> str:
    """A slow update of `%b`, with one of `%c` beside it that has a token of its own."""
    return f"""
    func.func @kernel(%a: memref<16xindex>, %b: memref<20xi32>, %c: memref<16xi32>) {{
      %three = arith.constant 3 : i32
      affine.for %i = 0 to 16 {{
        %k = affine.load %a[%i] : memref<16xindex>
        %x = affine.load %b[{load}] : memref<20xi32>
        %p = arith.addi %x, %three : i32
        %q = arith.xori %p, %three : i32
        %r = arith.muli %q, %three : i32
        %s = arith.xori %r, %x : i32
        affine.store %s, %b[{store}] : memref<20xi32>
        %y = affine.load %c[%i] : memref<16xi32>
        %z = arith.addi %y, %three : i32
        affine.store %z, %c[%i] : memref<16xi32>
      }}
      return
    }}"""


ARGS = [buffer("i64", [0, 0, 1, 1] * 4), buffer("i32", range(20)), buffer("i32", range(16))]
LOWERINGS = [
    TO_GRAPH,
    "--lower-to-data-flow",
    f"{TO_GRAPH} --fuse-loop-control",
    "--convert-affine-to-taskflow --construct-hyperblock-from-task --convert-taskflow-to-neura "
    "--lower-to-data-flow",
]
EDITS = {
    "no order": r".*neura\.order.*\n| \{order_checksum = \d+ : i64\}",
    "a stale checksum": r".*neura\.order.*distance [1-9].*\n",
    "only some orders": r".*neura\.order.*distance [1-9].*\n| \{order_checksum = \d+ : i64\}",
}


def _edited(source: str, lowering: str, edit: str) -> api.Module:
    return api.parse(re.sub(EDITS[edit], "", str(api.parse(source).run_passes(lowering))))


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("lowering", LOWERINGS)
@pytest.mark.parametrize("subscripts", [("%k", "%k"), ("%i", "%i + 1")])
def test_a_broken_order_is_refused(subscripts: tuple[str, str], lowering: str, edit: str) -> None:
    source = _update(*subscripts)
    graph = _edited(source, lowering, edit)
    mapped = graph.run_passes(MAP)
    wanted = (
        r":\d+:\d+: error: the schedule breaks memory order: this 'neura.load_indexed' may touch "
        r"what the 'neura.store_indexed' at line \d+ writes in the round before"
    )
    for generate in (mapped.generate, mapped.compile):
        with pytest.raises(NeuraError, match=wanted):
            generate()
    mended = graph.run_passes(f"--order-memory-accesses {MAP}").generate()
    assert_same_outcome(mended.program.simulate(ARGS), run(source, ARGS))


@pytest.mark.parametrize("lowering", LOWERINGS)
def test_a_graph_that_needs_no_tokens_has_its_code(lowering: str) -> None:
    source = _update("%i", "%i")
    program = _edited(source, lowering, "no order").run_passes(MAP).generate().program
    assert_same_outcome(program.simulate(ARGS), run(source, ARGS))


def test_a_schedule_must_keep_the_tokens_too() -> None:
    graph = str(api.parse(_update("%i", "%i + 2")).run_passes("--lower-to-data-flow"))
    mapped = str(api.parse(graph.replace("distance 2", "distance 9")).run_passes(MAP))
    with pytest.raises(NeuraError, match=r"writes in 2 rounds before"):
        api.parse(mapped.replace("distance 9", "distance 2")).generate()


@pytest.mark.parametrize("name", ["histogram", "gemm", "insertion_sort"])
@pytest.mark.parametrize("optimize", [True, False])
def test_the_tokens_of_release_0_1_are_enough(name: str, optimize: bool) -> None:
    program = api.load(source_of(name)).compile(optimize=optimize, effort="low").program
    for op in program.mapped.walk():
        op.attributes.pop("order_checksum", None)
    assert api.Module(program.mapped, api.parse("").context).generate().program.kernels
