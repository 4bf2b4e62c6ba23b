"""Random functions of several loop nests, which pass data through arguments and local buffers."""

from __future__ import annotations

from random import Random
from typing import Any

from helpers import buffer

SIZE = 8
ROW, MATRIX = f"memref<{SIZE}xi32>", f"memref<{SIZE}x{SIZE}xi32>"
BUFFERS = {"%a": ROW, "%b": ROW, "%m": MATRIX, "%w": MATRIX, "%t": ROW, "%u": MATRIX}
HEADER = f"""func.func @kernel(%a: {ROW}, %b: {ROW}, %m: {MATRIX}, %w: {MATRIX},
%n: index) -> i32 {{
%t = memref.alloc() : {ROW}
%u = memref.alloc() : {MATRIX}
%one = arith.constant 1 : i32
affine.for %i = 0 to {SIZE} {{
  affine.store %one, %t[%i] : {ROW}
}}
affine.for %i = 0 to {SIZE} {{
  affine.for %j = 0 to {SIZE} {{
    affine.store %one, %u[%i, %j] : {MATRIX}
  }}
}}"""


class _Writer:
    def __init__(self, seed: int) -> None:
        self.random, self.lines, self.count = Random(seed), [HEADER], 0
        self.wildness = self.random.choice([0.05, 0.2, 0.5])

    def name(self) -> str:
        self.count += 1
        return f"%v{self.count}"

    def is_wild(self) -> bool:
        return self.random.random() < self.wildness

    def place(self, indices: list[str]) -> str:
        name = self.random.choice(list(BUFFERS))
        rank = 1 + (BUFFERS[name] == MATRIX)
        if rank < len(indices) and not self.is_wild():
            return self.place(indices) if rank == 1 else self.cell(name, indices[:2])
        return self.cell(name, [*indices, *indices, "1", "2"][:rank])

    def cell(self, name: str, indices: list[str]) -> str:
        forms = ["3", f"{SIZE - 1} - I", f"(I - 3) mod {SIZE}", "(I - 5) floordiv 2 + 3"]
        subscripts = (
            self.random.choice(forms).replace("I", i) if self.is_wild() else i for i in indices
        )
        return f"{name}[{', '.join(subscripts)}] : {BUFFERS[name]}"

    def compute(self, indices: list[str], values: list[str]) -> str:
        loaded, result = self.name(), self.name()
        self.lines.append(f"{loaded} = affine.load {self.place(indices)}")
        op = self.random.choice(["addi", "muli", "xori", "subi"])
        self.lines.append(f"{result} = arith.{op} {loaded}, {self.random.choice(values)} : i32")
        values.append(result)
        return result

    def statement(self, indices: list[str], values: list[str]) -> None:
        result = self.compute(indices, values if self.is_wild() else values[:1])
        self.lines.append(f"affine.store {result}, {self.place(indices)}")

    def bounds(self, indices: list[str]) -> str:
        choices = ["1 to 7", f"0 to {SIZE} step 3", "0 to %n", "4 to 4"]
        for index in indices[-1:]:
            choices += [f"0 to affine_map<(d) -> (d)>({index})"]
            choices += [
                f"max affine_map<(d) -> (d - 2, 0)>({index}) "
                f"to min affine_map<(d) -> (d + 2, {SIZE})>({index})"
            ]
        return self.random.choice(choices) if self.is_wild() else f"0 to {SIZE}"

    def loop(self, indices: list[str], values: list[str]) -> None:
        index, result, carried = self.name(), self.name(), self.name()
        header = f"affine.for {index} = {self.bounds(indices)}"
        inside = [*indices, index]
        if self.random.random() < 0.75:
            self.lines.append(f"{header} {{")
            self.body(inside, list(values))
            self.lines.append("}")
            return
        self.lines.append(f"{result} = {header} iter_args({carried} = {values[-1]}) -> i32 {{")
        own = [*values, carried]
        if self.is_wild():
            self.body(inside, own)
        if len(inside) < 3 and self.random.random() < 0.3:
            self.loop(inside, own)
        else:
            self.compute(inside, own)
        self.lines += [f"affine.yield {own[-1]} : i32", "}"]
        values.append(result)
        self.lines += [f"affine.store {result}, {self.place(indices)}"] * self.random.randint(0, 1)

    def body(self, indices: list[str], values: list[str]) -> None:
        for _ in range(self.random.choice([1, 1, 2, 3])):
            if len(indices) < 3 and self.random.random() < 0.55 / len(indices):
                self.loop(indices, values)
            elif self.is_wild():
                self.lines.append(f"affine.if affine_set<(d) : (d - 2 >= 0)>({indices[-1]}) {{")
                self.body(indices, list(values))
                self.lines.append("}")
            else:
                self.statement(indices, values)

    def function(self) -> str:
        values = ["%one"]
        for _ in range(self.random.randint(2, 4)):
            if self.is_wild():
                self.statement([], values)
            guarded = self.is_wild()
            self.lines += ["affine.if affine_set<()[n] : (n - 1 >= 0)>()[%n] {"] * guarded
            self.loop([], list(values) if guarded else values)
            self.lines += ["}"] * guarded
        return "\n".join([*self.lines, f"return {values[-1]} : i32", "}"])


def random_program(seed: int) -> str:
    return _Writer(seed).function()


def random_arguments(seed: int, trips: int = 5) -> list[Any]:
    random = Random(seed)

    def data(*shape: int) -> dict[str, Any]:
        return buffer("i32", [random.randint(-9, 9) for _ in range(SIZE ** len(shape))], shape)

    return [data(SIZE), data(SIZE), data(SIZE, SIZE), data(SIZE, SIZE), trips]
