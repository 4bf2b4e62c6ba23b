"""The user's cache of what takes long to make from a design: simulators and synthesized areas."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path

from ..support.drafts import drafting
from ..support.files import make_folder, writing_folder


def cache_folder() -> Path:
    if chosen := os.environ.get("NEURA_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "neura"


@cache
def _tools() -> str:
    return " ".join(map(version, ("amaranth", "pyosys", "ziglang")))


def digest(*parts: str) -> str:
    """A name for whatever these texts and the installed tools make."""
    return hashlib.sha256("\0".join((_tools(), *parts)).encode()).hexdigest()[:32]


def cached(name: str, make: Callable[[Path], bytes]) -> Path:
    """The cache's file of this name. If it is missing or damaged, `make` gives its contents.

    `make` gets an empty folder to work in. Of several processes one makes the file, and the others
    wait. The file ends with a checksum, which a shared library's loader passes over.
    """
    path = make_folder(cache_folder()) / name
    with writing_folder(path.parent):
        if not _is_whole(path):
            with drafting(path) as draft:
                if not _is_whole(path):
                    data = make(draft)
                    (draft / name).write_bytes(data + _checksum(data))
                    (draft / name).replace(path)
    return path


def cached_text(name: str, make: Callable[[], str]) -> str:
    return cached(name, lambda _: make().encode()).read_bytes()[:-_CHECKSUM_BYTES].decode()


_CHECKSUM_BYTES = 32


def _checksum(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def _is_whole(path: Path) -> bool:
    data = path.read_bytes() if path.is_file() else b""
    return _checksum(data[:-_CHECKSUM_BYTES]) == data[-_CHECKSUM_BYTES:]
