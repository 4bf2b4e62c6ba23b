"""The process in which native code runs. It is a script, and imports nothing of Neura.

It reads a job from the first file named, and writes what memory holds afterwards to the second.
"""

import ctypes
import marshal
import mmap
import os
import resource
import sys
from contextlib import suppress
from typing import Any
from zlib import crc32

CANNOT_LOAD = 75
"""The exit status if the code is not for this machine."""

_SLACK = 2**16
"""Bytes on both sides of a buffer. Unoptimized code may load what it never uses."""


def _limit(job: dict[str, Any]) -> None:
    limits = {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_CPU: job["seconds"],
        resource.RLIMIT_AS: job["bytes"],
        resource.RLIMIT_FSIZE: job["bytes"],
    }
    for kind, wanted in limits.items():
        hard = resource.getrlimit(kind)[1]
        allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        resource.setrlimit(kind, (allowed, hard))


def _load(path: str) -> ctypes.CDLL:
    """Loading runs the static constructors. The C library is already in this process."""
    for runtime in ("libm.so.6", "libgcc_s.so.1", "libstdc++.so.6"):
        with suppress(OSError):
            ctypes.CDLL(runtime, ctypes.RTLD_GLOBAL)
    try:
        return ctypes.CDLL(path)
    except OSError as error:
        print(str(error).replace(f"{path}: ", ""), file=sys.stderr)
        sys.exit(CANNOT_LOAD)


def _run(job: dict[str, Any]) -> dict[str, Any]:
    library = _load(job["library"])

    def address(symbol: str) -> int:
        return ctypes.addressof(ctypes.c_char.in_dll(library, symbol))

    def view(start: int, size: int) -> memoryview:
        return memoryview((ctypes.c_char * size).from_address(start)).cast("B")

    pages = {k: mmap.mmap(-1, len(data) + 2 * _SLACK) for k, data in job["buffers"].items()}
    starts = {k: ctypes.addressof(ctypes.c_char.from_buffer(m)) + _SLACK for k, m in pages.items()}
    starts |= {symbol: address(symbol) for symbol in job["globals"]}
    sizes = {k: len(data) for k, data in job["buffers"].items()} | job["globals"]
    objects = {key: view(starts[key], size) for key, size in sizes.items()}
    for key, data in (job["buffers"] | job["given"]).items():
        objects[key][:] = data
    for slot, value in job["arguments"].items():
        if isinstance(value, tuple):  # a buffer and an offset
            value = (starts[value[0]] + value[1]).to_bytes(8, "little")
        view(address(slot), len(value))[:] = value
    before = {key: crc32(objects[key]) for key in job["if_changed"]}
    library[job["entry"]]()
    wanted = [key for key in objects if key not in before or before[key] != crc32(objects[key])]
    return {
        "result": bytes(view(address(job["result"][0]), job["result"][1])),
        "starts": starts,
        "contents": {key: bytes(objects[key]) for key in wanted},
        "overrun": [k for k, m in pages.items() if (m[:_SLACK] + m[-_SLACK:]).strip(b"\0")],
    }


def main() -> None:
    with open(sys.argv[1], "rb") as file:
        job = marshal.load(file)
    _limit(job)
    answer = _run(job)
    with open(sys.argv[2], "wb") as file:
        marshal.dump(answer, file)
    os._exit(0)  # static destructors are no part of the call


if __name__ == "__main__":
    main()
