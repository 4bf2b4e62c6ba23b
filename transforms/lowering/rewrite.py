"""What the lowering passes share."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import Rewriter

from neura.dialects.location import locate

Lowering = Callable[[Any], Operation | SSAValue | None]
"""Gives the op or value that replaces an op, or None to erase it."""


def lower_ops(unit: Operation, lowering_for: Callable[[Operation], Lowering | None]) -> None:
    """Replaces each op under `unit` for which there is a lowering."""
    for op in list(unit.walk())[1:]:
        if (lowering := lowering_for(op)) is None:
            continue
        new = lowering(op)
        if isinstance(new, Operation):
            Rewriter.replace_op(op, locate(new, op))
        else:
            Rewriter.replace_op(op, [], [] if new is None else [new])


def by_name(lowerings: Mapping[str, Lowering]) -> Callable[[Operation], Lowering | None]:
    return lambda op: lowerings.get(op.name)
