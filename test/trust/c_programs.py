"""Random C kernels with no undefined behaviour: sums wrap as unsigned, and subscripts fit."""

from __future__ import annotations

import random
from typing import Any

from trust.c_hazards import C_HAZARDS
from trust.choices import Choices
from trust.hazards import Hazard
from trust.programs import (
    LARGEST_SIZE,
    LENGTH,
    Program,
    Variable,
    array,
    sizes,
    subscript,
    written,
)

_ELEMENTS = {
    "int": "i32",
    "unsigned char": "i8",
    "short": "i16",
    "long": "i64",
    "float": "f32",
    "unsigned": "i32",
    "signed char": "i8",
    "double": "f64",
}
_FLAGS = ("", "", "", "", "-O1", "-Os", "-O3", "-O3 -funroll-loops -fvectorize -fslp-vectorize")
_PRAGMAS = ("unroll_count(2)", "unroll_count(4)", "vectorize_width(4) interleave_count(1)")
_HELPERS = {
    "table": "static const short table[8] = {3, -1, 4, 15, -9, 2, 600, 5};",
    "record": "static struct { char tag; int x; short y; } record[8] = {{1, 2, 3}, {4, 5, 6}};",
    "whole": "static unsigned whole(double x) { return x > -1e6 && x < 1e6 ? (int)x : 0; }",
    "pair": "struct pair { long x, y; };\n__attribute__((noinline)) static struct pair"
    " pair(unsigned x) { return (struct pair){x >> 1, x & 1 ? 3 * x : 7}; }",
    "steps": "__attribute__((noinline)) static unsigned steps(unsigned x) { unsigned k = 0;"
    " for (x &= 31; x; x >>= 1) { if (x == 5) return 9; k += x; } return k; }",
}
_INTEGER_FORMS = (
    *("({} + {})", "({} + {})", "({} - {})", "({} * {})", "({} * {})", "({} ^ {})", "({} & {})"),
    *("({} | {})", "({} << ({} & 31))", "({} >> ({} & 31))", "(unsigned)((int){} >> 3)"),
    *("({} / ({} | 1))", "({} % 7)", "(unsigned)((int){} / 3)", "(unsigned)((int){} % 5)"),
    *("(unsigned)((short){} * (signed char){})", "(unsigned)((unsigned long){} * {} >> 29)"),
    *("(unsigned)__builtin_abs((short){})", "(unsigned)table[{} & 7]", "steps({})"),
    *("(unsigned)__builtin_elementwise_min((int){}, (int){})", "__builtin_elementwise_max({}, {})"),
    *("__builtin_rotateleft32({}, {})", "(unsigned)__builtin_popcount({})", "(unsigned)pair({}).y"),
    "(unsigned)__builtin_elementwise_add_sat((int){}, (int){})",
    "(unsigned)record[{} & 7].y",
    "(unsigned)local[{} & 7]",
)
_FLOAT_FORMS = ("({} + {})", "({} * {})", "({} - {})", "({} / {})", "(- {})", "__builtin_fabsf({})")
_SCALARS = ("s", "t")
_LINKAGES = ("static", "static inline", "inline", "static __attribute__((noinline))")
_FOREIGN_TARGETS = ("i386", "powerpc64", "aarch64_be", "riscv32")
_TEST_BENCH = """void init(int *p) { for (int k = 0; k < 512; k++) p[k] = k; }
int main(int argc, char **argv) {
  int p[512];
  init(p);
  return kernel(3, 2, (void *)p, (void *)(p + 160), (void *)(p + 320)) + p[argc];
}
"""


