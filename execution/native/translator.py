"""Runs the source of a behaviour on symbolic values (partial evaluation with if-conversion).

What is known while compiling, such as the variables of a closure, is simply computed. A branch on
anything else runs both of its sides, each under its condition. The subset has no `while`, and
changes no object but a list of its own. A path that leaves it, or raises, becomes the slow path.
"""

from __future__ import annotations

import ast
import builtins
import operator
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial, reduce
from types import CellType, FunctionType, MethodType
from typing import Any

from ...target.arithmetic import Trap
from .code import Code, Condition, Untranslatable
from .integers import Int
from .primitives import PRIMITIVES
from .source import Definition, definition_of
from .values import UNSET, either, is_known, is_true, payload_of, truth_of

_PURE_MODULES = ("builtins", "math", "_operator", "array", "neura.target.")
"""Their functions may run while compiling."""
_TRANSLATED_MODULES = (
    "neura.target.",
    *(f"neura.execution.{name}" for name in ("behaviours", "failures", "loops")),
)
"""The rest of the machine changes as it runs, so nothing of it may be read while compiling."""

_FAILURES = (
    Untranslatable,
    Trap,
    ArithmeticError,
    AttributeError,
    LookupError,
    TypeError,
    ValueError,
)

_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.Pow: operator.pow,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


class Translator:
    def __init__(self, code: Code, stand_ins: Mapping[int, Any]) -> None:
        """`stand_ins` take the place of variables of closures, by the ids of their values."""
        self.code, self.stand_ins = code, stand_ins
        self.read_state: Callable[[CellType], Any] = lambda cell: cell.cell_contents
        """Gives the value of a `nonlocal` variable, which lasts from one firing to the next."""
        self.state: dict[int, Any] = {}
        """What those hold now, by the ids of their cells."""

    def attempt(self, condition: Condition, run: Callable[[], Any]) -> Any:
        """The value of `run()` where `condition` holds, or UNSET if it is all slow path."""
        code, outer = self.code, self.code.path
        code.path = path = outer & condition
        try:
            return run() if isinstance(path, Int) or path else UNSET
        except _FAILURES:
            code.give_up()
            return UNSET
        finally:
            code.path = outer

    def call(self, function: Any, *arguments: Any, **keywords: Any) -> Any:
        module = getattr(function, "__module__", None) or ""
        if module.startswith(__package__ or "") or isinstance(function, partial):
            return function(*arguments, **keywords)  # a stand-in, or a method of a number
        if function is map:
            return [self.call(arguments[0], *row) for row in zip(*arguments[1:], strict=False)]
        is_pure = module.startswith(_PURE_MODULES) or not module
        if is_pure and is_known(arguments):
            return function(*arguments, **keywords)
        if primitive := PRIMITIVES.get(function):
            result = primitive(*map(payload_of, arguments), **keywords)
            if result is not NotImplemented:
                return result
        if isinstance(function, MethodType):
            function, arguments = function.__func__, (function.__self__, *arguments)
        if isinstance(function, FunctionType):
            if keywords or not module.startswith(_TRANSLATED_MODULES):
                raise Untranslatable
            return self._inline(function, arguments)
        if not is_pure:
            raise Untranslatable
        return function(*map(payload_of, arguments), **keywords)

    def _inline(self, function: FunctionType, arguments: Sequence[Any]) -> Any:
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        closure = {}
        for name, cell in cells.items():
            with suppress(ValueError):  # the cell is empty
                closure[name] = self.stand_ins.get(id(cell.cell_contents), cell.cell_contents)
        names = ChainMap(closure, function.__globals__, vars(builtins))
        return _Frame(self, names, cells).run(definition_of(function), *arguments)


