"""The tree of counted loops, which takes one step in each lap.

It keeps no index for the tiles. It notes only what each loop did in each recent round, two bits a
loop. A COUNTER looks that up for its own round, and steps an index that its tile holds.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import NamedTuple

from amaranth.hdl import Cat, Const, Mux, Signal, Value, signed

from ...target.array import Array
from ...target.instructions.word import BOUNDS, limit_of
from ..units.stages import any_of
from .signals import Fields, Logic


class Event(IntEnum):
    """What a loop does in a round."""

    OUTSIDE = 0
    STARTS = 1
    STEPS = 2
    STAYS = 3


EVENT_BITS = 2


class LoopTree(NamedTuple):
    events: Value
    """Of each loop, in the round that is about to begin."""
    is_last_round: Value
    has_zero_step: Value


def _of(loop: Value, flags: Sequence[Value], none: int = 0) -> Value:
    """The flag of the loop that a field names."""
    return Cat(Const(none, 1), *flags).bit_select(loop, 1)


def loop_tree(
    m: Logic,
    array: Array,
    launch: Fields,
    argument: Callable[[Value], Value],
    starts: Value,
    steps: Value,
) -> LoopTree:
    """`starts` begins round 0, and `steps` the next round. A loop with no trips takes one round."""
    count, word = limit_of(array, "counters"), signed(array.word_bits)
    ends = [Signal(name=f"loop{k}_ends") for k in range(count)]
    descends: list[Value] = []
    events, zero_steps = [], []
    for k in range(count):
        parent, previous = launch[f"loop{k}_parent"], launch[f"loop{k}_previous"]
        start, end, step = (Signal(word, name=f"loop{k}_{name}_value") for name in BOUNDS)
        for name, bound in zip(BOUNDS, (start, end, step), strict=True):
            given, is_argument = launch[f"loop{k}_{name}"], launch[f"loop{k}_{name}_is_argument"]
            m.d.comb += bound.eq(Mux(is_argument, argument(given).as_signed(), given))
        index, active = Signal(word, name=f"loop{k}_index"), Signal(name=f"loop{k}_active")
        following = m.wire(f"loop{k}_following", index + step)
        is_empty, is_spent = (
            m.wire(f"loop{k}_{name}", Mux(step[-1], value <= end, value >= end))
            for name, value in (("is_empty", start), ("is_spent", following))
        )
        runs = active & ~starts
        children = [Const(0, k + 1), *ends[k + 1 :]]
        body_ends = m.wire(f"loop{k}_body_ends", _of(launch[f"loop{k}_last_child"], children, 1))
        m.d.comb += ends[k].eq(runs & (is_empty | body_ends & is_spent))
        advances = m.wire(f"loop{k}_advances", runs & ~is_empty & body_ends & ~is_spent)
        if k:
            is_used = parent.any() | previous.any()
            enters = Mux(previous.any(), _of(previous, ends[:k]), _of(parent, descends))
        else:
            is_used = launch["last_root"].any()
            enters = starts & is_used
        enters = m.wire(f"loop{k}_enters", enters)
        descends.append(m.wire(f"loop{k}_descends", enters & ~is_empty | advances))
        stays_active = m.wire(f"loop{k}_stays_active", enters | runs & ~ends[k])
        with m.If(starts | steps):
            m.d.sync += active.eq(stays_active)
            m.d.sync += index.eq(Mux(enters, start, Mux(advances, following, index)))
        event = Mux(enters, Event.STARTS, Mux(advances, Event.STEPS, Event.STAYS))
        events.append(Mux(stays_active & ~is_empty, event, Event.OUTSIDE)[:EVENT_BITS])
        zero_steps.append(is_used & (step == 0))
    return LoopTree(
        m.wire("events", Cat(events)),
        m.wire("is_last_round", _of(launch["last_root"], ends, 1)),
        m.wire("has_zero_step", any_of(zero_steps)),
    )
