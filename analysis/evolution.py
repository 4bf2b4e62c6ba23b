"""Works out the linear form of each value, and of each loop's induction variables."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects.builtin import AffineMapAttr, SymbolRefAttr
from xdsl.ir import Attribute, Block, BlockArgument, Operation, OpResult, Region, SSAValue
from xdsl.ir.affine import AffineExpr, AffineMap, AffineSet

from ..dialects.neura import (
    ConstantOp,
    DisjointOp,
    GepOp,
    GrantAlwaysOp,
    GrantOnceOp,
    PhiStartOp,
    ReserveOp,
    Source,
    argument_of,
    source_value_type,
    value_type,
)
from ..dialects.semantics import constant_of, meaning_of, sources_of
from ..target.types import I1
from .alias import outer_value
from .cfg import LoopForest, NaturalLoop, incoming, loop_forest
from .induction import Offsets, flags_of
from .linear import Atom, Linear, Size, Wrapped, affine_form
from .predicates import Round, payload_origin

_MOST_DEPTH = 48
_MOST_TERMS = 24
_DIVISIONS = ("and", "ashr", "lshr", "div", "udiv", "rem", "urem")
_SIGNED_CASTS = ("sext", "extsi", "trunc", "index_to_int", "int_to_index")


def block_of(value: SSAValue) -> Block | None:
    return value.owner if isinstance(value.owner, Block) else value.owner.parent


def _fixed(source: Source) -> Attribute | None:
    """The constant that a source of a graph has whenever it is true, if there is one."""
    while isinstance(source, SSAValue):
        op = payload_origin(source).owner
        if not isinstance(op, ConstantOp | GrantOnceOp | GrantAlwaysOp):
            return None
        source = op.sources[0]
    return source


class Evolution:
    """Linear forms that equal their values modulo 2**64. Make a new one after a rewrite.

    That is enough to compute a value or an address, but what is compared or divided must go through
    `exact` first. Narrower arithmetic is followed only where it cannot wrap. A structured
    loop's index is an atom. So is a `NaturalLoop`, standing for the number of its iteration from 0.
    With `outward`, the arguments of a kernel or task are read as the operands that they get.
    """

    ignores_wrapping = False
    """Whether all integers are taken to keep within their widths. That is for estimates only."""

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
        """What a block argument, move or grant is a mere copy of, else the value itself."""
        if isinstance(value, BlockArgument) and value.block.prev_block and value.block.parent:
            self.forest(value.block.parent)
        return self._copies.get(value) or payload_origin(value)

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
        return self.mapped(map, [self.form(operand) for operand in operands])

    def mapped(self, map: AffineMap, forms: Sequence[Linear]) -> list[Linear]:
        results = (affine_form(result, map.num_dims, forms, self.exact) for result in map.results)
        return [result.modulo_64_bits() for result in results]

    def exact(self, form: Linear) -> Linear:
        """A form that equals the signed value of this one as an integer, and not just modulo."""
        form = form.modulo_64_bits()
        is_atom = not form.constant and [*form.terms.values()] == [1]
        is_value = is_atom and isinstance(next(iter(form.terms)), SSAValue | Wrapped)
        if not form.terms or is_value or self.cannot_wrap(form):
            return form
        return Linear.of(Wrapped(form))

    def excesses(self, condition: AffineSet, operands: Sequence[SSAValue]) -> list[Linear]:
        """For each constraint of an affine.if, by how much its left side exceeds its right."""
        forms = [self.form(operand) for operand in operands]

        def side(expr: AffineExpr) -> Linear:
            return self.exact(affine_form(expr, condition.num_dims, forms, self.exact))

        return [side(each.lhs) - side(each.rhs) for each in condition.constraints]

    def address(
        self, user: Operation, sources: Sequence[Source], strides: Sequence[int], offset: int
    ) -> Linear:
        """A base, followed in `sources` by one index for each stride."""
        total = self.form(sources[0], user) + offset
        for index, stride in zip(sources[1:], strides, strict=True):
            total += self.form(index, user) * stride
        return total.modulo_64_bits()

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
        if (original := self.original(value)) is not value:
            return self.form(original)
        if not isinstance(value, OpResult) or isinstance(value.op, PhiStartOp):
            return self._induction(value)
        op = value.op
        if (
            isinstance(op, ConstantOp | GrantOnceOp | GrantAlwaysOp)
            and (fixed := _fixed(value)) is not None
        ):
            return self._constant(fixed, op)
        if isinstance(number := constant_of(value), int):
            return Linear(number) if source_value_type(value, op) != I1 else None
        if isinstance(op, GepOp) and op.known_strides is not None:
            return self.address(op, op.sources, op.strides, op.offset)
        if op.name == "llvm.getelementptr":
            return self.address(op, op.operands, op.strides, op.offset)  # type: ignore[attr-defined]
        if isinstance(op, DisjointOp):
            return self.form(op.operands[value.index])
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
        if name == "or" and ("disjoint" in flags_of(op) or self._fills_zeros(op, *sources)):
            return self.form(sources[0], op) + self.form(sources[1], op)
        if name in _DIVISIONS and isinstance(number := constant_of(sources[1]), int):
            return self._division(name, self.form(sources[0], op), number)
        if name not in ("add", "sub", "mul", "shl"):
            return None
        found = self._combined(name, *(self.form(source, op) for source in sources))
        if found is not None and result.bits == 64:
            return found.modulo_64_bits()
        if found is None or "nsw" in flags_of(op):
            return found
        return found if self.cannot_wrap(found, result.bits) else None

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
            keeps_value = "nsw" in flags_of(op) or self.cannot_wrap(form, result_bits)
        elif is_unsigned and source_bits < result_bits:
            keeps_value = "nneg" in flags_of(op) or self._is_natural(form)
        else:
            keeps_value = True
        return form if keeps_value else None

    # What follows needs the ranges of values, which only `ranges.Ranges` gives its forms.

    def cannot_wrap(self, form: Linear, bits: int = 64) -> bool:
        """Whether the form is known to stay within a signed integer of this width."""
        return self.ignores_wrapping

    def _is_natural(self, form: Linear) -> bool:
        return self.ignores_wrapping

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
        """`start + step * iteration`, for a value that is carried and grows by a constant."""
        if (recurrence := self._recurrence(value)) is None:
            return None
        iteration, starts, nexts = recurrence
        known = len(self._forms)
        step = Offsets([value], self._constant_form, self._unrenamed).step(value, nexts)
        while len(self._forms) > known:  # these were derived with the variable still unknown
            self._forms.popitem()
        type = value_type(value.type)
        if len(starts) != 1 or step is None or type is None or type.lanes:
            return None
        if type.bits < 64 and "nsw" not in step.flags and not self.ignores_wrapping:
            return None
        return starts.pop() + Linear.of(iteration) * step.distance.constant

    def _constant_form(self, source: Source, user: Operation) -> Linear | None:
        return None if (form := self.form(source, user)).terms else form

    def _unrenamed(self, value: SSAValue) -> SSAValue:
        """As `original`, but also through casts between `index` and `i64`."""
        while isinstance(value := self.original(value), OpResult) and len(value.op.operands) == 1:
            meaning, source = meaning_of(value.op), value.op.operands[0]
            if not (meaning and meaning.name == "cast"):
                break
            if value_type(source.type) != value_type(value.type):
                break
            value = source
        return value

    def _recurrence(self, value: SSAValue) -> tuple[Atom, set[Linear], list[SSAValue]] | None:
        """What counts a carried value's iterations, the forms of its first values, and its next."""
        if isinstance(phi := value.owner, PhiStartOp):
            first, carried = phi.sources
            is_once = not isinstance(first, SSAValue) or isinstance(
                payload_origin(first).owner, GrantOnceOp
            )
            reserve = payload_origin(carried).owner if isinstance(carried, SSAValue) else None
            if not (is_once and isinstance(reserve, ReserveOp) and reserve.parent):
                return None
            starts = set() if (start := _fixed(first)) is None else {self.form(start, phi)}
            return Round(reserve.parent), starts, [feed.value for feed in reserve.feeds]
        assert isinstance(value, BlockArgument)
        header, region = value.block, value.block.parent
        loop = self.forest(region).innermost.get(header) if region and header.prev_block else None
        if loop is None or loop.header is not header:
            return None
        edges = [(block in loop.blocks, values[value.index]) for block, values in incoming(header)]
        starts = {self.form(passed) for inside, passed in edges if not inside}
        return loop, starts, [passed for inside, passed in edges if inside]

    def loops_around(self, block: Block) -> list[NaturalLoop]:
        """The cycles of its own region that a block is on, outermost first."""
        region = block.parent
        is_single = region is None or region.first_block is region.last_block
        return [] if is_single or region is None else self.forest(region).around(block)
