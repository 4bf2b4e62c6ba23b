"""--fuse-pattern: which three-source ops it makes, and that they change no bit."""

import pytest
from array_helpers import (
    TO_GRAPH,
    TO_NEURA,
    bounds_of,
    loop,
    loop_arguments,
    op_counts,
    param_file,
    simulated_ii,
    yaml_file,
)
from helpers import assert_same_behaviour, transform

FUSE = f"{TO_GRAPH} --fuse-pattern"


def fuse(body, type="i32", array=None, passes=FUSE, changes=True):
    source, args = loop(body, type), loop_arguments(type)
    return assert_same_behaviour(source, passes, args, array=array, changes=changes)


@pytest.mark.parametrize("passes", [FUSE, f"{TO_NEURA} --fold-constant --fuse-pattern"])
@pytest.mark.parametrize(
    ("type", "body", "fused"),
    [
        ("i32", "%p = arith.muli %x, %z; %y = arith.addi %p, %k", "mul_add"),
        ("i32", "%p = arith.muli %two, %x; %y = arith.addi %three, %p", "mul_add"),
        ("i32", "%p = arith.muli %x, %three; %y = arith.subi %z, %p", "mul_add"),
        ("i32", "%p = arith.muli %x, %z; %y = arith.subi %p, %three", "mul_add"),
        ("i32", "%p = arith.shli %x, %three; %y = arith.addi %p, %z", "mul_add"),
        ("f32", "%p = arith.mulf %x, %z; %y = arith.addf %x, %p", "fmul_fadd"),
        ("f32", "%p = arith.mulf %x, %three; %y = arith.subf %z, %p", "fmul_fadd"),
        ("f64", "%p = arith.mulf %x, %k; %y = arith.subf %p, %two", "fmul_fadd"),
        ("f32", "%p = arith.addf %x, %z; %y = arith.addf %k, %p", "fadd_fadd"),
        ("f32", "%p = arith.subf %x, %three; %y = arith.addf %p, %z", "fadd_fadd"),
    ],
)
def test_two_ops_become_one(type, body, fused, passes):
    counts = op_counts(fuse(body, type, passes=passes))
    assert counts[fused] == 1
    assert not any(counts[name] for name in ("mul", "shl", "sub", "fmul", "fadd", "fsub"))


@pytest.mark.parametrize(
    "body",
    [
        "%p = arith.mulf %x, %z; %y = arith.subf %z, %p",
        "%p = arith.addf %x, %three; %y = arith.subf %z, %p",
        "%p = arith.subf %three, %x; %y = arith.addf %z, %p",
        "%p = arith.mulf %x, %z; %y = arith.addf %p, %p",
    ],
)
def test_what_would_need_a_negation_or_a_copy_stays(body):
    counts = op_counts(fuse(body, "f32", changes=False))
    assert counts["fmul_fadd"] == counts["fadd_fadd"] == 0


def test_only_what_the_array_supports_is_made(tmp_path):
    body = "%p = arith.mulf %x, %z; %q = arith.addf %p, %k; %y = arith.addf %q, %x"
    counts = op_counts(fuse(body, "f32", param_file(tmp_path), changes=False))
    assert (counts["fmul"], counts["fadd"]) == (1, 2)


def test_a_multiply_add_with_no_unit_is_taken_apart(tmp_path):
    body = "%y = llvm.intr.fmuladd(%x, %z, %k) : (f32, f32, f32) -> f32; %u = arith.negf %y"
    source = loop(body, "f32").replace("-> f32 : f32", "-> f32")
    array = param_file(tmp_path)
    counts = op_counts(assert_same_behaviour(source, FUSE, loop_arguments("f32"), array=array))
    assert (counts["fmul_fadd"], counts["fmul"], counts["fadd"]) == (0, 1, 1)


def test_a_product_with_another_user_is_kept():
    body = "%y = arith.muli %x, %z; %t = arith.addi %s, %y"
    assert op_counts(fuse(body, changes=False))["mul"] == 1


def test_a_product_that_only_two_sums_read_goes_into_both():
    body = "%p = arith.muli %x, %z; %y = arith.addi %p, %k; %t = arith.addi %s, %p"
    counts = op_counts(fuse(body))
    assert (counts["mul"], counts["mul_add"]) == (0, 2)


def test_shortening_a_recurrence_comes_before_saving_ops():
    body = (
        "%p = arith.mulf %x, %z; %q = arith.mulf %x, %k; "
        "%u = arith.addf %s, %p; %t = arith.addf %u, %q"
    )
    counts = op_counts(fuse(body, "f32"))
    assert (counts["fadd_fadd"], counts["fmul"]) == (1, 2)


def test_off_a_recurrence_the_most_ops_are_saved():
    body = (
        "%p = arith.mulf %x, %z; %q = arith.mulf %x, %k; "
        "%u = arith.addf %z, %p; %y = arith.addf %u, %q"
    )
    counts = op_counts(fuse(body, "f32"))
    assert (counts["fmul_fadd"], counts["fmul"], counts["fadd"]) == (2, 0, 0)


def test_a_slow_fused_op_stays_off_a_recurrence(tmp_path):
    array = yaml_file(tmp_path, "multi_cycle: {latencies: {mul_add: 2}}")
    body = "%p = arith.muli %x, %z; %t = arith.addi %s, %p; %q = arith.muli %x, %k; "
    body += "%y = arith.addi %q, %z"
    module = fuse(body, array=array)
    assert (op_counts(module)["mul_add"], op_counts(module)["mul"]) == (1, 1)
    assert bounds_of(module, array).ii == bounds_of(transform(loop(body), TO_GRAPH), array).ii


def test_a_slow_multiplier_is_not_hidden_in_a_fast_mul_add(tmp_path):
    array = param_file(tmp_path, optLatency={"mul": 3})
    body = "%p = arith.muli %x, %z; %y = arith.addi %p, %k"
    assert not op_counts(fuse(body, array=array, changes=False))["mul_add"]


def test_no_op_gets_more_sources_than_a_tile_can_read(tmp_path):
    array = param_file(tmp_path, row=1, column=2, regConstraint=8)
    three = fuse("%p = arith.muli %x, %z; %t = arith.addi %p, %s", array=array, changes=False)
    two = fuse("%p = arith.muli %x, %two; %t = arith.addi %p, %s", array=array)
    assert (op_counts(three)["mul_add"], op_counts(two)["mul_add"]) == (0, 1)


def test_folded_constants_keep_their_places_on_the_array():
    body = "%p = arith.mulf %x, %three; %q = arith.subf %p, %two; %u = arith.addf %s, %k; "
    body += "%t = arith.addf %u, %q"
    assert simulated_ii(loop(body, "f32"), FUSE, loop_arguments("f32")) == 4
