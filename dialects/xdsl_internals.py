"""The one place that reaches into xDSL's private names, so that an upgrade has one file to check.

Apart from this, only `xdsl_fast_paths.py` and our subclasses of xDSL's parsers and printer use its
protected members.
"""

from __future__ import annotations

from collections.abc import Sequence
from inspect import getclosurevars
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from xdsl.ir import Attribute, Block, Operation, SSAValue

if TYPE_CHECKING:
    from collections.abc import Callable

    from xdsl.parser import AttrParser, Parser
    from xdsl.pattern_rewriter import RewritePattern
    from xdsl.utils.mlir_lexer import MLIRToken

operands_of: Callable[[Operation], Sequence[SSAValue]] = attrgetter("_operands")
"""`op.operands` as a tuple, without the view that xDSL makes at each access."""


def ops_in(block: Block) -> list[Operation]:
    """`list(block.ops)`, several times as fast."""
    found, op = list[Operation](), block._first_op
    while op is not None:
        found.append(op)
        op = op._next_op
    return found


def top_level_ops(root: Operation) -> list[Operation]:
    """The ops in the blocks of a function or kernel, but not those nested in them."""
    return [op for block in root.regions[0].blocks for op in ops_in(block)]


def ops_under(root: Operation, inner_first: bool = False) -> list[Operation]:
    """The ops of `root.walk()` but for `root` itself, with no generator for each level."""
    found = list[Operation]()
    for region in root.regions:
        for block in region.blocks:
            op = block._first_op
            while op is not None:
                if not op.regions:
                    found.append(op)
                elif inner_first:
                    found += (*ops_under(op, True), op)
                else:
                    found += (op, *ops_under(op))
                op = op._next_op
    return found


def set_type(value: SSAValue, type: Attribute) -> None:
    """Changes a type in place. xDSL's rewriter would make a new value, and move each use to it."""
    value._type = type


def matched_class(pattern: type[RewritePattern]) -> Any:
    """The class or union that `@op_type_rewrite_pattern` tests for, else `Operation`."""
    method = pattern.match_and_rewrite
    if not getattr(method, "__qualname__", "").startswith("op_type_rewrite_pattern."):
        return Operation
    return getclosurevars(method).nonlocals["expected_type"]


def next_token(parser: AttrParser) -> MLIRToken:
    """The token that the parser would read next."""
    return parser._current_token


def skip_token(parser: AttrParser) -> None:
    parser._consume_token()


def resume_from(parser: AttrParser, position: int) -> None:
    parser._resume_from(position)


def op_class_named(parser: Parser, name: str) -> type[Operation]:
    return parser._get_op_by_name(name)
