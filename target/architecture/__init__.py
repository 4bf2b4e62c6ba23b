"""The files that describe an array: two readers and a writer, each imported when first needed."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from ...support.errors import Location, NeuraError, did_you_mean
from ...support.files import read_text
from ..array import Array, uniform_array

_PRESETS = Path(__file__).with_name("presets")


def load_array(path: Path | str | None = None) -> Array:
    """Reads an architecture file, a `.json` file in CGRA-Mapper's form, or a preset by its name.

    A file wins over a preset. None gives 4 x 4.
    """
    if path is None:
        return uniform_array()
    return parse_array(array_text(path), str(path))


def is_preset_name(path: Path | str) -> bool:
    """Whether it is a bare name that no file has."""
    file = Path(path)
    return str(path) == file.stem and (os.path.isdir(file) or not os.path.lexists(file))


def array_text(path: Path | str) -> str:
    return preset_text(str(path)) if is_preset_name(path) else read_text(Path(path))


def preset_names() -> list[str]:
    return sorted(path.stem for path in _PRESETS.glob("*.yaml"))


def preset_text(name: str) -> str:
    """The architecture file of an array that comes with the package."""
    if name not in (known := preset_names()):
        notes = [*did_you_mean(name, known), f"the presets are {', '.join(known)}"]
        raise NeuraError("there is no such file or preset", Location(name), notes)
    return read_text(_PRESETS / f"{name}.yaml")


def parse_array(text: str, file: str = "architecture.yaml") -> Array:
    """As `load_array`, from the text of the file."""
    from ...support.document import parse_document

    if file.lower().endswith(".json"):
        from .param_reader import read_array
    else:
        from .yaml_reader import read_array
    return replace(read_array(parse_document(text, file)), file=file)
