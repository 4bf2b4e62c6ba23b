"""--classify-counters"""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import IntegerAttr, ModuleOp, StringAttr, i32
from xdsl.passes import ModulePass

from ...dialects.taskflow import CounterOp, TaskOp, tasks_in


def classify_counters(task: TaskOp) -> None:
    counters = [op for op in task.walk() if isinstance(op, CounterOp)]
    parents = {counter.outer for counter in counters}
    for number, counter in enumerate(counters):
        kind = "leaf" if counter not in parents else "root" if counter.outer is None else "relay"
        counter.attributes["counter_id"] = IntegerAttr(number, i32)
        counter.attributes["counter_type"] = StringAttr(kind)


@dataclass(frozen=True)
class ClassifyCountersPass(ModulePass):
    """Marks each counter as root, relay or leaf.

        %i = taskflow.counter ...               {counter_id = 0, counter_type = "root"}
        %j = taskflow.counter parent(%i) ...    {counter_id = 1, counter_type = "relay"}
        %k = taskflow.counter parent(%j) ...    {counter_id = 2, counter_type = "leaf"}

    A counter with no children is a leaf, even if it has no parent.
    """

    name = "classify-counters"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for task in tasks_in(op):
            classify_counters(task)
