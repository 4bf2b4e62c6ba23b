"""--split-vectors: divisions in parts, and scalar code where no tile runs vectors."""

import pytest
from array_helpers import FLATTEN, TO_NEURA, op_counts, param_file, simulated_ii
from helpers import assert_same_behaviour, buffer, transform

from neura.dialects.neura import payload_type
from neura.dialects.printer import print_module
from neura.support.errors import NeuraError

SPLIT = f"{TO_NEURA} --split-vectors"
ARGS = [
    buffer("i32", [100, -7, 2**31 - 1, 0, 55, -1000, 13, 8]),
    buffer("i32", [3, 2, -5, 9, 55, 7, -1, 1]),
    2,
]


def program(body: str) -> str:
    """Two trips over the vectors `%x` and `%z`, with a carried `%s`, whose next value is `%y`."""
    return f"""
    func.func @kernel(%a: !llvm.ptr, %b: !llvm.ptr, %k: i32) -> i32 {{
      %c0 = arith.constant 0 : i64
      %c4 = arith.constant 4 : i64
      %c8 = arith.constant 8 : i64
      %one = arith.constant 1 : i32
      %ramp = arith.constant dense<[1, 2, 3, 4]> : V
      cf.br ^loop(%c0, %ramp : i64, V)
    ^loop(%i: i64, %s: V):
      %p = llvm.getelementptr %a[%i] : (!llvm.ptr, i64) -> !llvm.ptr, i32
      %q = llvm.getelementptr %b[%i] : (!llvm.ptr, i64) -> !llvm.ptr, i32
      %x = llvm.load %p : !llvm.ptr -> V
      %z = llvm.load %q : !llvm.ptr -> V
      {body}
      llvm.store %y, %p : V, !llvm.ptr
      %next = arith.addi %i, %c4 : i64
      %more = arith.cmpi slt, %next, %c8 : i64
      cf.cond_br %more, ^loop(%next, %y : i64, V), ^end
    ^end:
      %sum = "llvm.intr.vector.reduce.add"(%y) : (V) -> i32
      return %sum : i32
    }}""".replace("V", "vector<4xi32>")


DIVISION = program("%y = llvm.sdiv %x, %z : V")


def types_of(module, name):
    return [str(payload_type(op.results[0].type)) for op in module.walk() if op.name == name]


@pytest.mark.parametrize(
    ("factor", "type"), [(1, "vector<4xi32>"), (2, "vector<2xi32>"), (4, "i32")]
)
def test_a_division_splits_by_the_factor(tmp_path, factor, type):
    array = param_file(tmp_path, vectorizationMode="all", vectorFactorForIdiv=factor)
    module = assert_same_behaviour(DIVISION, SPLIT, ARGS, array=array)
    assert types_of(module, "neura.div") == [type] * factor
    assert types_of(module, "neura.load") == ["vector<4xi32>"] * 2
    assert simulated_ii(DIVISION, f"{SPLIT} {FLATTEN}", ARGS, array) <= 6


def test_a_factor_must_divide_the_width(tmp_path):
    array = param_file(tmp_path, vectorizationMode="all", vectorFactorForIdiv=3)
    message = r"test.mlir:14:\d+: error: a division of 4 lanes cannot be split into 3 equal parts"
    with pytest.raises(NeuraError, match=message):
        transform(DIVISION, SPLIT, array)


def test_a_division_is_scalar_where_no_vector_tile_divides(tmp_path):
    array = param_file(tmp_path, vectorizationMode="interleaved", additionalFunc={"div": [1, 3]})
    module = assert_same_behaviour(DIVISION, SPLIT, ARGS, array=array)
    assert types_of(module, "neura.div") == ["i32"] * 4


def test_the_parts_of_one_division_feed_the_next_directly(tmp_path):
    array = param_file(tmp_path, vectorizationMode="all", vectorFactorForIdiv=2)
    source = program("%u = llvm.udiv %x, %z : V\n%y = llvm.srem %u, %ramp : V")
    counts = op_counts(assert_same_behaviour(source, SPLIT, ARGS, array=array))
    assert (counts["vector.slice"], counts["vector.concat"]) == (4, 1)


@pytest.mark.parametrize(
    "body",
    [
        "%u = llvm.mul %x, %z : V\n%y = llvm.add %s, %u : V",
        '%c = llvm.icmp "slt" %x, %z : V\n%y = llvm.select %c, %x, %s : vector<4xi1>, V',
        '%c = llvm.icmp "slt" %i, %c4 : i64\n%y = llvm.select %c, %x, %s : i1, V',
        "%e = llvm.extractelement %x[%one : i32] : V\n%y = llvm.insertelement %e, %s[%k : i32] : V",
        "%e = llvm.extractelement %x[%k : i32] : V\n%y = llvm.insertelement %e, %s[%one : i32] : V",
        "%f = llvm.sitofp %z : V to vector<4xf32>\n%g = llvm.fmul %f, %f : vector<4xf32>\n"
        "%y = llvm.bitcast %g : vector<4xf32> to V",
        "%w = llvm.bitcast %x : V to vector<2xi64>\n%u = llvm.add %w, %w : vector<2xi64>\n"
        "%y = llvm.bitcast %u : vector<2xi64> to V",
        '%c = llvm.icmp "slt" %x, %z : V\n%m = llvm.bitcast %c : vector<4xi1> to i4\n'
        "%e = llvm.zext %m : i4 to i32\n%y = llvm.insertelement %e, %s[%one : i32] : V",
    ],
)
def test_with_no_vector_tiles_no_vector_is_left(tmp_path, body):
    lowered = print_module(transform(program(body), TO_NEURA))  # for an array with vector tiles
    assert "vector" in lowered
    passes, array = f"--split-vectors {FLATTEN}", param_file(tmp_path)
    module = assert_same_behaviour(lowered, passes, ARGS, array=array, tested="--split-vectors")
    assert "vector" not in str(module)
