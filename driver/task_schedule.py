"""`schedule.yaml`: what each CGRA runs, in order. A simulation does not read it."""

from __future__ import annotations

from typing import Any

import yaml
from xdsl.ir import Operation

from ..dialects.neura import LaunchOp, int_attribute, string_attribute
from ..dialects.taskflow import TaskOp, tasks_in
from ..dialects.taskflow.allocation import ESTIMATE, SPAN_KEYS, allocation_of
from ..dialects.taskflow.order import producers_of
from ..target.array import Array
from ..target.grid import grid_of


def estimated_makespan(host: Operation) -> int | None:
    return next(
        (int_attribute(op, ESTIMATE) for op in host.walk() if ESTIMATE in op.attributes), None
    )


def _entry(task: TaskOp) -> dict[str, Any]:
    return {
        "task": task.task_name.data,
        "shape": string_attribute(task, "cgra_shape") or "1x1",
        "kernels": [*dict.fromkeys(op.kernel for op in task.walk() if isinstance(op, LaunchOp))],
        "after": [producer.task_name.data for producer in producers_of(task)],
        **{key: int_attribute(task, key) for key in SPAN_KEYS if key in task.attributes},
    }


def schedule_text(host: Operation, array: Array) -> str:
    queues: dict[tuple[int, int], list[dict[str, Any]]] = {p: [] for p in grid_of(array).numbers}
    for task in tasks_in(host):
        allocation = allocation_of(task, array)
        for cgra in allocation.cgras if allocation else ():
            queues[cgra].append(_entry(task))
    cgras = [{"row": row, "column": column, "tasks": q} for (column, row), q in queues.items()]
    content = {"estimated_cycles": estimated_makespan(host), "cgras": cgras}
    return yaml.safe_dump(content, sort_keys=False, default_flow_style=None)
