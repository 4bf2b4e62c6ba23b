"""Runs a function of a C or C++ file on this machine, in a child process with limits."""

from __future__ import annotations

import marshal
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute

from ...dialects import llvm
from ...dialects.functions import Function, argument_name, result_types
from ...dialects.location import error_at
from ...dialects.neura import value_type
from ...execution.call import Call
from ...execution.data import Input, Outcome
from ...execution.interpreter import Interpreter
from ...execution.machine import Machine
from ...execution.memory import address_in, decode, encode
from ...execution.variables import is_bookkeeping
from ...frontend.options import SourceOptions
from ...support.errors import NeuraError
from ...support.limits import MAX_GLOBAL_BYTES, MAX_MEMORY_BYTES, MAX_NATIVE_SECONDS
from ...target.arithmetic import Trap
from ...target.types import PTR, Payload
from .library import ENTRY, RESULT, Library, Unavailable, build_library, slot

SANITIZERS = (
    "signed-integer-overflow,shift-exponent,float-cast-overflow,integer-divide-by-zero,"
    "array-bounds,bool,enum,unreachable,builtin"
)
"""The kinds of undefined behaviour that made-up data is apt to cause."""


class Crash(NeuraError):
    """The native run did not end as it should."""


class NativeFunction:
    """A context manager. `module` only says what types the arguments and the globals have."""

    def __init__(
        self, module: ModuleOp, function: Function, path: Path, options: SourceOptions
    ) -> None:
        self._module, self._function, self._path = module, function, path
        self._options = options._replace(function=function.sym_name.data)
        self._libraries: dict[object, Library] = {}
        self.uses: Sequence[str] = ()
        """The symbols that the native function reaches, once it has been built."""

    def __enter__(self) -> Self:
        self._scratch = TemporaryDirectory(prefix="neura-")
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.cleanup()

    def run(self, input: Input, sanitizes: bool = False) -> Outcome:
        """Raises `Crash`, or `Unavailable` if this machine cannot run the code at all."""
        if sys.platform != "linux":
            raise Unavailable("native runs need Linux")
        try:
            machine = Interpreter(self._module)
            call = Call(machine, self._function, input)
            answer = self._in_child(self._job(machine, call, sanitizes))
            return self._outcome(machine, call, answer)
        except Trap as trap:
            raise error_at(self._function, str(trap)) from None

    def has_undefined_behaviour(self, input: Input) -> bool:
        """Whether the source, built with clang's checks for that, fails one on this input."""
        try:
            self.run(input, sanitizes=True)
        except (Crash, Unavailable) as error:
            return "SIGILL" in str(error) or "SIGTRAP" in str(error)
        return False

    def _library(self, sizes: dict[str, int], sanitizes: bool) -> Library:
        if (key := (sanitizes, *sizes.items())) not in self._libraries:
            checks = f" -fsanitize={SANITIZERS} -fsanitize-trap={SANITIZERS}" * sanitizes
            # A variable that was never set reads as 0 here too. Only newer clangs have the flag.
            zeros = " -ftrivial-auto-var-init=zero" * (not self._options.clang)
            options = self._options._replace(cflags=self._options.cflags + checks + zeros)
            (folder := Path(self._scratch.name, str(len(self._libraries)))).mkdir(exist_ok=True)
            self._libraries[key] = build_library(self._path, options, sizes, folder)
            self.uses = self._libraries[key].uses
        return self._libraries[key]

    def _job(self, machine: Machine, call: Call, sanitizes: bool) -> dict[str, Any]:
        sizes = {
            symbol: variable.size
            for symbol, variable in machine.globals.variables.items()
            if not (variable.is_constant or variable.is_declaration or is_bookkeeping(symbol))
            and variable.size <= MAX_GLOBAL_BYTES
        } | {symbol: len(content) for symbol, content in call.given.items()}
        library, payloads = self._library(sizes, sanitizes), call.arguments.payloads
        if missing := [s for s in (*call.given, *call.outputs) if s not in library.globals]:
            raise error_at(self._function, f"the native code has no global '{missing[0]}'")
        if library.parameters != len(payloads):
            message = f"the native function has {library.parameters} arguments, not {len(payloads)}"
            raise error_at(self._function, message)
        buffers = call.arguments.buffers
        owners = {buffer.address: number for number, buffer in buffers.items()}

        def passed(payload: Payload, type: Attribute) -> object:
            held = value_type(type) or PTR
            if held == PTR and payload:
                return owners[machine.memory.start_of(payload)], machine.memory.offset_of(payload)
            return encode([int(payload) if held == PTR else payload], held)

        types, results = self._function.function_type.inputs, result_types(self._function)
        return {
            "library": str(library.path),
            "entry": ENTRY,
            "seconds": MAX_NATIVE_SECONDS,
            "bytes": 4 * MAX_MEMORY_BYTES + sum(sizes.values()),
            "buffers": {k: bytes(machine.memory.contents(b.address)) for k, b in buffers.items()},
            "globals": {symbol: sizes[symbol] for symbol in library.globals},
            "given": call.given,
            "if_changed": [symbol for symbol in library.globals if symbol not in call.outputs],
            "arguments": {slot(k): v for k, v in enumerate(map(passed, payloads, types))},
            "result": (RESULT, sum(map(llvm.size_of, results))),
        }

    def _in_child(self, job: dict[str, Any]) -> dict[str, Any]:
        from . import child

        question, answer = Path(self._scratch.name, "job"), Path(self._scratch.name, "answer")
        question.write_bytes(marshal.dumps(job))
        answer.unlink(missing_ok=True)
        with Path(self._scratch.name, "messages").open("w+", errors="replace") as messages:
            try:
                status = subprocess.run(
                    [sys.executable, "-I", "-S", child.__file__, question, answer],
                    cwd=self._scratch.name,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=messages,
                    timeout=12 * MAX_NATIVE_SECONDS,  # for a run that sleeps
                ).returncode
            except subprocess.TimeoutExpired:
                status = -signal.SIGXCPU
            messages.seek(0)
            said = messages.read(2000).splitlines()[-1:]
        if answer.exists() and not status:
            loaded: dict[str, Any] = marshal.loads(answer.read_bytes())
            return loaded
        if status == child.CANNOT_LOAD and said:
            raise Unavailable(f"it cannot be loaded: {said[0]}")
        if status == -signal.SIGXCPU:
            raise self._crash(f"timed out after {MAX_NATIVE_SECONDS} s of CPU time")
        if status < 0:
            name = next((each.name for each in signal.Signals if each == -status), -status)
            raise self._crash(f"crashed with {name}", *said)
        raise self._crash(f"exited with status {status} before the function returned", *said)

    def _crash(self, what: str, *notes: str) -> Crash:
        message = f"the native run of the source {what}"
        return Crash(message, error_at(self._function, message).location, notes)

    def _outcome(self, machine: Machine, call: Call, answer: dict[str, Any]) -> Outcome:
        """Puts what the child left into `machine`, so that it is read like any other run's."""
        for number in answer["overrun"]:
            name = argument_name(self._function, number)
            raise self._crash(f"wrote outside the buffer of {name}")

        def ours(key: int | str) -> int:
            buffers = call.arguments.buffers
            return buffers[key].address if isinstance(key, int) else machine.address_of(key)

        def translated(address: int) -> int:
            below = [(start, k) for k, start in answer["starts"].items() if start <= address]
            if below:
                start, key = max(below, key=lambda pair: pair[0])
                if address - start <= len(machine.memory.contents(ours(key))):
                    return ours(key) + int(address - start)
            return address and address_in(2**22, 0)

        for key, content in answer["contents"].items():
            (own := machine.memory.contents(ours(key)))[:] = content
            for at in (
                machine.globals.variables[key].pointer_offsets if isinstance(key, str) else ()
            ):
                own[at : at + 8] = encode([translated(decode(content[at : at + 8], PTR)[0])], PTR)

        def result(type: Attribute, start: int) -> Payload:
            if (held := value_type(type)) is None and (members := llvm.members_of(type)):
                return tuple(result(member, start + offset) for member, offset in members)
            held = held or PTR
            payload = decode(answer["result"][start : start + held.size], held)[0]
            return translated(payload) if held == PTR else payload

        return call.outcome([result(type, 0) for type in result_types(self._function)])
