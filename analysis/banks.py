"""The bank analysis: describes each access of a dataflow graph by how its address moves.

Two accesses whose strides agree, modulo the period of the banks, are a known number of banks apart
at any two stages. One whose strides are multiples of the period stays on its bank. What is no
linear form in the loops, such as a loaded index, is an unknown, of which we know only when it
changes.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from math import lcm

from xdsl.dialects.builtin import SymbolRefAttr
from xdsl.ir import Attribute, Operation, OpResult, SSAValue
from xdsl.traits import SymbolTable

from ..dialects import neura
from ..dialects.effects import is_allocation
from ..dialects.functions import Function, argument_attributes, bank_offset
from ..dialects.semantics import constant_of
from ..mapping.traffic import ROUND, Access, Condition, Loop, Placement, Traffic, Unknown
from ..target.arithmetic import wrap
from ..target.array import Array
from .alias import MemoryObject, function_argument, objects_of
from .cost import TRIPS
from .evolution import Evolution
from .linear import Atom, Linear, values_in
from .loop_bounds import loop_bounds_in
from .predicates import Guard, Guards, Round, is_strict, payload_origin
from .ranges import counted_by

_USUAL_ROUNDS = 250
"""Of a unit that has not been through --tune-loops, and whose counters do not tell."""
_MOST_WORDS = 64
"""Of one access. The rest of a long memset is left out."""
_ADDRESS_BITS = 36


def declaration_of(object: MemoryObject, user: Operation) -> Operation | None:
    """The global or the host's allocation that an object is. An argument has none."""
    if isinstance(object, str):
        return SymbolTable.lookup_symbol(user, object)
    is_on_host = isinstance(op := object.owner, Operation) and not isinstance(op, neura.ArrayOp)
    return op if is_on_host and isinstance(op, Operation) and is_allocation(op) else None


def attributes_of(object: MemoryObject, user: Operation) -> Mapping[str, Attribute] | None:
    """Where an object's offset is written. None for one that the compiler cannot place."""
    if (argument := function_argument(object)) and isinstance(argument[0], Function):
        return argument_attributes(argument[0], argument[1])
    declaration = declaration_of(object, user)
    return None if declaration is None else declaration.attributes


class _Addresses(Evolution):
    ignores_wrapping = True


