"""Works out the linear form of each value, and of each loop's induction variables."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import AffineMapAttr, SymbolRefAttr
from xdsl.ir import Block, BlockArgument, Operation, OpResult, Region, SSAValue
from xdsl.ir.affine import AffineMap

from neura.analysis.alias import outer_value
from neura.analysis.cfg import LoopForest, NaturalLoop, incoming, loop_forest
from neura.analysis.linear import Linear, Size, affine_form
from neura.dialects.neura import (
    ConstantOp,
    GepOp,
    Source,
    argument_of,
    source_value_type,
)
from neura.dialects.semantics import constant_of, meaning_of, sources_of
from neura.target.arithmetic import wrap

_MOST_DEPTH = 48
_MOST_TERMS = 24
_DIVISIONS = ("and", "ashr", "lshr", "div", "udiv", "rem", "urem")
_SIGNED_CASTS = ("sext", "extsi", "trunc", "index_to_int", "int_to_index")


def block_of(value: SSAValue) -> Block | None:
    return value.owner if isinstance(value.owner, Block) else value.owner.parent


def _flags(op: Operation) -> frozenset[str]:
    if op.dialect_name() == "neura":
        return frozenset()
    from neura.dialects.llvm import flags_of

    return frozenset(flags_of(op))


def _wrapped(form: Linear) -> Linear:
    """The same modulo 2**64, with small numbers: clang writes `8 * (i - 2)` with 2**61 - 2."""
    if all(-(2**63) <= number < 2**63 for number in (form.constant, *form.terms.values())):
        return form
    terms = {atom: wrap(factor, 64) for atom, factor in form.terms.items()}
    return Linear(wrap(form.constant, 64), {atom: n for atom, n in terms.items() if n})


class Evolution:
    """Linear forms that equal their values as signed integers. Make a new one after a rewrite.

    Arithmetic of 64 bits is taken not to wrap, as for addresses; narrower needs `nsw`. A structured
    loop's index is an atom. So is a `NaturalLoop`, standing for the number of its iteration from 0.
    With `outward`, the arguments of a kernel or task are read as the operands that they get.
    """

    def __init__(self, outward: bool = False) -> None:
        self.outward = outward
        self._forms: dict[SSAValue, Linear] = {}
        self._forests: dict[Region, LoopForest] = {}
        self._copies: dict[SSAValue, SSAValue] = {}
        self._depth = 0

    def forest(self, region: Region) -> LoopForest:
        if region not in self._forests:
            self._forests[region] = loop_forest(region)
            self._find_copies(self._forests[region].dominators.order)
            # Induction variables first: a form derived while one is unknown would keep it opaque.
            for loop in self._forests[region].loops:
                for argument in loop.header.args:
                    self.form(argument)
        return self._forests[region]

    def _find_copies(self, order: Sequence[Block]) -> None:
        """Finds block arguments that only pass one value on, assuming the best round cycles."""
        reached, copies = set(order), self._copies
        edges = {b: [values for p, values in incoming(b) if p in reached] for b in order[1:]}
        unknown: set[SSAValue] = {argument for block in edges for argument in block.args}
        changed = True
        while changed:
            changed = False
            for argument in (argument for block in edges for argument in block.args):
                if copies.get(argument) is argument:
                    continue
                passed = (values[argument.index] for values in edges[argument.block])
                origins = {copies.get(v, v) for v in passed if v not in unknown} - {argument}
                origin = origins.pop() if len(origins) == 1 else argument
                changed |= copies.get(argument) is not origin
                copies[argument] = origin
                unknown.discard(argument)

    def original(self, value: SSAValue) -> SSAValue:
        """The value that a block argument is a mere copy of, else the value itself."""
        if isinstance(value, BlockArgument) and value.block.prev_block and value.block.parent:
            self.forest(value.block.parent)
        return self._copies.get(value, value)

    def form(self, source: Source, user: Operation | None = None) -> Linear:
        """The form of an operand, or of a constant that is folded into `user`."""
        if not isinstance(source, SSAValue):
            return self._constant(source, user)
        if source not in self._forms and (block := block_of(source)):
            self.loops_around(block)
        if source not in self._forms:
            self._forms[source] = Linear.of(source)  # stands while its own recurrence is read
            if self._depth < _MOST_DEPTH:
                self._depth += 1
                found = self._derive(source)
                self._depth -= 1
                if found is not None and len(found.terms) <= _MOST_TERMS:
                    self._forms[source] = found
        return self._forms[source]

    def applied(self, map: AffineMap, operands: Sequence[SSAValue]) -> list[Linear]:
        forms = [self.form(operand) for operand in operands]
        return [affine_form(result, map.num_dims, forms) for result in map.results]

    def address(
        self, user: Operation, sources: Sequence[Source], strides: Sequence[int], offset: int
    ) -> Linear:
        """A base, followed in `sources` by one index for each stride."""
        total = self.form(sources[0], user) + offset
        for index, stride in zip(sources[1:], strides, strict=True):
            total += self.form(index, user) * stride
        return _wrapped(total)

    def size(self, memref: SSAValue, dimension: int) -> Linear:
        while self.outward and (outer := outer_value(memref)) is not memref:
            memref = outer
        return Linear.of(Size(memref, dimension))

    def _constant(self, constant: Source, user: Operation | None) -> Linear:
        if isinstance(constant, SymbolRefAttr):
            return Linear.of(constant)
        if argument := user and argument_of(constant, user):
            if argument.dimension is None:
                return self.form(argument.value)
            return self.size(argument.value, argument.dimension)
        number = constant_of(constant)
        return Linear(number) if isinstance(number, int) else Linear.of(constant)

    def _derive(self, value: SSAValue) -> Linear | None:
        if self.outward and (outer := outer_value(value)) is not value:
            return self.form(outer)
        if not isinstance(value, OpResult):
            original = self.original(value)
            return self._induction(value) if original is value else self.form(original)
        op = value.op
        if isinstance(op, ConstantOp):
            return self._constant(op.value, op)
        if isinstance(number := constant_of(value), int):
            return Linear(number) if source_value_type(value, op) != ("int", 1, 0) else None
        if isinstance(op, GepOp) and op.known_strides is not None:
            return self.address(op, op.sources, op.strides, op.offset)
        if op.name == "llvm.getelementptr":
            return self.address(op, op.operands, op.strides, op.offset)  # type: ignore[attr-defined]
        if op.name in ("neura.view", "memref.cast"):
            return self.form(op.operands[0])
        if op.name == "affine.apply" and isinstance(map := op.properties["map"], AffineMapAttr):
            return self.applied(map.data, op.operands)[0]
        return self._arithmetic(op)

    def _arithmetic(self, op: Operation) -> Linear | None:
        if (meaning := meaning_of(op)) is None:
            return None
        sources = sources_of(op)
        narrow, result = (source_value_type(s, op) for s in (sources[0], op.results[0]))
        if not (narrow and result and narrow.kind == result.kind == "int"):
            return None
        if result.lanes or narrow.lanes or 1 in (narrow.bits, result.bits):
            return None
        name = meaning.kind or meaning.name
        if len(sources) == 1:
            return self._cast(op, name, narrow.bits, result.bits)
        if name == "xor" and constant_of(sources[1]) == -1:
            return self.form(sources[0], op) * -1 - 1
        if name == "or" and ("disjoint" in _flags(op) or self._fills_zeros(op, *sources)):
            return self.form(sources[0], op) + self.form(sources[1], op)
        if name in _DIVISIONS and isinstance(number := constant_of(sources[1]), int):
            return self._division(name, self.form(sources[0], op), number)
        if name not in ("add", "sub", "mul", "shl"):
            return None
        found = self._combined(name, *(self.form(source, op) for source in sources))
        if found is not None and result.bits == 64:
            return _wrapped(found)
        if found is None or "nsw" in _flags(op):
            return found
        return found if self._cannot_wrap(found, result.bits) else None

    def _combined(self, name: str, left: Linear, right: Linear) -> Linear | None:
        if name in ("add", "sub"):
            return left + right if name == "add" else left - right
        if name == "shl":
            is_small = not right.terms and 0 <= right.constant < 32
            return left * (1 << right.constant) if is_small else None
        if left.terms and right.terms:
            return self._product(left, right)
        factor, other = (right, left) if left.terms else (left, right)
        return None if abs(factor.constant) >> 32 else other * factor.constant

    def _cast(self, op: Operation, cast: str, source_bits: int, result_bits: int) -> Linear | None:
        is_unsigned = cast in ("zext", "extui")
        if not is_unsigned and cast not in _SIGNED_CASTS:
            return None
        form = self.form(sources_of(op)[0], op)
        if source_bits > result_bits:
            keeps_value = "nsw" in _flags(op) or self._cannot_wrap(form, result_bits)
        elif is_unsigned and source_bits < result_bits:
            keeps_value = "nneg" in _flags(op) or self._is_natural(form)
        else:
            keeps_value = True
        return form if keeps_value else None

    # What follows needs the ranges of values, which only `ranges.Ranges` gives its forms.

    def _cannot_wrap(self, form: Linear, bits: int) -> bool:
        return False

    def _is_natural(self, form: Linear) -> bool:
        return False

    def _product(self, left: Linear, right: Linear) -> Linear | None:
        return None

    def _division(self, name: str, form: Linear, number: int) -> Linear | None:
        return None

    def _fills_zeros(self, op: Operation, value: Source, bits: Source) -> bool:
        """Whether `bits` is a constant that lies in the low bits of `value` that are always 0."""
        if not isinstance(mask := constant_of(bits), int) or mask < 0:
            return False
        form = self.form(value, op)
        return not any(n % (1 << mask.bit_length()) for n in (form.constant, *form.terms.values()))

    def _induction(self, value: SSAValue) -> Linear | None:
        """`start + step * iteration`, for a header's argument that grows by a constant."""
        assert isinstance(value, BlockArgument)
        header = value.block
        loop = (
            self.forest(header.parent).innermost.get(header)
            if header.parent and header.prev_block
            else None
        )
        if loop is None or loop.header is not header:
            return None
        edges = [(block in loop.blocks, values[value.index]) for block, values in incoming(header)]
        starts = {self.form(passed) for inside, passed in edges if not inside}
        known = len(self._forms)
        steps = {self.form(passed) - Linear.of(value) for inside, passed in edges if inside}
        if len(starts) != 1 or len(steps) != 1 or (step := steps.pop()).terms:
            return None
        while len(self._forms) > known:  # these were derived with the variable still unknown
            self._forms.popitem()
        return starts.pop() + Linear.of(loop) * step.constant

    def loops_around(self, block: Block) -> list[NaturalLoop]:
        """The cycles of its own region that a block is on, outermost first."""
        region = block.parent
        is_single = region is None or region.first_block is region.last_block
        return [] if is_single or region is None else self.forest(region).around(block)
