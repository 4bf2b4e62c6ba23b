"""A compiled program on disk.

`neura-folder.json` gives the format's version and lists the files that we wrote. No other file is
ever replaced or removed.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from neura.dialects.context import make_context
from neura.dialects.location import error_at
from neura.dialects.neura import LaunchOp
from neura.dialects.parser import parse_module
from neura.driver.program import Program
from neura.execution.data import read_json
from neura.support.drafts import drafting, drafting_in, is_drafted, write_drafts
from neura.support.errors import Location, NeuraError
from neura.support.files import make_folder, read_text, writing_folder
from neura.target.array import load_array
from neura.target.instructions.reader import read_configuration
from neura.target.instructions.wiring import Wiring
from neura.target.instructions.writer import to_assembly, to_yaml
from neura.transforms.backend.generate_code.naming import KERNEL_NAME

FORMAT = 1
MANIFEST = "neura-folder.json"

_OURS = re.compile(
    r"(mapped|host)\.mlir|(architecture|schedule)\.yaml|report\.html"
    rf"|(kernels|arrays)/{KERNEL_NAME.pattern}\.(yaml|asm)"
)


class _Manifest(NamedTuple):
    format: object
    function: str
    files: list[str]
    complete: bool
    """False while an existing folder's files are being replaced."""

    def to_json(self) -> str:
        return json.dumps(self._asdict(), indent=2) + "\n"


def _error(path: Path, message: str, *notes: str) -> NeuraError:
    return NeuraError(message, Location(str(path)), notes)


def _read_manifest(folder: Path) -> _Manifest:
    content = read_json(folder / MANIFEST)
    if not isinstance(content, dict) or not isinstance(files := content.get("files"), list):
        raise _error(folder / MANIFEST, 'the file must be an object with a list "files"')
    ours = [name for name in files if isinstance(name, str) and _OURS.fullmatch(name)]
    function = str(content.get("function", ""))
    return _Manifest(content.get("format"), function, ours, content.get("complete") is True)


def load_program(folder: Path) -> Program:
    """Reads what a run needs, which is neither `mapped.mlir` nor the source."""
    if not (folder / MANIFEST).is_file():
        raise _error(
            folder,
            f"this is not a compiled folder: it has no {MANIFEST}",
            "make one with 'neura compile'",
        )
    before = _stamp(folder)
    try:
        return _read_program(folder)
    finally:  # what was read may be half of one program and half of another
        if _stamp(folder) != before:
            raise _error(folder, "a compile wrote this folder while it was being read", "try again")


def _stamp(folder: Path) -> tuple[int, int] | None:
    """Changes when a writer starts to replace the folder's files."""
    with suppress(OSError):
        found = (folder / MANIFEST).stat()
        return found.st_ino, found.st_mtime_ns
    return None


def _read_program(folder: Path) -> Program:
    manifest, again = _read_manifest(folder), "compile the program again"
    if manifest.format != FORMAT:
        message = f"the folder has format {manifest.format}, and this version reads format {FORMAT}"
        raise _error(folder / MANIFEST, message, again)
    if not manifest.complete:
        raise _error(folder / MANIFEST, "the compile that wrote this folder did not finish", again)
    array, path = load_array(folder / "architecture.yaml"), folder / "host.mlir"
    ctx = make_context()
    ctx.array = array
    host, kernels = parse_module(ctx, read_text(path), str(path)), {}
    for op in host.walk():
        if isinstance(op, LaunchOp) and (name := op.kernel) not in kernels:
            if not KERNEL_NAME.fullmatch(name):
                raise error_at(
                    op, f"a kernel's name has only letters, digits and _, unlike '{name}'"
                )
            own = f"arrays/{name}.yaml"
            config = read_configuration(folder / "kernels" / f"{name}.yaml")
            kernels[name] = Wiring(
                config, load_array(folder / own) if own in manifest.files else array
            )
    return Program(host, kernels, array, manifest.function)


def _contents(program: Program) -> dict[str, str]:
    from neura.dialects.printer import print_module

    files = {"host.mlir": print_module(program.host), "architecture.yaml": program.array.to_yaml()}
    for name, wiring in program.kernels.items():
        files[f"kernels/{name}.yaml"] = to_yaml(wiring.config)
        files[f"kernels/{name}.asm"] = to_assembly(wiring.config)
        if wiring.array != program.array:
            files[f"arrays/{name}.yaml"] = wiring.array.to_yaml()
    if len(program.array.fabrics) > 1:
        from neura.driver.task_schedule import schedule_text

        files["schedule.yaml"] = schedule_text(program.host, program.array)
    if program.mapped is not None:
        files["mapped.mlir"] = print_module(program.mapped)
        files["report.html"] = program.report()
    return files


def files_of(folder: Path) -> list[Path]:
    """The files in a folder that belong to its compiled program, if it has one."""
    if not os.path.isfile(folder / MANIFEST):
        return []
    return [folder / name for name in (MANIFEST, *_read_manifest(folder).files)]


def save_program(program: Program, folder: Path) -> None:
    files = _contents(program)
    with writing_folder(folder):
        _require_folder(folder)
        if not _create(Path(os.path.realpath(folder)), files, program.function):
            _update(folder, files, program.function)


def _require_folder(path: Path) -> None:
    if os.path.lexists(path) and not path.is_dir():
        raise _error(path, "this is a file, where the compiled program needs a folder")


def _leave_others_alone(folder: Path, files: dict[str, str], earlier: Collection[str]) -> None:
    """Refuses to replace a file that is not ours. One that has our text stays the user's."""
    for name in list(files):
        path = folder / name
        _require_folder(path.parent)
        if path.is_dir() or (os.path.lexists(path) and name not in earlier):
            if not path.is_file() or read_text(path) != files[name]:
                message = "this is in the way, and 'neura compile' did not write it"
                raise _error(path, message, "move it, or choose another folder with -o")
            del files[name]


def _create(folder: Path, files: dict[str, str], function: str) -> bool:
    """Makes a new folder appear whole. False if it exists, or another writer was quicker."""
    if folder.exists() and not is_drafted(folder):
        return False
    make_folder(folder.parent)
    with drafting(folder) as draft:
        if folder.exists():
            return False
        manifest = _Manifest(FORMAT, function, sorted(files), True)
        write_drafts(draft / "new", folder, files | {MANIFEST: manifest.to_json()})
        (draft / "new").rename(folder)
    return True


def _update(folder: Path, files: dict[str, str], function: str) -> None:
    """Writes everything aside, and marks the folder as unfinished while it renames."""
    with drafting_in(folder) as draft:
        earlier = _read_manifest(folder).files if os.path.lexists(folder / MANIFEST) else []
        _leave_others_alone(folder, files, earlier)
        manifest = _Manifest(FORMAT, function, sorted(files), True)
        unfinished = manifest._replace(files=sorted({*earlier, *files}), complete=False)
        write_drafts(draft, folder, files | {MANIFEST: manifest.to_json()})
        write_drafts(draft / "unfinished", folder, {MANIFEST: unfinished.to_json()})
        (draft / "unfinished" / MANIFEST).replace(folder / MANIFEST)
        for name in sorted(set(earlier) - set(files)):
            (folder / name).unlink(missing_ok=True)
        for name in (*files, MANIFEST):
            (folder / name).parent.mkdir(exist_ok=True)
            (draft / name).replace(folder / name)
