"""Applies xDSL rewrite patterns. Every pass of local rewrites goes through `apply_patterns`.

It stands in for xDSL's `PatternRewriteWalker`, which offers every op to every pattern, walks the
whole region again after any change, and turns our errors into dumps of the IR.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from types import UnionType
from typing import Any

from xdsl.dialects.builtin import UnknownLoc
from xdsl.ir import Block, Operation, OpResult, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.rewriter import InsertPoint

from ..dialects.xdsl_internals import matched_class, operands_of, ops_under

OpClass = type[Operation] | UnionType
Replacement = Callable[[Any], Operation | SSAValue | None]

_matched_class = cache(matched_class)


@dataclass(frozen=True)
class Replace(RewritePattern):
    """Replaces an op of the class `root` with the new op or the value that a function gives for it.

    The function gives None for an op that stays.
    """

    root: OpClass
    replacement: Replacement

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if not isinstance(op, self.root) or (new := self.replacement(op)) is None:
            return
        if isinstance(new, Operation):
            rewriter.replace(op, new)
        else:
            rewriter.replace(op, [], [new])


def replaces(root: OpClass) -> Callable[[Replacement], Replace]:
    """Makes a `Replace` pattern of the function that it decorates."""
    return lambda replacement: Replace(root, replacement)


class _Driver:
    """A first-in, first-out worklist of ops, each of which meets the patterns for its class."""

    def __init__(self, root: Operation, patterns: Iterable[RewritePattern]) -> None:
        self.root = self.matched = root
        self.patterns = [
            (each.root if isinstance(each, Replace) else _matched_class(type(each)), each)
            for each in patterns
        ]
        self.by_class: dict[type[Operation], list[RewritePattern]] = {}
        self.pending, self.queued = deque[Operation](), set[int]()
        self.rewriter = PatternRewriter(InsertPoint(Block()))
        self.rewriter.operation_insertion_handler.append(self._locate)

    def revisit_changes(self) -> None:
        self.rewriter.operation_insertion_handler.append(lambda op: self.push(op.walk()))
        self.rewriter.operation_modification_handler.append(self._push_with_users)
        self.rewriter.operation_removal_handler.append(self._push_producers)

    def push(self, ops: Iterable[Operation]) -> None:
        for op in ops:
            if (found := self.by_class.get(kind := type(op))) is None:
                found = [each for root, each in self.patterns if issubclass(kind, root)]
                self.by_class[kind] = found
            if found and id(op) not in self.queued and op is not self.root:
                self.queued.add(id(op))
                self.pending.append(op)

    def run(self) -> bool:
        rewriter, has_changed = self.rewriter, False
        while self.pending:
            op = self.matched = self.pending.popleft()
            self.queued.remove(id(op))
            if op.parent is None:  # erased since it was queued
                continue
            rewriter.current_operation = op
            rewriter.insertion_point = InsertPoint(op.parent, op)
            for pattern in self.by_class[type(op)]:
                pattern.match_and_rewrite(op, rewriter)
                if rewriter.has_done_action:
                    has_changed, rewriter.has_done_action, rewriter.name_hint = True, False, None
                    if op.parent is None or id(op) in self.queued:
                        break
                    rewriter.insertion_point = InsertPoint.before(op)
        return has_changed

    def _locate(self, new: Operation) -> None:
        for op in new.walk() if new.regions else (new,):
            if isinstance(op.location, UnknownLoc):
                op.location = self.matched.location

    def _push_with_users(self, op: Operation) -> None:
        self.push([op, *(use.operation for result in op.results for use in result.uses)])

    def _push_producers(self, erased: Operation) -> None:
        values = (value for op in erased.walk() for value in operands_of(op))
        results = (v for v in values if isinstance(v, OpResult) and self.root.is_ancestor(v.op))
        self.push(result.op for result in results)


def apply_patterns(
    root: Operation,
    *patterns: RewritePattern,
    to_fixpoint: bool = False,
    ops: Iterable[Operation] | None = None,
) -> bool:
    """Rewrites the ops under `root`, and says whether anything changed.

    Each op is offered to the patterns in turn for as long as it exists. Ops come in program order
    with inner ones first, or in the order of `ops` where only those are meant. An op inserted
    through the rewriter with no location gets that of the matched op.

    With `to_fixpoint`, each change has its neighbours offered again: the new ops, those with new
    operands and their users, and the producers of what an erased op used. That covers a pattern
    which looks up to two ops back, and which makes its changes through the rewriter.
    """
    if not (ops := ops_under(root, inner_first=True) if ops is None else list(ops)):
        return False
    driver = _Driver(root, patterns)
    if to_fixpoint:
        driver.revisit_changes()
    driver.push(ops)
    return driver.run()
