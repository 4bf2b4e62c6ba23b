"""The command line of neura-opt. As in mlir-opt, any flag takes one dash or two."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ...support.errors import NeuraError
from ...transforms.registry import parse_switch


class Option(NamedTuple):
    value: str
    """What its value is called in the help. A switch has none."""
    help: str


OPTIONS = {
    "o": Option("FILE", "Write the IR there, whole or not at all. Default: stdout."),
    "architecture-spec": Option(
        "FILE", "The array: YAML, param.json, or a preset such as ideal4x4."
    ),
    "latency-spec": Option("FILE", "The cycles of each op, for --init-exec-latency."),
    "pass-pipeline": Option("TEXT", "Passes in MLIR's form: builtin.module(cse,name{a=1 b=2})."),
    "load-plugin": Option("FILE", "Load a Python file that adds ops, passes or the like."),
    "function": Option("NAME", "Of C or LLVM IR input, the function to read."),
    "I": Option("FOLDER", "A folder to search for C headers."),
    "D": Option("MACRO", "A C macro: NAME or NAME=VALUE."),
    "cflags": Option("FLAGS", "Further flags for clang."),
    "clang": Option("PATH", "The clang that compiles C and C++."),
    "split-input-file": Option("", "Treat the parts between `// -----` lines as separate inputs."),
    "verify-diagnostics": Option("", "Check errors against the input's expected-error comments."),
    "verify-each": Option("", "Verify after each pass (the default); =false: only after the last."),
    "mlir-print-op-generic": Option("", "Print every op in the generic form."),
    "mlir-print-debuginfo": Option("", "Print each op's place in the source."),
    "mlir-print-ir-before": Option(
        "PASSES", "Print the IR to stderr before these: cse,canonicalize."
    ),
    "mlir-print-ir-before-all": Option("", "Print the IR to stderr before each pass."),
    "mlir-print-ir-after": Option("PASSES", "Print the IR to stderr after these."),
    "mlir-print-ir-after-all": Option("", "Print the IR to stderr after each pass."),
    "mlir-print-ir-after-failure": Option("", "Print the IR to stderr after a pass that fails."),
    "mlir-timing": Option("", "Print the time of each step to stderr."),
    "mlir-disable-threading": Option("", "Taken for mlir-opt's sake: passes always run in turn."),
    "allow-unregistered-dialect": Option("", "Read ops of unknown dialects, in the generic form."),
    "traceback": Option("", "Show the Python traceback of a pass that crashes."),
    "version": Option("", "Show the version."),
    "help": Option("", "Show the options, and the passes with theirs."),
}


class Arguments:
    """What a command line says."""

    def __init__(self) -> None:
        self.input: Path | None = None
        self.passes: list[str] = []
        """The pass flags, in order."""
        self.given: dict[str, list[str]] = {name: [] for name in OPTIONS}

    def text(self, name: str) -> str | None:
        return self.given[name][-1] if self.given[name] else None

    def path(self, name: str) -> Path | None:
        text = self.text(name)
        return None if text is None else Path(text)

    def is_on(self, name: str, default: bool = False) -> bool:
        text = self.text(name)
        return default if text is None else parse_switch(text, f"--{name}")


def _split(word: str, rest: Iterator[str]) -> tuple[str, str]:
    """The name and value of a flag, whose value may be the next word."""
    if word[:2] in ("-I", "-D") and word[2:]:
        return word[1], word[2:].removeprefix("=")
    name, equals, value = word.lstrip("-").partition("=")
    if equals or name not in OPTIONS or not OPTIONS[name].value:
        return "help" if name == "h" else name, value
    if (following := next(rest, None)) is None:
        raise NeuraError(f"{word} needs a value: {word} {OPTIONS[name].value}")
    return name, following


def parse_arguments(argv: Sequence[str]) -> Arguments:
    arguments, words, inputs = Arguments(), iter(argv), []
    for word in words:
        if word == "-" or not word.startswith("-"):
            inputs.append(word)
            continue
        name, value = _split(word, words)
        if name == "pass-pipeline":
            from .pipeline_text import pipeline_flags

            arguments.passes += pipeline_flags(value)
        elif name in OPTIONS:
            arguments.given[name].append(value)
        else:
            arguments.passes.append(word)
    if len(inputs) > 1:
        note = 'the options of a pass follow an equals sign, as in --pass="a=1 b=2"'
        raise NeuraError(
            f"there can be one input, not '{inputs[0]}' and '{inputs[1]}'", None, [note]
        )
    arguments.input = Path(inputs[0]) if inputs and inputs != ["-"] else None
    return arguments
