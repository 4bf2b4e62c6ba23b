"""`neura compile`: right results on every benchmark kernel, and the choices users can force."""

import json

import pytest
from helpers import KERNELS, ROOT, assert_same_outcome, buffer

from neura.dialects.placement import mapping_info_of
from neura.driver import api
from neura.driver.check import check_program
from neura.driver.summary import summary_of
from neura.execution.comparison import ROUNDING_TOLERANCE
from neura.execution.data import Outcome
from neura.execution.interpreter import interpret
from neura.support.errors import NeuraError
from neura.target.architecture import parse_array
from neura.tools.cli import main

ARRAY = "ideal4x4"


def source_of(name):
    folder = KERNELS / name
    return folder / "kernel.ll" if (folder / "kernel.ll").exists() else folder / "kernel.mlir"


def compile_and_run(name, array=ARRAY, **options):
    """The program and its cycles, once its instructions have given the native result."""
    program = api.load(source_of(name), array=array).compile(**options).program
    args = json.loads((KERNELS / name / "input.json").read_text())["args"]
    native = Outcome(**json.loads((KERNELS / name / "expected.json").read_text()))
    outcome = program.simulate(args)
    assert_same_outcome(outcome, native, ROUNDING_TOLERANCE)
    assert_same_outcome(interpret(program.mapped, args), outcome)
    return program, outcome.cycles


def checked(module, **options):
    program = module.compile(**options).program
    return program, check_program(module, program).cycles


def small_array(columns, ctrl_mem_items):
    text = f"per_cgra_defaults: {{rows: 2, columns: {columns}, ctrl_mem_items: {ctrl_mem_items}}}"
    return parse_array(text)


@pytest.mark.parametrize("optimize", [True, False], ids=["default", "O0"])
@pytest.mark.parametrize("name", sorted(folder.name for folder in KERNELS.iterdir()))
def test_benchmark_kernels_give_their_native_results(name, optimize):
    compile_and_run(name, optimize=optimize, effort="low")


@pytest.mark.parametrize(
    ("name", "iterations", "most_per_iteration"),
    [("relu", 512, 0.5), ("gemv", 768, 0.5), ("jacobi2d", 400, 1.5), ("compact", 400, 1.5)],
)
def test_loops_are_unrolled_to_fill_the_array(name, iterations, most_per_iteration):
    assert compile_and_run(name)[1] <= iterations * most_per_iteration


@pytest.mark.parametrize("name", ["axpy", "gemv", "dtw", "triangular_solve"])
def test_a_forced_unroll_factor_is_used_and_right(name):
    program, _ = compile_and_run(name, unroll=3)
    assert "unrolled by 3" in list(summary_of(program))[1]


FLOAT_SUM = """func.func @sum(%x: memref<96xf32>, %start: f32) -> f32 {
  %total = affine.for %i = 0 to 96 iter_args(%sum = %start) -> (f32) {
    %v = affine.load %x[%i] : memref<96xf32>
    %next = arith.addf %sum, %v : f32
    affine.yield %next : f32
  }
  return %total : f32
}"""


def test_floats_keep_their_order_unless_fast_math_is_asked_for():
    module, args = api.parse(FLOAT_SUM), [buffer("f32", [1.0] * 96, [96]), 2.0**24]
    strict, fast = (module.compile(fast_math=f).program.simulate(args) for f in (False, True))
    assert strict.results == [2.0**24]  # each 1.0 alone is rounded away
    assert fast.results[0] > 2.0**24
    assert fast.cycles < strict.cycles


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("histogram", "the store to bins at line 2 may feed the next iteration's load"),
        ("overlap", "): dst and src may overlap, so their accesses stay in order"),
        ("gcd_while", "each iteration waits for the last one's"),
    ],
)
def test_the_summary_says_what_limits_the_ii(name, reason):
    program = api.load(KERNELS / name / "kernel.c", array=ARRAY).compile().program
    assert reason in "\n".join(summary_of(program))


def long_loop(steps, feeds_back):
    """A loop with a long chain of ops, which starts from the last iteration or from memory."""
    lines = [f"%v0 = arith.addi %loaded, {'%last' if feeds_back else '%k'} : i32"]
    for n in range(steps):
        op = ("muli", "xori", "subi")[n % 3]
        lines.append(f"%v{n + 1} = arith.{op} %v{n}, {'%k' if n % 2 else '%loaded'} : i32")
    body = "\n".join(lines)
    return f"""func.func @f(%a: memref<9xi32>, %b: memref<9xi32>, %k: i32) -> i32 {{
      %r = affine.for %i = 1 to 9 iter_args(%last = %k) -> (i32) {{
        %loaded = affine.load %a[%i] : memref<9xi32>
        {body}
        affine.store %v{steps}, %b[%i] : memref<9xi32>
        affine.yield %v{steps} : i32
      }}
      return %r : i32
    }}"""


