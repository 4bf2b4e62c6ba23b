"""A sample of benchmarks/on_arrays.py, and where `neura compile` puts special ops."""

from dataclasses import replace

import pytest
from array_helpers import fused_ops
from helpers import source_of
from on_arrays import ARRAYS, array_named, compile_and_check

from neura.dialects.neura import ArrayOp
from neura.dialects.placement import locations_of
from neura.driver import api
from neura.support.errors import NeuraError


@pytest.mark.parametrize("array", ARRAYS)
@pytest.mark.parametrize("kernel", ["histogram", "compact", "triangular_solve"])
def test_kernels_give_their_results(kernel, array):
    _, cycles = compile_and_check(kernel, array_named(array))
    assert cycles > 0


def test_calls_and_fused_ops_go_on_tiles_of_their_kind():
    array, placed = array_named("nonlinear"), {}
    for kernel in ("activation", "softmax", "vector_divide"):
        module = compile_and_check(kernel, array)[0].mapped
        ops = [op for op in module.walk() if isinstance(op, ArrayOp) and locations_of(op)]
        for op in ops:
            placed.setdefault(op.units[0], set()).update(where.id for where in locations_of(op))
        assert all(locations_of(op) for op in fused_ops(module))
    assert sum(op.name == "neura.div" for op in ops) == 4
    assert placed["call-fp2fx"] <= {4, 8, 7, 11}
    assert placed["call-lut"] <= {1, 2}
    assert placed["call-exp"] <= {13, 14}
    assert placed["complex-BrT"] <= {4, 5, 6, 7}
    assert placed["complex-CoT"] <= {8, 9, 10, 11}


def test_a_bound_beyond_the_control_memory_is_an_error_unless_the_loop_is_split():
    array = replace(array_named("nonlinear"), ctrl_mem_items=3)
    with pytest.raises(
        NeuraError, match=r"the II is at least \d+, which exceeds ctrl_mem_items \(3\)"
    ):
        api.load(source_of("gcd_while"), array=array).compile(skip=["split-to-fit"])
    assert compile_and_check("gcd_while", array)[1] > 0
