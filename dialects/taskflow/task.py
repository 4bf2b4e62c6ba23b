"""Tasks and the edges between them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from xdsl.dialects.builtin import MemRefType, StringAttr
from xdsl.ir import Attribute, BlockArgument, Operation, OpResult, Region, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    AttrSizedResultSegments,
    IRDLOperation,
    irdl_op_definition,
    lazy_traits_def,
    operand_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.traits import HasParent, IsolatedFromAbove, IsTerminator, Pure, RecursiveMemoryEffect
from xdsl.utils.exceptions import VerifyException

from .nest import blocks_with_counters, nest_of
from .syntax import parse_group, require_same_types

OPAQUE = "taskflow.opaque"
"""Marks a constant that tasks take as an input and know nothing of, so that those which differ
only in its value can share their kernels."""


def is_opaque(value: SSAValue) -> bool:
    return isinstance(value, OpResult) and OPAQUE in value.op.attributes


def is_memory(value: SSAValue) -> bool:
    """Whether a task takes the value as a memory input: it is a memref or a pointer."""
    return isinstance(value.type, MemRefType) or value.type.name == "llvm.ptr"


@irdl_op_definition
class YieldOp(IRDLOperation):
    """Ends a task. Each memory result is one of the task's memory arguments."""

    name = "taskflow.yield"

    memory_results = var_operand_def()
    value_results = var_operand_def()

    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = lazy_traits_def(lambda: (IsTerminator(), HasParent(TaskOp)))

    def __init__(
        self, memory_results: Sequence[SSAValue] = (), value_results: Sequence[SSAValue] = ()
    ) -> None:
        super().__init__(operands=[memory_results, value_results])

    @classmethod
    def parse(cls, parser: Parser) -> YieldOp:
        memory = [*parse_group(parser, "reads"), *parse_group(parser, "writes")]
        op = cls(memory, parse_group(parser, "values"))
        op.attributes |= parser.parse_optional_attr_dict()
        return op


@irdl_op_definition
class TaskOp(IRDLOperation):
    """The work for one logical CGRA.

    A memory output is the same buffer as the input that the task yields for it. Its only purpose
    is to make whoever takes it wait for this task.
    """

    name = "taskflow.task"

    memory_inputs = var_operand_def()
    value_inputs = var_operand_def()
    memory_outputs = var_result_def()
    value_outputs = var_result_def()
    task_name = prop_def(StringAttr)
    body = region_def()

    irdl_options = (
        AttrSizedOperandSegments(as_property=True),
        AttrSizedResultSegments(as_property=True),
    )
    traits = traits_def(IsolatedFromAbove(), RecursiveMemoryEffect())

    def __init__(
        self,
        task_name: str,
        memory_inputs: Sequence[SSAValue],
        value_inputs: Sequence[SSAValue],
        memory_types: Sequence[Attribute],
        value_types: Sequence[Attribute],
        body: Region,
        attributes: Mapping[str, Attribute] | None = None,
    ) -> None:
        super().__init__(
            operands=[memory_inputs, value_inputs],
            result_types=[memory_types, value_types],
            properties={"task_name": StringAttr(task_name)},
            attributes=attributes,
            regions=[body],
        )

    @property
    def arguments(self) -> Sequence[BlockArgument]:
        """What the body sees of the operands, in their order."""
        return self.body.blocks[0].args

    @property
    def terminator(self) -> YieldOp:
        ends = [block.last_op for block in self.body.blocks if isinstance(block.last_op, YieldOp)]
        if len(ends) != 1:
            raise VerifyException(f"a task ends in one taskflow.yield, but this has {len(ends)}")
        return ends[0]

    def input_behind(self, output: OpResult) -> SSAValue:
        """The memory input that is the same buffer as a memory output."""
        argument = self.terminator.operands[output.index]
        assert isinstance(argument, BlockArgument)
        return self.operands[argument.index]

    def result_names(self) -> Sequence[tuple[str, int]]:
        groups = (("memory_outputs", self.memory_outputs), ("value_outputs", self.value_outputs))
        return [(name, len(group)) for name, group in groups if group]

    def verify_(self) -> None:
        end = self.terminator
        require_same_types("a task's arguments match its inputs", self.arguments, self.operands)
        require_same_types(
            "a task yields its memory outputs", end.memory_results, self.memory_outputs
        )
        require_same_types("a task yields its value outputs", end.value_results, self.value_outputs)
        for value in self.memory_inputs:
            if not is_memory(value):
                raise VerifyException(f"a memory input is a memref or a pointer, not {value.type}")
        memory_arguments = set(self.arguments[: len(self.memory_inputs)])
        for number, value in enumerate(end.memory_results):
            if value not in memory_arguments:
                raise VerifyException(
                    f"a task's memory output is one of its memory inputs, but #{number} is not"
                )
        for block in blocks_with_counters(self):
            nest_of(block)

    @classmethod
    def parse(cls, parser: Parser) -> TaskOp:
        """Reads the form that today's C++ Neura prints. We print the generic one."""
        task_name = parser.parse_symbol_name().data
        memory = [
            *parse_group(parser, "dependency_read_in"),
            *parse_group(parser, "dependency_write_in"),
        ]
        values = parse_group(parser, "value_inputs")
        if parser.parse_optional_punctuation("["):  # `origin_of` finds these again
            parse_group(parser, "original_read_memrefs")
            parser.parse_optional_punctuation(",")
            parse_group(parser, "original_write_memrefs")
            parser.parse_punctuation("]")
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        outputs = parser.parse_function_type().outputs.data
        body = parser.parse_region()
        ends = (block.last_op for block in body.blocks)
        split = next((len(end.memory_results) for end in ends if isinstance(end, YieldOp)), 0)
        return cls(task_name, memory, values, outputs[:split], outputs[split:], body, attributes)


@irdl_op_definition
class ChannelOp(IRDLOperation):
    """An edge between tasks, made explicit so that it can carry attributes."""

    name = "taskflow.channel"

    source = operand_def()
    target = result_def()

    traits = traits_def(Pure())
    assembly_format = "$source attr-dict `:` type($source) `->` type($target)"

    def __init__(self, source: SSAValue) -> None:
        super().__init__(operands=[source], result_types=[source.type])

    def verify_(self) -> None:
        require_same_types("a channel keeps the type of its source", self.results, self.operands)


def origin_of(value: SSAValue) -> SSAValue:
    """The value as first defined, seen through task arguments, memory outputs and channels."""
    while True:
        owner = value.owner
        if isinstance(value, BlockArgument):
            task = value.block.parent_op()
            if not isinstance(task, TaskOp) or value.block is not task.body.first_block:
                return value
            if is_opaque(task.operands[value.index]):
                return value
            value = task.operands[value.index]
        elif isinstance(owner, ChannelOp):
            value = owner.source
        elif isinstance(owner, TaskOp) and value in owner.memory_outputs:
            assert isinstance(value, OpResult)
            value = owner.input_behind(value)
        else:
            return value


def tasks_in(root: Operation) -> list[TaskOp]:
    """The tasks below `root`, in program order."""
    return list(_tasks_below(root))


def _tasks_below(op: Operation) -> Iterator[TaskOp]:
    for region in op.regions:
        for block in region.blocks:
            for child in block.ops:
                yield from [child] if isinstance(child, TaskOp) else _tasks_below(child)
