"""Counters, and the hyperblocks that they trigger."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import ClassVar

from xdsl.dialects.builtin import IndexType, IntegerAttr, i32
from xdsl.ir import Attribute, Block, BlockArgument, Operation, Region, SSAValue
from xdsl.irdl import (
    AnyAttr,
    AttrSizedOperandSegments,
    IRDLOperation,
    VarConstraint,
    irdl_op_definition,
    lazy_traits_def,
    operand_def,
    opt_attr_def,
    opt_operand_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import HasParent, IsolatedFromAbove, IsTerminator, RecursiveMemoryEffect
from xdsl.utils.exceptions import VerifyException

from ..neura.syntax import parse_keyword_attributes
from ..traits import ShapesRounds
from .syntax import (
    parse_group,
    print_group,
    require_same_types,
)

Bound = int | SSAValue

_BOUND_KEYWORDS = {"lower_bound": "from", "upper_bound": "to", "step": "step"}


def _require_task_around(op: Operation) -> None:
    owner = op.parent_op()
    while owner is not None and owner.name != "taskflow.task":
        if owner.has_trait(IsolatedFromAbove):
            raise VerifyException(f"'{op.name}' stands in a task, not in '{owner.name}'")
        owner = owner.parent_op()


@irdl_op_definition
class CounterOp(IRDLOperation):
    """One loop's control. Each bound is either an attribute or an operand."""

    name = "taskflow.counter"
    traits = traits_def(ShapesRounds())

    parent_index = opt_operand_def(IndexType)
    lower_operand = opt_operand_def(IndexType)
    upper_operand = opt_operand_def(IndexType)
    step_operand = opt_operand_def(IndexType)
    lower_bound = opt_attr_def(IntegerAttr)
    upper_bound = opt_attr_def(IntegerAttr)
    step = opt_attr_def(IntegerAttr)
    index = result_def(IndexType)

    irdl_options = (AttrSizedOperandSegments(as_property=True),)

    def __init__(
        self,
        parent_index: SSAValue | None,
        bounds: Sequence[Bound | None],
        attributes: Mapping[str, Attribute] | None = None,
    ) -> None:
        """`bounds` is lower, upper, step; None stands for one that `attributes` gives."""
        literals = {
            key: IntegerAttr.from_index_int_value(bound)
            for key, bound in zip(_BOUND_KEYWORDS, bounds, strict=True)
            if isinstance(bound, int)
        }
        super().__init__(
            operands=[parent_index, *(None if isinstance(b, int) else b for b in bounds)],
            result_types=[IndexType()],
            attributes={**(attributes or {}), **literals},
        )

    @property
    def _bound_operands(self) -> tuple[SSAValue | None, ...]:
        return self.lower_operand, self.upper_operand, self.step_operand

    @property
    def bounds(self) -> tuple[Bound, ...]:
        """Lower bound, upper bound and step."""
        literals = (self.lower_bound, self.upper_bound, self.step)
        bounds = (
            operand if literal is None else literal.value.data
            for literal, operand in zip(literals, self._bound_operands, strict=True)
        )
        return tuple(bound for bound in bounds if bound is not None)

    @property
    def outer(self) -> CounterOp | None:
        """The counter of the loop around this one."""
        owner = self.parent_index.owner if self.parent_index else None
        return owner if isinstance(owner, CounterOp) else None

    def verify_(self) -> None:
        _require_task_around(self)
        if self.parent_index is not None and self.outer is None:
            raise VerifyException("a counter's parent is the index of another counter")
        for key, operand in zip(_BOUND_KEYWORDS, self._bound_operands, strict=True):
            if (key in self.attributes) == (operand is not None):
                found = "both" if operand is not None else "neither"
                raise VerifyException(
                    f"a counter's {key} is an attribute or an operand, but this has {found}"
                )
        if self.step is not None and self.step.value.data <= 0:
            raise VerifyException(f"a counter's step is positive, not {self.step.value.data}")

    @classmethod
    def parse(cls, parser: Parser) -> CounterOp:
        parents = parse_group(parser, "parent")
        if len(parents) > 1:
            parser.raise_error(f"a counter has at most one parent, not {len(parents)}")
        given = (parser.parse_optional_keyword(keyword) for keyword in _BOUND_KEYWORDS.values())
        bounds = [parser.parse_operand(IndexType()) if keyword else None for keyword in given]
        attributes = parse_keyword_attributes(parser)
        parser.parse_punctuation(":")
        parser.parse_keyword("index")
        return cls(parents[0] if parents else None, bounds, attributes)

    def print(self, printer: Printer) -> None:
        print_group(printer, "parent", [self.parent_index] if self.parent_index else [])
        for keyword, operand in zip(_BOUND_KEYWORDS.values(), self._bound_operands, strict=True):
            if operand is not None:
                printer.print_string(f" {keyword} ")
                printer.print_ssa_value(operand)
        printer.print_op_attributes(self.attributes, print_keyword=True)
        printer.print_string(" : index")


