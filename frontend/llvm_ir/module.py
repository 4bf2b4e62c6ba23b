"""Reads the globals and functions of a file of LLVM IR."""

from __future__ import annotations

import re
from collections.abc import Callable

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp, StringAttr, UnitAttr
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.utils.exceptions import VerifyException

from neura.dialects import llvm
from neura.dialects.functions import ARGUMENT_NAME, reachable, select_name
from neura.dialects.llvm.linkage import KEYWORDS, LINKAGES
from neura.dialects.verifier import verify
from neura.frontend.llvm_ir.body import BodyReader, attribute_for
from neura.frontend.llvm_ir.metadata import SourcePlaces
from neura.frontend.llvm_ir.tokens import END, Tokens, name_of
from neura.frontend.llvm_ir.types import TypeReader
from neura.frontend.llvm_ir.values import ValueReader, attribute_of
from neura.support.errors import Location, NeuraError

_HEADINGS = ("define", "declare", "attributes", "target", "module", "source_filename")
_FOREIGN_LAYOUT = re.compile(r"(^|-)(E|p0?:(?!64:)\d+)(:|-|$)")


def import_llvm_ir(text: str, filename: str, function: str | None = None) -> ModuleOp:
    """The verified module for LLVM IR text.

    A definition that cannot be imported is an error if the function that `function` selects
    needs it. Otherwise it is left out, so that a test bench may use any of C or C++.
    """
    module = _ModuleReader(Tokens(text, filename)).read(function)
    verify(module)
    return module


