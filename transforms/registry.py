"""Finds passes by their flags without importing them, and runs lists of flags."""

from __future__ import annotations

import dataclasses
import shlex
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

import neura.transforms
from neura.support.errors import NeuraError, did_you_mean


@cache
def pass_places() -> dict[str, str]:
    """Each pass's `module:Class`, from the `PASSES` of each stage's package."""
    stages = [
        f"neura.transforms.{m.name}" for m in iter_modules(neura.transforms.__path__) if m.ispkg
    ]
    return {
        name: f"{stage}.{place}"
        for stage in stages
        for name, place in getattr(import_module(stage), "PASSES", {}).items()
    }


def pass_class(name: str) -> type[ModulePass]:
    if name not in pass_places():
        raise NeuraError(f"there is no pass '--{name}'", notes=did_you_mean(name, pass_places()))
    module, _, class_name = pass_places()[name].partition(":")
    found: type[ModulePass] = getattr(import_module(module), class_name)
    return found


def _option_value(flag: str, key: str, text: str, type: str) -> object:
    """`text` as a value of a field whose annotation is `type`."""
    if "tuple" in type:
        return tuple(
            _option_value(flag, key, t, type.replace("tuple", "")) for t in text.split(",")
        )
    try:
        if "bool" in type:
            return {"": True, "true": True, "1": True, "false": False, "0": False}[text.lower()]
        return text if "str" in type else float(text) if "float" in type else int(text)
    except (KeyError, ValueError):
        wanted = "true or false" if "bool" in type else "a number"
        raise NeuraError(f"the option '{key}' of --{flag} takes {wanted}, not '{text}'") from None


def make_pass(flag: str) -> ModulePass:
    """The pass for a flag such as `--name=a=1 b=2`, with one dash or two."""
    name, _, text = flag.lstrip("-").partition("=")
    kind = pass_class(name)
    types = {field.name.replace("_", "-"): str(field.type) for field in dataclasses.fields(kind)}
    options = {}
    for key, _, value in (option.partition("=") for option in shlex.split(text)):
        if key not in types:
            raise NeuraError(f"--{name} has no option '{key}'", notes=did_you_mean(key, types))
        options[key.replace("-", "_")] = _option_value(name, key, value, types[key])
    return kind(**options)


def run_passes(ctx: Context, module: ModuleOp, flags: str | Iterable[str]) -> None:
    """Runs passes written as on the command line, in order."""
    for step in [*map(make_pass, shlex.split(flags) if isinstance(flags, str) else flags)]:
        step.apply(ctx, module)
