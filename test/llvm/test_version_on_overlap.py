"""The fast version of a nest runs only if its pointers are apart, and does run when they are."""

import numpy as np
import pytest
from helpers import assert_same_outcome, buffer, transform
from llvm_helpers import count, file

from neura.dialects.context import make_context
from neura.dialects.neura import OVERLAP_TEST
from neura.driver import api
from neura.driver.check import check_program
from neura.driver.summary import summary_of
from neura.execution.interpreter import interpret
from neura.support.errors import NeuraError
from neura.transforms.editing import erase
from neura.transforms.loops.nest_pass import SETTLED
from neura.transforms.manager import run_passes

LENGTH, MIDDLE = 130, 40
SIZES, DISTANCES = ((4, 3), (2, 0)), range(-16, 17)
LOOPS = {
    "window": "for (int i = 0; i < n; i++) a[i] = b[i] + b[i + 2];",
    "backwards": "for (int i = n; i > -m; i--) a[-2 * i] += b[i];",
    "rows": "for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) a[i * m + j] += b[j * n + i];",
    "triangle": "for (int i = 0; i < n; i++) for (int j = i; j < m; j++) a[j - i] += b[i * 3 + j];",
    "square": "for (int i = 0; i < n; i++) a[i * i] += b[i * (i + 1) / 2];",
    "unsigned": "if (n > 0 && m > 0) for (unsigned i = 0; i < n; i++)"
    " for (unsigned j = 0; j < m; j++) a[i * m + j] += b[j + 1];",
    "wide": "for (long i = 0; i < wide; i++) a[i * wide] += b[i + wide];",
    "walk": "for (int *p = a + n; p > a; ) *--p += *b++;",
    "tiles": "for (int t = 0; t < n; t += 2) for (int i = t; i < (t + 2 < n ? t + 2 : n); i++)"
    " a[i] += b[i] + t;",
    "clamp": "for (int i = 0; i < n; i++) { int k = i - 2; a[i] += b[k < 0 ? 0 : k > m ? m : k]; }",
    "ring": "if (m > 0) for (int i = 0; i < n; i++) a[(i + 1) % m] += b[i >> 1];",
    "masked": "for (int i = 0; i < n; i++) a[b[i] & 7]++;",
    "bytes": "for (int i = 0; i < n; i++) ((char *)a)[i + 3] += b[i];",
    "exit": "for (int i = 0; i < 6; i++) { if (b[i] == 1000 + n) break; a[i] += b[i]; }",
    "search": "for (int i = 0; i < n; i++) { if (b[i] == 1000) break; a[i] += b[i]; }",
    "strided": "for (int i = n; i > -m; i -= 3) { if (b[i] == 1000) break; a[i] += b[i]; }",
    "shifted": "for (int i = 0; i < n; i++) for (int k = 0; k < n; k++) a[i] += b[i * 4 + k];",
    "butterfly": "for (int i = 0; i < n; i++) a[i ^ m] += b[(i + 1) & m];",
    "two nests": "for (int i = 0; i < n; i++) a[i] += b[i]; a[-1] = b[-2];"
    " for (int i = 0; i < m; i++) b[2 * i] += a[i + 3];",
}
SOURCE = "void kernel(int n, int m, long wide, int *all, int *a, int *b) {{ {} }}"


def arguments(n, m, distance):
    views = [{"view_of": 3, "offset": MIDDLE + offset} for offset in (0, distance)]
    return [n, m, n, buffer("i32", range(1, LENGTH + 1)), *views]


def without_fallback(module):
    """Only the fast version, with restrict arguments: a run stops if they do overlap."""
    module = module.clone()
    for test in [op for op in module.walk() if OVERLAP_TEST in op.attributes]:
        assert not test.results
        for op in reversed(list(test.regions[1].block.ops)[:-1]):
            erase(op)
    run_passes(make_context(), module, "--version-on-overlap=assume-no-overlap")
    return module


@pytest.fixture(scope="module")
def all_loops(tmp_path_factory):
    """One run of clang serves them all."""
    functions = (SOURCE.format(text).replace("kernel", name_of(k)) for k, text in LOOPS.items())
    path = file(tmp_path_factory.mktemp("loops"), "\n".join(functions), ".c")
    return transform(path)


def name_of(kind):
    return kind.replace(" ", "_") + "_loop"


