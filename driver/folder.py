"""The folder of a compiled program, which a reader never sees half written.

`neura-folder.json` gives the format's version and lists the files that we wrote. No other file is
ever replaced or removed.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ..execution.data import read_json
from ..support.drafts import drafting, drafting_in, is_drafted, write_drafts
from ..support.errors import Location, NeuraError
from ..support.files import make_folder, read_bytes, read_text, writing_folder
from ..transforms.backend.generate_code.naming import KERNEL_NAME

FORMAT = 2
"""Format 1 is the same, but for `weights.bin`."""
MANIFEST = "neura-folder.json"
EXPECTED = "expected.json"
"""Only the folder of an export has it."""

_OURS = re.compile(
    r"(mapped|host)\.mlir|(architecture|schedule)\.yaml|report\.html|sources\.json|weights\.bin"
    r"|(instructions|arch_spec|memory|memory-after|expected|main)\.[a-z]+"
    rf"|(kernels|arrays)/{KERNEL_NAME.pattern}\.(yaml|asm|bin)"
)


class Manifest(NamedTuple):
    format: object
    function: str
    files: list[str]
    complete: bool
    """False while an existing folder's files are being replaced."""

    def to_json(self) -> str:
        return json.dumps(self._asdict(), indent=2) + "\n"


def _error(path: Path, message: str, *notes: str) -> NeuraError:
    return NeuraError(message, Location(str(path)), notes)


def _read_manifest(folder: Path) -> Manifest:
    content = read_json(folder / MANIFEST)
    if not isinstance(content, dict) or not isinstance(files := content.get("files"), list):
        raise _error(folder / MANIFEST, 'the file must be an object with a list "files"')
    ours = [name for name in files if isinstance(name, str) and _OURS.fullmatch(name)]
    function = str(content.get("function", ""))
    return Manifest(content.get("format"), function, ours, content.get("complete") is True)


@contextmanager
def reading(folder: Path) -> Iterator[Manifest]:
    """The manifest of a whole folder, which must stay as it is until the `with` ends."""
    if not (folder / MANIFEST).is_file():
        raise _error(
            folder,
            f"this is not a compiled folder: it has no {MANIFEST}",
            "make one with 'neura compile'",
        )
    before = _stamp(folder)
    try:
        yield _usable_manifest(folder)
    finally:  # what was read may be half of one program and half of another
        if _stamp(folder) != before:
            raise _error(folder, "a compile wrote this folder while it was being read", "try again")


def _usable_manifest(folder: Path) -> Manifest:
    manifest, again = _read_manifest(folder), "compile the program again"
    if manifest.format not in range(1, FORMAT + 1):
        known = f"this version reads formats up to {FORMAT}"
        message = f"the folder has format {manifest.format}, and {known}"
        raise _error(folder / MANIFEST, message, again)
    if not manifest.complete:
        raise _error(folder / MANIFEST, "the compile that wrote this folder did not finish", again)
    if EXPECTED in manifest.files:
        message = "this folder is an export, which its own target runs"
        raise _error(folder, message, f"the outcome in our simulator is in {EXPECTED}")
    return manifest


def _stamp(folder: Path) -> tuple[int, int] | None:
    """Changes when a writer starts to replace the folder's files."""
    with suppress(OSError):
        found = (folder / MANIFEST).stat()
        return found.st_ino, found.st_mtime_ns
    return None


def files_of(folder: Path) -> list[Path]:
    """The files in a folder that belong to its compiled program, if it has one."""
    if not os.path.isfile(folder / MANIFEST):
        return []
    return [folder / name for name in (MANIFEST, *_read_manifest(folder).files)]


def write_folder(folder: Path, files: dict[str, str | bytes], function: str) -> None:
    """Writes the files and their manifest, whole or not at all."""
    with writing_folder(folder):
        _require_folder(folder)
        if not _create(Path(os.path.realpath(folder)), files, function):
            _update(folder, files, function)


def _require_folder(path: Path) -> None:
    if os.path.lexists(path) and not path.is_dir():
        raise _error(path, "this is a file, where the compiled program needs a folder")


def _leave_others_alone(
    folder: Path, files: dict[str, str | bytes], earlier: Collection[str]
) -> None:
    """Refuses to replace a file that is not ours. One that has our text stays the user's."""
    for name in list(files):
        path = folder / name
        _require_folder(path.parent)
        if path.is_dir() or (os.path.lexists(path) and name not in earlier):
            read = read_text if isinstance(files[name], str) else read_bytes
            if not path.is_file() or read(path) != files[name]:
                command = "export" if EXPECTED in files else "compile"
                message = f"this is in the way, and 'neura {command}' did not write it"
                raise _error(path, message, "move it, or choose another folder with -o")
            del files[name]


def _create(folder: Path, files: dict[str, str | bytes], function: str) -> bool:
    """Makes a new folder appear whole. False if it exists, or another writer was quicker."""
    if folder.exists() and not is_drafted(folder):
        return False
    make_folder(folder.parent)
    with drafting(folder) as draft:
        if folder.exists():
            return False
        manifest = Manifest(FORMAT, function, sorted(files), True)
        write_drafts(draft / "new", folder, files | {MANIFEST: manifest.to_json()})
        (draft / "new").rename(folder)
    return True


def _update(folder: Path, files: dict[str, str | bytes], function: str) -> None:
    """Writes everything aside, and marks the folder as unfinished while it renames."""
    with drafting_in(folder) as draft:
        earlier = _read_manifest(folder).files if os.path.lexists(folder / MANIFEST) else []
        _leave_others_alone(folder, files, earlier)
        manifest = Manifest(FORMAT, function, sorted(files), True)
        unfinished = manifest._replace(files=sorted({*earlier, *files}), complete=False)
        write_drafts(draft, folder, files | {MANIFEST: manifest.to_json()})
        write_drafts(draft / "unfinished", folder, {MANIFEST: unfinished.to_json()})
        (draft / "unfinished" / MANIFEST).replace(folder / MANIFEST)
        for name in sorted(set(earlier) - set(files)):
            (folder / name).unlink(missing_ok=True)
        for name in (*files, MANIFEST):
            (folder / name).parent.mkdir(exist_ok=True)
            (draft / name).replace(folder / name)
