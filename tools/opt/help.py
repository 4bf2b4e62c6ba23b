"""The text of neura-opt --help."""

from __future__ import annotations

import textwrap

from ...support.version import version
from ..reference import pass_entries
from .arguments import OPTIONS

_COLUMN = 36


def _row(indent: int, left: str, right: str) -> str:
    left = " " * indent + left
    margin = " " * _COLUMN
    text = textwrap.fill(right, 100, initial_indent=margin, subsequent_indent=margin)
    return (left + text[len(left) :] if len(left) < _COLUMN - 1 else f"{left}\n{text}").rstrip()


def help_text() -> str:
    lines = [
        "usage: neura-opt [FILE] [options] [passes]\n",
        "Reads MLIR from FILE or stdin, or C, C++ or LLVM IR from FILE. Runs the passes and",
        'prints the IR. A flag takes one dash or two. Give a pass options as --pass="a=b c=d".\n',
        "Options:",
    ]
    for name, option in OPTIONS.items():
        flag = f"{'-' if len(name) == 1 else '--'}{name} {option.value}"
        lines.append(_row(2, flag, option.help))
    lines.append("\nPasses:")
    for entry in pass_entries():
        lines.append(_row(2, f"--{entry.name}", entry.summary))
        lines += (_row(6, f"{o.name}={o.default}", o.help) for o in entry.options)
    return "\n".join(lines)


def version_text() -> str:
    return f"neura-opt {version()}"
