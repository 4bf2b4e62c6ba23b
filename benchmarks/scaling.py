"""The CPU seconds of each step of neura-opt on programs of two sizes.

python benchmarks/scaling.py [SMALL LARGE]
"""

import gc
import sys
import time

from neura.dialects.context import make_context
from neura.dialects.parser import parse_module
from neura.dialects.printer import print_module
from neura.dialects.verifier import verify
from neura.transforms.manager import run_passes

TO_DATAFLOW = """--canonicalize --cse --lower-affine --convert-scf-to-cf --convert-cf-to-llvm
    --assign-accelerator --lower-arith-to-neura --lower-memref-to-neura --lower-builtin-to-neura
    --lower-llvm-to-neura --canonicalize-cast --promote-input-arg-to-const --fold-constant
    --canonicalize-return --canonicalize-live-in --leverage-predicated-value
    --transform-ctrl-to-data-flow"""
ON_GRAPHS = """--fuse-loop-control --simplify-data-flow --fuse-pattern
    --insert-data-mov"""
ON_LOOPS = """--affine-loop-invariant-code-motion --affine-scalrep --convert-if-to-select
    --reassociate --merge-indirect-updates --affine-loop-perfection
    --affine-loop-tree-serialization --affine-loop-tile"""
ON_TASKS = """--convert-affine-to-taskflow --memory-access-streaming-fusion --fuse-task
    --fission-task --allocate-cgra-to-task"""
TO_TASKS = """--affine-loop-invariant-code-motion --affine-scalrep --affine-loop-unroll
    --convert-affine-to-taskflow --construct-hyperblock-from-task --convert-taskflow-to-neura"""


def function(body):
    return f"func.func @f(%m: memref<64xi32>, %v0: i32) {{\n{body}\nreturn }}"


def chain(ops):
    """One loop around one long chain of arithmetic."""
    kinds = "addi", "muli", "xori"
    steps = (f"%v{k + 1} = arith.{kinds[k % 3]} %v{k}, %x : i32" for k in range(ops))
    return function(f"""affine.for %i = 0 to 64 {{
        %x = affine.load %m[%i] : memref<64xi32>  {" ".join(steps)}
        affine.store %v{ops}, %m[%i] : memref<64xi32> }}""")


def branches(ops):
    """One loop around a row of ifs."""
    count = ops // 5
    steps = (
        f"""%c{k} = arith.cmpi slt, %v{k}, %x : i32
        %v{k + 1} = scf.if %c{k} -> i32 {{ %s = arith.addi %v{k}, %x : i32  scf.yield %s : i32 }}
            else {{ scf.yield %v{k} : i32 }}"""
        for k in range(count)
    )
    return function(f"""affine.for %i = 0 to 64 {{
        %x = affine.load %m[%i] : memref<64xi32>  {" ".join(steps)}
        affine.store %v{count}, %m[%i] : memref<64xi32> }}""")


def accesses(ops):
    """One loop that updates many cells of one buffer."""
    count = ops // 3
    type = f"memref<{64 * count}xi32>"
    steps = (
        f"""%x{k} = affine.load %big[%i * {count} + {k}] : {type}
        %y{k} = arith.addi %x{k}, %v0 : i32
        affine.store %y{k}, %big[%i * {count} + {k}] : {type}"""
        for k in range(count)
    )
    return f"""func.func @f(%big: {type}, %v0: i32) {{
        affine.for %i = 0 to 64 {{ {" ".join(steps)} }} return }}"""


def loops(ops):
    """A row of loops, each from one buffer to a new one."""
    steps = (
        f"""%m{k + 1} = memref.alloc() : memref<64xi32>
        affine.for %i = 0 to 64 {{ %x = affine.load %m{k or ""}[%i] : memref<64xi32>
          %y = arith.addi %x, %v0 : i32  affine.store %y, %m{k + 1}[%i] : memref<64xi32> }}"""
        for k in range(ops // 6)
    )
    last = (
        f"%x = affine.load %m{ops // 6}[0] : memref<64xi32> affine.store %x, %m[0] : memref<64xi32>"
    )
    return function(" ".join([*steps, last]))


def layers(ops):
    """A row of linalg ops."""
    type, count = "tensor<8xi32>", ops // 3
    steps = (
        f"%t{k + 1} = linalg.add ins(%t{k}, %t0 : {type}, {type}) outs(%t0 : {type}) -> {type}"
        for k in range(count)
    )
    return f"func.func @f(%t0: {type}) -> {type} {{ {' '.join(steps)} return %t{count} : {type} }}"


PROGRAMS = [
    (chain, f"{ON_LOOPS} {TO_DATAFLOW} {ON_GRAPHS}"),
    (branches, f"{TO_DATAFLOW} --transform-to-steer-control"),
    (accesses, f"{ON_LOOPS} {TO_DATAFLOW} {ON_GRAPHS}"),
    (loops, TO_TASKS),
    (loops, ON_TASKS),
    (layers, "--linalg-to-affine-conversion --fold-subview"),
]


def measure(text, flags):
    seconds, ctx = {}, make_context()

    def timed(name, action, *args):
        start = time.process_time()
        result = action(*args)
        seconds[name] = time.process_time() - start
        return result

    module = timed("read", parse_module, ctx, text)
    for flag in flags.split():
        timed(flag, run_passes, ctx, module, flag)
    timed("verify", verify, module)
    timed("print", print_module, module)
    gc.collect()
    return seconds


def main(small=2000, large=20000):
    gc.disable()  # as good as neura-opt's setting, and steadier
    print(f"| Program | Step | {small} ops | {large} ops | Ratio |\n|---|---|---|---|---|")
    for program, flags in PROGRAMS:
        measure(program(30), flags)  # imports the passes
        first, second = (measure(program(size), flags) for size in (small, large))
        for step, seconds in second.items():
            cells = f"{first[step]:.3f} | {seconds:.3f} | {seconds / first[step]:.0f}"
            print(
                f"| {program.__name__} | {step} | {cells} |",
                flush=True,
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
