"""stock.mlir is what mlir-opt 20 prints, so it must print back unchanged."""

import random
import re
import struct
from pathlib import Path

import pytest
from helpers import buffer, run, transform
from xdsl.dialects.builtin import f32, f64

from neura.dialects import parser
from neura.dialects.float_text import float_text
from neura.dialects.printer import print_module
from neura.support.errors import NeuraError
from neura.support.limits import MAX_NESTING

PARTS = [
    f"{part.strip()}\n"
    for part in (Path(__file__).parent / "stock.mlir").read_text("utf-8").split("// -----")
]


def error_of(text):
    with pytest.raises(NeuraError) as raised:
        transform(text)
    return str(raised.value).removeprefix("test.mlir:")


def in_function(body):
    return f"func.func @f(%c: i1, %n: index, %m: memref<4xi32>) {{\n{body}\nreturn\n}}"


@pytest.mark.parametrize("text", PARTS, ids=range(len(PARTS)))
def test_prints_back_unchanged_also_by_way_of_the_generic_form(text):
    module = transform(text)
    assert print_module(module) == text
    assert print_module(transform(print_module(module, generic=True))) == text


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        ("(d0 + 1) * 2 - 3 + s0", "(d0 + 1) * 2 + s0 - 3"),
        ("1 + d0 + d0", "d0 * 2 + 1"),
        ("s0 + 3 * d0 * 1 + 0", "d0 * 3 + s0"),
        ("(d0 * 4) floordiv 2 + (d0 * 4) mod 2", "d0 * 2"),
        ("-7 floordiv 2 + -7 mod 2 + -7 ceildiv 2", "-6"),
    ],
)
def test_affine_expressions_are_simplified_as_in_mlir(written, printed):
    text = f"module attributes {{a.b = affine_map<(d0)[s0] -> ({written})>}} {{}}"
    assert f"-> ({printed})>" in print_module(transform(text))


def test_every_bit_of_a_float_is_printed():
    seeded = random.Random(0)
    for type, code in ((f32, "f"), (f64, "d")):
        for _ in range(500):
            bits = seeded.randbytes(struct.calcsize(code))
            (value,) = struct.unpack(code, bits)
            if not (text := float_text(value, type)).startswith("0x"):
                assert struct.pack(code, float(text)) == bits
            elif value == value:  # `struct` may have quieted a NaN
                assert int(text, 16) == int.from_bytes(bits, "little")


def test_affine_parallel_is_read_as_a_nest():
    source = """func.func @f(%m: memref<3x4xi64>) {
      affine.parallel (%i, %j) = (1, 0) to (3, min(4, 9)) step (1, 2) {
        %k = affine.apply affine_map<(i, j) -> (i * 10 + j)>(%i, %j)
        %v = arith.index_cast %k : index to i64
        affine.store %v, %m[%i, %j] : memref<3x4xi64>
      }
      return
    }"""
    after = run(source, [buffer("i64", [0] * 12, [3, 4])]).args[0]["data"]
    assert after == [0, 0, 0, 0, 10, 0, 12, 0, 20, 0, 22, 0]


def test_resources_hexadecimal_elements_and_locations():
    text = """memref.global @a : memref<2xi32> = dense_resource<blob> loc(#later)
    memref.global @b : memref<2xf32> = dense<[0xFF800000, -0.0]> loc(fused<"(">["x":1:2])
    memref.global @c : memref<3xi1> = dense<"0x05">
    #later = loc("x":1:2 to :5)
    {-# dialect_resources: { builtin: { blob: "0x0400000001000000FEFFFFFF" } } #-}"""
    printed = re.findall("dense<.*>", print_module(transform(text)))
    assert printed == [
        "dense<[1, -2]>",
        "dense<[0xFF800000, -0.000000e+00]>",
        "dense<[true, false, true]>",
    ]


ONE = "%a = arith.constant 1 : i32"
USE = "%b = arith.addi %a, %a : i32"