class BankAnalysis:
    """The traffic of a function or kernel in dataflow form, whose nodes are `ops`."""

    def __init__(self, unit: Operation, ops: Sequence[Operation], array: Array) -> None:
        self._unit, self._array, self._forms = unit, array, _Addresses(outward=True)
        self._variables: list[Loop | Unknown] = []
        self._numbers: dict[Atom, int] = {Round(unit.regions[0].block): ROUND}
        """The variable for each atom. A loop's is under its op."""
        self._alignments: dict[MemoryObject | None, int] = {}
        rounds = self._add_loops()
        self._changes = self._find_changes()
        self._guards = Guards(unit.regions[0].block)
        accesses = [
            access
            for node, op in enumerate(ops)
            for member in (op.members if isinstance(op, neura.FusedOp) else [op])
            for access in self._accesses(node, member)
        ]
        self.objects = list(self._alignments)
        """What the traffic's objects are. None stands for all that have no single origin."""
        placements = tuple(self._placement(object) for object in self.objects)
        self.traffic = Traffic(
            array.memory,
            array.bank_word_bytes,
            rounds,
            tuple(self._variables),
            tuple(accesses),
            placements,
        )

    def _placement(self, object: MemoryObject | None) -> Placement:
        attributes = None if object is None else attributes_of(object, self._unit)
        offset = 0 if attributes is None else bank_offset(attributes)
        period = self._array.memory.period
        return Placement(offset and offset % period, self._alignments[object])

    def _add_variable(self, atom: Atom, variable: Loop | Unknown) -> None:
        self._variables.append(variable)
        self._numbers[atom] = len(self._variables)

    def _add_loops(self) -> int:
        """Returns the rounds of a launch. Loops of unknown length share those that are expected."""
        parents: dict[Operation, Operation | None] = {**neura.counter_parents(self._unit)}  # type: ignore[dict-item]
        controls = [op for op in self._unit.walk() if isinstance(op, neura.LoopControlOp)]
        parents |= zip(controls, [None, *controls], strict=False)
        counts = {loop: loop_bounds_in(self._forms, loop).trip_count for loop in parents}

        def rounds_in(parent: Operation | None, guess: int) -> int:
            inner = (loop for loop, outer in parents.items() if outer is parent)
            spans = ((counts[loop] or guess) * rounds_in(loop, guess) for loop in inner)
            return max(1, sum(spans))

        is_known = bool(counts) and None not in counts.values()
        expected = neura.int_attribute(self._unit, TRIPS) or _USUAL_ROUNDS
        guess = 1
        while not is_known and counts and rounds_in(None, guess) < expected:
            guess += 1 + guess // 8
        for loop, parent in parents.items():
            trips, outer = counts[loop], None if parent is None else self._numbers[parent]
            self._add_variable(loop, Loop(outer, guess if trips is None else trips, bool(trips)))
        return rounds_in(None, 1) if is_known else max(1, expected)

    def _find_changes(self) -> dict[SSAValue, frozenset[int]]:
        """For each value of the graph, the loops with which it changes."""
        found: dict[SSAValue, frozenset[int]] = {}
        for op in self._unit.regions[0].walk():
            if op in self._numbers:
                own = frozenset([self._numbers[op]])
            elif is_strict(op):
                own = frozenset().union(*(found.get(payload_origin(v), ()) for v in op.operands))
            else:
                own = frozenset([ROUND])
            found |= dict.fromkeys(op.results, own)
        return found

    def _in_trips(self, form: Linear) -> Linear:
        """The form with each loop's index, the host's too, as `lower + step * trip`."""
        total = Linear(form.constant)
        for atom, factor in form.terms.items():
            term, loop = Linear.of(atom), counted_by(atom)
            bounds = loop and loop_bounds_in(self._forms, loop)
            if bounds and len(bounds.lowers) == 1 and not bounds.step.terms:
                term = self._in_trips(bounds.lowers[0]) + Linear.of(loop) * bounds.step.constant
            total += term * factor
        return total

    def _number(self, atom: Atom) -> int:
        if atom not in self._numbers:
            values = values_in(Linear.of(atom))
            loops = frozenset().union(*(self._changes.get(value, ()) for value in values))
            self._add_variable(atom, Unknown((ROUND,) if ROUND in loops else tuple(sorted(loops))))
        return self._numbers[atom]

    def _accesses(self, node: int, op: Operation) -> Iterator[Access]:
        if not isinstance(op, neura.AccessOp | neura.MemsetOp):
            return
        word = self._array.bank_word_bytes
        if isinstance(op, neura.MemsetOp):
            base, length, element, writes = op.sources[0], constant_of(op.sources[2]), 1, True
            size, form = length if isinstance(length, int) else 1, self._forms.form(base, op)
        else:
            base, type, writes = op.base, neura.source_value_type(op.value, op), op.is_store
            element = size = type.size if type else 1
            size = min(size, self._array.word_bits // 8) if type and type.kind == "ptr" else size
            form = Linear.of(op.results[0] if op.results else op.operands[-1]) * element
            if op.known_strides is not None:
                form = self._forms.address(op, [base, *op.indices], op.strides, op.offset)
        origins = objects_of(base, op)
        object = origins[0] if len(origins) == 1 else None
        self._alignments[object] = lcm(self._alignments.get(object, word), element)
        form, strides = self._in_trips(form), dict[int, int]()
        for atom, factor in form.terms.items():
            if object is None or not _is_start(atom, object):
                # A pointer that we cannot follow is still aligned.
                stride = factor * element if _is_pointer(atom) else factor
                strides[self._number(atom)] = wrap(stride, _ADDRESS_BITS)
        conditions = {c for guard in self._guards.of(op) for c in self._conditions(guard)}
        for offset in range(0, min(size, word * _MOST_WORDS), word):
            yield Access(
                node,
                list(self._alignments).index(object),
                wrap(form.constant + offset, _ADDRESS_BITS),
                tuple(sorted(strides.items())),
                writes,
                tuple(sorted(conditions, key=str)),
            )

    def _conditions(self, guard: Guard) -> Iterator[Condition]:
        """What a guard says of the loops. Any other is taken to hold, which is the worst case."""
        op, holds = payload_origin(guard.value).owner, guard.holds
        if not isinstance(op, neura.ArrayOp):
            return
        if holds is None:
            if op in self._numbers and self._has_rival(self._numbers[op]):
                yield Condition(self._numbers[op])
        elif op.definition.name == ("and" if holds else "or"):
            for value in op.operands:
                yield from self._conditions(Guard(value, holds))
        elif op.definition.name == "icmp" and op.kind in ("eq", "ne", "sge"):
            index, bound = (self._forms.form(source, op) for source in op.sources)
            loop = counted_by(next(iter(index.terms), None))
            is_fixed = not any(map(self._changes.get, values_in(bound)))
            if loop and loop in self._numbers and is_fixed and index == Linear.of(loop.results[0]):
                is_first = bound in loop_bounds_in(self._forms, loop).lowers
                if op.kind != "sge" or self._is_last(loop, bound):
                    yield Condition(self._numbers[loop], is_first - 1, holds != (op.kind == "ne"))

    def _is_last(self, loop: Operation, bound: Linear) -> bool:
        """Whether `index >= bound` is how the last trip of a loop is told."""
        bounds = loop_bounds_in(self._forms, loop)
        return bounds.uppers[0] - bounds.step == bound

    def _has_rival(self, number: int) -> bool:
        """Whether some rounds belong to another loop, beside this one or one around it."""
        loops = {k: v for k, v in enumerate(self._variables, 1) if isinstance(v, Loop)}
        parent = loops[number].parent
        has_sibling = sum(loop.parent == parent for loop in loops.values()) > 1
        return has_sibling or (parent is not None and self._has_rival(parent))


def _is_pointer(atom: Atom) -> bool:
    type = neura.payload_type(atom.type) if isinstance(atom, SSAValue) else None
    return type is not None and type.name in ("llvm.ptr", "memref")


def _is_start(atom: Atom, object: MemoryObject) -> bool:
    """Whether an atom of an address into this object is the address of the object itself."""
    if isinstance(object, str) and isinstance(atom, OpResult):
        return _is_pointer(atom) and not atom.op.operands
    return atom is object or isinstance(atom, SymbolRefAttr)
