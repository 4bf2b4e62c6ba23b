"""Runs torch-mlir on a model, and reads the linalg that it gives.

It runs in a child process: on input that it does not expect, it may abort.
"""

from __future__ import annotations

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from ...dialects.parser import parse_imported
from ...support.errors import Location, NeuraError
from ...support.files import read_mlir
from ...support.limits import MAX_FILE_BYTES, MAX_IMPORT_SECONDS, MAX_WEIGHT_BYTES
from ...support.overwrites import Named, guard_found_inputs
from ...support.wording import how_to_install

_CHILD = Path(__file__).with_name("child.py")


def require_packages(what: str, place: Location | None, *packages: str) -> None:
    if not all(map(find_spec, packages)):
        note = how_to_install("models")
        raise NeuraError(f"reading {what} needs Neura's 'models' extra", place, [note])


def import_onnx(ctx: Context, path: Path, function: str | None = None) -> ModuleOp:
    require_packages("ONNX", Location(str(path)), "torch_mlir", "onnx")
    return _imported(ctx, str(path), function, None)


def import_mlir(
    ctx: Context, text: str | bytes, filename: str, function: str | None = None
) -> ModuleOp:
    """Takes MLIR's text or bytecode, in any of the dialects that torch-mlir lowers."""
    require_packages("TOSA or a framework's dialect", Location(filename), "torch_mlir")
    return _imported(ctx, filename, function, text.encode() if isinstance(text, str) else text)


def _imported(ctx: Context, filename: str, function: str | None, mlir: bytes | None) -> ModuleOp:
    with TemporaryDirectory(prefix="neura-") as folder:
        linalg, report = Path(folder, "linalg.mlir"), Path(folder, "report.json")
        job = ["onnx" if mlir is None else "mlir", filename, str(linalg), str(report)]
        limits = map(str, (MAX_FILE_BYTES, MAX_WEIGHT_BYTES))
        try:
            done = subprocess.run(
                [sys.executable, "-P", _CHILD, *job, *limits],
                input=mlir or b"",
                capture_output=True,
                timeout=MAX_IMPORT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            message = f"importing the model took more than the limit of {MAX_IMPORT_SECONDS} s"
            raise NeuraError(message, Location(filename)) from None
        if not report.exists():
            said = done.stderr.decode(errors="replace").strip().splitlines()[-1:]
            message = f"the importer crashed on this model, with status {done.returncode}"
            raise NeuraError(message, Location(filename), said)
        found = json.loads(report.read_bytes())
        if found["failure"]:
            message, line, column, notes = found["failure"]
            raise NeuraError(message, Location(filename, line, column), notes)
        guard_found_inputs(Named(Path(file), "the model's weights") for file in found["files"])
        return parse_imported(ctx, read_mlir(linalg, filename), filename, function)
