"""Drives a compiled design through ctypes. `harness.cc` is the other side."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from ctypes import c_char_p, c_int, c_size_t, c_ssize_t, c_void_p
from pathlib import Path
from typing import NamedTuple

from ..support.drafts import drafting, write_drafts
from ..support.errors import Location, NeuraError

_CYCLES_A_CALL = 20_000
"""Python notices an interrupt only between calls."""

_FUNCTIONS = {
    "neura_start": (c_void_p, c_size_t),
    "neura_trace": (c_int, c_void_p, c_char_p),
    "neura_stop": (c_int, c_void_p),
    "neura_now": (c_void_p, c_void_p, c_size_t),
    "neura_seen": (c_void_p, c_void_p, c_size_t),
    "neura_settle": (None, c_void_p),
    "neura_run": (c_size_t, c_void_p, c_size_t, c_ssize_t, c_size_t, c_size_t, c_void_p, c_void_p),
}
"""The type of each one's result, and then those of its arguments."""


class Member(NamedTuple):
    """A port, a register or a memory."""

    name: str
    """After those of the submodules around it, as in `tile_0.alu.busy_1`."""
    symbol: str
    port: str
    """`input`, `output` or empty."""
    width: int
    depth: int
    """0 unless it is a memory."""

    @property
    def size(self) -> int:
        """The bytes of one value, which is padded to a multiple of 32 bits."""
        return -(-self.width // 32) * 4

    def pack(self, value: int) -> bytes:
        return (value & (1 << self.width) - 1).to_bytes(self.size, "little")


class Model:
    """A compiled design."""

    def __init__(self, library: Path, members: Sequence[Member]) -> None:
        self.members = members
        try:
            self.library = ctypes.CDLL(str(library))
        except OSError as error:
            note = "NEURA_CACHE names another folder for it"
            raise NeuraError(f"cannot load the compiled hardware: {error}", notes=[note]) from None
        for name, (result, *arguments) in _FUNCTIONS.items():
            function = getattr(self.library, name)
            function.restype, function.argtypes = result, arguments

    @contextmanager
    def start(self, vcd: Path | None = None) -> Iterator[Simulator]:
        """A new instance. `vcd` gets its ports and registers, even if the run ends in an error."""
        if vcd and os.path.islink(vcd):
            vcd = Path(os.path.realpath(vcd))
        with ExitStack() as stack:
            draft = stack.enter_context(_waveform(vcd, self.members)) if vcd else None
            handle = self.library.neura_start(sum(bool(member.port) for member in self.members))
            try:
                if draft and not self.library.neura_trace(handle, os.fsencode(draft)):
                    raise _cannot_write(vcd, "it cannot be opened")
                yield Simulator(self, handle)
            finally:
                if not self.library.neura_stop(handle):
                    raise _cannot_write(vcd, "the disk refused it")
                if draft and vcd:
                    with _writing(vcd):
                        draft.replace(vcd)


class Simulator:
    """A running design. `sim[port]` sets an input, or gives a port as it was in the last cycle."""

    def __init__(self, model: Model, handle: int) -> None:
        self._library, self._handle, self._members = model.library, handle, model.members
        self.names = {member.name: number for number, member in enumerate(model.members)}
        self.settle()

    def __setitem__(self, name: str, value: int) -> None:
        data = self._members[number := self.names[name]].pack(value)
        ctypes.memmove(self._library.neura_now(self._handle, number), data, len(data))

    def __getitem__(self, name: str) -> int:
        member = self._members[number := self.names[name]]
        find = self._library.neura_seen if member.port else self._library.neura_now
        return int.from_bytes(ctypes.string_at(find(self._handle, number), member.size), "little")

    def memory(self, name: str) -> memoryview:
        """The bytes of a memory, to read and write while the simulator lasts."""
        member = self._members[number := self.names[name]]
        address = self._library.neura_now(self._handle, number)
        rows = (ctypes.c_uint8 * (member.size * member.depth)).from_address(address)
        return memoryview(rows).cast("B")

    def settle(self) -> None:
        """Brings the outputs up to date, with no clock edge."""
        self._library.neura_settle(self._handle)

    def run(self, cycles: int = 1, until: str | None = None) -> int:
        """Stops early after a cycle in which the output `until` is set. Gives the cycles run."""
        done, flag = 0, -1 if until is None else self.names[until]
        while done < cycles:
            batch = min(cycles - done, _CYCLES_A_CALL)
            done += self._library.neura_run(self._handle, batch, flag, 0, 0, None, None)
            if until and self[until]:
                break
        return done

    def play(
        self, inputs: Mapping[str, Sequence[int]], record: Sequence[str] = ()
    ) -> dict[str, list[int]]:
        """Runs a cycle for each value of the `inputs`, and gives the recorded ports in each."""
        (cycles,) = {len(values) for values in inputs.values()}
        numbers = [self.names[name] for name in (*inputs, *record)]
        members = [self._members[number] for number in numbers]
        buffers = [ctypes.create_string_buffer(cycles * member.size) for member in members]
        for buffer, member, values in zip(buffers, members, inputs.values(), strict=False):
            buffer.raw = b"".join(map(member.pack, values))
        ports = (c_size_t * len(numbers))(*numbers)
        data = (c_void_p * len(buffers))(*map(ctypes.addressof, buffers))
        self._library.neura_run(self._handle, cycles, -1, len(inputs), len(numbers), ports, data)
        return {
            member.name: [
                int.from_bytes(buffer[at : at + member.size], "little")  # type: ignore[arg-type]
                for at in range(0, len(buffer), member.size)
            ]
            for buffer, member in zip(buffers[len(inputs) :], members[len(inputs) :], strict=True)
        }


def _cannot_write(path: Path | None, cause: str | None) -> NeuraError:
    return NeuraError(f"cannot write the waveform: {cause}", Location(str(path)))


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _cannot_write(path, error.strerror) from None


@contextmanager
def _waveform(path: Path, members: Sequence[Member]) -> Iterator[Path]:
    """A draft of a VCD file, with its header."""
    if path.exists() and not path.is_file():
        raise _cannot_write(path, "it is not a regular file")
    lines = ["$timescale 1 ns $end", "$scope module top $end", "$var wire 1 v0 clk $end"]
    inside: list[str] = []
    for number, member in enumerate(members, 1):
        if member.depth:
            continue
        *scopes, name = member.name.split(".")
        while inside != scopes[: len(inside)]:
            lines.append("$upscope $end")
            inside.pop()
        lines += [f"$scope module {scope} $end" for scope in scopes[len(inside) :]]
        lines.append(f"$var wire {member.width} v{number} {name} $end")
        inside = scopes
    lines += ["$upscope $end"] * (len(inside) + 1) + ["$enddefinitions $end", ""]
    with ExitStack() as stack:
        with _writing(path):
            draft = stack.enter_context(drafting(path)) / path.name
            write_drafts(draft.parent, path.parent, {path.name: "\n".join(lines)})
        yield draft
