"""The ops that end a run with an error: a failed `assert`, `abort` and traps."""

from __future__ import annotations

import re

from xdsl.ir import Operation, SSAValue
from xdsl.traits import SymbolTable

from .functions import CallOp
from .globals import AddressOfOp, GlobalOp
from .intrinsics import TrapOp
from .memory import split_offset

_CONDITION_ARGUMENT = {
    "__assert_fail": 0,  # glibc and musl
    "_assert": 0,  # Windows
    "_wassert": 0,
    "__assert_rtn": 3,  # macOS
    "__assert_func": 3,  # newlib
    "__assert2": 3,  # Android and OpenBSD
    "__assert13": 3,  # NetBSD
    "__assert": -1,  # FreeBSD, and first in glibc, where a line number comes last
}
"""Each C library's function for a failed `assert`, and which argument is the condition's text."""
_OTHER_STOPS = ("abort", "exit", "_exit", "_Exit", "quick_exit", "__stack_chk_fail")
_CXX_STOP = re.compile(
    r"_ZN?St(?:3__1)?\d+(terminate|__libcpp_verbose_abort|__glibcxx_assert_fail)"
)
"""What the C++ libraries call where a check fails, such as that of `at`, with exceptions off."""


def stop_message(op: Operation) -> str | None:
    """What to say failed, if `op` ends the program."""
    if isinstance(op, TrapOp):
        return "a trap was reached"
    if not isinstance(op, CallOp) or op.callee_name is None:
        return None
    in_cxx = _CXX_STOP.match(op.callee_name)
    if not (in_cxx or op.callee_name in _CONDITION_ARGUMENT or op.callee_name in _OTHER_STOPS):
        return None
    own = SymbolTable.lookup_symbol(op, op.callee_name)
    if own is not None and own.regions and own.regions[0].first_block:
        return None
    if in_cxx:
        return f"the C++ library called std::{in_cxx[1]}()"
    if op.callee_name in _OTHER_STOPS:
        return f"{op.callee_name}() was called"
    number = _CONDITION_ARGUMENT[op.callee_name]
    arguments = list(op.operands)
    texts = map(_text_at, arguments[number:][:1] + (arguments[:1] if number < 0 else []))
    return next(filter(None, texts), "its text is not known")


def _text_at(pointer: SSAValue) -> str | None:
    """The string that `pointer` points to, if that is the start of a global."""
    base, offset = split_offset(pointer)
    if offset or not isinstance(op := base.owner, AddressOfOp):
        return None
    variable = SymbolTable.lookup_symbol(op, op.symbol)
    if not isinstance(variable, GlobalOp) or variable.is_declaration:
        return None
    data = variable.initial_bytes().data
    is_wide = data[1:2] == b"\0" and len(data) > 2
    return data.decode("utf-16-le" if is_wide else "utf-8", errors="replace").rstrip("\0")
