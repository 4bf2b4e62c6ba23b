"""--init-pattern, --iter-merge-pattern and --hardware-merge."""

import json
from collections import Counter

import pytest
from array_helpers import TO_GRAPH, bounds_of, fused_ops, loop, loop_arguments, simulated_ii
from helpers import KERNELS, assert_same_behaviour, transform

from neura.execution.data import read_input
from neura.support.errors import NeuraError
from neura.target.architecture import load_array
from neura.transforms.fusion.shapes import Shape, shape_of
from neura.transforms.fusion.templates import merge_shapes

STEP = "%p{k} = arith.muli %v{k}, %k; %q{k} = arith.xori %p{k}, %z; %v{n} = arith.shli %q{k}, %two"
STEPS = [STEP.format(k=k, n=k + 1) for k in range(3)]
THRICE = loop("; ".join(["%v0 = arith.ori %x, %k", *STEPS, "%y = arith.ori %v3, %x"]))
GEMM = KERNELS / "gemm" / "kernel.ll"
MINE = f'{TO_GRAPH} --iter-merge-pattern="min-support=3 max-iter=4"'


def names(module):
    return Counter(op.pattern_name for op in fused_ops(module))


def test_frequent_pairs_are_listed_and_the_graph_is_unchanged():
    module = transform(THRICE, f'{TO_GRAPH} --init-pattern="min-support=3"')
    listed = [entry.data for entry in module.attributes["neura.patterns"]]
    assert {(e["pattern_name"].data, e["frequency"].value.data) for e in listed} == {
        ("mul->xor", 3),
        ("xor->shl", 3),
    }
    assert not fused_ops(module)


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ("min-support=3 max-iter=1", {"mul->xor": 3}),
        ("min-support=3 max-iter=4", {"fused_op:mul->xor->shl": 3}),
        ("min-support=4 max-iter=4", {}),
    ],
)
def test_patterns_grow_while_they_have_support(options, wanted):
    passes = f'{TO_GRAPH} --iter-merge-pattern="{options}"'
    module = assert_same_behaviour(THRICE, passes, loop_arguments(), changes=bool(wanted))
    assert names(module) == wanted


def test_support_is_counted_over_all_kernels():
    once = loop("%p = arith.muli %x, %k; %y = arith.xori %p, %k")
    source = "".join(once.replace("@kernel", f"@f{k}") for k in range(3))
    module = transform(source, f'{TO_GRAPH} --iter-merge-pattern="min-support=3 max-iter=1"')
    assert not names(transform(once, MINE))
    assert names(module)
    assert all(count % 3 == 0 for count in names(module).values())


def test_a_mined_nest_simulates_at_no_higher_bound():
    args = read_input(GEMM.with_name("input.json"))
    module = assert_same_behaviour(GEMM, MINE, args)
    assert fused_ops(module)
    assert bounds_of(module).ii <= bounds_of(transform(GEMM, TO_GRAPH)).ii
    assert simulated_ii(THRICE, MINE, loop_arguments()) == 4


def test_written_patterns_fuse_the_same_ops(tmp_path):
    file = tmp_path / "mined.yaml"
    options = f'min-support=3 max-iter=4 fusion-class=Mined output="{file}"'
    mined = transform(THRICE, f"{TO_GRAPH} --iter-merge-pattern='{options}'")
    assert [pattern.ops for pattern in load_array(file).patterns] == [
        ("neura.mul", "neura.xor", "neura.shl")
    ]
    tile = "tile_overrides: [{tile_x: 1, tile_y: 1, fu_types: [complex-Mined]}]\n"
    file.write_text(tile + file.read_text())
    declared = assert_same_behaviour(
        THRICE, f"{TO_GRAPH} --fuse-classes", loop_arguments(), array=file
    )
    assert names(declared) == names(mined)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("min-support=0", "min-support is 1 or more, not 0"),
        ("max-iter=-1", "max-iter is 0 or more"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(NeuraError, match=message):
        transform(THRICE, f'{TO_GRAPH} --iter-merge-pattern="{options}"')


def test_each_fused_op_can_run_on_its_template(tmp_path):
    file = tmp_path / "hardware.json"
    module = transform(GEMM, f"""{MINE} --hardware-merge='output="{file}"'""")
    templates = json.loads(file.read_text())["hardware_configuration"]["hardware_templates"]
    plans = {p["pattern_id"]: (t, p) for t in templates for p in t["pattern_execution_plans"]}
    assert len(templates) < len(plans)
    assert sum(template["instance_count"] for template in templates) == len(fused_ops(module))
    for op in fused_ops(module):
        (template, plan), shape = plans[op.properties["pattern_id"].value.data], shape_of([op])
        units, wires = plan["fu_mapping"], template["fu_connections"]
        assert len(set(units)) == len(shape.ops)
        assert tuple(template["functional_units"][unit]["op_type"] for unit in units) == shape.ops
        assert all({"from_fu": units[a], "to_fu": units[b]} in wires for a, b in shape.edges)


def chain(*ops):
    edges = tuple((k, k + 1) for k in range(len(ops) - 1))
    return Shape(tuple(f"neura.{op}" for op in ops), edges, tuple(range(len(ops))))


def test_shared_units_form_no_loop():
    (template,) = merge_shapes([chain("mul", "add"), chain("add", "mul")])
    assert len(template.units) == 3


def test_unlike_shapes_and_memory_shapes_get_templates_of_their_own():
    shapes = [chain("mul", "add"), chain("icmp", "sel"), chain("load", "add")]
    assert len(merge_shapes(shapes)) == 3
