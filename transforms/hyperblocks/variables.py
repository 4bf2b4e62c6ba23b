"""Reads the values that outlive a step of their counter as variables, with assignments to them.

This is SSA destruction. Afterwards a hyperblock is a row of steps, each an op or an assignment, and
can be emitted into a host loop or into the rounds of a kernel alike.

    %r = hyperblock indices(%i) iter_args(%z) {          on entry to %i:  s = %z
    ^bb0(%k, %s):                                  ->    in each step:    %n = add s, %i;  s = %n
      %n = add %s, %k; yield iter_args_next(%n) results(%n)
    }                                                    uses of %r read s
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import inf
from typing import TypeAlias

from xdsl.dialects import scf
from xdsl.ir import Block, Operation, SSAValue, Use
from xdsl.rewriter import Rewriter

from ...dialects.location import locate
from ...dialects.taskflow import CounterOp, CounterTree, HyperblockOp, IterArgOp, IterNextOp

Assignment: TypeAlias = dict[SSAValue, SSAValue]
"""Variables with their new values. All are read before any is written."""
Step: TypeAlias = Operation | Assignment
_Chain: TypeAlias = list[CounterTree]
"""Loops that lie one within the other, outermost first."""


class Variables:
    """Of one block. It renames values, so the block's counter trees must then be replaced."""

    def __init__(self, block: Block, items: Sequence[CounterTree | Operation]) -> None:
        self.through: dict[CounterTree, dict[SSAValue, None]] = defaultdict(dict)
        """The variables that each loop carries from step to step."""
        self.on_entry: dict[CounterTree, Assignment] = {}
        self.on_step: dict[CounterTree, Assignment] = {}
        self.steps: dict[HyperblockOp, list[Step]] = {}
        self._block = block
        self._variables: set[SSAValue] = set()
        self._names: dict[SSAValue, SSAValue] = {}
        """The values that are only another name for a variable, an index or an op's result."""
        self._homes: dict[SSAValue, CounterTree] = {}
        """For a variable's value at one point of a loop's step, that loop."""
        self._chains: dict[Operation, _Chain] = {}
        self._reach: dict[SSAValue, int] = {}
        """For each variable, the fewest of its loops that are running when it is read."""
        self._read(items)

    def is_read_after(self, variable: SSAValue, tree: CounterTree) -> bool:
        """Whether the value that a loop leaves in one of its variables may be needed."""
        *outer, _ = self._chains[tree.counter]
        is_carried_on = bool(outer) and variable in self.through[outer[-1]]
        return is_carried_on or self._reach.get(variable, inf) <= len(outer)

    def _read(self, items: Sequence[CounterTree | Operation]) -> None:
        self._find_chains(items, [])
        for op, chain in self._chains.items():
            if isinstance(op, IterNextOp):
                self._read_result(op.final, op.current, chain, len(chain) - 1)
            elif isinstance(op, HyperblockOp):
                self._read_hyperblock(op, chain)
            elif isinstance(op, CounterOp):
                for end in chain[-1].iter_nexts:
                    self._carry(end.current, end.iter_arg.init, end.final, chain, len(chain) - 1)
                    self._homes[end.current] = chain[-1]
        for op, chain in self._chains.items():
            if isinstance(op, CounterOp):
                self.on_entry[chain[-1]] = self._assignment(chain[-1].on_entry().items())
                self.on_step[chain[-1]] = self._assignment(chain[-1].on_step().items())
        ends = {op: self._ends(op) for op in self._chains if isinstance(op, HyperblockOp)}
        for value, name in self._names.items():
            value.replace_uses_with_if(name, lambda use: not _is_link(use))
        for op, (before, after) in ends.items():
            steps: list[Step] = [before, *_body_ops(op, after), after]
            self.steps[op] = [step for step in steps if step]

    def _find_chains(self, items: Iterable[CounterTree | Operation], chain: _Chain) -> None:
        for item in items:
            if isinstance(item, CounterTree):
                inner = [*chain, item]
                self._chains |= {item.counter: inner} | {e.iter_arg: inner for e in item.iter_nexts}
                self._find_chains([*item.body, *item.iter_nexts], inner)
            else:
                self._chains[item] = chain

    def _name(self, value: SSAValue) -> SSAValue:
        return self._names.get(value, value)

    def _assignment(self, pairs: Iterable[tuple[SSAValue, SSAValue]]) -> Assignment:
        named = ((self._name(target), self._name(value)) for target, value in pairs)
        return {v: value for v, value in named if v in self._variables and v is not value}

    def _ends(self, op: HyperblockOp) -> tuple[Assignment, Assignment]:
        """What is assigned before and after a run. One with no counter starts afresh each time."""
        targets = [*op.carried_arguments, *op.outputs]
        yielded = zip(targets, op.terminator.operands, strict=True)
        # A result that names an iter_arg, or what it is given, is assigned through that.
        own = ((v, value) for v, value in yielded if v.owner is not op or v in self._variables)
        return self._assignment(() if op.indices else op.restart().items()), self._assignment(own)

    def _read_hyperblock(self, op: HyperblockOp, chain: _Chain) -> None:
        self._names |= zip(op.index_arguments, op.indices, strict=True)
        end, scope = op.terminator, _restart_level(op, chain)
        twins = {
            argument: op.outputs[k]
            for k, argument in enumerate(op.carried_arguments[: len(op.outputs)])
            if end.outputs[k] is end.iter_args_next[k]
        }
        for argument, init in zip(op.carried_arguments, op.iter_args, strict=True):
            self._carry(argument, init, twins.get(argument), chain, scope)
        for argument, result in twins.items():
            self._read_result(result, argument, chain, scope)
        for result, value in zip(op.outputs, end.outputs, strict=True):
            if result in self._names:
                continue
            shared = self._loops_shared_with_users(result, chain)
            if shared < len(chain):
                restarts = op.initial_value(result.index) is not None and shared >= scope
                self._declare(result, chain[scope if restarts else 0 :])
                self._reach[result] = shared
            elif self._name(value) in self._variables or len(op.body.blocks) > 1:
                self._declare(result, [])  # a copy, since the variable may change before its use
            else:
                self._names[result] = self._name(value)

    def _declare(self, variable: SSAValue, loops: _Chain) -> None:
        self._variables.add(variable)
        for tree in loops:
            self.through[tree][variable] = None

    def _carry(
        self, value: SSAValue, init: SSAValue, final: SSAValue | None, chain: _Chain, scope: int
    ) -> None:
        """Makes a variable of a value that `chain[scope:]` carries.

        Where its initial value is a variable that nothing else reads, the two are coalesced, so
        that a sum which passes through nested loops stays one add.
        """
        readers = [use for use in init.uses if not _is_link(use)]
        is_local = final is None or self._loops_shared_with_users(final, chain) >= scope
        if scope and self._homes.get(init) is chain[scope - 1] and len(readers) == 1 and is_local:
            self._names[value] = self._name(init)
        self._declare(self._name(value), chain[scope:])

    def _read_result(self, result: SSAValue, carried: SSAValue, chain: _Chain, scope: int) -> None:
        """`result` is always the latest value of `carried`."""
        variable = self._names[result] = self._name(carried)
        shared = self._loops_shared_with_users(result, chain)
        self._reach[variable] = min(shared, self._reach.get(variable, shared))
        if shared < scope:
            self._declare(variable, chain)
        elif scope:
            self._homes[result] = chain[scope - 1]

    def _loops_shared_with_users(self, result: SSAValue, chain: _Chain) -> int:
        places = (self._running_loops(use.operation) for use in result.uses)
        return min((len(set(place) & set(chain)) for place in places), default=len(chain))

    def _running_loops(self, user: Operation) -> _Chain:
        """The loops that are running when an op reads its operands."""
        holder = self._block.find_ancestor_op_in_block(user)
        chain = self._chains.get(holder, []) if holder else []
        if holder is user and isinstance(user, HyperblockOp):
            return chain[: _restart_level(user, chain)]
        return chain[:-1] if holder is user and isinstance(user, CounterOp | IterArgOp) else chain


def _is_link(use: Use) -> bool:
    """Whether an operand only ties an iter_next to its iter_arg, and reads nothing."""
    return isinstance(use.operation, IterNextOp) and use.index == 0


def _restart_level(op: HyperblockOp, chain: _Chain) -> int:
    """How many of the loops around the hyperblock its iter_args do not carry through."""
    return next((k for k, tree in enumerate(chain) if op in tree.restarts), len(chain))


def _body_ops(op: HyperblockOp, after: Assignment) -> list[Operation]:
    """Several blocks go into an `scf.execute_region`, whose results `after` then reads."""
    end = op.terminator
    if len(op.body.blocks) == 1:
        Rewriter.erase_op(end)
        return list(op.body.ops)
    Rewriter.replace_op(end, scf.YieldOp(*after.values()))
    entry = op.body.detach_block(0)
    region = Rewriter.move_region_contents_to_new_regions(op.body)
    region.insert_block(Block([entry.detach_op(inner) for inner in list(entry.ops)]), 0)
    entry.add_op(holder := locate(scf.ExecuteRegionOp([v.type for v in after], region), op))
    op.body.add_block(entry)
    after |= zip(list(after), holder.results, strict=True)
    return [holder]