@irdl_op_definition
class IterArgOp(IRDLOperation):
    """A value that a counter's loop carries, where several hyperblocks take part in it.

    In the first step it is `init`, and later what its `taskflow.iter_next` was given in the step
    before. It stands ahead of the loop's hyperblocks.

        %sum = taskflow.iter_arg %i init %zero : f32
    """

    name = "taskflow.iter_arg"

    T: ClassVar = VarConstraint("T", AnyAttr())
    index = operand_def(IndexType)
    init = operand_def(T)
    current = result_def(T)

    traits = traits_def(ShapesRounds())
    assembly_format = "$index `init` $init attr-dict `:` type($init)"

    def __init__(self, index: SSAValue, init: SSAValue) -> None:
        super().__init__(operands=[index, init], result_types=[init.type])

    @property
    def counter(self) -> CounterOp:
        if not isinstance(self.index.owner, CounterOp):
            raise VerifyException("an iter_arg belongs to the index of a counter")
        return self.index.owner

    def verify_(self) -> None:
        _require_task_around(self)


@irdl_op_definition
class IterNextOp(IRDLOperation):
    """Gives a `taskflow.iter_arg` its value for the next step, after the loop's hyperblocks.

    The result is the iter_arg once its loop has ended.

        %total = taskflow.iter_next %sum becomes %more : f32
    """

    name = "taskflow.iter_next"

    T: ClassVar = VarConstraint("T", AnyAttr())
    current = operand_def(T)
    following = operand_def(T)
    final = result_def(T)

    traits = traits_def(ShapesRounds())
    assembly_format = "$current `becomes` $following attr-dict `:` type($current)"

    def __init__(self, current: SSAValue, following: SSAValue) -> None:
        super().__init__(operands=[current, following], result_types=[current.type])

    @property
    def iter_arg(self) -> IterArgOp:
        if not isinstance(self.current.owner, IterArgOp):
            raise VerifyException("an iter_next belongs to the result of a taskflow.iter_arg")
        return self.current.owner

    def verify_(self) -> None:
        _require_task_around(self)


@irdl_op_definition
class HyperblockYieldOp(IRDLOperation):
    """Ends a hyperblock with the next run's iter_args and this run's results."""

    name = "taskflow.hyperblock.yield"

    iter_args_next = var_operand_def()
    outputs = var_operand_def()

    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    traits = lazy_traits_def(lambda: (IsTerminator(), HasParent(HyperblockOp)))

    def __init__(
        self, iter_args_next: Sequence[SSAValue] = (), outputs: Sequence[SSAValue] = ()
    ) -> None:
        super().__init__(operands=[iter_args_next, outputs])

    @classmethod
    def parse(cls, parser: Parser) -> HyperblockYieldOp:
        op = cls(parse_group(parser, "iter_args_next"), parse_group(parser, "results"))
        op.attributes |= parser.parse_optional_attr_dict()
        return op

    def print(self, printer: Printer) -> None:
        print_group(printer, "iter_args_next", self.iter_args_next)
        print_group(printer, "results", self.outputs)
        printer.print_op_attributes(self.attributes)


