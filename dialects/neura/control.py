"""Branches, returns, kernels and their launches: the ops that take no tile and shape a program."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

from xdsl.dialects.builtin import StringAttr, SymbolRefAttr, i1
from xdsl.ir import Attribute, Block, BlockArgument, Operation, Region, SSAValue
from xdsl.irdl import traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsolatedFromAbove, IsTerminator, Pure, RecursiveMemoryEffect
from xdsl.utils.exceptions import VerifyException

from ..xdsl_internals import ops_in
from . import syntax
from .base import ArrayOp, NeuraOp, string_attribute
from .types import payload_type, value_type

ACCELERATOR = StringAttr("neura")


def verify_types_match(what: str, found: Sequence[SSAValue], wanted: Sequence[SSAValue]) -> None:
    """Checks that two lists have the same payload types, counting index as i64."""
    ours, theirs = ([payload_type(v.type) for v in values] for values in (found, wanted))
    if [value_type(t) or t for t in ours] != [value_type(t) or t for t in theirs]:
        got, due = (", ".join(map(str, types)) for types in (ours, theirs))
        raise VerifyException(f"{what} have types ({got}), where ({due}) are needed")


def _parse_edge(parser: Parser) -> tuple[Block, list[SSAValue]]:
    arguments = syntax.parse_typed(parser)
    parser.parse_keyword("to")
    return parser.parse_successor(), arguments


def _print_edge(printer: Printer, target: Block, arguments: Sequence[SSAValue]) -> None:
    syntax.print_typed(printer, arguments)
    printer.print_string(" to ")
    printer.print_block_name(target)


class BranchOp(NeuraOp):
    """Either of the two branches."""

    traits = traits_def(IsTerminator())

    def arguments(self, edge: int) -> tuple[SSAValue, ...]:
        """The values passed to successor number `edge`."""
        raise NotImplementedError

    def set_arguments(self, edge: int, values: Sequence[SSAValue]) -> None:
        raise NotImplementedError

    def _verify_edges(self, count: int) -> None:
        if len(self.successors) != count or self.results:
            raise VerifyException(f"'{self.name}' has {count} successors and no results")
        for edge, target in enumerate(self.successors):
            verify_types_match("the branch's arguments", self.arguments(edge), target.args)


class BrOp(BranchOp):
    """Goes to a block: `neura.br %a : i32 to ^bb1`."""

    name = "neura.br"

    def __init__(self, target: Block, arguments: Sequence[SSAValue] = ()) -> None:
        super().__init__(operands=arguments, successors=[target])

    def arguments(self, edge: int) -> tuple[SSAValue, ...]:
        return tuple(self.operands)

    def set_arguments(self, edge: int, values: Sequence[SSAValue]) -> None:
        self.operands = values

    def verify_(self) -> None:
        self._verify_edges(1)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        return cls(*_parse_edge(parser)).with_parsed_attributes(parser)

    def print(self, printer: Printer) -> None:
        _print_edge(printer, self.successors[0], self.operands)
        syntax.print_attributes(printer, self)


class CondBrOp(BranchOp):
    """Goes to one of two blocks: `neura.cond_br %c : i1 then to ^bb1 else %a : i32 to ^bb2`."""

    name = "neura.cond_br"

    def __init__(
        self,
        condition: SSAValue,
        then_block: Block,
        then_arguments: Sequence[SSAValue],
        else_block: Block,
        else_arguments: Sequence[SSAValue],
    ) -> None:
        super().__init__(
            operands=[condition, *then_arguments, *else_arguments],
            successors=[then_block, else_block],
            properties=syntax.segments(1, len(then_arguments), len(else_arguments)),
        )

    @property
    def condition(self) -> SSAValue:
        return self.operands[0]

    def arguments(self, edge: int) -> tuple[SSAValue, ...]:
        return syntax.operand_group(self, 1 + edge)

    def set_arguments(self, edge: int, values: Sequence[SSAValue]) -> None:
        first, second = (values, self.arguments(1)) if edge == 0 else (self.arguments(0), values)
        self.operands = [self.condition, *first, *second]
        self.properties |= syntax.segments(1, len(first), len(second))

    def verify_(self) -> None:
        syntax.verify_groups(self, 3)
        if [payload_type(v.type) for v in syntax.operand_group(self, 0)] != [i1]:
            raise VerifyException("the condition of 'neura.cond_br' must be one i1")
        self._verify_edges(2)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        condition = syntax.parse_typed(parser)
        if len(condition) != 1:
            parser.raise_error("expected one condition")
        parser.parse_keyword("then")
        taken = _parse_edge(parser)
        parser.parse_keyword("else")
        return cls(condition[0], *taken, *_parse_edge(parser)).with_parsed_attributes(parser)

    def print(self, printer: Printer) -> None:
        syntax.print_typed(printer, [self.condition])
        for edge, keyword in enumerate((" then", " else")):
            printer.print_string(keyword)
            _print_edge(printer, self.successors[edge], self.arguments(edge))
        syntax.print_attributes(printer, self)


class ReturnOp(NeuraOp):
    """Leaves a function that still has blocks. With `return_type = "void"`, gives no value."""

    name = "neura.return"
    traits = traits_def(IsTerminator())

    def __init__(self, values: Sequence[SSAValue] = ()) -> None:
        super().__init__(operands=values)

    @property
    def outputs(self) -> tuple[SSAValue, ...]:
        """The returned values. The operand of a void return only says when it happens."""
        return () if string_attribute(self, "return_type") == "void" else tuple(self.operands)


class YieldOp(NeuraOp):
    """Ends a kernel's body, a fused op's body or a dataflow graph."""

    name = "neura.yield"
    traits = traits_def(IsTerminator())

    def __init__(
        self, iter_args_next: Sequence[SSAValue] = (), outputs: Sequence[SSAValue] = ()
    ) -> None:
        super().__init__(
            operands=[*iter_args_next, *outputs],
            properties=syntax.segments(len(iter_args_next), len(outputs)),
        )

    @property
    def iter_args_next(self) -> tuple[SSAValue, ...]:
        return syntax.operand_group(self, 0)

    @property
    def outputs(self) -> tuple[SSAValue, ...]:
        """The values written `results(...)`."""
        return syntax.operand_group(self, 1)

    def iter_arg_of(self, result: int) -> int | None:
        """The iter_arg whose init a result is after no trips. Equal nexts may have other inits."""
        output, nexts = self.outputs[result], list(self.iter_args_next)
        if nexts[result : result + 1] == [output]:
            return result
        return nexts.index(output) if output in nexts else None

    def verify_(self) -> None:
        syntax.verify_groups(self, 2)
        kernel = self.parent_op()
        if isinstance(kernel, KernelOp) and not is_dataflow(kernel):
            verify_types_match("the next iter_args", self.iter_args_next, kernel.iter_args_init)
            verify_types_match("the yielded results", self.outputs, kernel.results)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        return cls(
            *(syntax.parse_clause(parser, key) for key in ("iter_args_next", "results"))
        ).with_parsed_attributes(parser)

    def print(self, printer: Printer) -> None:
        syntax.print_clause(printer, "iter_args_next", self.iter_args_next)
        syntax.print_clause(printer, "results", self.outputs)
        syntax.print_attributes(printer, self)


class KernelOp(NeuraOp):
    """One configuration of the array, launched where the op stands.

    With no counters the body runs once. With counters it has no loops and runs once for each
    round in which their spine is active, carrying its iter_args from one round to the next. If
    there is no such round, a result is the init of the iter_arg whose next value it is. Of several
    such, result k takes iter_arg k, and else the first.
    """

    name = "neura.kernel"
    traits = traits_def(IsolatedFromAbove(), RecursiveMemoryEffect())

    def __init__(
        self,
        inputs: Sequence[SSAValue],
        iter_args_init: Sequence[SSAValue],
        result_types: Sequence[Attribute],
        body: Region,
    ) -> None:
        super().__init__(
            operands=[*inputs, *iter_args_init],
            result_types=result_types,
            properties=syntax.segments(len(inputs), len(iter_args_init)),
            regions=[body],
        )

    @property
    def body(self) -> Region:
        return self.regions[0]

    @property
    def inputs(self) -> tuple[SSAValue, ...]:
        return syntax.operand_group(self, 0)

    @property
    def iter_args_init(self) -> tuple[SSAValue, ...]:
        return syntax.operand_group(self, 1)

    @property
    def iter_args(self) -> Sequence[SSAValue]:
        return self.body.blocks[0].args[len(self.inputs) :]

    @property
    def ends(self) -> list[YieldOp]:
        return [end for block in self.body.blocks if isinstance(end := block.last_op, YieldOp)]

    def add_operand(
        self, operand: SSAValue, type: Attribute | None = None, is_carried: bool = False
    ) -> BlockArgument:
        """Adds an input or an iter_arg, last among those. `type` is the one that the body sees."""
        inputs, inits = list(self.inputs), list(self.iter_args_init)
        place = len(self.operands) if is_carried else len(inputs)
        (inits if is_carried else inputs).append(operand)
        self.operands = [*inputs, *inits]
        self.properties |= syntax.segments(len(inputs), len(inits))
        return self.body.blocks[0].insert_arg(type or operand.type, place)

    def verify_(self) -> None:
        syntax.verify_groups(self, 2)
        if len(self.regions) != 1 or (entry := self.body.first_block) is None:
            raise VerifyException("'neura.kernel' needs a body")
        verify_types_match("the body's arguments", entry.args, self.operands)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        inputs, inits = (syntax.parse_clause(parser, key) for key in ("inputs", "iter_args_init"))
        attributes = syntax.parse_keyword_attributes(parser)
        body = parser.parse_region()
        types = syntax.parse_types(parser) if parser.parse_optional_punctuation(":") else []
        op = cls(inputs, inits, types, body)
        op.attributes = attributes
        return op

    def print(self, printer: Printer) -> None:
        syntax.print_clause(printer, "inputs", self.inputs)
        syntax.print_clause(printer, "iter_args_init", self.iter_args_init)
        syntax.print_attributes(printer, self, keyword=True)
        printer.print_string(" ")
        printer.print_region(self.body)
        syntax.print_types(printer, self.results)


class LaunchOp(NeuraOp):
    """Runs a kernel from its instruction file: `neura.launch @name(%a) : (i32) -> i32`."""

    name = "neura.launch"
    traits = traits_def()  # any effect: a kernel also reaches globals

    def __init__(
        self, kernel: str, arguments: Sequence[SSAValue], result_types: Sequence[Attribute]
    ) -> None:
        super().__init__(
            operands=arguments,
            result_types=result_types,
            properties={"kernel": SymbolRefAttr(kernel)},
        )

    @property
    def kernel(self) -> str:
        return self.symbol("kernel")

    def verify_(self) -> None:
        _ = self.kernel

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        kernel, names = parser.parse_symbol_name(), parser.parse_op_args_list()
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        type = parser.parse_function_type()
        arguments = parser.resolve_operands(names, type.inputs.data, parser.pos)
        op = cls(kernel.data, arguments, type.outputs.data)
        op.attributes = attributes
        return op

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_symbol_name(self.kernel)
        printer.print_operands(self.operands)
        printer.print_op_attributes(self.attributes)
        printer.print_string(" : ")
        printer.print_function_type(self.operand_types, self.result_types)


class SourcelessOp(NeuraOp):
    """An op written `{attributes} : Result`."""

    def __init__(self, type: Attribute) -> None:
        super().__init__(result_types=[type])

    def verify_(self) -> None:
        if self.operands or len(self.results) != 1:
            raise VerifyException(f"'{self.name}' has one result and no operands")

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        return cls.create(result_types=[parser.parse_type()], attributes=attributes)

    def print(self, printer: Printer) -> None:
        syntax.print_attributes(printer, self)
        syntax.print_types(printer, self.results)


class UndefOp(SourcelessOp):
    """A value that may be passed on but not computed with: the start of state set before use."""

    name = "neura.undef"
    traits = traits_def(Pure())


def is_accelerated(op: Operation) -> bool:
    """Whether this function or kernel is meant for the array."""
    return op.attributes.get("accelerator") == ACCELERATOR


def is_dataflow(op: Operation) -> bool:
    """Whether this function or kernel is one graph that fires every round."""
    return "dataflow_mode" in op.attributes


def holds_kernels(op: Operation) -> bool:
    """Whether the op is or has a kernel, or the launch that stands for one in host code."""
    return any(isinstance(inner, KernelOp | LaunchOp) for inner in op.walk())


def holds_array_code(op: Operation) -> bool:
    """Whether the op has been lowered for the array, in kernels or in place."""
    return holds_kernels(op) or any(isinstance(inner, ArrayOp) for inner in op.walk())


def accelerated_ops(root: Operation) -> list[Operation]:
    """The functions and kernels at or under `root` that are meant for the array."""
    if is_accelerated(root):
        return [root] if root.regions and root.regions[0].first_block else []
    nested = (op for region in root.regions for block in region.blocks for op in ops_in(block))
    return [found for op in nested if op.regions for found in accelerated_ops(op)]