class _Generator:
    def __init__(self, choices: Choices, hazard: Hazard, word_bits: int) -> None:
        self.choices, self.hazard, self.hazards = choices, hazard, 0
        is_wide = word_bits == 64 or choices.chance(15)
        elements = [name for name, type in _ELEMENTS.items() if is_wide or "64" not in type]
        shared = choices.pick(("int", "int", *elements))
        self.arrays = {"a": shared, "b": shared, "c": choices.pick(("int", *elements))}
        self.variables = [Variable(name, 0, LARGEST_SIZE) for name in "nm"]
        self.depth = self.loops = self.count = 0

    def element(self) -> tuple[str, str]:
        name = self.choices.pick("abc")
        if self.depth < 5 and self.choices.chance(12):
            return f"{name}[{self.integer(4)} & {self.choices.pick((3, 15, 63))}]", self.arrays[
                name
            ]
        return f"{name}[{written(subscript(self.choices, self.variables, LENGTH))}]", self.arrays[
            name
        ]

    def integer(self, depth: int = 0) -> str:
        """An expression of type unsigned."""
        choices = self.choices
        with choices.part():
            kind = choices.below(8 if depth > 1 else 17)
            if kind == 0:
                return f"{choices.pick((1, 0, 2, 3, 7, 100, 255, 2**31, 2**32 - 1))}u"
            if kind <= 2:
                return choices.pick(_SCALARS)
            if kind == 3:
                return f"(unsigned){choices.pick(self.variables[::-1]).name}"
            if kind <= 7:
                self.depth += 3
                element, type = self.element()
                self.depth -= 3
                return f"whole({element})" if _ELEMENTS[type][0] == "f" else f"(unsigned){element}"
            if kind == 8:
                return f"({self.condition(depth + 1)} ? {self.integer(2)} : {self.integer(2)})"
            form = choices.pick(_INTEGER_FORMS[:5] if kind < 13 else _INTEGER_FORMS)
            return form.format(*(self.integer(depth + 1) for _ in range(form.count("{}"))))

    def real(self, depth: int = 0) -> str:
        choices = self.choices
        with choices.part():
            kind = choices.below(5 if depth > 1 else 9)
            if kind <= 1:
                return choices.pick(("f", "f", "0.5f", "-3.0f", "0.1f"))
            if kind <= 4:
                return f"(float){self.element()[0]}"
            form = choices.pick(_FLOAT_FORMS)
            return form.format(*(self.real(depth + 1) for _ in range(form.count("{}"))))

    def condition(self, depth: int = 0) -> str:
        choices = self.choices
        with choices.part():
            kind, relation = choices.below(8), choices.pick(("<", ">", "==", "!=", "<=", ">="))
            if kind == 7 and depth < 1:
                return f"({self.condition(1)} {choices.pick(('&&', '||'))} {self.condition(1)})"
            if kind == 6:
                return f"{self.real(2)} {relation} {self.real(2)}"
            if kind >= 4:
                return f"{choices.pick(self.variables[::-1]).name} {relation} {choices.below(5)}"
            cast = "(int)" if kind else ""
            return f"{cast}{self.integer(max(1, depth))} {relation} {cast}{self.integer(2)}"

    def block(self, percents: tuple[int, ...] = (99, 45, 20)) -> list[str]:
        self.depth += 1
        statements = self.choices.some(percents, self.statement)
        self.depth -= 1
        return [f"  {line}" for lines in statements for line in lines]

    def statement(self) -> list[str]:
        kinds = [self.store] * 6 + [self.assign] * 3 + [self.odd_statement]
        if self.loops:
            kinds += [self.leave]
        if self.hazard.statements and not (self.hazard.is_costly and self.hazards):
            kinds += [self.hazardous] * (2 if self.hazards else 12)
        if self.depth < 4:
            kinds += [self.branch] * 3
            kinds += [self.loop] * (40, 7, 2, 0, 0)[self.loops]
        return self.choices.pick(kinds)()

    def hazardous(self) -> list[str]:
        self.hazards += 1

        def value_of(key: str) -> str:
            if key == "id":
                return str(self.hazards)
            return f"({self.integer(2)} & 3)" if key in "ij" else self.integer(2)

        return [self.choices.pick(self.hazard.statements).filled(self.choices, value_of).c]

    def store(self) -> list[str]:
        element, type = self.element()
        adds = self.choices.chance(35)
        if _ELEMENTS[type][0] == "f":
            return [f"{element} {'+=' if adds else '='} {self.real()};"]
        return [f"{element} = {f'(unsigned long){element} + ' * adds}{self.integer()};"]

    def assign(self) -> list[str]:
        choices = self.choices
        if choices.chance(20):
            return [f"f {choices.pick(('+=', '=', '*='))} {self.real(1)};"]
        operator = choices.pick(("+=", "+=", "=", "^=", "-=", "*="))
        return [f"{choices.pick(_SCALARS)} {operator} {self.integer()};"]

    def odd_statement(self) -> list[str]:
        choices, kind = self.choices, self.choices.below(6)
        length = f"{choices.pick(('n', '3', '20', 'm * 2'))} * sizeof *a"
        to, source = (f"{choices.pick('ab')} + {choices.below(4)}" for _ in range(2))
        if kind <= 1:
            return [f"__builtin_memmove({to}, {source}, {length});"]
        if kind == 2:
            return [f"__builtin_memset({to}, {choices.pick(('0', '1', 'n'))}, {length});"]
        if kind == 3:
            return [f"local[{self.integer(2)} & 7] = {self.integer(1)};"]
        if kind == 4:
            return [f"record[{self.integer(2)} & 7].y = {self.integer(1)};"]
        return [f"a[s++ & 63] = {self.element()[0]} > 0;"]

    def leave(self) -> list[str]:
        way = self.choices.pick(("break", "continue", "return s + 5", "goto end"))
        return [f"if ({self.condition()}) {way};"]

    def branch(self) -> list[str]:
        choices = self.choices
        if choices.chance(15):
            lines = [f"switch ({self.integer(2)} & 7) {{"]
            for label in ("case 0:", "case 1: case 5:", "default:"):
                lines += [label, *self.block((90,)), "  ;" if choices.chance(25) else "  break;"]
            return [*lines, "}"]
        lines = [f"if ({self.condition()}) {{", *self.block((99, 25))]
        return [*lines, *(["} else {", *self.block((99,))] if choices.chance(40) else []), "}"]

    def loop(self) -> list[str]:
        choices, name = self.choices, f"i{self.count}"
        self.count += 1
        start = choices.pick((Variable("0", 0, 0),) * 6 + (Variable("1", 1, 1), self.variables[-1]))
        literals = (Variable(str(k), k, k) for k in (4, 2, 5, 8, 13)[: 5 - self.loops])
        end = choices.pick((*literals, *self.variables, *self.variables[:2]))
        heading, ending = self._heading(name, start.name, end.name)
        signed = f"(int){name}" if "(unsigned i" in heading else name  # subscripts may subtract it
        self.variables.append(Variable(signed, min(start.low, end.low), max(start.high, end.high)))
        self.loops += 1
        body = self.block()
        self.loops -= 1
        self.variables.pop()
        is_for = heading.startswith("for")
        pragma = [f"#pragma clang loop {choices.pick(_PRAGMAS)}"] if choices.chance(10) else []
        return [*pragma * is_for, heading, *body, ending]

    def _heading(self, i: str, start: str, end: str) -> tuple[str, str]:
        """In every form, the index stays from `start` to `end`."""
        choices = self.choices
        type = choices.pick(("int", "int", "int", "long", "unsigned", "short", "unsigned char"))
        step = choices.pick((1, 1, 1, 1, 2, 3))
        forms = [f"for ({type} {i} = {start}; {i} < {end}; {i} += {step}) {{"] * 8
        forms += [
            f"for ({type} {i} = {start}; {i} <= {end}; {i} += {step}) {{",
            f"for (int {i} = {end}; {i} >= (int){start}; {i} -= {step}) {{",
            f"for ({type} {i} = {end}; {i} > {start}; {i}--) {{",
            f"for (int {i} = {start}; {i} < {end} && (s & 15) != 3; {i}++, t += m) {{",
            f"for (typeof(a) p{i} = a + {start}; p{i} < a + {end}; p{i} += {step}) {{"
            f" int {i} = p{i} - a; t += *p{i} > 0;",
            f"for (int {i} = {start}, e{i} = c[{i}] > 0 ? {end} : 0; {i} < e{i}; {i}++) {{",
            f"for (int {i} = {end}; {i} > {start}; {i} /= 2) {{",
        ]
        if (form := choices.below(len(forms) + 2)) < len(forms):
            return forms[form], "}"
        if form > len(forms):  # a loop with two entries
            jump = f"if (t & 2) goto in{i}; while (++{i} < {end}) {{ t += c[{i}] > 1; in{i}:;"
            return f"{{ int {i} = {start}; {jump}", "} }"
        return f"{{ int {i} = {start}; do {{", f"}} while (++{i} < {end}); }} t++;"


