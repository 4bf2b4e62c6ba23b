"""One run of neura-opt."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from ...dialects.context import NeuraContext, array_of, make_context
from ...dialects.parser import parse_module
from ...frontend.load import SourceOptions, is_mlir, is_onnx, load, needs_importer
from ...support.errors import NeuraError
from ...support.files import read_mlir, read_stdin, write_text
from ...support.plugins import load_plugins
from ...transforms.manager import PassManager, passes_named, verify_after
from ...transforms.registry import make_pass
from .arguments import OPTIONS, Arguments
from .files import guarding_inputs

_SEPARATOR = "// -----"


class Session:
    def __init__(self, arguments: Arguments) -> None:
        self.arguments = arguments
        self.file = str(arguments.input or "<stdin>")
        self.status = 0
        load_plugins(map(Path, arguments.given["load-plugin"]))
        self.passes = [make_pass(flag, OPTIONS) for flag in arguments.passes]
        before, after = (
            passes_named(arguments.given[name], arguments.is_on(f"{name}-all"))
            for name in ("mlir-print-ir-before", "mlir-print-ir-after")
        )
        self.manager = PassManager(
            before,
            after,
            print_after_failure=arguments.is_on("mlir-print-ir-after-failure"),
            generic=arguments.is_on("mlir-print-op-generic"),
            debuginfo=arguments.is_on("mlir-print-debuginfo"),
            verify_each=arguments.is_on("verify-each", default=True),
            explain_crashes=not arguments.is_on("traceback"),
        )

    def run(self) -> int:
        if self.arguments.is_on("help") or self.arguments.is_on("version"):
            from .help import help_text, version_text

            print(help_text() if self.arguments.is_on("help") else version_text())
            return 0
        with guarding_inputs(self.arguments, self.passes):
            return self._convert()

    def _convert(self) -> int:
        ctx = make_context(*map(self.arguments.path, ("architecture-spec", "latency-spec")))
        ctx.allow_unregistered = self.arguments.is_on("allow-unregistered-dialect")
        if ctx.array_spec:
            for note in array_of(ctx).notes:
                print(f"note: {note}", file=sys.stderr)
        outputs = [self._checked_output(ctx, *part) for part in self._parts()]
        self._write(f"{_SEPARATOR}\n".join(outputs))
        if self.arguments.is_on("mlir-timing"):
            print(self.manager.timer.report(), file=sys.stderr)
        return self.status

    def _write(self, text: str) -> None:
        if (path := self.arguments.path("o")) is None or str(path) == "-":
            sys.stdout.write(text)
            sys.stdout.flush()
        elif self.status == 0:
            write_text(path, text)

    def _parts(self) -> Iterator[tuple[str, int]]:
        """Each input's text, and the number of its first line."""
        source = self.arguments.input
        text = "" if source and is_onnx(source) else read_mlir(source) if source else read_stdin()
        is_split = self.arguments.is_on("split-input-file")
        line = 1
        for part in re.split(rf"(?m)^[ \t]*{_SEPARATOR}(?!-|//)", text) if is_split else [text]:
            yield part, line
            line += part.count("\n")

    def _checked_output(self, ctx: NeuraContext, text: str, line: int) -> str:
        """What one input gives. Its errors are reported here, so that the next input still runs."""
        output, failure = "", None
        try:
            output = self._output(ctx, text, line)
        except NeuraError as error:
            failure = error
        faults = [failure] if failure else []
        if self.arguments.is_on("verify-diagnostics"):
            from .expectations import mismatches

            faults = mismatches(text, self.file, line, failure)
        for fault in faults:
            print(fault, file=sys.stderr)
            self.status = 1
        return output

    def _output(self, ctx: NeuraContext, text: str, line: int) -> str:
        manager = self.manager
        with manager.timer.measure("Parser"):
            module = self._read(ctx, text, line)
        manager.run(ctx, module, self.passes)
        if self.passes and not manager.verify_each:
            verify_after(self.passes[-1], module)
        with manager.timer.measure("Output"):
            return manager.text_of(module) + "\n"

    def _read(self, ctx: NeuraContext, text: str, line: int) -> ModuleOp:
        arguments = self.arguments
        if arguments.input is None or is_mlir(arguments.input):
            if needs_importer(text) and not ctx.allow_unregistered:
                from ...frontend.models import import_mlir

                return import_mlir(ctx, "\n" * (line - 1) + text, self.file)
            return parse_module(ctx, text, self.file, line)
        options = SourceOptions(
            function=arguments.text("function"),
            clang=arguments.text("clang"),
            includes=tuple(arguments.given["I"]),
            defines=tuple(arguments.given["D"]),
            cflags=" ".join(arguments.given["cflags"]),
        )
        return load(ctx, arguments.input, options)