@pytest.mark.parametrize(
    ("body", "error"),
    [
        (USE, "2:1: error: the value '%a' is never defined"),
        (
            f"{USE}\n{ONE}",
            "2:1: error: operand 0 of 'arith.addi' is used before it is defined\n"
            "note: it is defined at test.mlir:3:1",
        ),
        (
            f"cf.cond_br %c, ^a, ^b\n^a: {ONE}\ncf.br ^b\n^b: {USE}",
            "5:5: error: operand 0 of 'arith.addi' is not defined on every path to this use",
        ),
        (
            f"{ONE}\nfunc.func @g() {{ {USE}\nreturn }}",
            "3:18: error: operand 0 of 'arith.addi' is defined outside the regions that it can see",
        ),
        ("cf.br ^a\n^a(%x: i32):", "2:1: error: 'cf.br': it must pass (i32), not ()"),
        (
            "%r = scf.if %c -> i32 { scf.yield %c : i1 } else { scf.yield %c : i1 }",
            "2:1: error: 'scf.if': its body must yield (i32), not (i1)",
        ),
        (
            "%r = scf.if %c -> i1 { scf.yield %c : i1 }",
            "2:1: error: 'scf.if': it has results, so it needs an else region",
        ),
        (
            "%x = affine.load %m[%n, 0] : memref<4xi32>",
            "2:1: error: 'affine.load': a memref<4xi32> takes 1 subscripts, not 2",
        ),
        (
            "%x = affine.load %m[%n mod 0] : memref<4xi32>",
            "2:24: error: an affine divisor must be positive, not 0",
        ),
        (
            "affine.for %i = 0 to 4 step 0 {}",
            "2:1: error: the step of 'affine.for' must be positive",
        ),
        ("affine.for %i = 0 to %i {}", "2:1: error: operand 0 of 'affine.for' is not defined here"),
        (
            "%t = tensor.empty() : tensor<?xi8>",
            "2:1: error: 'tensor.empty': it needs 1 dynamic sizes, not 0",
        ),
        (
            "cf.switch %c : i1, [default: ^a]\n^a(%x: i8):",
            "2:1: error: 'cf.switch': it must pass (i8), not ()",
        ),
        (
            "%v = memref.expand_shape %m [[0, 1]] output_shape [2, 3]"
            " : memref<4xi32> into memref<2x3xi32>",
            "2:1: error: 'memref.expand_shape': "
            "its groups do not make a memref<2x3xi32> of a memref<4xi32>",
        ),
        ("return", "2:1: error: 'func.return' must end its block"),
        (
            "%x = arith.constnt 1 : i32",
            "2:6: error: unknown op 'arith.constnt'\nnote: did you mean 'arith.constant'?",
        ),
        (
            "%x = arith.constant dense_resource<__elided__> : tensor<4xf32>",
            "2:36: error: the file does not hold the data of the resource '__elided__'",
        ),
        ('cf.assert %c, "' + "never closed " * 20, "2:15: error: End of file reached before"),
    ],
)
def test_errors_point_at_the_fault(body, error):
    assert error_of(in_function(body)).startswith(error)


def nested(depth):
    return in_function("scf.if %c {" * (depth - 1) + "}" * (depth - 1))


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (nested(10_000), "regions nest deeper than the limit of 64"),
        ("#a = " + "[" * 10_000, "attributes nest deeper than the limit of 64"),
        ("!a = " + "tuple<" * 10_000, "nest"),
        (f"#a = affine_map<(d) -> ({'(' * 10_000}", "more than the limit of 256 terms"),
        ("#a = dense<0.0> : tensor<99999x99999xf32>", "larger than the limit of 256 MiB"),
        ("#a = 1 : i9999999999", "an integer has 1 to 256 bits, not 9999999999"),
    ],
    ids=["regions", "attributes", "types", "affine", "constant", "integer"],
)
def test_limits(text, error):
    assert error in error_of(text)


def test_the_deepest_regions_pass_through():
    text = print_module(transform(nested(MAX_NESTING)))
    assert print_module(transform(text, "--convert-scf-to-cf")).count("cf.cond_br") == 63


def test_limit_on_ops(monkeypatch):
    monkeypatch.setattr(parser, "MAX_OPS", 2)
    assert error_of(in_function(ONE)) == "3:1: error: the file has more than the limit of 2 ops"


def mutant(seed):
    """A part of stock.mlir with a few tokens dropped, doubled or swapped for others."""
    seeded = random.Random(seed)
    tokens = re.findall(r"[%^@#]?[\w.]+|\s+|.", seeded.choice(PARTS))
    for _ in range(seeded.randint(1, 2)):
        k = seeded.choice([k for k, token in enumerate(tokens) if token.strip()])
        alike = [token for token in tokens if token[:1] == tokens[k][0]]
        tokens[k] = seeded.choice(
            ["", tokens[k] * 2, "0", "-1", *seeded.sample(tokens, 2), *seeded.choices(alike, k=4)]
        )
    return "".join(tokens)


def check_mutant(seed):
    """Gives whether the mutant was read."""
    try:
        module = transform(mutant(seed))
    except NeuraError as error:
        assert error.location is not None, seed
        return False
    text = print_module(module)
    assert print_module(transform(text)) == text, seed
    return True


def test_mutants_are_refused_with_a_place_or_print_back():
    assert {check_mutant(seed) for seed in range(300)} == {True, False}
