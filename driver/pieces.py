"""Runs code with no loop of its own in as few kernels as fit, launched in turn."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Operation
from xdsl.rewriter import InsertPoint, Rewriter

from neura.driver.kernel_mapper import KernelMapper
from neura.mapping.graph import DoesNotFit
from neura.transforms.editing import erase, inline_before
from neura.transforms.kernels.outline import outline
from neura.transforms.lowering.assign_accelerator import assign_accelerator
from neura.transforms.pipelines.data_flow import lower_to_dataflow


def _stays_on_host(op: Operation) -> bool:
    makes_memory = op.name == "llvm.alloca" or any(
        isinstance(t, MemRefType) for t in op.result_types
    )
    return makes_memory or op.next_op is None or op.name in ("memref.dealloc", "arith.constant")


def _launch(ops: Sequence[Operation], mapper: KernelMapper) -> None:
    plain = outline(ops)
    Rewriter.insert_op(kernel := plain.clone(), InsertPoint.before(plain))
    try:
        assign_accelerator(kernel)
        lower_to_dataflow(kernel, mapper.array)
        mapper.map(kernel)
    except DoesNotFit:
        if len(ops) == 1 and not ops[0].regions:
            raise
        erase(kernel)
        inline_before(plain.body.block, plain, plain.operands)
    else:
        Rewriter.replace_op(plain, [], kernel.results)
        return
    if len(ops) == 1:
        launch_in_pieces(ops[0], mapper)
    else:
        _launch(ops[: len(ops) // 2], mapper)
        _launch(ops[len(ops) // 2 :], mapper)


def launch_in_pieces(owner: Operation, mapper: KernelMapper) -> None:
    """Leaves the host only the control flow and the buffers of `owner`'s regions."""
    for block in [block for region in owner.regions for block in region.blocks]:
        runs = [list(run) for stays, run in groupby(block.ops, _stays_on_host) if not stays]
        for run in runs:
            _launch(run, mapper)
