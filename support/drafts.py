"""Output is written to a hidden draft folder, and then renamed into place.

A draft folder has a fixed name and a lock file. So writers of the same output take turns, and one
that gets the lock knows that a draft which it finds was left by a writer that was killed.
"""

from __future__ import annotations

import os
import shutil
import stat
import sys
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

_DRAFT = ".neura-draft"


def _draft_beside(path: Path) -> Path:
    return path.with_name(f".{path.name[:50]}{_DRAFT}")  # a name has at most 255 bytes


def _lock_of(draft: Path) -> Path:
    return draft.with_name(f"{draft.name}.lock")


def drafting(path: Path) -> AbstractContextManager[Path]:
    """An empty private folder beside `path`, which no other writer of `path` has meanwhile."""
    return _private_folder(_draft_beside(path))


def drafting_in(folder: Path) -> AbstractContextManager[Path]:
    """As `drafting`, inside `folder` and for all of its files."""
    return _private_folder(folder / _DRAFT)


def is_drafted(path: Path) -> bool:
    """Whether a writer is in `drafting(path)`, or was killed there."""
    return os.path.lexists(_lock_of(_draft_beside(path)))


@contextmanager
def _private_folder(draft: Path) -> Iterator[Path]:
    with _locked(_lock_of(draft)):
        shutil.rmtree(draft, ignore_errors=True)
        if os.path.lexists(draft):  # another user's, which only they can remove
            draft = draft.with_name(f"{draft.name}-{os.getpid()}")
        draft.mkdir(0o700)
        try:
            yield draft
        finally:
            shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Holds a lock file, which the system releases if the process dies. Windows has no `flock`."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    while True:
        # NFS locks only files that are open for writing, which another user's may not allow.
        is_foreign = path.exists() and not os.access(path, os.W_OK)
        access = os.O_RDONLY if is_foreign else os.O_RDWR
        descriptor = os.open(path, access | os.O_CREAT | os.O_NOFOLLOW, 0o666)
        try:
            with suppress(OSError):  # some cluster file systems have no locks
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            # The holder before us removed the file that we waited on, so that its lock is void.
            if _is_at(descriptor, path):
                try:
                    yield
                finally:
                    path.unlink(missing_ok=True)
                return
        finally:
            os.close(descriptor)


def _is_at(descriptor: int, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except FileNotFoundError:
        return False


def write_drafts(draft: Path, folder: Path, files: Mapping[str, str | bytes]) -> None:
    """Writes files under `draft`, each with the mode of the one in `folder` that it replaces."""
    for name, content in files.items():
        (path := draft / name).parent.mkdir(parents=True, exist_ok=True)
        replaces = (folder / name).is_file()
        path.touch(0o600 if replaces else 0o666)
        if isinstance(content, str):
            path.write_text(content, encoding="utf-8", errors="replace", newline="\n")
        else:
            path.write_bytes(content)
        if replaces:
            _copy_permissions((folder / name).stat(), path)


def _copy_permissions(old: os.stat_result, path: Path) -> None:
    new, mode = path.stat(), stat.S_IMODE(old.st_mode)
    if new.st_gid != old.st_gid:
        try:
            os.chown(path, -1, old.st_gid)
        except OSError:  # what the old group was allowed must not pass to another
            mode &= ~stat.S_IRWXG
    if new.st_uid != old.st_uid:
        with suppress(OSError):  # only root may give a file away
            os.chown(path, old.st_uid, -1)
    if mode != stat.S_IMODE(new.st_mode):
        path.chmod(mode)
