"""--convert-scf-to-cf"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from xdsl.context import Context
from xdsl.dialects import arith, cf, scf
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.rewriter import BlockInsertPoint, Rewriter

from ...analysis.linear import Linear
from ...analysis.ranges import Ranges
from ...dialects.location import error_at, locate
from ...dialects.semantics import constant_of, required_type
from ...dialects.xdsl_internals import ops_under
from ..editing import INDEX, insert_before, terminator
from ..patterns import apply_patterns


def _inline(region: Region, after: Block) -> list[Block]:
    blocks = list(region.blocks)
    Rewriter.inline_region(region, BlockInsertPoint.before(after))
    return blocks


def _leave_to(blocks: Sequence[Block], target: Block, *leading: SSAValue) -> None:
    for end in map(terminator, blocks):
        if isinstance(end, scf.YieldOp):
            Rewriter.replace_op(end, locate(cf.BranchOp(target, *leading, *end.operands), end))


def _lower_for(op: scf.ForOp, after: Block) -> Operation:
    header, *rest = _inline(op.body, after)
    assert header.first_op is not None
    body = [header.split_before(header.first_op), *rest]
    index, *carried = header.args
    for end in [end for end in map(terminator, body) if isinstance(end, scf.YieldOp)]:
        following = insert_before(end, locate(arith.AddiOp(index, op.step), op))
        Rewriter.replace_op(end, locate(cf.BranchOp(header, following, *end.operands), op))
    test = locate(arith.CmpiOp(index, op.ub, "slt"), op)
    header.add_ops([test, locate(cf.ConditionalBranchOp(test, body[0], [], after, []), op)])
    for argument, value in zip(after.args[::-1], carried[::-1], strict=True):
        argument.replace_all_uses_with(value)
        after.erase_arg(argument)
    return cf.BranchOp(header, op.lb, *op.iter_args)


def _may_step_past_its_type(loop: scf.ForOp, ranges: Ranges) -> bool:
    """Whether the index that follows the last may wrap, and so lie below the bound again."""
    if constant_of(loop.step) == 1:
        return False
    index = loop.body.block.args[0]
    following = Linear.of(index) + ranges.evolution.form(loop.step)
    return not ranges.held(following).fits(required_type(index, loop).bits)


def _lower_for_testing_last(op: scf.ForOp, after: Block) -> Operation:
    """Tests whether a whole step is left before taking it: `ub - index`, unsigned, cannot wrap."""
    body = _inline(op.body, after)
    index = body[0].args[0]
    for end in [end for end in map(terminator, body) if isinstance(end, scf.YieldOp)]:
        left = insert_before(end, locate(arith.SubiOp(op.ub, index), op))
        goes_on = insert_before(end, locate(arith.CmpiOp(left, op.step, "ugt"), op))
        following = insert_before(end, locate(arith.AddiOp(index, op.step), op))
        carried = list(end.operands)
        branch = cf.ConditionalBranchOp(goes_on, body[0], [following, *carried], after, carried)
        Rewriter.replace_op(end, locate(branch, op))
    runs = insert_before(op, arith.CmpiOp(op.lb, op.ub, "slt"))
    return cf.ConditionalBranchOp(runs, body[0], [op.lb, *op.iter_args], after, op.iter_args)


def _lower_if(op: scf.IfOp, after: Block) -> Operation:
    entries = []
    for region in op.regions:
        blocks = _inline(region, after)
        _leave_to(blocks, after)
        entries.append(blocks[0] if blocks else after)
    return cf.ConditionalBranchOp(op.cond, entries[0], [], entries[1], [])


def _lower_while(op: scf.WhileOp, after: Block) -> Operation:
    before, body = _inline(op.before_region, after), _inline(op.after_region, after)
    _leave_to(body, before[0])
    for end in [end for end in map(terminator, before) if isinstance(end, scf.ConditionOp)]:
        test, *passed = end.operands
        branch = cf.ConditionalBranchOp(test, body[0], passed, after, passed)
        Rewriter.replace_op(end, locate(branch, end))
    return cf.BranchOp(before[0], *op.operands)


def _lower_region(op: scf.ExecuteRegionOp, after: Block) -> Operation:
    blocks = _inline(op.region, after)
    _leave_to(blocks, after)
    return cf.BranchOp(blocks[0])


def _lower_switch(op: scf.IndexSwitchOp, after: Block) -> Operation:
    """A chain of tests, since the array has no branch of many ways."""
    assert after.parent is not None
    first = test = Block()
    for value, region in zip(op.cases.get_values(), op.case_regions, strict=True):
        after.parent.insert_block_before(test, after)
        _leave_to(blocks := _inline(region, after), after)
        constant = locate(arith.ConstantOp.from_int_and_width(value, INDEX), op)
        equal, following = locate(arith.CmpiOp(op.arg, constant, "eq"), op), Block()
        branch = cf.ConditionalBranchOp(equal, blocks[0], [], following, [])
        test.add_ops([constant, equal, locate(branch, op)])
        test = following
    after.parent.insert_block_before(test, after)
    _leave_to(blocks := _inline(op.default_region, after), after)
    test.add_op(locate(cf.BranchOp(blocks[0]), op))
    return cf.BranchOp(first)


@dataclass(frozen=True)
class _ToBlocks(RewritePattern):
    """Splits the block after an scf op. `lower` puts its blocks in between, and enters them."""

    root: type[Operation]
    lower: Callable[[Any, Block], Operation]

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        if not isinstance(op, self.root):
            return
        if (owner := op.parent_op()) is not None and owner.dialect_name() == "affine":
            raise error_at(op, f"'{owner.name}' cannot hold branches", "run --lower-affine first")
        assert op.parent is not None and op.next_op is not None
        after = op.parent.split_before(op.next_op, arg_types=op.result_types)
        for result, argument in zip(op.results, after.args, strict=True):
            rewriter.replace_all_uses_with(result, argument)
        rewriter.insert(self.lower(op, after))
        rewriter.erase(op)


def scf_to_cf(root: Operation) -> None:
    """Lowers the scf ops under `root`."""
    if any(isinstance(op, scf.ParallelOp) for op in ops_under(root)):
        from .sequential import ScfParallelToLoops

        apply_patterns(root, ScfParallelToLoops())
    ranges, ops = Ranges(), [op for op in ops_under(root) if op.regions]
    wrapping = {
        op for op in ops if isinstance(op, scf.ForOp) and _may_step_past_its_type(op, ranges)
    }

    def lower_for(op: scf.ForOp, after: Block) -> Operation:
        return (_lower_for_testing_last if op in wrapping else _lower_for)(op, after)

    apply_patterns(
        root,
        _ToBlocks(scf.ForOp, lower_for),
        _ToBlocks(scf.IfOp, _lower_if),
        _ToBlocks(scf.WhileOp, _lower_while),
        _ToBlocks(scf.IndexSwitchOp, _lower_switch),
        _ToBlocks(scf.ExecuteRegionOp, _lower_region),
        ops=reversed(ops),  # so that each split moves only the ops up to the next one
    )


@dataclass(frozen=True)
class ConvertScfToCf(ModulePass):
    """Lowers structured control flow to blocks and branches.

    scf.if %c { A }    ->    cf.cond_br %c, ^then, ^after;  ^then: A; cf.br ^after
    """

    name = "convert-scf-to-cf"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        scf_to_cf(op)