@pytest.mark.parametrize("kind", LOOPS)
def test_the_ranges_hold_every_access(all_loops, kind):
    before = all_loops.clone()
    run_passes(make_context(), before, f"--select-function=function={name_of(kind)}")
    run_passes(make_context(), after := before.clone(), "--run-stages=last=loops")
    assert count(after, "neura.disjoint") >= 1
    fast = without_fallback(after)
    for n, m in ((5, 3), (0, 3), (4, -1)):
        for distance in (1, 60):
            wanted = interpret(before, args := arguments(n, m, distance))
            assert_same_outcome(interpret(after, args), wanted)
    args = arguments(5, 3, 60)
    assert_same_outcome(interpret(fast, args), interpret(before, args))
    for n, m in SIZES:
        for distance in DISTANCES:
            interpret(fast, arguments(n, m, distance))


def loops_of(folder, text, cflags=""):
    return api.load(file(folder, text, ".c"), cflags=cflags).lower(stop_after="loops").ir


def test_ranges_that_only_touch_are_apart(tmp_path):
    fast = without_fallback(loops_of(tmp_path, SOURCE.format(LOOPS["window"])))
    untouched = list(range(1, LENGTH + 1))
    runs = {d: list(interpret(fast, arguments(5, 0, d)).args[3]["data"]) for d in range(-8, 7)}
    assert [d for d, data in runs.items() if data != untouched] == [-8, -7, 5, 6]


def test_a_range_that_wraps_takes_the_safe_version(tmp_path):
    """With a stride of 2**62 elements, the end of `b`'s range would come out at its start."""
    text = (
        "for (long i = 0; i < 5; i++) { a[i] += 1; if (i < n) a[i] += b[(unsigned long)i * wide]; }"
    )
    fast = without_fallback(loops_of(tmp_path, SOURCE.format(text)))
    for stride, runs in ((1, True), (2**60, False), (2**62, False), (-(2**63), False)):
        args = arguments(1, 0, 60)
        args[2] = stride
        assert (list(interpret(fast, args).args[3]["data"]) != args[3]["data"]) == runs


SCATTER = "void kernel(int n, {} *at, float *sums) {{ while (n--) sums[at[n]] += 1; }}"


@pytest.mark.parametrize(
    ("type", "cflags", "tests"),
    [
        ("int", "", 0),
        ("int", "-fno-strict-aliasing", 1),
        ("int __attribute__((may_alias)) typedef any; any", "", 1),
    ],
)
def test_types_tell_where_ranges_do_not(tmp_path, type, cflags, tests):
    declaration, _, type = type.rpartition(";")
    module = loops_of(tmp_path, f"{declaration};" + SCATTER.format(type), cflags)
    assert count(module, "neura.disjoint") == 1
    assert (count(module, "neura.separate_buffers"), count(module, "affine.for")) == (
        tests,
        1 + tests,
    )


def test_char_may_be_any_type(tmp_path):
    text = "void kernel(int n, char *c, int *at) { for (int i = 0; i < n; i++) c[at[i]]++; }"
    assert count(loops_of(tmp_path, text), "neura.separate_buffers") == 1


def test_pointers_with_no_range_are_apart_only_in_different_buffers(tmp_path):
    """`b` is counted from 1, so it points before the buffer that it shares with `a`."""
    loop = "b -= m; for (int i = 0; i < n; i++) a[b[i + m] & wide]++;"
    fast = without_fallback(loops_of(tmp_path, SOURCE.format(loop)))
    data, first = buffer("i32", range(8)), {"view_of": 3, "offset": 0}
    assert interpret(fast, [4, 1, 7, data, first, first]).args[3] == data
    assert interpret(fast, [4, 1, 7, data, first, data]).args[3] != data


WALK = """int kernel(int n, const int *start, const int *target, int *seen) {
  int found = 0;
  for (int v = 0; v < n; v++)
    for (int e = start[v]; e < start[v + 1]; e++)
      if (!seen[target[e]]) seen[target[e]] = ++found;
  return found;
}"""


def test_a_loaded_bound_gives_a_counted_loop_where_no_store_changes_it(tmp_path):
    source = api.load(file(tmp_path, WALK, ".c"))
    loops = source.lower(stop_after="loops").ir
    assert (count(loops, "affine.for"), count(loops, "scf.execute_region")) == (3, 1)
    start, target = buffer("i32", [0, 2, 0, 5, 0, 0]), buffer("i32", [2, 4, 1, 5, 4, 3])
    program = source.compile().program
    for seen in (buffer("i32", [0] * 6), {"view_of": 1, "offset": 0}):
        args = [3, start, target, seen]
        assert_same_outcome(program.simulate(args), interpret(source.ir, args))


