"""The Taskflow dialect: tasks, and the counters and hyperblocks inside them."""

from xdsl.ir import Dialect

from .hyperblock import (
    CounterOp,
    HyperblockOp,
    HyperblockYieldOp,
    IterArgOp,
    IterNextOp,
)
from .nest import CounterTree, nest_of
from .task import ChannelOp, TaskOp, YieldOp, is_memory, origin_of, tasks_in

__all__ = [
    "ChannelOp",
    "CounterOp",
    "CounterTree",
    "HyperblockOp",
    "HyperblockYieldOp",
    "IterArgOp",
    "IterNextOp",
    "TaskOp",
    "Taskflow",
    "YieldOp",
    "is_memory",
    "nest_of",
    "origin_of",
    "tasks_in",
]

Taskflow = Dialect(
    "taskflow",
    [TaskOp, YieldOp, ChannelOp, CounterOp, HyperblockOp, HyperblockYieldOp, IterArgOp, IterNextOp],
)