class _Frame:
    """One call. The translator's `code.path` is narrowed by each `return` that may have run."""

    def __init__(
        self, translator: Translator, outer: ChainMap[str, Any], cells: Mapping[str, CellType]
    ) -> None:
        self._translator, self._code = translator, translator.code
        self._names, self._cells = outer.new_child(), cells
        self._nonlocals = set[str]()
        self._result = UNSET
        self._is_live: Condition = True
        """When the call, once made, gets to the statement that is being translated."""

    def run(self, definition: Definition, *arguments: Any) -> Any:
        names, rest = [each.arg for each in definition.args.args], definition.args.vararg
        self._names.update(zip(names, arguments[: len(names)] if rest else arguments, strict=True))
        if rest:
            self._names[rest.arg] = arguments[len(names) :]
        if isinstance(definition, ast.Lambda):
            return self._value(definition.body)
        self._block([*definition.body, ast.Return(None)])
        if self._result is UNSET:
            raise Untranslatable
        return self._result

    def _block(self, statements: Iterable[ast.stmt]) -> None:
        for statement in statements:
            if self._translator.attempt(self._is_live, partial(self._do, statement)) is UNSET:
                self._is_live = False

    def _do(self, node: ast.stmt) -> None:
        match node:
            case ast.Return(value):
                result = self._value(value) if value else None
                self._result = (
                    result if self._result is UNSET else either(self._is_live, result, self._result)
                )
                self._is_live = False
            case ast.If(test, body, orelse):
                self._branch(truth_of(self._value(test)), body, orelse)
            case ast.For(target, items, body, []):
                for item in payload_of(self._value(items)):
                    self._bind(target, item, True)
                    self._block(body)
            case ast.Assign([target], value):
                self._bind(target, self._value(value), self._is_live)
            case ast.AugAssign(ast.Name() as target, op, value):
                self._bind(target, self._value(ast.BinOp(target, op, value)), self._is_live)
            case ast.Try(body, _, [], []):  # what raises is the slow path, with its handlers
                self._block(body)
            case ast.Nonlocal(names):
                self._nonlocals.update(names)
                for name in names:
                    cell = self._cells[name]
                    self._names[name] = self._translator.read_state(cell)
                    self._translator.state[id(cell)] = self._names[name]
            case ast.Expr(value):
                self._value(value)
            case _:
                raise Untranslatable

    def _branch(self, test: Condition, body: list[ast.stmt], orelse: list[ast.stmt]) -> None:
        before, afterwards, goes_on = self._is_live, [], True
        for condition, statements in ((test, body), (test ^ 1, orelse)):
            self._is_live = entered = before & condition
            self._block(statements)
            afterwards.append(self._is_live)
            goes_on &= self._is_live is entered or (not isinstance(entered, Int) and not entered)
        self._is_live = before if goes_on else afterwards[0] | afterwards[1]

    def _bind(self, target: ast.expr, value: Any, condition: Condition) -> None:
        match target:
            case ast.Name(name):
                self._names[name] = either(condition, value, self._names.maps[0].get(name, UNSET))
                if name in self._nonlocals:
                    self._translator.state[id(self._cells[name])] = self._names[name]
            case ast.Tuple(targets):
                for each, part in zip(targets, value, strict=True):
                    self._bind(each, part, condition)
            case ast.Subscript(ast.Name(name), index) if isinstance(
                items := self._names.maps[0].get(name), _OwnList
            ):
                place = self._value(index)
                items[place] = either(condition, value, items[place])
            case _:
                raise Untranslatable

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Name(name):
                return self._names[name]
            case ast.Constant(value):
                return value
            case ast.BinOp(left, op, right):
                return _OPERATORS[type(op)](self._payload(left), self._payload(right))
            case ast.Call(function, arguments, keywords):
                named = {str(each.arg): self._value(each.value) for each in keywords}
                return self._translator.call(self._value(function), *self._all(arguments), **named)
            case ast.Attribute(owner, name):
                return getattr(self._payload(owner), name)
            case ast.IfExp(test, body, orelse):
                return self._either(truth_of(self._value(test)), body, orelse)
            case ast.Compare(first, ops, others):
                values = [*map(self._value, (first, *others))]
                return reduce(operator.and_, map(_compare, ops, values, values[1:]))
            case ast.BoolOp(op, [first, *others]):
                rest = ast.BoolOp(op, others) if others[1:] else others[0]
                known = ast.Constant(value := self._value(first))
                sides = (rest, known) if isinstance(op, ast.And) else (known, rest)
                return self._either(truth_of(value), *sides)
            case ast.UnaryOp(ast.Not(), source):
                return truth_of(self._value(source)) ^ 1
            case ast.UnaryOp(op, source):
                return _OPERATORS[type(op)](self._payload(source))
            case ast.Tuple(items):
                return tuple(self._all(items))
            case ast.List(items):
                return _OwnList(self._all(items))
            case ast.Subscript(owner, index):
                return self._item(self._payload(owner), self._payload(index))
            case ast.Slice(lower, upper, None):
                return slice(lower and self._value(lower), upper and self._value(upper))
            case ast.GeneratorExp(item, loops):
                inner = _Frame(self._translator, self._names, {})
                return list(inner._generate(item, loops))
            case ast.Lambda():
                return lambda *args: _Frame(self._translator, self._names, {}).run(node, *args)
        raise Untranslatable

    def _payload(self, node: ast.expr) -> Any:
        """Python code computes with a value only where it has made sure that it is not None."""
        return payload_of(self._value(node))

    def _all(self, nodes: Iterable[ast.expr]) -> Iterator[Any]:
        for node in nodes:
            if isinstance(node, ast.Starred):
                yield from self._payload(node.value)
            else:
                yield self._value(node)

    def _either(self, test: Condition, body: ast.expr, orelse: ast.expr) -> Any:
        if not isinstance(test, Int):
            return self._value(body if test else orelse)
        a = self._translator.attempt(test, lambda: self._value(body))
        b = self._translator.attempt(test ^ 1, lambda: self._value(orelse))
        if a is b is UNSET:
            raise Untranslatable
        return either(test, a, b)

    def _item(self, items: Any, index: Any) -> Any:
        if not isinstance(index, Int):
            return items[index]
        self._code.give_up((index < 0) | (index >= len(items)))
        return reduce(lambda rest, k: either(index == k, items[k], rest), range(len(items)), UNSET)

    def _generate(self, item: ast.expr, loops: Sequence[ast.comprehension]) -> Iterator[Any]:
        if not loops:
            yield self._value(item)
            return
        if loops[0].ifs:
            raise Untranslatable
        for each in self._payload(loops[0].iter):
            self._bind(loops[0].target, each, True)
            yield from self._generate(item, loops[1:])


class _OwnList(list[Any]):
    """One that the translated code has made, and so may change."""


def _compare(op: ast.cmpop, a: Any, b: Any) -> Condition:
    is_negated = isinstance(op, ast.IsNot | ast.NotIn)
    if isinstance(op, ast.Is | ast.IsNot) and b is None:
        return is_true(a) ^ (not is_negated)
    if isinstance(op, ast.In | ast.NotIn) and a is None:
        return reduce(operator.and_, map(is_true, b), True) ^ (not is_negated)
    return _OPERATORS[type(op)](payload_of(a), payload_of(b))
