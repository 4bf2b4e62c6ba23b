"""Under a tight limit a program still compiles, and gives what its source gives.

Code generation refuses whatever breaks a limit, so each simulation here is of code that keeps it.
"""

import json
from dataclasses import replace

import pytest
from array_helpers import TO_GRAPH, loop, loop_arguments, op_counts, yaml_file
from helpers import (
    KERNELS,
    assert_same_behaviour,
    assert_same_outcome,
    buffer,
    run,
    source_of,
    transform,
)

from neura.driver import api
from neura.execution.comparison import ROUNDING_TOLERANCE
from neura.execution.data import Outcome
from neura.support.errors import NeuraError
from neura.target.architecture import load_array
from neura.target.hardware import InstructionLimits

LEGALIZE = "--legalize-instructions"


def limited(**limits):
    return replace(load_array(), limits=InstructionLimits(**limits))


def file_with(folder, keys, more=""):
    return yaml_file(folder, f"per_cgra_defaults: {{instruction: {{{keys}}}}}\n{more}")


def configurations(source, args, array, **options):
    """Compiles, and checks the simulation."""
    program = api.parse(source, array=array).compile(effort="low", **options).program
    assert_same_outcome(program.simulate(args), run(source, args))
    return [wiring.config for wiring in program.kernels.values()]


@pytest.mark.parametrize(
    "units", ["all", "[add, mul, grant, phi, cmp, logic, return, type_conv, fadd, mem]"]
)
@pytest.mark.parametrize(
    ("type", "literal"),
    [
        *(("i32", n) for n in (8, -9, 2**31 - 1, -(2**31), 0x12345678)),
        *(("i64", n) for n in (2**63 - 1, 1 << 40, -0x0123456789ABCDEF)),
        *(("f32", x) for x in ("-0.0", "0.1")),
        ("f64", "-1.0e-300"),
    ],
)
def test_a_wide_literal_is_built_from_narrow_ones(tmp_path, type, literal, units):
    add = "addf" if type.startswith("f") else "addi"
    source = loop(f"%w = arith.constant {literal}; %y = arith.{add} %x, %w", type)
    array = file_with(tmp_path, "literal_bits: 4", f"tile_defaults: {{fu_types: {units}}}")
    module = assert_same_behaviour(
        source, f"{TO_GRAPH} {LEGALIZE}", loop_arguments(type), array=array
    )
    assert op_counts(module)["shl" if units == "all" else "mul"]


def test_a_kernel_takes_a_wide_literal_as_an_argument():
    source = loop("%w = arith.constant 305419896; %y = arith.addi %x, %w")
    (free,) = configurations(source, loop_arguments(), limited(literal_bits=32))
    (tight,) = configurations(source, loop_arguments(), limited(literal_bits=8))
    assert len(tight.arguments) == len(free.arguments) + 1
    assert tight.ii == free.ii


GRAPH = """
func.func @kernel(%k: i32) -> (i32, i32, i32, i32)
    attributes {accelerator = "neura", dataflow_mode = "predicate"} {
  %r = neura.reserve : !neura.data<i32, i1>
  %i = neura.phi_start %r {lhs_value = 1000 : i32} : !neura.data<i32, i1> -> !neura.data<i32, i1>
  %n = "neura.add"(%i) {rhs_value = 1 : i32} : (!neura.data<i32, i1>) -> !neura.data<i32, i1>
  neura.ctrl_mov %n -> %r : !neura.data<i32, i1> !neura.data<i32, i1>
  %c = "neura.icmp"(%i) <{cmpType = "sge"}> {rhs_value = "%arg0"} : (D) -> !neura.data<i1, i1>
  %g = neura.grant_predicate %n, %c : D, !neura.data<i1, i1> -> D
  %p = "neura.phi"(%g, %g, %g, %g, %i) : (D, D, D, D, D) -> D
  neura.return_value %i, %p, %n, %g : D, D, D, D
  neura.yield
}""".replace("D", "!neura.data<i32, i1>")


