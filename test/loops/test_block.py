"""Blocking keeps results, with any trips left over, and leaves alone what it may not reorder."""

import random

import pytest
from helpers import assert_same_outcome, assert_same_where_changed, buffer, transform
from random_loops import RUNS, RandomProgram

from neura.analysis.loops import outermost_loops
from neura.execution.interpreter import interpret
from neura.transforms.loops.nests import chain_of
from neura.transforms.loops.peel import can_peel

TIDY = "--canonicalize --cse --affine-loop-invariant-code-motion --affine-scalrep"
MATRIX = "memref<12x12xf32>"
PRODUCT = f"""func.func @f(%a: {MATRIX}, %b: {MATRIX}, %c: {MATRIX}, %n: index, %m: index) {{
  %one = arith.constant 1.0 : f32
  affine.for %i = 0 to %m {{ affine.for %j = 1 to 8 {{
    BEFORE
    %sum = affine.for %k = 0 to BOUND iter_args(%s = START) -> f32 {{
      %x = affine.load LEFT : {MATRIX}
      %y = affine.load %b[%k, %j] : {MATRIX}
      %p = arith.mulf %x, SCALE : f32
      %t = arith.addf %s, %p : f32
      affine.yield %t : f32 }}
    AFTER
  }} }}
  return }}"""
OLD = f"%old = affine.load %c[%i, %j] : {MATRIX}"
PLAIN = {
    "BEFORE": "",
    "BOUND": "7",
    "START": "%one",
    "LEFT": "%a[%i, %k]",
    "SCALE": "%y",
    "AFTER": f"affine.store %sum, %c[%i, %j] : {MATRIX}",
}
SCALED = f"{OLD}\n%r = arith.mulf %old, %sum : f32\naffine.store %r, %c[%i, %j] : {MATRIX}"
# Each form, and whether the last trips of its sum may run in a nest of their own.
FORMS = {
    "a sum": ({}, True),
    "an update": ({"BEFORE": OLD, "START": "%old"}, True),
    "the old value in each term": ({"BEFORE": OLD, "SCALE": "%old"}, False),
    "terms from the result": ({"LEFT": "%c[%i, %k]"}, False),
    "one cell for a row": ({"AFTER": f"affine.store %sum, %c[%i, 0] : {MATRIX}"}, False),
    "a start from the row above": (
        {"BEFORE": OLD.replace("%i, %j", "%j, %i"), "START": "%old"},
        False,
    ),
    "a scaled sum": ({"AFTER": SCALED}, False),
}


def product(**changes):
    text = PRODUCT
    for name, part in (PLAIN | changes).items():
        text = text.replace(name, part)
    return text


def assert_same_products(before, after):
    numbers = random.Random(0)
    matrices = [
        buffer("f32", [numbers.uniform(-2, 2) for _ in range(144)], [12, 12]) for _ in "abc"
    ]
    for n, m in ((0, 3), (2, 1), (3, 0), (6, 4), (7, 5)):
        args = [*matrices, n, m]
        assert_same_outcome(interpret(after, args), interpret(before, args))


@pytest.mark.parametrize("bound", ["7", "%n", "%n step 2"])
@pytest.mark.parametrize("form", FORMS)
def test_a_blocked_product_rounds_as_before(form, bound):
    text = product(**FORMS[form][0], BOUND=bound)
    after = transform(text, f"--affine-loop-unswitch --affine-loop-block=factors=2,3,3 {TIDY}")
    assert_same_products(transform(text), after)


@pytest.mark.parametrize("form", FORMS)
def test_a_partial_sum_waits_in_memory_only_where_nothing_sees_it(form):
    changes, is_legal = FORMS[form]
    (nest,) = outermost_loops(transform(product(**changes)))
    assert can_peel(chain_of(nest), 2) == is_legal


@pytest.mark.parametrize(
    ("factors", "before", "features"),
    [("2,3,2", "", "no-carried"), ("3,2,4", f"--affine-loop-unswitch {TIDY}", "no-if")],
)
def test_random_nests(factors, before, features, seeds=range(200), enough=12):
    features += " no-siblings no-moving no-while"
    programs = (RandomProgram(seed, features, 2 + seed % 2).text for seed in seeds)
    tested = f"--affine-loop-block=factors={factors}"
    passes = f"{before} --canonicalize {tested} {TIDY}"
    assert_same_where_changed(programs, passes, RUNS, enough, tested)


@pytest.mark.parametrize(
    ("changes", "nests"),
    [({}, 2), ({"BOUND": "%n"}, 2), ({"LEFT": "%c[%i, %k]"}, 1), ({"AFTER": PLAIN["AFTER"]}, 1)],
    ids=["scaled", "of any length", "terms from the result", "no epilogue"],
)
def test_an_epilogue_gets_its_own_nest_unless_a_sum_reads_what_it_stores(changes, nests):
    text = product(**{"AFTER": SCALED, **changes})
    after = transform(text, "--separate-epilogues")
    assert len(outermost_loops(after)) == nests
    assert_same_products(transform(text), after)
