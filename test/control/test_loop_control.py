"""--fuse-loop-control: the bounds that it reaches, and that no effect outlives its loop."""

import itertools

import pytest
from array_helpers import TO_GRAPH, bounds_of, op_counts, simulated_ii
from helpers import KERNELS, assert_same_behaviour, buffer, transform

from neura.dialects.neura import LoopControlOp
from neura.dialects.semantics import constant_of
from neura.execution.data import read_input

FUSE = f"{TO_GRAPH} --fuse-loop-control --fold-constant"
STORE = "%at = arith.index_cast %i : T to index\nmemref.store %i, %m[%at] : memref<16xT>"
SUM = "%t = arith.addi %s, %i : T"
NO_SUM = "%t = arith.constant 0 : T"


def counted(test, body, *, first, start="2", end="11", step=1, after="", type="i32"):
    """A loop that tests before or after its body. `test` is a predicate; `!` exits on it."""
    targets = ["^body", "^end(%s : T)"] if first else ["^loop(%next, %t : T, T)", "^end(%t : T)"]
    branch = f"""%c = arith.cmpi {test.strip("!")}, {"%i" if first else "%next"}, %end : T
      cf.cond_br %c, {", ".join(targets[::-1] if "!" in test else targets)}"""
    work = f"{body}\n%next = arith.addi %i, %step : T"
    bounds = {"start": start, "end": end}
    text = f"""
    func.func @kernel(%m: memref<16xT>, %n: T) -> T {{
      {" ".join(f"%{k} = arith.constant {v} : T" for k, v in bounds.items() if v != "%n")}
      %step = arith.constant {step} : T
      %zero = arith.constant 0 : T
      %c0 = arith.constant 0 : index
      cf.br ^loop(%start, %zero : T, T)
    ^loop(%i: T, %s: T):
      {f"{branch} ^body: {work} cf.br ^loop(%next, %t : T, T)" if first else f"{work} {branch}"}
    ^end(%r: T):
      {after}
      return %r : T
    }}"""
    for name in (name for name, value in bounds.items() if value == "%n"):
        text = text.replace(f"%{name}", "%n")
    return text.replace("T", type)


def arguments(n=0, type="i32"):
    return [buffer(type, range(100, 116), [16]), n]


def fuse(source, *ns, type="i32"):
    module = assert_same_behaviour(source, FUSE, *(arguments(n, type) for n in ns or [0]))
    assert op_counts(module)["loop_control"] == 1
    return module


@pytest.mark.parametrize(
    ("test", "first", "end"),
    list(
        itertools.product(["slt", "ne", "!eq", "ult", "sle", "!sge"], [True, False], ["11", "%n"])
    ),
)
def test_a_counted_loop_has_no_recurrence_but_its_sum(test, first, end):
    stores = counted(test, f"{STORE}\n{NO_SUM}", first=first, end=end)
    assert bounds_of(fuse(stores, 3, 11)).rec_mii == 1
    assert bounds_of(fuse(counted(test, SUM, first=first, end=end), 3, 11)).rec_mii == 2


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize(
    ("test", "start", "end", "step"),
    [
        ("slt", "2", "11", 4),
        ("slt", "5", "5", 1),
        ("slt", "9", "2", 1),
        ("sgt", "14", "1", -3),
        ("sge", "14", "%n", -1),
        ("ne", "12", "0", -4),
        ("slt", "%n", "11", 2),
        ("slt", "2", "%n", 3),
    ],
)
def test_steps_directions_and_loops_with_no_trips(test, start, end, step, first):
    source = counted(test, f"{STORE}\n{SUM}", first=first, start=start, end=end, step=step)
    fuse(source, 1, 6, 15)


@pytest.mark.parametrize("first", [True, False])
def test_an_index_that_wraps(first):
    fuse(counted("ne", SUM, first=first, start="120", end="-125", type="i8"), type="i8")


def test_the_control_carries_the_loops_own_bounds():
    (control,) = (
        op for op in fuse(counted("slt", SUM, first=True)).walk() if isinstance(op, LoopControlOp)
    )
    assert [constant_of(bound) for bound in control.sources[1:]] == [2, 11, 1]


@pytest.mark.parametrize(("first", "end"), list(itertools.product([True, False], ["11", "%n"])))
@pytest.mark.parametrize(
    ("body", "after"),
    [
        (f"{SUM}\nmemref.store %t, %m[%c0] : memref<16xT>", ""),
        (
            "%t = arith.addi %s, %step : T\n%at = arith.index_cast %s : T to index\n"
            "memref.store %n, %m[%at] : memref<16xT>",
            "",
        ),
        ("%t = arith.addi %s, %n : T", "memref.store %r, %m[%c0] : memref<16xT>"),
        (SUM, "memref.store %i, %m[%c0] : memref<16xT>"),
    ],
)
def test_no_store_fires_in_the_rounds_after_the_loop(body, after, first, end):
    source = counted("slt", body, first=first, end=end, after=after)
    assert simulated_ii(source, FUSE, arguments(11)) <= 3


def test_a_later_loop_starts_once():
    second = """%u = scf.for %j = %zero to %n step %step iter_args(%v = %r) -> (T) : T {
        %w = arith.muli %v, %end : T
        scf.yield %w : T
      }
      memref.store %u, %m[%c0] : memref<16xT>"""
    for first, end in itertools.product([True, False], ["11", "%n"]):
        fuse(counted("slt", "%t = arith.addi %s, %n : T", first=first, end=end, after=second), 0, 4)


@pytest.mark.parametrize("name", ["axpy", "fir", "compact", "guarded_divide", "zero_trips"])
def test_loops_from_c(name):
    args = read_input(KERNELS / name / "input.json")
    source = KERNELS / name / "kernel.ll"
    module = assert_same_behaviour(source, FUSE, args)
    assert op_counts(module)["loop_control"] == 1
    assert bounds_of(module).rec_mii < bounds_of(transform(source, TO_GRAPH)).rec_mii


@pytest.mark.parametrize("name", ["gcd_while", "early_exit", "gemv"])
def test_uncounted_loops_and_nests_are_left_alone(name):
    source = KERNELS / name / "kernel.ll"
    assert str(transform(source, FUSE)) == str(transform(source, TO_GRAPH))
