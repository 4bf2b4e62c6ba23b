"""Unrolled recurrences get shorter, and keep every bit of their results."""

import random
from math import inf, nan

import pytest
from helpers import assert_same_behaviour, assert_same_where_changed, buffer

from neura.transforms.loops.nests import affine_loops, body_ops

PASSES = "--convert-if-to-select --affine-loop-unroll=unroll-factor=6 --reassociate"
INTEGER_OPS = ["addi", "subi", "muli", "andi", "ori", "xori", "minsi", "maxsi", "minui", "maxui"]
NUMBERS = {
    "i32": [0, 1, -1, 3, 7, -20, 2**31 - 1, -(2**31)],
    "f32": [0.0, -0.0, 0.1, 3.5, -2.25, 1e20, inf, -inf, nan],
}


def program(type, body):
    """`body` makes `%next` from `%s`, the loaded `%a` and `%b`, the condition `%c` and `%k`."""
    memref = f"memref<12x{type}>"
    test = "cmpi slt" if type == "i32" else "cmpf olt"
    return f"""
    func.func @f(%x: {memref}, %y: {memref}, %out: {memref}, %k: {type}) -> {type} {{
      %r = affine.for %i = 0 to 12 iter_args(%s = %k) -> {type} {{
        %a = affine.load %x[%i] : {memref}
        %b = affine.load %y[%i] : {memref}
        %c = arith.{test}, %a, %b : {type}
        {body.replace("TYPE", type)}
        affine.yield %next : {type}
      }}
      return %r : {type}
    }}"""


def runs(type, count=12):
    for seed in range(count):
        choose = random.Random(seed)
        pool = choose.sample(NUMBERS[type], 4)
        buffers = [buffer(type, choose.choices(pool, k=12), [12]) for _ in range(3)]
        yield [*buffers, choose.choice(pool)]


def recurrence_length(module):
    (loop,) = affine_loops(module)
    depths = {loop.body.block.args[1]: 0}
    for op in body_ops(loop):
        used = (depths.get(value) for inner in op.walk() for value in inner.operands)
        if late := [depth for depth in used if depth is not None]:
            depths |= dict.fromkeys(op.results, max(late) + 1)
    return depths[loop.body.block.last_op.operands[0]]


def guarded(kind):
    return f"%t = arith.{kind} %s, %a : TYPE\n%next = arith.select %c, %t, %s : TYPE"


def guarded_twice(kind):
    return f"%first = arith.{kind} %s, %b : TYPE\n" + guarded(kind).replace("%s, %a", "%first, %a")


def best(predicate, sides):
    return f"%w = arith.cmpf {predicate}, {sides} : f32\n%next = arith.select %w, %a, %s : f32"


BRANCH = """%next = scf.if %c -> (TYPE) {{
      %v = affine.load %out[%i] : memref<12xTYPE>
      %t = arith.{} %s, %v : TYPE
      scf.yield {} : TYPE
    }} else {{
      %u = arith.{} %s, %b : TYPE
      scf.yield {} : TYPE
    }}"""
CASES = [
    *(("i32", f"%next = arith.{kind} %s, %a : i32", 1) for kind in INTEGER_OPS),
    *(("i32", guarded(kind), 1) for kind in INTEGER_OPS),
    ("i32", "%t = arith.subi %s, %a : i32\n%next = arith.addi %b, %t : i32", 1),
    ("i32", "%t = arith.muli %s, %k : i32\n%next = arith.addi %t, %a : i32", 2),
    ("i32", "%w = arith.cmpi ugt, %s, %a : i32\n%next = arith.select %w, %a, %s : i32", 1),
    ("i32", "%w = arith.cmpi sle, %a, %s : i32\n%next = arith.select %w, %s, %a : i32", 1),
    ("i32", "%next = arith.select %c, %a, %s : i32", 1),
    ("f32", "%next = arith.select %c, %s, %a : f32", 1),
    ("i32", BRANCH.format("addi", "%t", "subi", "%u"), 1),
    ("i32", BRANCH.format("addi", "%v", "subi", "%s"), 1),
    *(("i32", guarded_twice(kind), 1) for kind in INTEGER_OPS),
    *(("f32", best(p, s), 2) for p in ("ogt", "oge", "olt") for s in ("%a, %s", "%s, %a")),
    # These keep their order, but lose the select or the if.
    *(("f32", guarded(kind), 6) for kind in ("addf", "subf", "mulf")),
    ("f32", BRANCH.format("addf", "%t", "subf", "%u"), 6),
    # These would only get longer.
    ("i32", "%next = arith.subi %a, %s : i32", 6),
    ("i32", "%t = arith.muli %s, %a : i32\n%next = arith.addi %s, %t : i32", 12),
]


@pytest.mark.parametrize(("type", "body", "length"), CASES)
def test_recurrence_length(type, body, length):
    changes = length <= 2
    module = assert_same_behaviour(program(type, body), PASSES, *runs(type), changes=changes)
    assert recurrence_length(module) == length


def test_partial_sums_may_have_other_users():
    body = "%next = arith.addi %s, %a : i32\naffine.store %next, %out[%i] : memref<12xi32>"
    assert recurrence_length(assert_same_behaviour(program("i32", body), PASSES, *runs("i32"))) == 1


@pytest.mark.parametrize(
    ("flags", "option", "length"),
    [("", "", 6), ("fastmath<reassoc>", "", 1), ("", "=fast-math", 1)],
)
def test_float_sums_are_reordered_only_by_leave(flags, option, length):
    source = program("f32", f"%next = arith.addf %s, %a {flags} : f32")
    args = [*[buffer("f32", range(12), [12])] * 3, 0.5]
    module = assert_same_behaviour(source, PASSES + option, args, changes=length == 1)
    assert recurrence_length(module) == length


def random_recurrence(seed):
    choose, values, lines = random.Random(seed), ["%s"], []
    kinds = choose.sample(INTEGER_OPS, 1) + choose.sample(["addi", "subi", "muli", "select"], 2)
    for name in [*(f"%t{n}" for n in range(choose.randint(0, 4))), "%next"]:
        kind, sides = choose.choice(kinds), [values[-1], choose.choice(["%a", "%b", "%k", *values])]
        sides = sides[:: choose.choice([1, 1, -1])]
        lines.append(f"{name} = arith.{kind} {'%c, ' * (kind == 'select')}{', '.join(sides)} : i32")
        values.append(name)
    lines.append(f"affine.store {choose.choice(values)}, %out[%i] : memref<12xi32>" * (seed % 2))
    return program("i32", "\n".join(lines))


def test_random_recurrences():
    assert_same_where_changed(map(random_recurrence, range(200)), PASSES, [*runs("i32", 4)], 20)
