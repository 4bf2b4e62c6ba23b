"""Turns calls of `@llvm.*` into the dialect's ops."""

from __future__ import annotations

import re
from collections.abc import Sequence

from xdsl.ir import Attribute, SSAValue

from ...dialects import llvm

_TYPE_SUFFIXES = re.compile(r"(\.inline)?(\.([ifvp]\d|bf16|sl_)\w*)*$")
_HINTS = (
    *("llvm.assume", "llvm.dbg.", "llvm.donothing", "llvm.experimental.noalias.scope.decl"),
    *(
        "llvm.fake.use",
        "llvm.invariant.",
        "llvm.var.annotation",
        "llvm.lifetime.",
        "llvm.prefetch",
        "llvm.sideeffect",
    ),
)
_LAST_ARGUMENT = {
    "abs": "is_int_min_poison",
    "ctlz": "is_zero_poison",
    "cttz": "is_zero_poison",
    "is.fpclass": "bit",
    "memcpy": "isVolatile",
    "memmove": "isVolatile",
    "memset": "isVolatile",
    "ubsantrap": "failureKind",
}
"""The property that stands for an intrinsic's last argument."""


def is_hint(callee: str) -> bool:
    """Whether a call does nothing when it runs."""
    return callee.startswith(_HINTS)


def intrinsic_op(
    callee: str, arguments: Sequence[SSAValue], type: Attribute | None, flags: frozenset[str]
) -> llvm.LLVMOp | None:
    """The op for a call, or None if the dialect has none."""
    if not callee.startswith("llvm.") or len(callee) > 200:
        return None
    name = _TYPE_SUFFIXES.sub("", callee.removeprefix("llvm."), count=1)
    kind, entries = llvm.OPS.get(f"llvm.intr.{name}"), {}
    if kind is None:
        return None
    if name in _LAST_ARGUMENT:
        if not arguments or not isinstance(last := arguments[-1].owner, llvm.ConstantOp):
            return None
        arguments, entries = arguments[:-1], {_LAST_ARGUMENT[name]: last.value}
    return kind.make(arguments, type, entries, flags=flags)
