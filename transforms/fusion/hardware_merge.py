"""--hardware-merge"""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ...dialects.neura import FusedOp, int_attribute
from ...support.files import write_text
from .shapes import Shape, shape_of
from .templates import Binding, Template, merge_shapes


def _plan(shape: Shape, binding: Binding, example: FusedOp) -> dict[str, object]:
    stages = [
        [k for k, own in enumerate(shape.stages) if own == stage]
        for stage in sorted(set(shape.stages))
    ]
    return {
        "pattern_id": int_attribute(example, "pattern_id"),
        "pattern_name": example.pattern_name,
        "fu_mapping": binding,
        "execution_stages": [
            {
                "stage": stage,
                "parallel_fus": [binding[k] for k in places],
                "parallel_ops": [shape.ops[k] for k in places],
            }
            for stage, places in enumerate(stages)
        ],
    }


def _describe(template: Template, ops: Mapping[Shape, Sequence[FusedOp]]) -> dict[str, object]:
    plans = [_plan(shape, binding, ops[shape][0]) for shape, binding in template.bindings.items()]
    return {
        "instance_count": sum(len(ops[shape]) for shape in template.bindings),
        "supported_single_ops": sorted(set(template.units)),
        "supported_composite_ops": [
            {"pattern_id": plan["pattern_id"], "name": plan["pattern_name"]} for plan in plans
        ],
        "functional_units": [{"fu_id": k, "op_type": op} for k, op in enumerate(template.units)],
        "fu_connections": [{"from_fu": a, "to_fu": b} for a, b in sorted(template.wires)],
        "pattern_execution_plans": plans,
    }


@dataclass(frozen=True)
class HardwareMerge(ModulePass):
    """Writes to `output`, as JSON, templates of shared units that run the module's fused ops.

    This is datapath merging, with a beam search for the binding of ops to units.

    not->grant_predicate, phi->grant_predicate   ->   one template: not, phi, grant_predicate
    """

    name = "hardware-merge"

    output: str = "hardware_config.json"
    """The JSON file to write."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        ops: dict[Shape, list[FusedOp]] = defaultdict(list)
        for fused in op.walk():
            if isinstance(fused, FusedOp):
                ops[shape_of([fused])].append(fused)
        templates = [
            {"template_id": k} | _describe(template, ops)
            for k, template in enumerate(merge_shapes(ops))
        ]
        summary = {"summary": {"total_templates": len(templates)}, "hardware_templates": templates}
        write_text(
            Path(self.output), json.dumps({"hardware_configuration": summary}, indent=2) + "\n"
        )
