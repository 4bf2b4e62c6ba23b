"""Seeded random loop nests whose accesses often collide, and never leave their buffers."""

import random

from helpers import buffer

HEADER = (
    "func.func @f(%a: memref<200xi32>, %b: memref<200xi32>, %m: memref<14x14xi32>,"
    " %d: memref<?x?xi32>, %p: !llvm.ptr, %q: !llvm.ptr, %n: index, %x: i32) -> i32 {"
)
PRELUDE = [
    "%vp = neura.view %p : !llvm.ptr to memref<?xi32>",
    "%vq = neura.view %q : !llvm.ptr to memref<?xi32>",
    "%vh = neura.view %p : !llvm.ptr to memref<?xi16>",
    "%t = memref.alloca() : memref<200xi32>",
    *(f"%c{k} = arith.constant {k} : index" for k in range(5)),
    *(f"%k{k} = arith.constant {k} : i32" for k in range(5)),
]
TYPES = {
    **dict.fromkeys(("%a", "%b", "%t"), "memref<200xi32>"),
    **dict.fromkeys(("%vp", "%vq"), "memref<?xi32>"),
    "%vh": "memref<?xi16>",
    "%m": "memref<14x14xi32>",
    "%d": "memref<?x?xi32>",
}
BOUNDS = ["0 to 4", "1 to 6", "0 to 5", "1 to 7 step 2", "-1 to 2", "2 to 3", "0 to 7 step 3"]
BOUNDS += ["0 to %n", "0 to %n", "1 to %n step 2", "%n to 5"]
MOVING_BOUNDS = [
    "0 to affine_map<(i) -> (i)>({})",
    "affine_map<(i) -> (i + 1)>({}) to 6",
    "max affine_map<(i) -> (0, i - 1)>({0}) to min affine_map<(i)[n] -> (i + 2, n)>({0})[%n]",
]
OPERATIONS = ["addi", "addi", "addi", "subi", "muli", "xori", "maxsi"]


def arguments(n, shift=1):
    """For any of the programs, with `n` from 0 to 7. `%q` lies `shift` elements into `%p`."""
    numbers = random.Random(n).choices(range(-9, 30), k=800)
    a, b = buffer("i32", numbers[:200], [200]), buffer("i32", numbers[200:400], [200])
    m, d = buffer("i32", numbers[400:596], [14, 14]), buffer("i32", numbers[:196], [14, 14])
    return [a, b, m, d, buffer("i32", numbers[590:]), {"view_of": 4, "offset": shift}, n, 3]


RUNS = [arguments(0), arguments(1, 0), arguments(3, 2), arguments(7)]