class _ModuleReader:
    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        self.starts: dict[str, dict[str, int]] = {sigil: {} for sigil in "%@!$^"}
        """Where each type, symbol and metadata node is defined. Any may be used before that."""
        self.definitions: list[str] = []
        self.mentions: dict[str, list[str]] = {}
        self._index()
        self.types = TypeReader(tokens, self.starts["%"])
        self.places = SourcePlaces(tokens, self.starts["!"])

    def _at_statement(self) -> bool:
        word = self.tokens.peek()
        return word in (END, *_HEADINGS) or (word[0] in self.starts and self.tokens.peek(1) == "=")

    def _index(self) -> None:
        tokens = self.tokens
        while tokens.peek() != END:
            if not self._at_statement():
                raise tokens.expected("a definition or a declaration")
            start, word = tokens.position, tokens.take()
            while not self._at_statement():
                tokens.skip()
            self._record(word, start, tokens.words[start : tokens.position])

    def _record(self, word: str, start: int, statement: list[str]) -> None:
        symbols = [name_of(token) for token in statement if token.startswith("@")]
        if word in ("define", "declare") or word[0] == "@":
            if not symbols:
                raise self.tokens.error("this function has no name", start)
            if symbols[0] in self.mentions:
                raise self.tokens.error(f"'@{symbols[0]}' is defined twice", start)
            self.starts["@"][symbols[0]] = start
            self.mentions[symbols[0]] = symbols[1:]
            self.definitions += symbols[:1] if word == "define" else []
        elif word[0] in self.starts:
            if len(statement) < 3 + (word[0] == "%"):
                raise self.tokens.error(f"'{word}' has no definition", start)
            self.starts[word[0]][name_of(word)] = start + 2 + (word[0] == "%")
        elif "datalayout" in statement and _FOREIGN_LAYOUT.search(name_of(statement[-1])):
            message = f"the target must be 64-bit and little-endian, not {statement[-1]}"
            raise self.tokens.error(message, start)

    def read(self, function: str | None) -> ModuleOp:
        ops, failures = list[Operation](), dict[str, NeuraError]()
        for symbol, start in self.starts["@"].items():
            if symbol.startswith("llvm."):
                continue
            self.tokens.position = start
            is_global = self.tokens.peek().startswith("@")
            try:
                ops.append(self._checked(self._global if is_global else self._function))
            except NeuraError as error:
                failures[symbol] = error
        module = ModuleOp(ops)
        module.location = attribute_for(Location(self.tokens.filename))
        if failures:
            self._refuse_if_needed(failures, function, module)
        return module

    def _checked(self, read: Callable[[], Operation]) -> Operation:
        try:
            return read()
        except VerifyException as error:
            raise self.tokens.error(str(error)) from None

    def _refuse_if_needed(
        self, failures: dict[str, NeuraError], function: str | None, module: ModuleOp
    ) -> None:
        calls = {symbol: self.mentions[symbol] for symbol in self.definitions}
        try:
            needed = reachable([select_name(calls, function, module)], self.mentions)
        except NeuraError:
            needed = list(failures)
        for symbol in needed:
            if symbol in failures:
                raise failures[symbol]

    def _prefix(self, is_over: Callable[[], bool]) -> dict[str, Attribute]:
        """Passes over linkage, visibility and the like, and gives the linkage."""
        entries = {"linkage": KEYWORDS["external"][1]}
        while not is_over():
            if self.tokens.peek() in LINKAGES:
                entries["linkage"] = KEYWORDS[self.tokens.peek()][1]
            self.tokens.skip()
        return entries

    def _global(self) -> Operation:
        tokens, place = self.tokens, self.tokens.location()
        name = tokens.take_name("@")
        is_declaration = tokens.peek(1) in ("external", "extern_weak")
        entries = self._prefix(lambda: tokens.peek() in ("global", "constant", "alias", "ifunc"))
        if tokens.accept("constant"):
            entries["constant"] = UnitAttr()
        elif not tokens.accept("global"):
            raise tokens.error(f"'@{name}' is an {tokens.peek()}, which is not supported")
        type = self.types.read_sized()
        entries |= {"sym_name": StringAttr(name), "global_type": type}
        region, values = Region(), ValueReader(self.types, self.starts["@"])
        if not is_declaration:
            constant = values.read_constant(type)
            value = None if isinstance(constant, SSAValue) else attribute_of(constant, type)
            if value is None:
                values.constants.add_op(llvm.ReturnOp.make([values.materialize(constant, type)]))
                region.add_block(values.constants)
            else:
                entries["value"] = value
        op = llvm.GlobalOp.make(entries=entries, regions=[region])
        op.location = attribute_for(place)
        return op

    def _function(self) -> Operation:
        tokens, place = self.tokens, self.tokens.location()
        source_place = self.places.in_rest_of_line()
        is_definition = tokens.take() == "define"
        entries = self._prefix(self.types.at_type)
        output = self.types.read()
        entries["sym_name"] = StringAttr(tokens.take_name("@"))
        listed = tokens.take_list("(", self._parameter)
        parameters = [parameter for parameter in listed if parameter]
        inputs = [type for _, type, _ in parameters]
        entries["function_type"] = llvm.LLVMFunctionType(inputs, output, None in listed)
        if any(attributes for *_, attributes in parameters):
            entries["arg_attrs"] = ArrayAttr(DictionaryAttr(a) for *_, a in parameters)
        body = Region()
        if is_definition:
            while tokens.peek() != "{":
                tokens.skip()
            reader = BodyReader(
                ValueReader(self.types, self.starts["@"]), self.places, source_place
            )
            body = reader.read([(name, type) for name, type, _ in parameters])
        op = llvm.FuncOp.make(entries=entries, regions=[body])
        op.location = attribute_for(source_place or place)
        return op

    def _parameter(self) -> tuple[str | None, Attribute, dict[str, Attribute]] | None:
        if self.tokens.accept("..."):
            return None
        type = self.types.read_sized()
        attributes = self.types.read_attributes()
        name = self.tokens.take_name("%") if self.tokens.peek().startswith("%") else None
        if name and not name.isdigit():
            attributes[ARGUMENT_NAME] = StringAttr(name)
        return name, type, attributes
