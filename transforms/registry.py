"""Finds passes by their flags without importing them, and runs lists of flags."""

from __future__ import annotations

import dataclasses
import os
import shlex
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TypeVar

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from neura.support.errors import NeuraError, did_you_mean
from neura.support.files import read_text

_Pass = TypeVar("_Pass", bound=type[ModulePass])
_FOLDER = Path(__file__).parent
_REGISTERED: dict[str, type[ModulePass]] = {}


def register_pass(kind: _Pass) -> _Pass:
    """A class decorator that gives a plugin's pass the flag `--<name>`. The name must be new."""
    if kind.name in pass_names():
        raise ValueError(f"the pass '{kind.name}' is already defined")
    _REGISTERED[kind.name] = kind
    return kind


@cache
def pass_places() -> dict[str, str]:
    """Each built-in pass's `module:Class`, from the `PASSES` of this package and of its stages."""
    stages = [name for name in os.listdir(_FOLDER) if (_FOLDER / name / "__init__.py").exists()]
    packages = [__package__, *(f"{__package__}.{stage}" for stage in sorted(stages))]
    return {
        name: f"{package}.{place}"
        for package in packages
        for name, place in getattr(import_module(package), "PASSES", {}).items()
    }


def pass_names() -> list[str]:
    return [*pass_places(), *_REGISTERED]


def pass_class(name: str, other_flags: Iterable[str] = ()) -> type[ModulePass]:
    """The pass with the flag `--<name>`. An error may suggest one of `other_flags` instead."""
    if name in _REGISTERED:
        return _REGISTERED[name]
    if name in pass_places():
        module, _, class_name = pass_places()[name].partition(":")
        found: type[ModulePass] = getattr(import_module(module), class_name)
        return found
    if name in read_text(_FOLDER / "mlir_passes.txt").split():
        note = f"run it first: mlir-opt --{name} FILE | neura-opt ..."
        raise NeuraError(f"--{name} is a pass of MLIR that neura-opt lacks", None, [note])
    notes = did_you_mean(f"--{name}", (f"--{flag}" for flag in (*pass_names(), *other_flags)))
    raise NeuraError(f"there is no pass or option '--{name}'", None, notes or ["see --help"])


def option_fields(kind: type[ModulePass]) -> dict[str, dataclasses.Field[object]]:
    """A pass's fields, by the names that they have as options."""
    return {field.name.replace("_", "-"): field for field in dataclasses.fields(kind) if field.init}


def parse_switch(text: str, what: str) -> bool:
    """The value of an option that is on or off. Naming it with no value turns it on."""
    if text.lower() not in ("", "true", "1", "false", "0"):
        raise NeuraError(f"{what} takes true or false, not '{text}'")
    return text.lower() not in ("false", "0")


def _option_value(text: str, type: str, what: str) -> object:
    """`text` as a value of a field whose annotation is `type`."""
    if "tuple" in type:
        items = text.split(",") if text else []
        return tuple(_option_value(item, type.replace("tuple", ""), what) for item in items)
    if "bool" in type:
        return parse_switch(text, what)
    if "int" not in type and "float" not in type:
        return text
    try:
        return float(text) if "float" in type else int(text)
    except ValueError:
        wanted = "a number" if "float" in type else "an integer"
        raise NeuraError(f"{what} takes {wanted}, not '{text}'") from None


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise NeuraError(f"cannot read the options {text!r}: {str(error).lower()}") from None


def make_pass(flag: str, other_flags: Iterable[str] = ()) -> ModulePass:
    """The pass for a flag such as `--name=a=1 b=2`, with one dash or two."""
    name, _, text = flag.lstrip("-").partition("=")
    kind = pass_class(name, other_flags)
    fields, options = option_fields(kind), {}
    for key, _, value in (option.partition("=") for option in _words(text)):
        if (field := fields.get(key.replace("_", "-"))) is None:
            known = f"its options are: {', '.join(fields)}" if fields else "it takes no options"
            notes = did_you_mean(key, fields) or [known]
            raise NeuraError(f"--{name} has no option '{key}'", None, notes)
        what = f"the option '{key}' of --{name}"
        options[field.name] = _option_value(value, str(field.type), what)
    for key, field in fields.items():
        if field.name not in options and field.default is field.default_factory:  # both missing
            raise NeuraError(f"--{name} needs the option '{key}'")
    return kind(**options)


def run_passes(ctx: Context, module: ModuleOp, flags: str | Iterable[str]) -> None:
    """Runs passes written as on the command line, in order."""
    for step in [*map(make_pass, _words(flags) if isinstance(flags, str) else flags)]:
        step.apply(ctx, module)
