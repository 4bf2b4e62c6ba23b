"""Reads the blocks of one function. Phi nodes become block arguments."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from xdsl.dialects.builtin import FileLineColLoc, IntAttr, IntegerType, StringAttr, i32
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.utils.exceptions import VerifyException

from ...dialects import llvm
from ...dialects.llvm.tbaa import TBAA, tags_for
from ...support.errors import Location, NeuraError
from ...target.arithmetic import wrap
from .attributes import AttributeReader
from .expressions import FLAGS, OPCODES, read_expression
from .intrinsics import intrinsic_op, is_hint
from .metadata import Metadata
from .tokens import name_of
from .values import ValueReader

Made = llvm.LLVMOp | SSAValue | None
"""What an instruction gives: an op, a value that is there already, or nothing."""


def attribute_for(place: Location) -> FileLineColLoc:
    return FileLineColLoc(StringAttr(place.file), IntAttr(place.line), IntAttr(place.column))


class _Branch(NamedTuple):
    """A terminator that waits for the phi nodes of its targets."""

    label: str
    targets: Sequence[str]
    build: Callable[[Sequence[llvm.Edge]], llvm.LLVMOp]
    place: Location


class BodyReader:
    def __init__(
        self,
        values: ValueReader,
        attributes: AttributeReader,
        metadata: Metadata,
        place: Location | None,
    ) -> None:
        """`place` is the function's own in the C source, if the file has line tables."""
        self.values, self.types, self.tokens = values, values.types, values.tokens
        self.attributes, self.metadata, self.source_place = attributes, metadata, place
        self.place = place or self.tokens.location()
        self.blocks: dict[str, Block] = {}
        self.block, self.label, self.is_open = values.constants, "", False
        self.unnamed = 0
        self.phis: dict[str, list[llvm.LLVMOp]] = {}
        """For each label, one placeholder op (see `_hold`) with the incoming values of each phi."""
        self.incoming: dict[llvm.LLVMOp, dict[str, int]] = {}
        self.branches: list[_Branch] = []

    def read(self, parameters: Sequence[tuple[str | None, Attribute]]) -> Region:
        """Reads from the opening brace to the closing one."""
        tokens, entry = self.tokens, Block(arg_types=[type for _, type in parameters])
        for (name, _), argument in zip(parameters, entry.args, strict=True):
            self.values.define(self._numbered(name), argument, tokens.position)
        tokens.expect("{")
        while self.is_open or not self.blocks or not tokens.accept("}"):
            if not self.is_open:
                self._start_block(Block() if self.blocks else entry)
            self._statement()
        self.values.check_all_defined()
        for branch in self.branches:
            self._finish(branch)
        for holder in self.incoming:
            holder.drop_all_references()
        self._prepend_constants(entry)
        return Region(list(self.blocks.values()))

    def _numbered(self, name: str | None) -> str:
        """LLVM numbers the values and blocks that have no name."""
        name = str(self.unnamed) if name is None else name
        if name.isascii() and name.isdigit() and len(name) < 20:
            self.unnamed = int(name) + 1
        return name

    def _start_block(self, block: Block) -> None:
        start, is_labelled = self.tokens.position, self.tokens.peek().endswith(":")
        self.label = self._numbered(name_of(self.tokens.take()) if is_labelled else None)
        if self.label in self.blocks:
            raise self.tokens.error(f"the label '{self.label}' is defined twice", start)
        self.block = self.blocks[self.label] = block
        self.is_open = True

    def _prepend_constants(self, entry: Block) -> None:
        first = entry.first_op
        assert first is not None
        for op in reversed(list(self.values.constants.ops)):
            op.detach()
            if op.results[0].first_use is None:
                op.drop_all_references()
            else:
                entry.insert_op_before(op, first)
                first = op

    def _statement(self) -> None:
        tokens, start = self.tokens, self.tokens.position
        if tokens.peek().startswith("#dbg_"):
            tokens.take()
            tokens.skip()
            return
        self.source_place = self.metadata.place() or self.source_place
        self.place = self.source_place or tokens.location()
        name = None
        if tokens.peek(1) == "=":
            name = tokens.take_name("%")
            tokens.take()
        try:
            made = self._instruction()
            if isinstance(made, Operation):
                made.verify_()
        except VerifyException as error:
            raise NeuraError(str(error), self.place) from None
        except NeuraError as error:
            raise NeuraError(error.message, self.source_place or error.location) from None
        if isinstance(made, Operation):
            self._append(self.block, made, self.place)
            made = made.result if made.results else None
        if made is not None:
            self.values.define(self._numbered(name), made, start)
        elif name is not None:
            raise tokens.error(f"'%{name}' names an instruction that has no result", start)
        while tokens.accept(","):  # an alignment or metadata
            if tokens.peek() != "align" and not tokens.peek().startswith("!"):
                raise tokens.expected("'align' or metadata")
            tokens.take()
            tokens.accept("!")
            tokens.skip()

    @staticmethod
    def _append(block: Block, op: Operation, place: Location) -> None:
        op.location = attribute_for(place)
        block.add_op(op)

    def _instruction(self) -> Made:
        tokens = self.tokens
        tokens.take_all(("tail", "musttail", "notail"))
        opcode = tokens.peek()
        if opcode in OPCODES:
            return read_expression(self.values, is_constant=False)
        if opcode == "}" or opcode.endswith(":"):
            raise tokens.error(f"the block '{self.label}' does not end with a terminator")
        if opcode not in _INSTRUCTIONS:
            raise tokens.error(f"the instruction '{opcode[:40]}' is not supported")
        tokens.take()
        if tokens.accept("atomic"):
            raise tokens.error(f"the instruction '{opcode} atomic' is not supported")
        return _INSTRUCTIONS[opcode](self, tokens.take_all(FLAGS))

    def _load(self, flags: frozenset[str]) -> Made:
        type = self.types.read_sized()
        self.tokens.expect(",")
        return llvm.LoadOp.make([self.values.read_typed()], type, self._tags(), flags=flags)

    def _store(self, flags: frozenset[str]) -> Made:
        value = self.values.read_typed()
        self.tokens.expect(",")
        return llvm.StoreOp.make([value, self.values.read_typed()], None, self._tags(), flags=flags)

    def _tags(self) -> dict[str, Attribute]:
        lineage = self.metadata.accessed_type()
        return {TBAA: tags_for(lineage)} if lineage else {}

    def _alloca(self, _: frozenset[str]) -> Made:
        tokens, type = self.tokens, self.types.read_sized()
        if tokens.peek() == "," and tokens.peek(1).startswith("i"):
            tokens.take()
            count = self.values.read_typed()
        else:
            count = self.values.materialize(1, i32)
        return llvm.AllocaOp.make([count], llvm.PTR, {"elem_type": type})

    def _phi(self, _: frozenset[str]) -> Made:
        tokens, type = self.tokens, self.types.read_sized()
        if len(self.blocks) == 1:
            raise tokens.error("the first block of a function cannot have a 'phi'")
        values, numbers = list[SSAValue](), dict[str, int]()
        while not values or (tokens.peek(1) == "[" and tokens.accept(",")):
            tokens.expect("[")
            values.append(self.values.read(type))
            tokens.expect(",")
            numbers[tokens.take_name("%")] = len(values) - 1
            tokens.expect("]")
        holder = llvm.ReturnOp.make(values)
        self.phis.setdefault(self.label, []).append(holder)
        self.incoming[holder] = numbers
        return self.block.insert_arg(type, len(self.block.args))

    def _call(self, flags: frozenset[str]) -> Made:
        tokens = self.tokens
        self.attributes.read_prefix(self.types.at_type)
        type = self.types.read()
        entries: dict[str, Attribute] = {}
        if isinstance(type, llvm.LLVMFunctionType):
            entries = {"var_callee_type": type} if type.is_variadic else {}
            type = type.output
        if tokens.peek() == "asm":
            raise tokens.error("inline assembly is not supported")
        callee = tokens.take_name("@") if tokens.peek().startswith("@") else None
        operands = [self.values.read(llvm.PTR)] if callee is None else []

        def is_over() -> bool:
            return tokens.peek() in (",", "}") or not tokens.on_same_line()

        if callee and is_hint(callee):
            while not is_over():
                tokens.skip()
            # What `llvm.invariant.start` gives is only passed to another hint.
            return None if type == llvm.VOID else llvm.ZeroOp.make([], type)
        if callee and callee.startswith("llvm.experimental.constrained."):
            raise tokens.error("rounding modes and floating-point exceptions are not supported")
        operands += tokens.take_list("(", self._argument)
        self.attributes.read_suffix(is_over)
        result = None if type == llvm.VOID else type
        known = intrinsic_op(callee or "", operands, result, flags)
        return known or llvm.CallOp.of(callee, operands, result, entries, flags)

    def _argument(self) -> SSAValue:
        type = self.types.read_sized()
        self.types.read_attributes()
        return self.values.read(type)

    def _ret(self, _: frozenset[str]) -> Made:
        self.is_open = False
        type = self.types.read()
        return llvm.ReturnOp.make([] if type == llvm.VOID else [self.values.read(type)])

    def _unreachable(self, _: frozenset[str]) -> Made:
        self.is_open = False
        return llvm.UnreachableOp.make()

    def _target(self, after_comma: bool = True) -> str:
        if after_comma:
            self.tokens.expect(",")
        self.tokens.expect("label")
        return self.tokens.take_name("%")

    def _br(self, _: frozenset[str]) -> Made:
        if self.tokens.peek() == "label":
            return self._defer([self._target(False)], lambda edges: llvm.BrOp.of(*edges))
        tested = self._hold(self.values.read_typed())
        targets = [self._target(), self._target()]
        return self._defer(targets, lambda edges: llvm.CondBrOp.of(tested.operands[0], *edges))

    def _switch(self, _: frozenset[str]) -> Made:
        tokens, tested = self.tokens, self._hold(self.values.read_typed())
        type = tested.operands[0].type
        if not isinstance(type, IntegerType) or type.bitwidth > 64:
            raise tokens.error(f"a 'switch' needs an integer of at most 64 bits, not {type}")
        targets, numbers = [self._target()], list[int]()
        tokens.expect("[")
        while not tokens.accept("]"):
            number = self.values.read_constant(self.types.read_sized())
            if not isinstance(number, int):
                raise tokens.error("the cases of a 'switch' must be integers")
            numbers.append(wrap(number, type.bitwidth))
            targets.append(self._target())

        def build(edges: Sequence[llvm.Edge]) -> llvm.LLVMOp:
            cases = list(zip(numbers, edges[1:], strict=True))
            return llvm.SwitchOp.of(tested.operands[0], edges[0], cases)

        return self._defer(targets, build)

    def _hold(self, value: SSAValue) -> llvm.LLVMOp:
        """A placeholder op that uses `value`. If that is a forward reference, reading its
        definition updates the placeholder's operand along with all other uses."""
        holder = llvm.ReturnOp.make([value])
        self.incoming[holder] = {}
        return holder

    def _defer(
        self, targets: Sequence[str], build: Callable[[Sequence[llvm.Edge]], llvm.LLVMOp]
    ) -> Made:
        self.branches.append(_Branch(self.label, targets, build, self.place))
        self.is_open = False
        return None

    def _finish(self, branch: _Branch) -> None:
        edges = []
        for target in branch.targets:
            if target not in self.blocks or target == next(iter(self.blocks)):
                raise NeuraError(f"'%{target}' is not a block to branch to", branch.place)
            phis = self.phis.get(target, [])
            if any(branch.label not in self.incoming[phi] for phi in phis):
                message = f"a 'phi' in '%{target}' has no value for '%{branch.label}'"
                raise NeuraError(message, branch.place)
            arguments = [phi.operands[self.incoming[phi][branch.label]] for phi in phis]
            edges.append(llvm.Edge(self.blocks[target], arguments))
        self._append(self.blocks[branch.label], branch.build(edges), branch.place)


_INSTRUCTIONS: dict[str, Callable[[BodyReader, frozenset[str]], Made]] = {
    "alloca": BodyReader._alloca,
    "br": BodyReader._br,
    "call": BodyReader._call,
    "load": BodyReader._load,
    "phi": BodyReader._phi,
    "ret": BodyReader._ret,
    "store": BodyReader._store,
    "switch": BodyReader._switch,
    "unreachable": BodyReader._unreachable,
}
