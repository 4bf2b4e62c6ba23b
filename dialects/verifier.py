"""Verifies IR, with errors that point at the op and do not print the module."""

from __future__ import annotations

from xdsl.ir import Operation
from xdsl.traits import IsTerminator, NoTerminator
from xdsl.utils.exceptions import DiagnosticException

from neura.dialects.location import error_at


def _verify_ends(op: Operation) -> None:
    for block in (block for region in op.regions for block in region.blocks):
        end = block.last_op
        if not op.has_trait(NoTerminator) and (end is None or not end.has_trait(IsTerminator)):
            raise error_at(end or op, f"a block of '{op.name}' must end in a terminator")
        for inner in block.ops:
            if inner.successors and inner is not end:
                raise error_at(inner, f"'{inner.name}' must end its block")


def verify(root: Operation) -> None:
    """Raises a NeuraError at the first op under `root` that breaks a rule."""
    for op in root.walk(region_first=True):
        _verify_ends(op)
        try:
            op.verify_()
        except (DiagnosticException, ValueError) as error:
            raise error_at(op, str(error).strip().splitlines()[-1].strip()) from None