@pytest.mark.parametrize("feeds_back", [False, True], ids=["distributed", "in pieces"])
def test_a_loop_too_big_for_the_control_memory_is_split(feeds_back):
    module = api.parse(long_loop(40, feeds_back), array=small_array(2, 6))
    program, _ = checked(module)
    assert len(program.names) > 1
    assert all(mapping_info_of(unit).ii <= 6 for unit in program.names)
    has_counters = any(op.name == "neura.counter" for op in program.mapped.walk())
    assert has_counters is not feeds_back
    with pytest.raises(NeuraError, match=r"exceeds ctrl_mem_items \(6\)"):
        module.compile(optimize=False)


def test_an_address_keeps_its_object_through_the_parts_of_a_distributed_op(tmp_path):
    (source := tmp_path / "kernel.c").write_text(
        "void kernel(int *restrict a, int *restrict b) {"
        "  for (int i = 0; i < 8; i++) b[a[i] & 7] = a[i] * i * i; }"
    )
    array = parse_array(
        "tile_defaults: {fu_types: [add, mul, logic, cmp, type_conv, phi, grant, return, mem]}\n"
        "multi_cycle: {strategy: distributed, latencies: {gep: 2, mul: 3}}"
    )
    program = api.load(source, array=array).compile(unroll=1, effort="low").program
    _, b = program.simulate([buffer("i32", list(range(8))), buffer("i32", [0] * 8)]).args
    assert b["data"] == [i**3 for i in range(8)]


@pytest.mark.parametrize("name", ["sibling_loops", "conv3x3"])
def test_nests_are_split_on_a_small_array(name):
    compile_and_run(name, array=small_array(2, 3), effort="low")


def test_a_recurrence_longer_than_the_control_memory_is_left_to_the_host():
    program, _ = compile_and_run("gcd_while", array=small_array(2, 3))
    assert "too big for one configuration" in "".join(summary_of(program))


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("members", ["long a; double b, c[0]", "float a, b, c[1]"])
def test_a_struct_that_is_returned_in_registers(members, optimize, tmp_path):
    (source := tmp_path / "kernel.c").write_text(
        f"struct s {{ {members}; }};\n"
        "struct s kernel(const int *x) {\n"
        "  struct s r = {1, 2};\n"
        "  for (int i = 0; i < 9; i++) { if (x[i] == 77) return r; r.a += x[i]; r.b -= x[i]; }\n"
        "  return r;\n"
        "}"
    )
    program, _ = checked(api.load(source), optimize=optimize, effort="low")
    wanted = [4, -1] if "long" in members else [[4, -1], 0]
    assert program.simulate([buffer("i32", [1, 2, 77])]).results == [wanted]


@pytest.mark.parametrize("guard", ["", "if (a[0] != 5)"])
def test_a_loop_that_only_a_failed_assertion_ends(guard, tmp_path):
    (source := tmp_path / "kernel.c").write_text(
        "#include <assert.h>\n"
        "void kernel(int *a) {\n"
        f"  {guard} for (int i = 0;; i++) {{\n"
        "    assert(a[i] != 7);\n"
        "    a[i]++;\n"
        "  }\n"
        "}"
    )
    with pytest.raises(NeuraError, match=r"kernel\.c:4:.*a\[i\] != 7"):
        api.load(source).compile(effort="low").program.simulate([buffer("i32", [1, 2, 3, 7])])


LOOKUPS = " + ".join(f"lut[p[i + {3 * k}]]" for k in range(20))
LONG_ONLY_IN_OUR_FORM = {
    "pointers that may overlap": (
        "void kernel(const unsigned char *p, const int *lut, int *out) {\n"
        f"  for (int i = 0; i < 64; i++) out[i] = {LOOKUPS};\n"
        "}"
    ),
    "an expanded function": (
        "double kernel(const double *x) {\n"
        "  double s = 1;\n"
        "  for (int i = 0; i < 9; i++) s = __builtin_sqrt(s + x[i] * x[i]);\n"
        "  return s;\n"
        "}"
    ),
}


