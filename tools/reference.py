"""The reference of passes and dialects, made from the code.

`python -m neura.tools.reference docs` writes passes.md and dialects.md into the folder `docs`.
"""

from __future__ import annotations

import ast
import dataclasses
import inspect
import sys
from itertools import pairwise
from typing import NamedTuple

from xdsl.passes import ModulePass

from neura.transforms.registry import option_fields, pass_class, pass_names


class OptionEntry(NamedTuple):
    name: str
    default: str
    help: str


class PassEntry(NamedTuple):
    name: str
    module: str
    text: str
    options: list[OptionEntry]

    @property
    def summary(self) -> str:
        return " ".join(self.text.split("\n\n")[0].split())


def _field_docs(kind: type) -> dict[str, str]:
    """The strings that follow the fields of a class and of its bases."""
    docs = {}
    for base in reversed(kind.__mro__):
        try:
            body = ast.parse(inspect.getsource(base)).body[0].body  # type: ignore[attr-defined]
        except (OSError, TypeError, SyntaxError):  # no source, or not at the top of its file
            continue
        for field, doc in pairwise(body):
            match field, doc:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    docs[name] = " ".join(text.split())
    return docs


def _default_text(value: object) -> str:
    if value is None or value is dataclasses.MISSING:
        return ""
    if isinstance(value, tuple):
        return ",".join(map(_default_text, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def _text(kind: type[ModulePass]) -> str:
    """The class's docstring, then its module's if that shows IR and the class's does not."""
    own = inspect.cleandoc(kind.__doc__ or "")
    if own.startswith(f"{kind.__name__}("):  # the one that dataclasses make up
        own = ""
    module = inspect.getdoc(sys.modules[kind.__module__]) or ""
    return own if own and ("\n\n" in own or "\n\n" not in module) else module


def pass_entries() -> list[PassEntry]:
    entries = []
    for name in sorted(pass_names()):
        kind = pass_class(name)
        docs = _field_docs(kind)
        options = [
            OptionEntry(key, _default_text(field.default), docs.get(field.name, ""))
            for key, field in option_fields(kind).items()
        ]
        entries.append(PassEntry(name, kind.__module__, _text(kind), options))
    return entries