def test_members_of_one_struct_get_a_tuned_version_that_knows_their_types(tmp_path):
    text = """void kernel(const int *at, const float *x, float *y, int *hits) {
      for (int i = 0; i < 32; i++) { y[i] = x[at[i]] + 1; hits[i] = i; } }"""
    source = api.load(file(tmp_path, text, ".c"))
    (test,) = (
        op for op in source.lower(stop_after="loops").ir.walk() if OVERLAP_TEST in op.attributes
    )
    assert [count(region, "neura.disjoint") for region in test.regions] == [1, 1]
    assert not any(SETTLED in op.attributes for op in test.walk())
    program = source.compile(effort="low").program
    whole = buffer("i32", [*(5 * i % 32 for i in range(32)), *range(0x3F800000, 0x3F800060)])
    for y in (64, 32, 33):
        args = [whole, *({"view_of": 0, "offset": offset} for offset in (32, y, 96))]
        assert_same_outcome(program.simulate(args), interpret(source.ir, args))


def test_a_global_is_compared_whole(tmp_path):
    text = "int bins[9]; void kernel(int n, int *at) { for (int i = 0; i < n; i++) bins[at[i]]++; }"
    module = api.load(file(tmp_path, text, ".c"))
    compiled = module.compile()
    assert "only for pointers that may overlap" in "\n".join(summary_of(compiled.program))
    report = "\n".join(check_program(module, compiled.program).lines())
    assert "not checked, since no input made it fire" in report


def test_an_argument_that_points_into_a_global(tmp_path):
    text = """int g[9];
    __attribute__((noinline)) static int *inside(int k) { return g + k; }
    int *volatile hidden;
    void kernel(int k) {
      hidden = inside(k);
      int *p = hidden;
      for (int i = 0; i < 6; i++) p[i] = g[i] + g[i + 1] + 1;
    }"""
    module = api.load(file(tmp_path, text, ".c"))
    compiled = module.compile()
    for k in range(4):
        assert_same_outcome(compiled.program.simulate([k]), interpret(module.ir, [k]))


PRODUCT = """void kernel(int *%s c, int *%s a, int *%s b) {
  for (int k = 0; k < 64; k++) *c += a[k] * b[k];
}"""


def test_plain_pointers_are_as_fast_as_restrict(tmp_path):
    args = [buffer("i32", range(size)) for size in (1, 64, 64)]
    restricted = api.load(file(tmp_path, PRODUCT % (("restrict",) * 3), ".c")).compile()
    plain = api.load(file(tmp_path, PRODUCT % ("", "", ""), ".c"))
    tested, assumed = plain.compile(), plain.compile(assume_no_overlap=True)
    least = restricted.program.simulate(args).cycles
    assert tested.program.simulate(args).cycles <= least + 20
    assert assumed.program.simulate(args).cycles <= least + 2
    assert "not checked" not in "\n".join(check_program(plain, tested.program).lines())
    check_program(plain, assumed.program)
    data = np.arange(64, dtype=np.int32)
    args = data[9:], data, data
    assert tested.simulate(*args).args[1].tolist() == plain.interpret(*args).args[1].tolist()
    with pytest.raises(NeuraError, match="overlap, which a restrict argument"):
        assumed.simulate(*args)


@pytest.mark.parametrize("options", [{}, {"optimize": False}], ids=["tuned", "whole"])
def test_versions_survive_printing(tmp_path, options):
    source = api.load(file(tmp_path, SOURCE.format(LOOPS["window"]), ".c"))
    text = str(source.lower(stop_after="loops"))
    program = api.load(file(tmp_path, text, ".mlir")).compile(**options).program
    for distance in (-1, 1, 60):
        args = arguments(9, 0, distance)
        assert_same_outcome(program.simulate(args), interpret(source.ir, args))


def test_a_nest_with_no_ranges_leaves_its_neighbour_the_test(tmp_path):
    text = "for (int i = 0; i < 9; i++) a[i] += b[i]; for (int i = 0; i < 9; i++) a[b[i]]++;"
    module = loops_of(tmp_path, SOURCE.format(text))
    assert (count(module, "neura.disjoint"), count(module, "neura.separate_buffers")) == (2, 1)


def test_neighbouring_nests_are_fused(tmp_path):
    text = """void kernel(int *a, int *t, int *b) {
      for (int i = 0; i < 64; i++) t[i] = a[i] * 3;
      for (int i = 0; i < 64; i++) b[i] = t[i] + 1;
    }"""
    module = api.load(file(tmp_path, text, ".c")).lower(stop_after="tasks").ir
    (test,) = (op for op in module.walk() if OVERLAP_TEST in op.attributes)
    assert [count(region, "taskflow.task") for region in test.regions] == [1, 2]