@pytest.mark.parametrize("cause", LONG_ONLY_IN_OUR_FORM)
def test_a_recurrence_that_the_source_does_not_have_is_left_to_the_host(cause, tmp_path):
    (source := tmp_path / "kernel.c").write_text(LONG_ONLY_IN_OUR_FORM[cause])
    program, _ = checked(api.load(source), effort="low")
    assert "launched in each iteration" in "".join(summary_of(program))


@pytest.mark.parametrize("passes", ["", "--taskflow-conversion"], ids=["phis", "counters"])
def test_a_graph_that_comes_with_no_tokens_gets_them(passes):
    source = api.load(source_of("histogram"), array=ARRAY)
    raised = source.run_passes("--legalize-llvm --raise-to-affine") if passes else source
    text = str(raised.run_passes(f"{passes} --lower-to-data-flow"))
    graph = api.parse(text, array=ARRAY)
    for op in [op for op in graph.ir.walk() if op.name == "neura.order"]:
        op.detach()
        op.erase()
    args = [buffer("i32", [7] * 400), buffer("i32", [0] * 5)]
    assert graph.compile().program.simulate(args).args[1]["data"] == [400, 0, 0, 0, 0]


def test_a_function_that_is_marked_for_the_array_is_optimized_too():
    marked = api.load(source_of("dot"), array=ARRAY).run_passes("--assign-accelerator")
    assert checked(marked)[1] < 512


def test_a_typical_size_steers_the_choice():
    guessed, told = (compile_and_run("gemm", typical_size=size)[1] for size in (None, 12))
    assert told < guessed


@pytest.mark.parametrize(
    ("factor", "message"), [(100, "exceeds ctrl_mem_items"), (20_000, "cannot fit the array's")]
)
def test_a_forced_factor_that_cannot_fit_is_refused(factor, message):
    with pytest.raises(NeuraError, match=message):
        compile_and_run("axpy", unroll=factor)


@pytest.mark.parametrize(("name", "most"), [("dtw", 1), ("histogram", 2), ("spmv_coo", 2)])
def test_recurrences_are_hidden(name, most):
    """Each has about 400 iterations, and a recurrence of 3 cycles as it is written."""
    assert compile_and_run(name)[1] < most * 400


def test_an_address_wraps_at_64_bits():
    module = api.parse("""func.func @f(%p: !llvm.ptr, %far: i64) -> i32 {
      %q = llvm.getelementptr %p[%far] : (!llvm.ptr, i64) -> !llvm.ptr, i32
      %v = llvm.load %q : !llvm.ptr -> i32
      return %v : i32
    }""")
    assert module.compile().program.simulate([buffer("i32", [5, 6]), 2**62 + 1]).results == [6]


def test_loops_run_as_ordinary_ops_where_no_tile_counts():
    units = "[add, mul, logic, cmp, sel, type_conv, shift, grant, phi, constant, return, mem]"
    program, _ = compile_and_run("gemv", array=parse_array(f"tile_defaults: {{fu_types: {units}}}"))
    assert not any(op.name == "neura.counter" for op in program.mapped.walk())


def test_a_function_with_no_loop_still_runs_on_the_array():
    source = """func.func @f(%a: i32, %b: i32) -> (i32, i32) {
      %p = arith.muli %a, %b : i32
      %d = arith.subi %p, %a : i32
      return %p, %d : i32, i32
    }"""
    program = api.parse(source).compile().program
    assert len(program.kernels) == 1
    assert program.simulate([6, 7]).results == [42, 36]


def test_a_missing_unit_is_named():
    module = api.load(source_of("fir"), array=parse_array("tile_defaults: {fu_types: [add]}"))
    with pytest.raises(NeuraError, match=r"kernel.ll:\d+:\d+: error: no tile can run"):
        module.compile()


def test_the_command_checks_and_writes_the_same_folder_every_time(tmp_path, capsys):
    for name in ("first", "second"):
        example = str(ROOT / "examples" / "gemv.mlir")
        assert main(["compile", example, "--check", "-o", str(tmp_path / name)]) == 0
        assert "same results as the source" in capsys.readouterr().out
    for file in (tmp_path / "first").rglob("*.*"):
        twin = tmp_path / "second" / file.relative_to(tmp_path / "first")
        assert file.read_bytes() == twin.read_bytes()


def test_the_check_notices_a_wrong_program():
    module = api.parse(FLOAT_SUM)
    other = api.parse(FLOAT_SUM.replace("addf", "subf")).compile().program
    with pytest.raises(NeuraError, match=r"disagree: results\[0\] is"):
        check_program(module, other)