@irdl_op_definition
class HyperblockOp(IRDLOperation):
    """Code that runs once for each step of its deepest listed counter and of those around it.

    The iter_args carry through the innermost `carry_depth` of these loops (by default all), and
    start afresh from the operands whenever the outermost of those is entered. A result holds the
    latest run's value. Until the first run after such a start, result k is the initial value of
    iter_arg k, if there is one of its type; any other result is zero until it is first computed.
    """

    name = "taskflow.hyperblock"
    traits = traits_def(RecursiveMemoryEffect())

    indices = var_operand_def(IndexType)
    iter_args = var_operand_def()
    outputs = var_result_def()
    carry_depth = opt_attr_def(IntegerAttr)
    body = region_def()

    irdl_options = (AttrSizedOperandSegments(as_property=True),)

    def __init__(
        self,
        indices: Sequence[SSAValue],
        iter_args: Sequence[SSAValue],
        result_types: Sequence[Attribute],
        body: Region,
        carry_depth: int | None = None,
    ) -> None:
        depth = None if carry_depth is None else IntegerAttr(carry_depth, i32)
        super().__init__(
            operands=[indices, iter_args],
            result_types=[result_types],
            attributes={"carry_depth": depth},
            regions=[body],
        )

    @property
    def index_arguments(self) -> Sequence[BlockArgument]:
        return self.body.blocks[0].args[: len(self.indices)]

    @property
    def carried_arguments(self) -> Sequence[BlockArgument]:
        return self.body.blocks[0].args[len(self.indices) :]

    @property
    def terminator(self) -> HyperblockYieldOp:
        ends = [b.last_op for b in self.body.blocks if isinstance(b.last_op, HyperblockYieldOp)]
        if len(ends) != 1:
            raise VerifyException(
                f"a hyperblock ends in one taskflow.hyperblock.yield, but this has {len(ends)}"
            )
        return ends[0]

    def initial_value(self, result: int) -> SSAValue | None:
        """What the result with this number is after a fresh start, if it has an iter_arg."""
        inits = self.iter_args
        matches = result < len(inits) and inits[result].type == self.outputs[result].type
        return inits[result] if matches else None

    def restart(self) -> dict[SSAValue, SSAValue]:
        """What a fresh start gives the iter_args, and the results that have an initial value."""
        results = {r: init for r in self.outputs if (init := self.initial_value(r.index))}
        return dict([*zip(self.carried_arguments, self.iter_args, strict=True), *results.items()])

    def verify_(self) -> None:
        _require_task_around(self)
        end = self.terminator
        arguments = self.body.blocks[0].args
        require_same_types("a hyperblock's arguments match its operands", arguments, self.operands)
        require_same_types("a hyperblock yields its iter_args", end.iter_args_next, self.iter_args)
        require_same_types("a hyperblock yields its results", end.outputs, self.outputs)

    @classmethod
    def parse(cls, parser: Parser) -> HyperblockOp:
        indices, iter_args = parse_group(parser, "indices"), parse_group(parser, "iter_args")
        attributes = parse_keyword_attributes(parser)
        body = parser.parse_region()
        if not body.blocks:
            body.add_block(Block())
        last = body.blocks[-1]
        if last.last_op is None or not last.last_op.has_trait(IsTerminator):
            last.add_op(HyperblockYieldOp())
        parser.parse_punctuation("->")
        types = parser.parse_comma_separated_list(parser.Delimiter.PAREN, parser.parse_type)
        op = cls(indices, iter_args, types, body)
        op.attributes |= attributes
        return op

    def print(self, printer: Printer) -> None:
        print_group(printer, "indices", self.indices)
        print_group(printer, "iter_args", self.iter_args)
        printer.print_op_attributes(self.attributes, print_keyword=True)
        printer.print_string(" ")
        is_implicit = len(self.body.blocks) == 1 and not (self.iter_args or self.outputs)
        printer.print_region(self.body, print_block_terminators=not is_implicit)
        printer.print_string(" -> ")
        with printer.in_parens():
            printer.print_list(self.result_types, printer.print_attribute)
