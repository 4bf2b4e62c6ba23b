"""The reference of passes and dialects, made from the code.

`python -m neura.tools.reference docs` writes passes.md and dialects.md into the folder `docs`.
"""

from __future__ import annotations

import ast
import inspect
import re
import sys
import textwrap
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from xdsl.ir import Dialect
from xdsl.passes import ModulePass

from ..dialects.context import DIALECTS
from ..support.files import write_text
from ..target.ops import OPS, OpDef
from ..transforms.registry import option_fields, option_text, pass_class, pass_names

_NOTICE = "<!-- Made from the code by `python -m neura.tools.reference docs`. -->"
_STAGES = (
    *("source", "linalg", "llvm", "loops", "stock", "tasks", "grid", "tuning", "hyperblocks"),
    *("kernels", "lowering", "words", "dataflow", "control", "fusion", "pipelines", "backend"),
    "export",
)
"""In the order in which a program meets them."""
_ARROW = re.compile(r"(^|  )->(  |$)", re.MULTILINE)
_OUR_DIALECTS = ("neura", "taskflow")


class OptionEntry(NamedTuple):
    name: str
    default: str
    help: str


class PassEntry(NamedTuple):
    name: str
    stage: str
    """The package that it is in."""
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


def _text(kind: type[ModulePass]) -> str:
    text = inspect.cleandoc(kind.__doc__ or "")
    is_made_up = text.startswith(f"{kind.__name__}(")  # as dataclasses do where there is none
    return "" if is_made_up else text


def pass_entries() -> list[PassEntry]:
    entries = []
    for name in sorted(pass_names()):
        kind = pass_class(name)
        docs = _field_docs(kind)
        options = [
            OptionEntry(key, option_text(field.default), docs.get(field.name, ""))
            for key, field in option_fields(kind).items()
        ]
        stage = ".".join(kind.__module__.split(".")[:3])
        entries.append(PassEntry(name, stage, _text(kind), options))
    return entries


def _markdown(text: str) -> list[str]:
    """A docstring's paragraphs. Those that are indented, or show IR with an arrow, are code."""
    parts = []
    for number, paragraph in enumerate(text.split("\n\n")):
        is_code = paragraph.startswith((" ", "%", "neura-opt ")) or (
            number and _ARROW.search(paragraph)
        )
        parts.append(f"```\n{textwrap.dedent(paragraph)}\n```" if is_code else paragraph)
    return parts


def _table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(c.replace('|', '&#124;') for c in line)} |" for line in lines)


def _code(*words: str) -> str:
    return ", ".join(f"`{word}`" for word in words if word)


def passes_page() -> str:
    stages: dict[str, list[PassEntry]] = {f"neura.transforms.{name}": [] for name in _STAGES}
    for entry in pass_entries():
        if entry.stage.startswith("neura.transforms."):
            stages.setdefault(entry.stage, []).append(entry)
    parts = [
        _NOTICE,
        "# Passes",
        "This page lists every pass, grouped by the stage that it belongs to. Each is a flag of "
        "[neura-opt](neura-opt.md), and its options follow an equals sign:",
        "```\nneura-opt examples/gemv.mlir --affine-loop-unroll=unroll-factor=4 --cse\n```",
        "[Compiling](compiling.md#the-pipeline) says which of them `neura compile` runs. The IR "
        "in the examples is abridged.",
    ]
    for stage, entries in stages.items():
        parts.append(f"## transforms/{stage.rpartition('.')[2]}")
        parts += _markdown(inspect.getdoc(sys.modules[stage]) or "")
        for entry in entries:
            parts += [f"### --{entry.name}", *_markdown(entry.text)]
            if entry.options:
                rows = [[_code(o.name), _code(o.default), o.help] for o in entry.options]
                parts.append(_table(["Option", "Default", "Meaning"], rows))
    return "\n\n".join(parts) + "\n"


def _op_row(definition: OpDef) -> list[str]:
    sources = "any" if definition.sources is None else str(definition.sources)
    return [_code(definition.name), _code(*definition.units), sources, _code(*definition.kinds)]


def _described(dialect: Dialect) -> list[str]:
    parts = []
    kinds: list[Any] = [*dialect.attributes, *sorted(dialect.operations, key=lambda op: op.name)]
    for kind in kinds:
        if text := inspect.cleandoc(vars(kind).get("__doc__") or ""):
            parts += [f"### {kind.name}", *_markdown(text)]
    return parts


def _ops_of(dialect: Dialect) -> list[Any]:
    """xDSL's stand-in for unknown ops is no op of MLIR."""
    return [op for op in dialect.operations if op.name != "builtin.unregistered"]


def dialects_page() -> str:
    parts = [
        _NOTICE,
        "# Dialects",
        "This page lists the ops that Neura reads: those that the array runs, the rest of the "
        "`neura` and `taskflow` dialects, and those of MLIR's own. For how they fit together, see "
        "[the dataflow form](dataflow.md) and [Taskflow](taskflow.md).",
        "## The op table",
        "Each row is an op `neura.<name>`, which runs on a tile that has all of its units. So "
        "`neura.mul_add` takes three sources, and needs a tile with both `mul` and `add` among its "
        "[`fu_types`](architecture.md#units). Kinds are an op's variants, such as the predicates "
        "of a comparison.",
    ]
    parts.append(_table(["Name", "Units", "Sources", "Kinds"], [*map(_op_row, OPS.values())]))
    for name in _OUR_DIALECTS:
        parts += [f"## {name}", *_described(DIALECTS[name]())]
    parts.append("## MLIR's dialects")
    parts.append(
        "Each of these ops is read in its own syntax and the generic one, printed, run and "
        "compiled, within [these limits](inputs.md#mlir)."
    )
    rows = [
        [_code(name), _code(*sorted(op.name.partition(".")[2] for op in _ops_of(load())))]
        for name, load in DIALECTS.items()
        if name not in _OUR_DIALECTS
    ]
    parts.append(_table(["Dialect", "Ops"], [row for row in rows if row[1]]))
    return "\n\n".join(parts) + "\n"


PAGES = {"passes.md": passes_page, "dialects.md": dialects_page}

if __name__ == "__main__":
    for file, page in PAGES.items():
        write_text(Path(sys.argv[1]) / file, page())
