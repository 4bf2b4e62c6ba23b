"""Reads MLIR text, and records where each op stands."""

from __future__ import annotations

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterable
from itertools import islice
from typing import Any

from xdsl.context import Context
from xdsl.dialects.builtin import FileLineColLoc, IntAttr, ModuleOp, NameLoc, StringAttr, UnknownLoc
from xdsl.ir import Operation, Region, SSAValue
from xdsl.parser import Parser, ParserState
from xdsl.utils.exceptions import ParseError
from xdsl.utils.lexer import Input
from xdsl.utils.mlir_lexer import MLIRTokenKind

from ..support.errors import Location, NeuraError, did_you_mean
from ..support.files import refuse_too_many_ops
from ..support.limits import MAX_NESTING, MAX_OPS
from .attribute_parser import AttributeParser
from .context import add_xdsl_dialects
from .lexer import Lexer
from .location import error_at, layer_notes, location_of
from .stated_locations import StatedLocations
from .stock.advice import advice_for
from .stock.understood import refusal
from .unread import NotUnderstood, Unread, end_of_item, unread_definition
from .verifier import cause_of, verify
from .weights import Resources


class _Scopes(dict[str, tuple[SSAValue, ...]]):
    """The values in scope. xDSL copies them for each region, which takes quadratic time."""

    def copy(self) -> _Scopes:
        return self


def _locate(op: Operation, location: FileLineColLoc | NameLoc) -> None:
    """The ops that an op's syntax implies, which end its blocks, share its place."""
    op.location = location
    for block in (block for region in op.regions for block in region.blocks):
        inner = block.last_op
        while inner is not None and isinstance(inner.location, UnknownLoc):
            _locate(inner, location)
            inner = inner.prev_op


class _ModuleParser(AttributeParser):
    def __init__(self, ctx: Context, text: str, filename: str, first_line: int) -> None:
        super().__init__(ctx, "", filename)
        self.resources = Resources(text, filename)
        self.text = text = self.resources.code
        self.filename, self.first_line = StringAttr(filename), first_line
        self.stated = StatedLocations(text)
        self.ssa_values = _Scopes()
        self.op_count = 0
        self.unread: list[Unread] | None = None
        """The definitions that were passed over. None if none may be."""
        self._unread_aliases: dict[str, NotUnderstood] = {}
        self._unsigned_loops: list[Operation] = []
        self.depth = -1  # so that the module's own region does not count
        self._line_starts = array("q", [0])
        self._line_starts.extend(match.end() for match in re.finditer("\n", text))

    def place(self, position: int) -> Location:
        line = bisect_right(self._line_starts, position) - 1
        column = position - self._line_starts[line] + 1
        return Location(self.filename.data, self.first_line + line, column)

    def _location(self, position: int) -> FileLineColLoc:
        _, line, column = self.place(position)
        return FileLineColLoc(self.filename, IntAttr(line), IntAttr(column))

    def parse_operation(self) -> Operation:
        self.op_count += 1
        if self.op_count > MAX_OPS:
            self.raise_error(f"the file has more than the limit of {MAX_OPS} ops")
        location = self._location(self.pos)
        self.binds_results = self._current_token.kind == MLIRTokenKind.PERCENT_IDENT
        op = super().parse_operation()
        stated, end = self.last_location
        layer = self.stated.read(stated).layer if end == self.pos else None
        _locate(op, NameLoc(StringAttr(layer), location) if layer else location)
        if fault := refusal(op):
            raise NotUnderstood(fault, location_of(op))
        if op.name == "scf.for" and op.get_attr_or_prop("unsignedCmp") is not None:
            self._unsigned_loops.append(op)
        return op

    def parse_optional_operation(self) -> Operation | None:
        """Passes over the definitions in a module that are not understood, if it may."""
        state, dialects = self._parser_state, self._parser_state.dialect_stack.copy()
        while self.unread is not None and set(dialects) <= {"builtin"}:
            start, count = self.pos, len(self.ssa_values)
            scope = self.depth, self.blocks, self.forward_block_references
            try:
                return super().parse_optional_operation()
            except NotUnderstood as error:
                error.location = error.location or self.place(self.pos)
                end = end_of_item(self.text, start)
                if (found := unread_definition(self.text, start, end, error)) is None:
                    raise
                self.unread.append(found)
            self.depth, self.blocks, self.forward_block_references = scope
            state.dialect_stack[:] = dialects
            self.ssa_values = _Scopes(islice(self.ssa_values.items(), count))
            self.forward_ssa_references.clear()
            self._pass_on_to(end)
        return super().parse_optional_operation()

    def _pass_on_to(self, position: int) -> None:
        self._attribute_depth = 0
        self._resume_from(position)

    def _parse_alias(self) -> None:
        start, name = self.pos, self._current_token.text
        try:
            self._parse_alias_def()  # type: ignore[no-untyped-call]
        except NotUnderstood as error:
            if self.unread is None:
                raise
            error.location = error.location or self.place(self.pos)
            self._unread_aliases[name] = error
            self._pass_on_to(end_of_item(self.text, start))

    def _parse_extended_type_or_attribute(self, attr_or_dialect_name: str, is_type: bool) -> Any:
        name = ("!" if is_type else "#") + attr_or_dialect_name
        if name in self._unread_aliases:
            raise self._unread_aliases[name]
        start = self.pos
        try:
            return super()._parse_extended_type_or_attribute(attr_or_dialect_name, is_type)  # type: ignore[call-overload]
        except ParseError as error:
            if not error.msg.endswith("is not registered"):
                raise
            self._refuse(error.msg, max(self.text.rfind(name, 0, start), 0))

    def _get_op_by_name(self, name: str) -> type[Operation]:
        if found := self.ctx.get_optional_op(name, dialect_stack=self._parser_state.dialect_stack):
            return found
        notes = advice_for(name) or did_you_mean(name, (op.name for op in self.ctx.loaded_ops))
        start = self.text.rfind(name, 0, self.pos)
        raise NotUnderstood(f"unknown op '{name}'", self.place(max(start, 0)), notes)

    def parse_optional_region(
        self, arguments: Iterable[Parser.Argument] | None = None
    ) -> Region | None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            self.raise_error(f"regions nest deeper than the limit of {MAX_NESTING}")
        outer = len(self.ssa_values)
        region = super().parse_optional_region(arguments)
        while len(self.ssa_values) > outer:
            self.ssa_values.popitem()
        self.depth -= 1
        return region

    def parse_file(self) -> ModuleOp:
        self._parser_state = ParserState(Lexer(Input(self.text, self.filename.data)))
        ops = []
        while (kind := self._current_token.kind) != MLIRTokenKind.EOF:
            if kind in (MLIRTokenKind.HASH_IDENT, MLIRTokenKind.EXCLAMATION_IDENT):
                self._parse_alias()
            elif kind == MLIRTokenKind.FILE_METADATA_BEGIN:
                self.skip_resources()
            else:
                start = self.pos
                if (op := self.parse_optional_operation()) is not None:
                    ops.append(op)
                elif self.pos == start:
                    self.raise_error("expected an op")
        for name, uses in self.forward_ssa_references.items():
            user = next(use.operation for value in uses.values() for use in value.uses)
            raise error_at(user, f"the value '%{name}' is never defined")
        if self._unsigned_loops:
            from .stock.scf import make_signed

            for loop in self._unsigned_loops:
                make_signed(loop)
        if len(ops) == 1 and isinstance(ops[0], ModuleOp):
            return ops[0]
        module = ModuleOp(ops)
        module.location = self._location(0)
        return module


