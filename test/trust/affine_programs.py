"""Random affine kernels, each written in MLIR and, op for op, in C."""

from __future__ import annotations

import random
import re
from collections.abc import Callable

from trust.affine_hazards import AFFINE_HAZARDS
from trust.choices import Choices
from trust.hazards import Hazard, MemRef
from trust.programs import LARGEST_SIZE, Program, Variable, array, sizes, subscript, written

_C_TYPES = {"i32": "unsigned", "f32": "float"}
_MEMREFS = {
    "a": MemRef("i32", (8, 8), "a[{}][{}]"),
    "b": MemRef("i32", (64,), "b[{}]"),
    "c": MemRef("f32", (8, 8), "c[{}][{}]"),
    "d": MemRef("i32", (64,), "d[{}]"),
}
"""The kernel allocates `d`, so that tasks may stream through it."""
_FOREIGN_LAYOUTS = (
    '"dlti.endianness" = "big"',
    "index = 32 : i32",
    "!llvm.ptr = dense<32> : vector<4xi64>",
)
_OPS = {
    "i32": {
        "addi": "{} + {}",
        "muli": "{} * {}",
        "subi": "{} - {}",
        "xori": "{} ^ {}",
        "maxsi": "(int){0} > (int){1} ? {0} : {1}",
    },
    "f32": {"addf": "{} + {}", "mulf": "{} * {}", "subf": "{} - {}"},
}


