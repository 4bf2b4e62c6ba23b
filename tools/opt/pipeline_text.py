"""Reads the text of --pass-pipeline."""

from __future__ import annotations

import re

from ...support.errors import NeuraError

_ANCHOR = re.compile(r"\s*[\w.]+\s*\(")
_PASS = re.compile(r"""\s*([\w-]+)\s*(?:\{((?:"[^"]*"|'[^']*'|[^{}"'])*+)\})?""")
_MARK = re.compile(r"\s*([,)]|$)")


def pipeline_flags(text: str) -> list[str]:
    """`builtin.module(func.func(cse), name{a=1})` as the flags `--cse` and `--name=a=1`.

    Every pass finds its own ops in the module, so the ops that the text nests it in are dropped.
    """
    flags, position, depth, wants_item = [], 0, 0, True
    while True:
        if wants_item and (match := _ANCHOR.match(text, position)):
            depth += 1
        elif wants_item and (match := _PASS.match(text, position)):
            flags.append(f"--{match[1]}={match[2] or ''}")
            wants_item = False
        else:
            match = _MARK.match(text, position)
            if match and not match[1] and depth == 0:
                return flags
            if not match or not match[1] or (match[1] == ")" and depth == 0):
                found = f"'{text[position:].strip()}'" if text[position:].strip() else "its end"
                note = "a pipeline reads like builtin.module(cse,name{a=1 b=2})"
                raise NeuraError(f"--pass-pipeline is malformed at {found}", None, [note])
            depth -= match[1] == ")"
            wants_item = match[1] == ","
        position = match.end()
