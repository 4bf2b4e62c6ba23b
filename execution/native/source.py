"""Finds the syntax tree of a Python function."""

from __future__ import annotations

import ast
import inspect
import sys
from collections import defaultdict
from functools import cache
from types import FunctionType
from typing import TypeAlias

from .code import Untranslatable

Definition: TypeAlias = ast.FunctionDef | ast.Lambda


def definition_of(function: FunctionType) -> Definition:
    """Lambdas that start on one line are told apart by the names of their parameters."""
    code = function.__code__
    count = code.co_argcount + bool(code.co_flags & inspect.CO_VARARGS)
    key = code.co_firstlineno, code.co_varnames[:count]
    found = _definitions_in(function.__module__).get(key, [])
    if len(found) != 1:
        raise Untranslatable
    return found[0]


@cache
def _definitions_in(module: str) -> dict[tuple[int, tuple[str, ...]], list[Definition]]:
    found = defaultdict[tuple[int, tuple[str, ...]], list[Definition]](list)
    try:
        tree = ast.parse(inspect.getsource(sys.modules[module]))
    except OSError:  # an installation with no sources
        return found
    for node in ast.walk(tree):
        if isinstance(node, Definition):
            parameters = [*node.args.args, *filter(None, [node.args.vararg])]
            found[node.lineno, tuple(each.arg for each in parameters)].append(node)
    return found
