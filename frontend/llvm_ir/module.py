"""Reads the globals and functions of a file of LLVM IR."""

from __future__ import annotations

from collections.abc import Callable

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp, StringAttr, UnitAttr
from xdsl.ir import Attribute, Operation, Region, SSAValue
from xdsl.utils.exceptions import VerifyException

from ...dialects import llvm
from ...dialects.functions import ARGUMENT_NAME, influencing, reachable, select_name
from ...dialects.llvm.data_layout import is_usual, read_layout_string
from ...dialects.llvm.linkage import KEYWORDS, LINKAGES
from ...dialects.llvm.startup import in_order
from ...dialects.location import locate
from ...dialects.verifier import verify
from ...support.errors import Location, NeuraError
from .attributes import AttributeReader
from .body import BodyReader, attribute_for
from .expressions import OperandReader
from .metadata import Metadata
from .outline import Outline
from .tokens import Tokens
from .types import TypeReader
from .values import attribute_of

_LISTS_FOR_THE_LINKER = ("llvm.used", "llvm.compiler.used", "llvm.global_dtors")
"""They keep symbols alive, or name what runs after a run has ended."""


def import_llvm_ir(
    text: str, filename: str, function: str | None = None, *, is_generated: bool = False
) -> ModuleOp:
    """The verified module for LLVM IR text.

    A definition that cannot be imported is an error if the function that `function` selects
    needs it. Otherwise it is left out, so that a test bench may use any of C or C++.
    Text that `is_generated` from the file has only the places that its debug information gives.
    """
    module = _ModuleReader(Tokens(text, filename, is_generated)).read(function)
    verify(module)
    return module