class _Generator:
    def __init__(self, choices: Choices, hazard: Hazard) -> None:
        self.choices, self.hazard, self.memrefs = choices, hazard, {**_MEMREFS, **hazard.views}
        self.count = self.hazards = 0
        self.mlir: list[str] = []
        self.c: list[str] = []
        self.variables = [Variable(name, 0, LARGEST_SIZE) for name in "nm"]
        self.values = [("one", "i32"), ("half", "f32")]
        self.depth = 1

    def line(self, mlir: str, c: str) -> None:
        self.mlir.append("  " * self.depth + mlir)
        self.c.append("  " * self.depth + c)

    def fresh(self) -> str:
        self.count += 1
        return f"v{self.count}"

    def define(self, type: str, mlir: str, c: str) -> str:
        name = self.fresh()
        self.line(f"%{name} = {mlir}", f"{_C_TYPES.get(type, 'long')} {name} = {c};")
        return name

    def element(self, type: str) -> tuple[str, str, str]:
        """The dialect of an access, and its operand in MLIR and in C."""
        name = self.choices.pick(
            [name for name, own in self.memrefs.items() if own.element == type]
        )
        shape = (memref := self.memrefs[name]).shape
        if len(shape) == 1 and self.choices.chance(15):
            index = self.index(self.value("i32", 2), 15)
            return "memref", f"%{name}[%{index}] : {memref}", memref.in_c.format(index)
        sums = [subscript(self.choices, self.variables, size) for size in shape]
        in_mlir = ", ".join(written([(k, _operand(v)) for k, v in terms]) for terms in sums)
        return "affine", f"%{name}[{in_mlir}] : {memref}", memref.in_c.format(*map(written, sums))

    def value(self, type: str, depth: int = 0) -> str:
        choices = self.choices
        with choices.part():
            kind = choices.below(6 if depth > 1 else 12)
            if kind <= 1:
                return choices.pick([name for name, own in self.values[::-1] if own == type])
            if kind == 2 and type == "i32":
                index = choices.pick(self.variables[::-1]).name
                return self.define(type, f"arith.index_cast %{index} : index to i32", index)
            if kind <= 5:
                dialect, mlir, c = self.element(type)
                return self.define(type, f"{dialect}.load {mlir}", c)
            if kind == 6 and type == "f32":
                number = self.value("i32", 2)
                return self.define(type, f"arith.sitofp %{number} : i32 to f32", f"(int){number}")
            return self.combine(type, self.value(type, depth + 1), self.value(type, depth + 1))

    def combine(self, type: str, a: str, b: str) -> str:
        name = self.choices.pick(["addi" if type == "i32" else "addf", *_OPS[type]])
        return self.define(type, f"arith.{name} %{a}, %{b} : {type}", _OPS[type][name].format(a, b))

    def nested(self, fill: Callable[[], None], *values: tuple[str, str]) -> None:
        outer = self.values
        self.values, self.depth = [*outer, *values], self.depth + 1
        fill()
        self.values, self.depth = outer, self.depth - 1

    def block(self, percents: tuple[int, ...] = (95, 35, 15)) -> None:
        loops = len(self.variables) - 2
        kinds = [self.store] * 5 + [self.loop] * (60, 8, 2, 0)[loops] * (self.depth < 5)
        kinds += [self.branch] * (self.depth < 5)
        if self.hazard.statements and not (self.hazard.is_costly and self.hazards):
            kinds += [self.hazardous] * (2 if self.hazards else 8)
        self.choices.some(percents, lambda: self.choices.pick(kinds)())

    def hazardous(self) -> None:
        self.hazards += 1

        def value_of(key: str) -> str:
            if key == "id":
                return str(self.hazards)
            return self.index(self.value("i32", 2), 3) if key in "ij" else self.value("i32", 2)

        c, mlir, _ = self.choices.pick(self.hazard.statements).filled(self.choices, value_of)
        name = self.fresh()
        self.line(re.sub(r"%_", f"%{name}_", mlir), f"unsigned {name}_r = ({{ {c}; }});")
        self.values = [*self.values, (f"{name}_r", "i32")]
        self.store(f"{name}_r")

    def index(self, number: str, mask: int) -> str:
        bits = self.define("i32", f"arith.constant {mask} : i32", str(mask))
        low = self.define("i32", f"arith.andi %{number}, %{bits} : i32", f"{number} & {bits}")
        return self.define("index", f"arith.index_cast %{low} : i32 to index", low)

    def store(self, value: str = "") -> None:
        type = "i32" if value else self.choices.pick(("i32", "i32", "f32"))
        dialect, mlir, c = self.element(type)
        value = value or self.value(type)
        if self.choices.chance(40):
            value = self.combine(type, self.define(type, f"{dialect}.load {mlir}", c), value)
        self.line(f"{dialect}.store %{value}, {mlir}", f"{c} = {value};")

    def branch(self) -> None:
        if self.choices.chance(50):
            a, b = self.value("i32", 2), self.value("i32", 2)
            test = self.define("i1", f"arith.cmpi slt, %{a}, %{b} : i32", f"(int){a} < (int){b}")
            self.line(f"scf.if %{test} {{", f"if ({test}) {{")
        else:
            a, b = (self.choices.pick(self.variables[::-1]).name for _ in range(2))
            test = f"{self.choices.pick((1, -1))} + {self.choices.pick((-2, 0, 3))} + "
            test = f"{{}} * {test}{{}} {self.choices.pick(('>=', '>=', '=='))} 0"
            condition = f"affine_set<(x, y) : ({test.format('x', 'y')})>(%{a}, %{b})"
            self.line(f"affine.if {condition} {{", f"if ({test.format(a, b)}) {{")
        self.nested(lambda: self.block((99, 20)))
        if self.choices.chance(35):
            self.line("} else {", "} else {")
            self.nested(lambda: self.block((99,)))
        self.line("}", "}")

    def loop(self) -> None:
        choices, index = self.choices, self.fresh()
        start = choices.pick((Variable("0", 0, 0),) * 7 + (Variable("1", 1, 1), self.variables[-1]))
        end = choices.pick((*(Variable(str(k), k, k) for k in (4, 8, 8, 6, 3)), *self.variables))
        step = choices.pick((1,) * 6 + (2, 3))
        heading = f"affine.for %{index} = {_bound(start.name)} to {_bound(end.name)} step {step}"
        in_c = f"for (long {index} = {start.name}; {index} < {end.name}; {index} += {step}) {{"
        types = choices.some((40, 15), lambda: choices.pick(("i32", "i32", "f32")))
        carried = [(self.fresh(), type, self.value(type, 2)) for type in types]
        if carried:
            results = ", ".join(f"%{name}_last" for name, *_ in carried)
            inits = ", ".join(f"%{name} = %{init}" for name, _, init in carried)
            heading = f"{results} = {heading} iter_args({inits}) -> ({', '.join(types)})"
        states = "".join(f"{_C_TYPES[type]} {name}_last = {init}; " for name, type, init in carried)
        copies = "".join(f" {_C_TYPES[type]} {name} = {name}_last;" for name, type, _ in carried)
        self.line(f"{heading} {{", states + in_c + copies)

        def fill() -> None:
            self.block((60, 20) if carried else (99, 35, 15))
            nexts = [
                self.combine(type, name, self.value(type, 1))
                if choices.below(5) < 4
                else self.value(type)
                for name, type, _ in carried
            ]
            if carried:
                updates = (
                    f"{old[0]}_last = {new};" for old, new in zip(carried, nexts, strict=True)
                )
                yielded = ", ".join(f"%{name}" for name in nexts)
                self.line(f"affine.yield {yielded} : {', '.join(types)}", " ".join(updates))

        self.variables.append(Variable(index, start.low, max(start.low, end.high - 1)))
        self.nested(fill, *((name, type) for name, type, _ in carried))
        self.variables.pop()
        self.line("}", "}")
        self.values = [*self.values, *((f"{name}_last", type) for name, type, _ in carried)]