def c_program(choices: Choices, kind: str, word_bits: int = 64) -> Program:
    hazard = C_HAZARDS.get(kind, Hazard())
    generator = _Generator(choices, hazard, word_bits)
    cflags = choices.pick([f for f in _FLAGS if not (hazard.is_costly and "unroll" in f)])
    if kind == "foreign target":
        cflags += f" -target {choices.pick(_FOREIGN_TARGETS)}-linux"
    linkage = f"{choices.pick(_LINKAGES)} " if kind == "static kernel" else ""
    may_overlap, overlap = choices.chance(30), choices.pick((1, 0, 2, 5))
    numbers = random.Random(choices.below(1000))
    generator.depth = 2 * hazard.is_costly
    statements = generator.block((99,) if hazard.is_costly else (99, 35, 10))
    if hazard.statements and not generator.hazards:
        statements.append(f"  {generator.hazardous()[0]}")
    body = "\n".join(statements)
    may_overlap |= kind == "restrict overlap"
    qualifier = "" if may_overlap and kind != "restrict overlap" else "restrict "
    pointers = ", ".join(f"{type} *{qualifier}{name}" for name, type in generator.arrays.items())
    helpers = [text for word, text in _HELPERS.items() if word in body]
    local = ["  int local[8] = {5, n};"] * ("local" in body)
    lines = [
        *helpers,
        hazard.declarations,
        f"{linkage}unsigned kernel(int n, int m, {pointers}) {{",
        "  unsigned s = 1, t = m; float f = 1.5f;",
        *local,
        body,
        "end:",
        "  return s + 3 * t + (f > 2);",
        "}\n",
    ]
    inputs: list[list[Any]] = []
    for run in range(2):
        a, b, c = (array(numbers, _ELEMENTS[t], LENGTH + 8) for t in generator.arrays.values())
        inputs.append(
            [*sizes(numbers, run), a, {"view_of": 2, "offset": overlap} if may_overlap else b, c]
        )
    text = "\n".join(lines)
    given = {"given": array(numbers, "i32", 4)} if kind == "globals" else {}
    return Program(".c", text + _TEST_BENCH * bool(linkage), text, inputs, cflags, given)
