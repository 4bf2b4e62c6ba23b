"""Loads plugins: Python modules that register ops, dialects, passes or strategies when imported."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from types import ModuleType

from .errors import Location, NeuraError
from .files import read_text

ENTRY_POINT_GROUP = "neura.plugins"

LOADED_FILES: list[Path] = []
"""The plugin files that this process has loaded, for handing on to others."""
_started: set[str] = set()


def load_plugins(files: Iterable[Path] = ()) -> None:
    """Loads the plugins of installed packages, and then `files`. Each is loaded once."""
    for name, load in _installed():
        if name not in _started:
            _started.add(name)
            _guarded(name, load)
    for file in files:
        if file.resolve() not in LOADED_FILES:
            _guarded(str(file), partial(_run_file, file))
            LOADED_FILES.append(file.resolve())


@cache
def _installed() -> list[tuple[str, Callable[[], object]]]:
    if not any(map(_may_hold_plugins, sys.path)):
        return []
    from importlib.metadata import entry_points

    points = sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda point: point.value)
    return [(point.value, point.load) for point in points]


def _may_hold_plugins(folder: str) -> bool:
    """Importing `importlib.metadata` only to find no plugin would add a fifth to start-up."""
    folder = folder or "."
    names = os.listdir(folder) if os.path.isdir(folder) and os.access(folder, os.R_OK) else []
    lists = (os.path.join(folder, name, "entry_points.txt") for name in names if "-info" in name)
    group = ENTRY_POINT_GROUP.encode()
    return any(os.path.isfile(path) and group in Path(path).read_bytes() for path in lists)


def _run_file(file: Path) -> None:
    code = compile(read_text(file), file, "exec", dont_inherit=True)
    module = ModuleType(f"neura_plugin_{len(LOADED_FILES)}_{file.stem}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module  # dataclasses and xDSL look a class's module up there
    exec(code, vars(module))


def _guarded(name: str, load: Callable[[], object]) -> None:
    try:
        load()
    except NeuraError:
        raise
    except Exception as error:
        from traceback import extract_tb

        lines = [f.lineno for f in extract_tb(error.__traceback__) if f.filename == name]
        lines += [error.lineno] if isinstance(error, SyntaxError) else []
        place = Location(name, lines[-1] or 1) if lines else None
        cause = f"{type(error).__name__}: {error}"
        raise NeuraError(f"cannot load the plugin '{name}': {cause}", place) from None
