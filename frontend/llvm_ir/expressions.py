"""Reads the instructions without effects, which may also be constant expressions."""

from __future__ import annotations

from collections.abc import Callable

from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, IntegerAttr, VectorType
from xdsl.ir import Attribute, SSAValue

from ...dialects import llvm
from .values import Constant, ValueReader

FLAGS = frozenset(
    [
        *("nsw", "nuw", "exact", "disjoint", "nneg", "samesign", "inbounds", "nusw", "volatile"),
        *("fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"),
    ]
)
_BINARY = "add sub mul shl sdiv udiv srem urem lshr ashr and or xor fadd fsub fmul fdiv frem"
_CASTS = "trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint inttoptr bitcast"


class _Expression:
    """The rest of one expression, after its opcode and flags."""

    def __init__(self, values: ValueReader, is_constant: bool) -> None:
        self.values, self.tokens, self.is_constant = values, values.tokens, is_constant
        self.opcode = self.tokens.take()
        self.flags = self.tokens.take_all(FLAGS)
        if self.tokens.accept("inrange"):
            self.tokens.skip()
        self.predicate = self.tokens.take() if self.opcode in ("icmp", "fcmp") else ""

    def _operand(self) -> SSAValue:
        self.tokens.accept("inrange")
        type = self.values.types.read_sized()
        if self.is_constant:
            return self.values.materialize(self.values.read_constant(type), type)
        return self.values.read(type)

    def _next(self) -> SSAValue:
        self.tokens.expect(",")
        return self._operand()

    def _pair(self) -> tuple[SSAValue, SSAValue]:
        lhs = self._operand()
        if self.is_constant:
            return lhs, self._next()
        self.tokens.expect(",")
        return lhs, self.values.read(lhs.type)

    def unary(self) -> llvm.LLVMOp:
        value = self._operand()
        return llvm.OPS[f"llvm.{self.opcode}"].make([value], value.type, flags=self.flags)

    def binary(self) -> llvm.LLVMOp:
        pair = self._pair()
        return llvm.OPS[f"llvm.{self.opcode}"].make(pair, pair[0].type, flags=self.flags)

    def cast(self) -> llvm.LLVMOp | SSAValue:
        value = self._operand()
        self.tokens.expect("to")
        type = self.values.types.read_sized()
        if type == value.type:  # between typed pointers
            return value
        name = "ptrtoint" if self.opcode == "ptrtoaddr" else self.opcode
        return llvm.OPS[f"llvm.{name}"].make([value], type, flags=self.flags)

    def compare(self) -> llvm.LLVMOp:
        kind = llvm.ICmpOp if self.opcode == "icmp" else llvm.FCmpOp
        if self.predicate not in kind.predicates:
            raise self.tokens.error(f"'{self.opcode}' has no predicate '{self.predicate}'")
        return kind.of(self.predicate, *self._pair(), self.flags)

    def select(self) -> llvm.LLVMOp:
        operands = [self._operand(), self._next(), self._next()]
        return llvm.SelectOp.make(operands, operands[1].type, flags=self.flags)

    def getelementptr(self) -> llvm.LLVMOp:
        element = self.values.types.read_sized()
        base, path = self._next(), list[SSAValue | int]()
        while self.tokens.peek() == "," and not self.tokens.peek(1).startswith("!"):
            path.append(_small_constant(self._next()))
        return llvm.GEPOp.of(base, element, path, "inbounds" in self.flags)

    def member(self) -> llvm.LLVMOp:
        container = self._operand()
        inserted = [self._next()] if self.opcode == "insertvalue" else []
        position = []
        while self.tokens.peek() == "," and self.tokens.at_integer(1):
            self.tokens.take()
            position.append(self.tokens.take_integer())
        kind = llvm.InsertValueOp if inserted else llvm.ExtractValueOp
        return kind.of(container, position, *inserted)

    def lane(self) -> llvm.LLVMOp:
        vector = self._operand()
        inserted = [self._next()] if self.opcode == "insertelement" else []
        kind = llvm.InsertElementOp if inserted else llvm.ExtractElementOp
        return kind.of(vector, self._next(), *inserted)

    def shufflevector(self) -> llvm.LLVMOp:
        vectors = [self._operand(), self._next()]
        mask = self._next()
        lanes = [0] * llvm.lanes_of(mask.type)
        if isinstance(mask.owner, llvm.ConstantOp) and isinstance(mask.type, VectorType):
            lanes = [int(n) for n in mask.owner.get("value", DenseIntOrFPElementsAttr).get_values()]
        elif not isinstance(mask.owner, llvm.FillerOp):
            raise self.tokens.error("the mask of a 'shufflevector' must be a constant vector")
        if not all(0 <= lane < 2 * llvm.lanes_of(vectors[0].type) for lane in lanes):
            raise self.tokens.error("the mask of a 'shufflevector' names a lane that is not there")
        return llvm.ShuffleVectorOp.of(vectors, lanes)


def _small_constant(index: SSAValue) -> SSAValue | int:
    op = index.owner
    if isinstance(op, llvm.ConstantOp) and isinstance(op.value, IntegerAttr):
        number: int = op.value.value.data
        return number if abs(number) < 2**28 else index
    return index


OPCODES: dict[str, Callable[[_Expression], llvm.LLVMOp | SSAValue]] = {
    **dict.fromkeys(_BINARY.split(), _Expression.binary),
    **dict.fromkeys([*_CASTS.split(), "ptrtoaddr"], _Expression.cast),
    **dict.fromkeys(["fneg", "freeze"], _Expression.unary),
    **dict.fromkeys(["icmp", "fcmp"], _Expression.compare),
    **dict.fromkeys(["extractvalue", "insertvalue"], _Expression.member),
    **dict.fromkeys(["extractelement", "insertelement"], _Expression.lane),
    "select": _Expression.select,
    "getelementptr": _Expression.getelementptr,
    "shufflevector": _Expression.shufflevector,
}


def read_expression(values: ValueReader, is_constant: bool) -> llvm.LLVMOp | SSAValue:
    """Reads from the opcode on. Gives the op, or the operand of a cast that changes nothing."""
    expression = _Expression(values, is_constant)
    if is_constant:
        values.tokens.expect("(")
    made = OPCODES[expression.opcode](expression)
    if is_constant:
        values.tokens.expect(")")
    return made


class OperandReader(ValueReader):
    """Also reads constant expressions, such as `getelementptr (i8, ptr @table, i64 4)`."""

    def read_constant(self, type: Attribute) -> Constant:
        if self.tokens.peek() not in OPCODES:
            return super().read_constant(type)
        start, made = self.tokens.position, read_expression(self, is_constant=True)
        value = made if isinstance(made, SSAValue) else self._once(made)
        if value.type != type:
            raise self.tokens.error(f"this constant is a {value.type}, not a {type}", start)
        return value
