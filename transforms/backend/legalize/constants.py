"""Gives an op the constants that its instruction cannot hold: as arguments, or from other ops."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import IntegerType, StringAttr
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ....analysis.cost import launch_words
from ....dialects import neura
from ....dialects.location import locate
from ....dialects.neura import ArrayOp, KernelOp, Literal, Source
from ....dialects.semantics import constant_of, literal_attribute, required_type, zero_attribute
from ....target.arithmetic import wrap
from ....target.array import Array
from ....target.instructions.limits import fits, literal_words, signed_bits
from ...dataflow.fold_constant import typed_for
from ...dataflow.promote_arguments import argument_name
from ...editing import constant_before


class Constants:
    """Makes values for one unit. Equal ones are made once, at the start of its graph."""

    def __init__(self, unit: Operation, array: Array) -> None:
        self.unit, self.array, self.limits = unit, array, array.limits
        self._block = unit.regions[0].block
        self._last: Operation | None = None
        self._made: dict[object, SSAValue] = {}
        self._passed: dict[Attribute, Attribute] = {}
        self._words = len(launch_words(unit))

    def fold_starts(self) -> None:
        """An iter_arg that starts from a literal needs no word of the launch."""
        ops = self._block.ops if isinstance(self.unit, KernelOp) else ()
        for op in (op for op in ops if isinstance(op, neura.ForwardingOp)):
            if (sources := [self._start_of(s, op) for s in op.sources]) != op.sources:
                op.sources = sources
        self._words = len(launch_words(self.unit))

    def _start_of(self, source: Source, user: Operation) -> Source:
        argument = neura.argument_of(source, user)
        if argument is None or argument.dimension is not None:
            return source
        given = self.unit.operands[argument.number]
        if required_type(source, user).kind == "ptr":
            return source
        if isinstance(given.owner, neura.UndefOp):
            return zero_attribute(given.type)
        if (payload := constant_of(given)) is None:
            return source
        literal = literal_attribute(payload, given.type)
        return source if self._is_wide(literal, user) else literal

    def _is_wide(self, source: Source, user: Operation) -> bool:
        if self.limits.literal_bits is None or not isinstance(source, Literal):
            return False
        return max(map(signed_bits, _words_of(source, user))) > self.limits.literal_bits

    def fit(self, op: ArrayOp) -> None:
        """Leaves an op only the literals and arguments that its instruction has room for."""
        limits, sources = self.limits, list(op.sources)
        is_loop = isinstance(op, neura.CounterOp | neura.LoopControlOp)
        if isinstance(op, neura.LoopControlOp):  # leaves its room to the bounds
            op.sources = sources = [self.value(op.enable, op), *sources[1:]]
        constants = dict.fromkeys(s for s in sources if not isinstance(s, SSAValue))
        literals = [s for s in constants if isinstance(s, Literal)]
        arguments = [s for s in constants if not isinstance(s, Literal)]
        words = {s: _words_of(s, op) for s in literals if not self._is_wide(s, op)}
        room = [*dict.fromkeys(words.values())][: limits.literals]
        kept = [*(s for s in words if words[s] in room), *arguments[: limits.argument_slots]]
        new: dict[Source, Source] = {}
        slots = len(arguments)
        for source in (s for s in constants if s not in kept):
            typed = typed_for(op, source)
            has_slot = fits(slots + 1, limits.argument_slots)
            if has_slot and isinstance(typed, Literal) and (argument := self._as_argument(typed)):
                new[source], slots = argument, slots + 1
            elif not is_loop:  # whose bounds no other op can give
                new[source] = self.value(typed, op)
        if isinstance(op, neura.PhiStartOp) and isinstance(first := new.get(sources[0]), SSAValue):
            sources[0] = self._emit("grant_once", [first], first.type, op)
        if isinstance(op, neura.ConstantOp) and isinstance(made := new.get(op.value), SSAValue):
            op.result.replace_all_uses_with(made)
        elif new:
            op.sources = [new.get(source, source) for source in sources]

    def _as_argument(self, literal: Attribute) -> Attribute | None:
        """Has the host pass a literal, if the unit is a kernel whose launch has a word to spare."""
        kernel = self.unit
        if literal in self._passed or not isinstance(kernel, KernelOp):
            return self._passed.get(literal)
        if not fits(self._words + 1, self.limits.arguments):
            return None
        assert isinstance(literal, Literal)
        given = constant_before(kernel, constant_of(literal), literal.type)
        argument = kernel.add_operand(given, neura.predicated(literal.type))
        self._words += 1
        return self._passed.setdefault(literal, StringAttr(argument_name(argument)))

    @staticmethod
    def type_of(source: Source, user: Operation) -> Attribute:
        from ....dialects.llvm import PTR

        return neura.predicated(neura.source_type(source, user) or PTR)

    def value(self, constant: Source, user: Operation) -> SSAValue:
        """The result of ops that give a constant in every round."""
        if isinstance(constant, SSAValue):
            return constant
        type, held = self.type_of(constant, user), required_type(constant, user)
        if self._is_wide(constant, user):
            if argument := self._as_argument(constant):
                constant = argument
            elif not held.lanes:  # a vector stays as it is, and is refused
                (word,) = _words_of(constant, user)
                if held.kind == "int":
                    return self._built(word, type, user)
                bits = self._built(word, neura.predicated(IntegerType(held.bits)), user)
                return self._emit("cast", [bits], type, user, "bitcast")
        name = "constant" if self.array.supports("constant") else "grant_always"
        return self._emit(name, [constant], type, user)

    def _built(self, number: int, type: Attribute, user: Operation) -> SSAValue:
        """Horner's rule, on signed digits as wide as a literal. Runs of zeros take one shift."""
        bits = self.limits.literal_bits
        assert bits is not None
        if fits(signed_bits(number), bits):
            return self.value(literal_attribute(number, type), user)
        if low := wrap(number, bits):
            held = neura.value_type(type)
            assert held is not None
            high = self._built(wrap(number - low, held.bits), type, user)
            return self._emit("add", [high, literal_attribute(low, type)], type, user)
        has_shift = self.array.supports("shl")
        zeros = min((number & -number).bit_length(), 2 ** (bits - 1) if has_shift else bits - 1) - 1
        by = literal_attribute(zeros if has_shift else 2**zeros, type)
        high = self._built(number >> zeros, type, user)
        return self._emit("shl" if has_shift else "mul", [high, by], type, user)

    def _emit(
        self, name: str, sources: Sequence[Source], type: Attribute, user: Operation, kind: str = ""
    ) -> SSAValue:
        if (key := (name, tuple(sources), type)) not in self._made:
            op = locate(neura.op_class(name).build(sources, [type], kind=kind), user)
            place = (
                InsertPoint.after(self._last) if self._last else InsertPoint.at_start(self._block)
            )
            Rewriter.insert_op(op, place)
            self._last, self._made[key] = op, op.result
        return self._made[key]


def _words_of(literal: Source, user: Operation) -> tuple[int, ...]:
    return literal_words(constant_of(literal), required_type(literal, user))
