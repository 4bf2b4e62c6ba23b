"""Transforms learn what an op does to memory from its traits, and assume the worst of the rest."""

from __future__ import annotations

from itertools import product

import pytest
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Dialect, Operation
from xdsl.irdl import IRDLOperation, irdl_op_definition, traits_def, var_operand_def, var_result_def
from xdsl.traits import MemoryReadEffect, MemoryWriteEffect, OpTrait, Pure

from neura.dialects.context import make_context
from neura.dialects.parser import parse_module
from neura.dialects.taskflow import tasks_in
from neura.dialects.taskflow.order import producers_of
from neura.dialects.traits import WRITE, on_operands
from neura.transforms.manager import run_passes


def _op(name: str, *traits: OpTrait) -> type[Operation]:
    fields = {"name": f"my.{name}", "traits": traits_def(*traits)}
    fields |= {"inputs": var_operand_def(), "outputs": var_result_def()}
    return irdl_op_definition(type(name, (IRDLOperation,), fields))


OPS = [
    _op("pure", Pure()),
    _op("read", MemoryReadEffect()),
    _op("write", MemoryWriteEffect()),
    _op("silent"),
    _op("write_operand", on_operands(WRITE)),
]
KINDS = ("my.pure", "my.read", "my.write", "my.silent", "my.write_operand", "not.known", "atomic")
WRITERS = set(KINDS[2:])
OF_ALL_MEMORY = {"my.write", "my.silent", "not.known"}


def _after(body: str, kind: str, passes: str) -> ModuleOp:
    """`body`, in which `OP` is an op of this kind on `%m`."""
    op = f'"{kind}"(%m) : (memref<8xi32>) -> i32'
    if kind == "atomic":
        types = "(i32, memref<8xi32>, index) -> i32"
        op = f'"memref.atomic_rmw"(%a, %m, %k) <{{kind = 1 : i64}}> : {types}'
    ctx = make_context()
    ctx.load_dialect(Dialect("my", OPS))
    ctx.allow_unregistered = True
    arguments = "%a: i32, %k: index, %m: memref<8xi32>, %n: memref<8xi32>"
    text = f"func.func @f({arguments}) -> i32 {{ {body.replace('OP', op)} }}"
    module = parse_module(ctx, text.replace(" : M", " : memref<8xi32>"), "test.mlir")
    run_passes(ctx, module, passes)
    return module


def _named(root: Operation, name: str) -> list[Operation]:
    return [op for op in root.walk() if op.name == name]


def _probes(root: Operation) -> list[Operation]:
    return [op for op in root.walk() if op.name.startswith(("my.", "builtin.un", "memref.atomic"))]


@pytest.mark.parametrize(
    ("kind", "passes"),
    [*product(KINDS, ["--affine-scalrep"]), *product(["my.pure", *KINDS[2:]], ["--cse"])],
)
def test_a_load_is_repeated_after_a_write(kind: str, passes: str) -> None:
    body = """%x = affine.load %m[0] : M
      %y = OP
      %z = affine.load %m[0] : M
      %s = arith.addi %x, %z : i32
      return %s : i32"""
    loads = _named(_after(body, kind, passes), "affine.load")
    assert len(loads) == 1 + (kind in WRITERS)


@pytest.mark.parametrize("kind", KINDS)
def test_an_effect_with_no_value_reaches_all_memory(kind: str) -> None:
    body = """affine.store %a, %n[0] : M
      %y = OP
      %z = affine.load %n[0] : M
      return %z : i32"""
    loads = _named(_after(body, kind, "--affine-scalrep"), "affine.load")
    assert len(loads) == (kind in OF_ALL_MEMORY)


@pytest.mark.parametrize("kind", KINDS)
def test_a_store_that_may_be_read_stays(kind: str) -> None:
    body = """affine.store %a, %m[0] : M
      %y = OP
      affine.store %y, %m[0] : M
      return %y : i32"""
    stores = _named(_after(body, kind, "--affine-scalrep"), "affine.store")
    assert len(stores) == 1 + (kind != "my.pure")


@pytest.mark.parametrize("kind", KINDS)
def test_what_leaves_a_loop(kind: str) -> None:
    body = """affine.for %i = 0 to 8 {
        %y = OP
        %x = affine.load %m[0] : M
        %s = arith.addi %x, %y : i32
        affine.store %s, %n[%i] : M
      }
      return %a : i32"""
    (loop,) = _named(_after(body, kind, "--affine-loop-invariant-code-motion"), "affine.for")
    assert len(_named(loop, "affine.load")) == (kind in WRITERS)
    assert len(_probes(loop)) == (kind != "my.pure")


@pytest.mark.parametrize("kind", KINDS)
def test_an_accumulator_stays_in_memory_that_others_see(kind: str) -> None:
    body = """affine.for %i = 0 to 8 {
        %x = affine.load %m[0] : M
        %y = OP
        %s = arith.addi %x, %y : i32
        affine.store %s, %m[0] : M
      }
      return %a : i32"""
    (loop,) = _named(_after(body, kind, "--affine-scalrep"), "affine.for")
    assert len(loop.results) == (kind == "my.pure")


@pytest.mark.parametrize("kind", KINDS)
def test_only_pure_ops_merge(kind: str) -> None:
    body = """%x = OP
      affine.store %x, %m[0] : M
      %y = OP
      return %y : i32"""
    assert len(_probes(_after(body, kind, "--cse"))) == 1 + (kind != "my.pure")


@pytest.mark.parametrize("kind", KINDS)
def test_an_unused_op_stays_if_it_writes(kind: str) -> None:
    module = _after("%x = OP\nreturn %a : i32", kind, "--canonicalize --cse")
    assert len(_probes(module)) == (kind in WRITERS)


@pytest.mark.parametrize("kind", KINDS)
def test_a_task_waits_for_one_that_may_write_what_it_reads(kind: str) -> None:
    body = """affine.for %i = 0 to 8 { %x = OP }
      affine.for %i = 0 to 8 {
        %x = affine.load %m[%i] : M
        affine.store %x, %n[%i] : M
      }
      return %a : i32"""
    first, second = tasks_in(_after(body, kind, "--convert-affine-to-taskflow"))
    # The second task writes %n, which a read with no value may reach.
    assert producers_of(second) == [first] * (kind != "my.pure")
