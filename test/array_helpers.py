"""Small loops, arrays to fit them to, and what their graphs then hold."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from helpers import assert_same_outcome, buffer, run, transform
from xdsl.dialects.builtin import ModuleOp

from neura.analysis.graph import graph_of
from neura.dialects.neura import FusedOp, accelerated_ops
from neura.dialects.placement import mapping_info_of
from neura.driver.program import build_program
from neura.mapping.bounds import Bounds, bounds
from neura.target.architecture import load_array

TO_NEURA = (
    "--lower-affine --convert-scf-to-cf --convert-cf-to-llvm --assign-accelerator "
    "--lower-arith-to-neura --lower-memref-to-neura --lower-builtin-to-neura "
    "--lower-llvm-to-neura --canonicalize-cast"
)
FLATTEN = (
    "--promote-input-arg-to-const --fold-constant --canonicalize-return --canonicalize-live-in "
    "--leverage-predicated-value --transform-ctrl-to-data-flow --fold-constant"
)
TO_GRAPH = f"{TO_NEURA} {FLATTEN}"


def loop(body: str, type: str = "i32") -> str:
    """A function of `%a`, `%b` and `%k` that runs `body` for 8 values of `%i`, testing last.

    The body may read `%x = a[i]`, `%z = b[i]`, the sum `%s` and the literals `%two` and `%three`.
    It gives `%y`, which goes to `b[i]`, or the next sum `%t`, which is returned, or both.
    """
    point = ".0" * type.startswith("f")
    return f"""
    func.func @kernel(%a: memref<8x{type}>, %b: memref<8x{type}>, %k: {type}) -> {type} {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      %two = arith.constant 2{point} : {type}
      %three = arith.constant 3{point} : {type}
      cf.br ^loop(%c0, %k : index, {type})
    ^loop(%i: index, %s: {type}):
      %x = memref.load %a[%i] : memref<8x{type}>
      %z = memref.load %b[%i] : memref<8x{type}>
      {body.replace("; ", f" : {type}{chr(10)}")} : {type}
      {f"memref.store %y, %b[%i] : memref<8x{type}>" if "%y =" in body else ""}
      %next = arith.addi %i, %c1 : index
      %more = arith.cmpi slt, %next, %c8 : index
      cf.cond_br %more, ^loop(%next, {"%t" if "%t =" in body else "%k"} : index, {type}), ^end
    ^end:
      return {"%t" if "%t =" in body else "%k"} : {type}
    }}"""


def loop_arguments(type: str = "i32") -> list[Any]:
    """Values for `loop` that overflow as integers, and round at each step as floats."""
    if type.startswith("f"):
        data = [0.1, -1e8, 3.3, -0.0, 1e-8, 16777217.0, -7.7, 0.0]
        return [buffer(type, data, [8]), buffer(type, data[3:] + data[:3], [8]), 0.7]
    data = [5, -3, 2**31 - 1, 0, -(2**31), 77, 1, 40000]
    return [buffer(type, data, [8]), buffer(type, data[3:] + data[:3], [8]), 9]


def param_file(folder: Path, **keys: object) -> Path:
    (path := folder / "param.json").write_text(json.dumps({"row": 4, "column": 4} | keys))
    return path


def yaml_file(folder: Path, text: str) -> Path:
    (path := folder / "array.yaml").write_text(text)
    return path


def op_counts(module: ModuleOp) -> Counter[str]:
    """The ops of the accelerated units, not counting those inside fused ops."""
    blocks = (block for unit in accelerated_ops(module) for block in unit.regions[0].blocks)
    return Counter(op.name.removeprefix("neura.") for block in blocks for op in block.ops)


def fused_ops(module: ModuleOp) -> list[FusedOp]:
    return [op for op in module.walk() if isinstance(op, FusedOp)]


def bounds_of(module: ModuleOp, array: Path | None = None) -> Bounds:
    (unit,) = accelerated_ops(module)
    return bounds(graph_of(unit, load_array(array)).graph)


def simulated_ii(
    source: str | Path,
    passes: str,
    args: Sequence[Any] = (),
    array: Path | None = None,
    options: str = "",
) -> int:
    """Maps the output of `passes`, checks its simulation against the source, and gives its II."""
    mapping = f'--map-to-accelerator="{options}"' if options else "--map-to-accelerator"
    module = transform(source, f"{passes} --insert-data-mov {mapping}", array)
    assert_same_outcome(build_program(module, load_array(array)).simulate(args), run(source, args))
    infos = [mapping_info_of(unit) for unit in accelerated_ops(module)]
    return max(info.ii for info in infos if info)