def _operand(name: str) -> str:
    return f"symbol(%{name})" if name in ("n", "m") else name and f"%{name}"


def _bound(name: str) -> str:
    return name if name.isdigit() else f"affine_map<(d0) -> (d0)>(%{name})"


def affine_program(choices: Choices, kind: str) -> Program:
    hazard = AFFINE_HAZARDS.get(kind, Hazard())
    generator, numbers = _Generator(choices, hazard), random.Random(choices.below(1000))
    generator.depth += 2 * hazard.is_costly
    generator.block((99,) if hazard.is_costly else (99, 55, 25))
    if hazard.statements and not generator.hazards:
        generator.hazardous()
    result = next(name for name, type in generator.values[::-1] if type == "i32")
    scratch = [
        hazard.scratch,
        "  affine.for %k = 0 to 64 {",
        "    %number = arith.index_cast %k : index to i32",
        "    affine.store %number, %d[%k] : memref<64xi32>",
        "  }",
    ]
    parameters = ", ".join(f"%{name}: {_MEMREFS[name]}" for name in "abc")
    mlir = [
        hazard.declarations,
        f"func.func @kernel(%n: index, %m: index, {parameters}) -> i32 {{",
        "  %one = arith.constant 1 : i32",
        "  %mask = arith.constant 15 : i32",
        "  %half = arith.constant 0.5 : f32",
        "  %zero = arith.constant 0 : index",
        "  %unit = arith.constant 1 : index",
        *(scratch if hazard.views or any("%d[" in line for line in generator.mlir) else []),
        *generator.mlir,
        f"  return %{result} : i32",
        "}\n",
    ]
    if kind == "foreign layout":
        layout = f"dlti.dl_spec = #dlti.dl_spec<{choices.pick(_FOREIGN_LAYOUTS)}>"
        mlir = [f"module attributes {{{layout}}} {{", *mlir, "}\n"]
    c = [
        "#include <assert.h>",
        "unsigned kernel(int n, int m, unsigned a[8][8], unsigned *b, float c[8][8]) {",
        "  unsigned one = 1, d[64]; float half = 0.5f;",
        "  for (int k = 0; k < 64; k++) d[k] = k;",
        *generator.c,
        f"  return {result};",
        "}\n",
    ]
    buffers = [_MEMREFS[name][:2] for name in "abc"]
    inputs = [
        [*sizes(numbers, run), *(array(numbers, t) | {"shape": list(s)} for t, s in buffers)]
        for run in range(2)
    ]
    if kind == "memref overlap":
        for args in inputs:
            args[3] = {"view_of": 2, "shape": [64]}
    return Program(".mlir", "\n".join(mlir), "\n".join(c), inputs)
