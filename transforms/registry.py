"""Finds passes by their flags without importing them, and runs lists of flags."""

from __future__ import annotations

import dataclasses
import os
import re
import shlex
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TypeVar

from xdsl.passes import ModulePass

from ..support.errors import NeuraError, did_you_mean
from ..support.files import read_text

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
    """The pass with the flag `--<name>`: a plugin's, ours, or else xDSL's.

    An error may suggest one of `other_flags` instead.
    """
    if name in _REGISTERED:
        return _REGISTERED[name]
    if name in pass_places():
        module, _, class_name = pass_places()[name].partition(":")
        found: type[ModulePass] = getattr(import_module(module), class_name)
        return found
    from .xdsl_passes import xdsl_flags, xdsl_pass

    if name in xdsl_flags():
        return xdsl_pass(name)
    if name in read_text(_FOLDER / "mlir_passes.txt").split():
        note = f"run it first: mlir-opt --{name} FILE | neura-opt ..."
        raise NeuraError(f"--{name} is a pass of MLIR that neura-opt lacks", None, [note])
    flags = *pass_names(), *other_flags, *xdsl_flags()
    notes = did_you_mean(f"--{name}", (f"--{flag}" for flag in flags))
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
    if literal := re.search(r"Literal\[(.*?)\]", type):
        if text in (choices := re.findall(r"'([^']*)'", literal[1])):
            return text
        if "tuple" not in (type := type.replace(literal[0], "")):
            raise NeuraError(f"{what} takes {' or '.join(choices)}, not '{text}'")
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


def _options(text: str, keys: Iterable[str]) -> list[str]:
    """Options stand apart by blanks, or by a comma where the name of the next follows it."""
    comma = re.compile(rf",(?=(?:{'|'.join(map(re.escape, keys))})(?:[=,]|$))")
    return [option for word in _words(text) for option in comma.split(word)]


def flag_name(flag: str) -> str:
    return flag.lstrip("-").partition("=")[0]


def make_pass(flag: str, other_flags: Iterable[str] = ()) -> ModulePass:
    """The pass for a flag such as `--name=a=1 b=2`, with one dash or two."""
    name, text = flag_name(flag), flag.partition("=")[2]
    kind = pass_class(name, other_flags)
    fields, options = option_fields(kind), {}
    for key, _, value in (option.partition("=") for option in _options(text, fields)):
        if (field := fields.get(key.replace("_", "-"))) is None:
            known = f"its options are: {', '.join(fields)}" if fields else "it takes no options"
            notes = did_you_mean(key, fields) or [known]
            raise NeuraError(f"--{name} has no option '{key}'", None, notes)
        what = f"the option '{key}' of --{name}"
        type = str(field.type)
        is_none = not value and re.search("None|Optional", type) and not re.search("str|bool", type)
        options[field.name] = None if is_none else _option_value(value, type, what)
    for key, field in fields.items():
        if field.name not in options and field.default is field.default_factory:  # both missing
            raise NeuraError(f"--{name} needs the option '{key}'")
    return kind(**options)


def make_passes(flags: str | Iterable[str]) -> list[ModulePass]:
    """The passes for flags as on the command line."""
    return [*map(make_pass, _words(flags) if isinstance(flags, str) else flags)]


def flag_of(step: ModulePass) -> str:
    """The flag from which `make_pass` makes an equal pass. It has no blank that it can avoid."""
    options = [
        key if value is True else f"{key}={shlex.quote(option_text(value))}"
        for key, field in option_fields(type(step)).items()
        if (value := getattr(step, field.name)) != field.default
    ]
    return f"--{step.name}{'=' * bool(options)}{','.join(options)}"


def option_text(value: object) -> str:
    if value is None or value is dataclasses.MISSING:
        return ""
    if isinstance(value, tuple):
        return ",".join(map(option_text, value))
    return str(value).lower() if isinstance(value, bool) else str(value)