def test_phis_and_returns_are_split(tmp_path):
    array = file_with(tmp_path, "operands: 3, literal_bits: 8")
    counts = op_counts(assert_same_behaviour(GRAPH, LEGALIZE, [1003], [0], array=array))
    assert (counts["phi"], counts["return_value"], counts["grant_once"]) == (2, 2, 1)
    configurations(GRAPH, [1003], array)


def test_what_cannot_fit_is_refused_with_its_line_and_key():
    message = r"<string>:2:1: error: the kernel gives 4 results, but instruction.results is 3"
    with pytest.raises(NeuraError, match=message):
        api.parse(GRAPH, array=limited(results=3)).compile()


def test_a_mapping_for_a_roomier_array_is_refused(tmp_path):
    mapped = str(api.parse(GRAPH).lower())
    array = file_with(tmp_path, "literal_bits: 8")
    for flag in ("--verify-mapping", f"--generate-code=output-dir={tmp_path}"):
        with pytest.raises(
            NeuraError, match=r"literal of 11 bits, but instruction.literal_bits is 8"
        ):
            transform(mapped, flag, array)


def _chain(count):
    """Each of `count` sums is stepped by an argument of its own and by the sum before it."""
    numbers = range(count)
    types = ", ".join(["i32"] * count)
    body = "\n".join(
        f"%m{k} = arith.xori {f'%s{k - 1}' if k else '%x'}, %k{k} : i32\n"
        f"%t{k} = arith.addi %s{k}, %m{k} : i32"
        for k in numbers
    )
    return f"""
    func.func @kernel(%a: memref<8xi32>, %n: index, {", ".join(f"%k{k}: i32" for k in numbers)})
        -> ({types}) {{
      %seven = arith.constant 7 : i32
      %r:{count} = affine.for %i = 0 to %n
          iter_args({", ".join(f"%s{k} = %seven" for k in numbers)}) -> ({types}) {{
        %x = affine.load %a[%i] : memref<8xi32>
        {body}
        affine.yield {", ".join(f"%t{k}" for k in numbers)} : {types}
      }}
      return {", ".join(f"%r#{k}" for k in numbers)} : {types}
    }}"""


@pytest.mark.parametrize("counters", [None, 0])
@pytest.mark.parametrize("trips", [0, 7])
def test_arguments_and_results_pass_through_memory(counters, trips):
    args = [buffer("i32", range(3, 11), [8]), trips, 1, 20, 300, 4000, 50000]
    array = limited(arguments=4, results=2, counters=counters)
    (config,) = configurations(_chain(5), args, array, skip=("tune-loops",))
    assert (len(config.arguments), config.result_count) == (4, 2)


def test_a_fused_op_is_made_only_if_it_fits(tmp_path):
    source = loop("%p = arith.muli %x, %two; %y = arith.addi %p, %three")
    fusion = "tile_defaults: {fu_types: [all, complex]}\nfusion: {patterns: [{ops: [mul, add]}]}"
    for literals, fused in ((2, 1), (1, 0)):
        array = file_with(tmp_path, f"literals: {literals}", fusion)
        assert (
            op_counts(transform(source, f"{TO_GRAPH} --fuse-classes", array))["fused_op"] == fused
        )


TIGHT = {"operands": 3, "literals": 1, "literal_bits": 6, "argument_slots": 1, "arguments": 5}
TIGHT |= {"results": 1, "indices": 1, "stride_bits": 4, "offset_bits": 0, "counters": 1}


@pytest.mark.parametrize(
    ("kernel", "limits"),
    [
        *((kernel, TIGHT) for kernel in ("crc32", "biquad", "switch_table", "heat1d")),
        ("matmul", {"counters": 2, "indices": 1, "stride_bits": 2, "offset_bits": 3}),
    ],
)
def test_benchmark_kernels(kernel, limits):
    module = api.load(source_of(kernel), array=limited(**limits))
    program = module.compile(effort="low", unroll=2).program
    given, wanted = (
        json.loads((KERNELS / kernel / n).read_text()) for n in ("input.json", "expected.json")
    )
    assert_same_outcome(program.simulate(given["args"]), Outcome(**wanted), ROUNDING_TOLERANCE)