class RandomProgram:
    """Each seed draws a few buffers and features, so that programs range from plain to wild.

    A test may settle what its pass needs: the depth, and features, as in `"siblings no-carried"`.
    """

    def __init__(self, seed, settled="", depth=None):
        self.random, self.count, self.lines = random.Random(seed), 0, []
        self.buffers = self.random.sample(list(TYPES), self.random.randint(1, 3))
        features = ["siblings", "carried", "moving", "if", "while", "mod", "product", "indirect"]
        self.features = {name for name in features if self.random.random() < 0.35}
        self.features |= set(settled.split())
        self.features -= {name[3:] for name in self.features if name.startswith("no-")}
        self.depth = depth or self.random.choice([1, 2, 2, 2, 3])
        self.places = []
        values = ["%x", "%k1"]
        self.loop(values, [])
        self.text = "\n".join([HEADER, *PRELUDE, *self.lines, f"return {values[-1]} : i32", "}"])

    def uses(self, feature, chance):
        return feature in self.features and self.random.random() < chance

    def name(self):
        self.count += 1
        return f"%v{self.count}"

    def emit(self, text):
        self.lines.append(f"{(name := self.name())} = {text}")
        return name

    def subscript(self, values, indices):
        pick = self.random.choice
        terms = [
            f"{i} * {pick([1, 1, 1, 2, -1, 5])}" for i in indices if self.random.random() < 0.6
        ]
        if self.uses("mod", 0.3):
            terms[:1] = [f"({pick(indices)} - 1) {pick(['mod', 'floordiv'])} {pick([2, 3])}"]
        if self.uses("product", 0.6):
            terms = [self.emit(f"arith.muli {indices[0]}, %n : index"), indices[-1]]
        if self.uses("indirect", 0.3):
            low = self.emit(f"arith.andi {pick(values)}, %k3 : i32")
            terms[:1] = [self.emit(f"arith.index_cast {low} : i32 to index")]
        terms += ["symbol(%n)"] * (self.random.random() < 0.1)
        return " + ".join([*terms, str(self.random.randint(40, 42))])

    def place(self, values, indices):
        """A buffer and subscripts: often one that was used before."""
        known = [place for place, needs in self.places if needs <= {*values, *indices}]
        if known and self.random.random() < 0.4:
            return self.random.choice(known)
        memref, lines = self.random.choice(self.buffers), len(self.lines)
        if memref in ("%m", "%d"):
            sides = (self.random.choice([*indices, *indices, "0"]) for _ in range(2))
            inside = ", ".join(f"{side} + {self.random.randint(2, 4)}" for side in sides)
        else:
            inside = self.subscript(values, indices)
        place = memref, f"{memref}[{inside}] : {TYPES[memref]}"
        if len(self.lines) == lines:
            self.places.append((place, {i for i in indices if f"{i} " in inside}))
        return place

    def load(self, values, indices):
        memref, place = self.place(values, indices)
        value = self.emit(f"affine.load {place}")
        values.append(self.emit(f"arith.extsi {value} : i16 to i32") if memref == "%vh" else value)

    def compute(self, values, indices):
        left, right = values[-1], self.random.choice(values[-4:])
        values.append(self.emit(f"arith.{self.random.choice(OPERATIONS)} {left}, {right} : i32"))

    def store(self, values, indices):
        self.compute(values, indices)
        memref, place = self.place(values, indices)
        value = (
            self.emit(f"arith.trunci {values[-1]} : i32 to i16") if memref == "%vh" else values[-1]
        )
        self.lines.append(f"affine.store {value}, {place}")

    def statements(self, values, indices, least, most):
        for _ in range(self.random.randint(least, most)):
            kind = self.random.choice([self.load, self.load, self.store, self.store, self.compute])
            (self.branch if self.uses("if", 0.2) else kind)(values, indices)

    def branch(self, values, indices):
        pick, dialect = self.random.choice, self.random.choice(["affine", "scf", "scf"])
        if dialect == "affine":
            test = pick(["i - j >= 0", "i - 2 == 0", "i - 1 >= 0, 3 - j >= 0"])
            head = f"affine.if affine_set<(i, j) : ({test})>({pick(indices)}, {pick(indices)})"
        else:
            sides = pick([f"{pick(indices)}, {pick(['%c0', '%c2', '%n'])} : index", "", ""])
            kind = pick(["eq", "ne", "slt", "sge", "ult", "ugt"])
            head = "scf.if " + self.emit(
                f"arith.cmpi {kind}, {sides or values[-1] + ', %k4 : i32'}"
            )
        self.lines.append(f"{(result := self.name())} = {head} -> (i32) {{")
        for end in ("} else {", "}"):
            inside = list(values)
            for _ in range(self.random.randint(0, 2)):
                pick([self.load, self.store, self.compute])(inside, indices)
            self.lines += [f"{dialect}.yield {inside[-1]} : i32", end]
        values.append(result)

    def body(self, values, indices):
        if len(indices) == self.depth:
            self.statements(values, indices, 2, 6)
            return
        self.statements(values, indices, 0, self.random.choice([0, 2]))
        for _ in range(1 + self.uses("siblings", 0.7)):
            (self.uncounted if self.uses("while", 0.4) else self.loop)(values, indices)
            self.statements(values, indices, 0, self.random.choice([0, 2]))

    def loop(self, values, indices):
        if len(indices) == self.depth - 1 and self.uses("window", 1):
            self.window(values, indices)
            return
        index, inside, bounds = self.name(), list(values), self.random.choice(BOUNDS)
        if indices and self.uses("moving", 0.5):
            bounds = self.random.choice(MOVING_BOUNDS).format(indices[0])
        if not self.uses("carried", 0.7):
            self.lines.append(f"affine.for {index} = {bounds} {{")
            self.body(inside, [*indices, index])
            self.lines.append("}")
            return
        inside.append(carried := self.name())
        result = self.emit(
            f"affine.for {index} = {bounds} iter_args({carried} = {values[-1]}) -> (i32) {{"
        )
        self.body(inside, [*indices, index])
        total = self.emit(f"arith.{self.random.choice(OPERATIONS)} {carried}, {inside[-1]} : i32")
        self.lines += [f"affine.yield {total} : i32", "}"]
        values.append(result)

    def window(self, values, indices):
        """A loop over neighbouring elements, which may carry a loaded one as clang's loops do."""
        pick, index, carried = self.random.choice, self.name(), self.name()
        memref = pick(["%a", "%t", "%vp"])
        self.buffers.append(memref)
        near = [f"{memref}[{index} + {k}] : {TYPES[memref]}" for k in (40, 41, 42)]
        self.places += [((memref, place), {index}) for place in near]
        first = self.emit(f"affine.load {memref}[{pick([40, 40, 41])}] : {TYPES[memref]}")
        bounds = pick(["0 to 5", "0 to %n"])
        result = self.emit(
            f"affine.for {index} = {bounds} iter_args({carried} = {first}) -> i32 {{"
        )
        old, new = (self.emit(f"affine.load {place}") for place in near[:2])
        inside = [*values, old, new, self.emit(f"arith.subi {old}, {carried} : i32")]
        self.store(inside, [*indices, index])
        self.lines.append(f"affine.store {inside[-1]}, {pick(near)}" * pick([0, 1]))
        self.statements(inside, [*indices, index], 0, 2)
        self.lines += [f"affine.yield {new} : i32", "}"]
        values.append(result)

    def uncounted(self, values, indices):
        """A loop that tests after its body, as clang's do."""
        index = self.name()
        self.emit(f"scf.while ({index} = %c0) : (index) -> index {{")
        self.body(list(values), [*indices, index])
        following = self.emit(f"arith.addi {index}, %c1 : index")
        kind, end = self.random.choice([("ne", "%c3"), ("ult", "%c4"), ("slt", "%n")])
        goes_on, passed = self.emit(f"arith.cmpi {kind}, {following}, {end} : index"), self.name()
        self.lines += [f"scf.condition({goes_on}) {following} : index", "} do {"]
        self.lines += [f"^bb0({passed}: index):", f"scf.yield {passed} : index", "}"]