class _ImportParser(_ModuleParser):
    """For what an importer printed. Its lines mean nothing to the user; the places it states do."""

    def place(self, position: int) -> Location:
        return Location(self.filename.data, *self.stated.after(position).place or ())

    def _get_op_by_name(self, name: str) -> type[Operation]:
        try:
            return super()._get_op_by_name(name)
        except NotUnderstood as error:
            message = f"the importer left '{name}' in the model, which is not supported"
            notes = layer_notes(self.stated.after(self.pos).layer)
            raise NotUnderstood(message, error.location, notes) from None


def parse_imported(ctx: Context, text: str, filename: str, function: str | None) -> ModuleOp:
    """As `parse_program`, for the text that an importer made of the file."""
    if "bufferization." in text:  # what is left of scans, sorts and scatters
        add_xdsl_dialects(ctx := ctx.clone(), "bufferization")
    parser = _ImportParser(ctx, text, filename, 1)
    parser.unread = []
    return _parse(parser, function)


def parse_module(
    ctx: Context, text: str, filename: str = "<stdin>", first_line: int = 1
) -> ModuleOp:
    """The verified module in `text`, which starts at `first_line` of its file."""
    add_xdsl_dialects(ctx)
    return _parse(_ModuleParser(ctx, text, filename, first_line))


def parse_program(ctx: Context, text: str, filename: str, function: str | None) -> ModuleOp:
    """As `parse_module`, for running one function: others may hold ops that we do not know.

    Those functions, and those that call them, are left out.
    """
    parser = _ModuleParser(ctx, text, filename, 1)
    parser.unread = []
    return _parse(parser, function)


def _parse(parser: _ModuleParser, function: str | None = None) -> ModuleOp:
    text, filename = parser.text, parser.filename.data
    refuse_too_many_ops(text, filename, r'(%[^=\n]{1,80}= )?"?[a-z]+\.[\w.]+["( ](?!=)')
    if text.startswith("ML\ufffdR"):
        note = "mlir-opt turns bytecode into text"
        raise NeuraError("MLIR bytecode is not read, only text", parser.place(0), [note])
    try:
        module = parser.parse_file()
        if parser.unread:
            from .symbols import leave_out  # loads the llvm dialect

            leave_out(module, parser.unread, function)
    except ParseError as error:
        raise NeuraError(error.msg, parser.place(error.span.start)) from None
    except NeuraError as error:
        error.location = error.location or parser.place(parser.pos)
        raise
    except Exception as error:  # xDSL reports some malformed input through whatever it trips over
        raise NeuraError(cause_of(error), parser.place(parser.pos)) from None
    verify(module)
    return module
