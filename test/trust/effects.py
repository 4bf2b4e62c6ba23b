"""Two ops that the compiler does not know. Each adds a value to an element of a memref."""

from __future__ import annotations

from xdsl.dialects import arith, memref
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Dialect
from xdsl.irdl import IRDLOperation, irdl_op_definition, traits_def, var_operand_def
from xdsl.rewriter import Rewriter
from xdsl.traits import MemoryReadEffect, MemoryWriteEffect


@irdl_op_definition
class DeclaredOp(IRDLOperation):
    name = "trust.declared"
    arguments = var_operand_def()
    traits = traits_def(MemoryReadEffect(), MemoryWriteEffect())


@irdl_op_definition
class UnknownOp(IRDLOperation):
    name = "trust.unknown"
    arguments = var_operand_def()


TRUST = Dialect("trust", [DeclaredOp, UnknownOp])


def spelled_out(module: ModuleOp) -> ModuleOp:
    """A copy that can run, with a load, an addition and a store for each of these ops."""
    for op in list((module := module.clone()).walk()):
        if isinstance(op, DeclaredOp | UnknownOp):
            value, buffer, index = op.operands
            old = memref.LoadOp.get(buffer, [index])
            new = arith.AddiOp(old, value)
            Rewriter.replace_op(op, [old, new, memref.StoreOp.get(new, buffer, [index])])
    return module
