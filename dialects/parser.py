"""Reads MLIR text, and records where each op stands."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable

from xdsl.context import Context
from xdsl.dialects.builtin import FileLineColLoc, IntAttr, ModuleOp, StringAttr
from xdsl.ir import Operation, Region
from xdsl.parser import Parser
from xdsl.utils.exceptions import ParseError
from xdsl.utils.mlir_lexer import MLIRTokenKind

from neura.dialects.verifier import verify
from neura.support.errors import Location, NeuraError
from neura.support.limits import MAX_NESTING, MAX_OPS


class _LocatingParser(Parser):
    def __init__(self, ctx: Context, text: str, filename: str) -> None:
        super().__init__(ctx, text, filename)
        self.filename = StringAttr(filename)
        self.line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
        self.op_count = self.depth = 0

    def place(self, position: int) -> Location:
        line = bisect_right(self.line_starts, position)
        return Location(self.filename.data, line, position - self.line_starts[line - 1] + 1)

    def parse_operation(self) -> Operation:
        self.op_count += 1
        if self.op_count > MAX_OPS:
            self.raise_error(f"the file has more than the limit of {MAX_OPS} ops")
        start = self.pos
        op = super().parse_operation()
        _, line, column = self.place(start)
        op.location = FileLineColLoc(self.filename, IntAttr(line), IntAttr(column))
        return op

    def parse_optional_region(
        self, arguments: Iterable[Parser.Argument] | None = None
    ) -> Region | None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            self.raise_error(f"regions nest deeper than the limit of {MAX_NESTING}")
        region = super().parse_optional_region(arguments)
        self.depth -= 1
        return region

    def parse_file(self) -> ModuleOp:
        return (
            ModuleOp([]) if self._current_token.kind == MLIRTokenKind.EOF else self.parse_module()
        )


def parse_module(
    ctx: Context, text: str, filename: str = "<stdin>", first_line: int = 1
) -> ModuleOp:
    """The verified module in `text`."""
    parser = None
    text = "\n" * (first_line - 1) + text
    try:
        parser = _LocatingParser(ctx, text, filename)
        module = parser.parse_file()
    except ParseError as error:
        raise NeuraError(error.msg, _place(text, filename, error.span.start)) from None
    except NeuraError:
        raise
    except Exception as error:  # xDSL reports some malformed input through whatever it trips over
        cause = "nesting is too deep" if isinstance(error, RecursionError) else str(error)
        where = _place(text, filename, parser.pos if parser else 0)
        raise NeuraError(cause or "malformed input", where) from None
    if not isinstance(module.location, FileLineColLoc):
        module.location = FileLineColLoc(StringAttr(filename), IntAttr(1), IntAttr(1))
    verify(module)
    return module


def _place(text: str, filename: str, position: int) -> Location:
    line = text.count("\n", 0, position) + 1
    return Location(filename, line, position - text.rfind("\n", 0, position))