class _ModuleReader:
    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        self.outline = Outline(tokens)
        self.symbols = self.outline.starts["@"]
        self.types = TypeReader(tokens, self.outline.starts["%"])
        self.attributes = AttributeReader(self.types, self.outline.groups)
        self.metadata = Metadata(tokens, self.outline.starts["!"])

    def read(self, function: str | None) -> ModuleOp:
        ops, failures = dict[str, Operation](), dict[str, NeuraError]()
        for symbol, start in self.symbols.items():
            self.tokens.position = start
            is_global = self.tokens.peek().startswith("@")
            is_intrinsic = symbol.startswith("llvm.") and not is_global
            if is_intrinsic or symbol in ("llvm.global_ctors", *_LISTS_FOR_THE_LINKER):
                continue
            try:
                ops[symbol] = self._checked(self._global if is_global else self._function)
            except NeuraError as error:
                failures[symbol] = error
        module, constructors = self._empty_module(), self._constructors()
        if failures:
            self._refuse_if_needed(failures, function, module, in_order(constructors))
        # A constructor that cannot be imported takes the globals that it names with it. Otherwise a
        # run would read them as zero, where the program has initialized them.
        for pair in list(constructors):
            named = reachable([pair[1]], self.outline.mentions)
            if any(symbol in failures for symbol in named):
                constructors.remove(pair)
                for symbol in (pair[1], *self.outline.variables.intersection(named)):
                    ops.pop(symbol, None)
        module.body.block.add_ops(ops.values())
        if constructors:
            module.body.block.add_op(locate(llvm.GlobalCtorsOp.of(constructors), module))
        return module

    def _empty_module(self) -> ModuleOp:
        module = ModuleOp([])
        module.location = attribute_for(Location(self.tokens.filename))
        layout = self.outline.target_text("datalayout")
        if not is_usual(read_layout_string(layout)):
            module.attributes["llvm.data_layout"] = StringAttr(layout)
        return module

    def _constructors(self) -> list[tuple[int, str]]:
        """The priority and name of each entry of `llvm.global_ctors`."""
        tokens = self.tokens
        if "llvm.global_ctors" not in self.symbols:
            return []
        tokens.position = self.symbols["llvm.global_ctors"] + 2
        self.attributes.read_prefix(lambda: tokens.peek() in ("global", "constant"))
        tokens.take()
        self.types.read_sized()

        def read_entry() -> tuple[int, str]:
            self.types.read_sized()
            tokens.expect("{")
            tokens.expect("i32")
            priority = tokens.take_integer() % 2**32
            tokens.expect(",")
            self.types.read_sized()
            name = tokens.take_name("@")
            while not tokens.accept("}"):  # the entry's third field, which only a linker reads
                tokens.skip()
            return priority, name

        return [] if tokens.accept("zeroinitializer") else tokens.take_list("[", read_entry)

    def _checked(self, read: Callable[[], Operation]) -> Operation:
        try:
            return read()
        except VerifyException as error:
            raise self.tokens.error(str(error)) from None

    def _refuse_if_needed(
        self,
        failures: dict[str, NeuraError],
        function: str | None,
        module: ModuleOp,
        constructors: list[str],
    ) -> None:
        outline, mentions = self.outline, self.outline.mentions
        at_start_or_exit = (
            () if function else (*constructors, *mentions.get("llvm.global_dtors", ()))
        )
        calls = {
            name: mentions[name] for name in outline.definitions if name not in at_start_or_exit
        }
        try:
            chosen = select_name(calls, function, module)
            first = influencing(chosen, constructors, mentions, outline.variables)
            needed = reachable([chosen, *first], mentions)
        except NeuraError:
            needed = list(failures)
        for symbol in needed:
            if symbol in failures:
                raise failures[symbol]

    def _prefix(self, is_over: Callable[[], bool]) -> dict[str, Attribute]:
        """Reads linkage, visibility and the like, and gives the linkage."""
        words = self.attributes.read_prefix(is_over)
        return {"linkage": KEYWORDS[min(words.intersection(LINKAGES), default="external")][1]}

    def _global(self) -> Operation:
        tokens, place = self.tokens, self.tokens.location()
        name = tokens.take_name("@")
        tokens.expect("=")
        if name.startswith("llvm."):
            raise tokens.error(f"'@{name}' is not supported")
        is_declaration = tokens.peek() in ("external", "extern_weak")
        entries = self._prefix(lambda: tokens.peek() in ("global", "constant", "alias", "ifunc"))
        if tokens.accept("constant"):
            entries["constant"] = UnitAttr()
        elif not tokens.accept("global"):
            raise tokens.error(f"'@{name}' is an {tokens.peek()}, which is not supported")
        type = self.types.read_sized()
        entries |= {"sym_name": StringAttr(name), "global_type": type}
        region, values = Region(), OperandReader(self.types, self.symbols)
        if not is_declaration:
            constant = values.read_constant(type)
            value = None if isinstance(constant, SSAValue) else attribute_of(constant, type)
            if value is None:
                values.constants.add_op(llvm.ReturnOp.make([values.materialize(constant, type)]))
                region.add_block(values.constants)
            else:
                entries["value"] = value
        self.attributes.read_suffix(self.outline.at_statement)
        op = llvm.GlobalOp.make(entries=entries, regions=[region])
        op.location = attribute_for(place)
        return op

    def _function(self) -> Operation:
        tokens, place = self.tokens, self.tokens.location()
        source_place = self.metadata.place()
        is_definition = tokens.take() == "define"
        while tokens.peek().startswith("!"):  # a declaration's metadata comes first
            tokens.take()
            tokens.take()
        entries = self._prefix(self.types.at_type)
        output = self.types.read()
        entries["sym_name"] = StringAttr(symbol := tokens.take_name("@"))
        if symbol in ("wcslen", "wmemchr") and self._module_flag("wchar_size") not in (None, "4"):
            raise tokens.error(f"'{symbol}' is supported only where 'wchar_t' has 4 bytes")
        listed = tokens.take_list("(", self._parameter)
        parameters = [parameter for parameter in listed if parameter]
        inputs = [type for _, type, _ in parameters]
        entries["function_type"] = llvm.function_type(inputs, output, None in listed)
        if any(attributes for *_, attributes in parameters):
            entries["arg_attrs"] = ArrayAttr(DictionaryAttr(a) for *_, a in parameters)
        body = Region()
        try:
            self.attributes.read_suffix(lambda: tokens.peek() == "{" or self.outline.at_statement())
        except NeuraError as error:
            raise NeuraError(error.message, source_place or error.location) from None
        if is_definition:
            values = OperandReader(self.types, self.symbols)
            reader = BodyReader(values, self.attributes, self.metadata, source_place)
            body = reader.read([(name, type) for name, type, _ in parameters])
        op = llvm.FuncOp.make(entries=entries, regions=[body])
        op.location = attribute_for(source_place or place)
        return op

    def _module_flag(self, name: str) -> str | None:
        """The value in a node such as `!{i32 1, !"wchar_size", i32 4}`."""
        words = self.tokens.words
        return words[words.index(key) :][:4][-1] if (key := f'!"{name}"') in words else None

    def _parameter(self) -> tuple[str | None, Attribute, dict[str, Attribute]] | None:
        if self.tokens.accept("..."):
            return None
        type = self.types.read_sized()
        attributes = self.types.read_attributes()
        name = self.tokens.take_name("%") if self.tokens.peek().startswith("%") else None
        if name and not name.isdigit():
            attributes[ARGUMENT_NAME] = StringAttr(name)
        return name, type, attributes
