"""The Zeonica simulator (github.com/sarchlab/zeonica): its profile, and its files."""

from __future__ import annotations

from pathlib import Path

from ..arithmetic import to_bits, wrap
from ..array import Array
from ..instructions.model import Configuration, Immediate, Instruction, Operand, Parameter
from ..instructions.operands import operand_text
from ..instructions.writer import COLOR, Document, block_yaml, to_yaml
from ..types import ValueType
from .profile import Profile

_AS_OURS = """ADD SUB MUL DIV AND OR XOR NOT SHL FADD FSUB FMUL SEL ZEXT ICMP_EQ ICMP_SGE ICMP_ULT
CONSTANT GRANT_ONCE GRANT_PREDICATE PHI PHI_START RETURN_VALUE DATA_MOV CTRL_MOV"""
# Left out, since they are not what they seem: its ICMP_SLT and ICMP_SGT are unsigned, its SEXT
# copies, its MUL_ADD ignores a predicate, and its RETURN_VOID waits a fixed time for the stores.
_OPCODES = {name: name for name in _AS_OURS.split()} | {
    "LSHR": "LRS",
    "ICMP_UGT": "ICMP_SGT",
    "CAST_BITCAST": "MOV",
    "LOAD_INDEXED": "LOAD",
    "STORE_INDEXED": "STORE",
}
_BANKS, _QUEUE_DEPTH = 8, 8


def _operand(operand: Operand, type: ValueType | None = None) -> Document:
    """A literal is an integer, and a float is given by its bits."""
    if isinstance(operand, Immediate) and type is not None:
        return {"operand": f"#{wrap(to_bits(operand.payload, type), 32)}", "color": COLOR}
    return {"operand": operand_text(operand), "color": COLOR}


def _operation(instruction: Instruction, ii: int) -> Document:
    action = instruction.action
    sources = zip(action.sources, action.source_types, strict=True)
    return {
        "opcode": _OPCODES[action.opcode],
        "id": instruction.id,
        "time_step": instruction.time_step,
        "invalid_iterations": instruction.time_step // ii,
        # The one argument is the memory, whose address is 0.
        "src_operands": [_operand(*each) for each in sources if not isinstance(each[0], Parameter)],
        "dst_operands": [_operand(each.port) for each in instruction.destinations],
    }


def _arch_spec(array: Array) -> str:
    device = {
        "memory_mode": "shared",
        "shared_memory_model": "banked",
        "shared_memory_banks": array.memory.banks or _BANKS,
        "shared_memory_base_latency": 1,
        "shared_memory_bank_interleave_bytes": array.memory.interleave_bytes,
        "port_incoming_buffer_depth": _QUEUE_DEPTH,
        "port_outgoing_buffer_depth": _QUEUE_DEPTH,
        "memory_share": [{"tile_x": t.x, "tile_y": t.y, "group": 0} for t in array.memory_tiles],
    }
    simulator = {"execution_policy": "in_order_dataflow", "enable_fifo_model": False}
    return block_yaml(
        {
            "cgra_defaults": {"rows": array.rows, "columns": array.columns},
            "tile_defaults": {"num_registers": max(tile.registers for tile in array.tiles)},
            "simulator": simulator | {"device": device},
        }
    )


def _write(config: Configuration, array: Array) -> dict[str, str]:
    return {
        "instructions.yaml": to_yaml(config, _operation),
        "arch_spec.yaml": _arch_spec(array),
        # Zeonica is a library: each of its examples has a main program of its own.
        "main.go": Path(__file__).with_name("zeonica_runner.go").read_text(encoding="utf-8"),
    }


ZEONICA = Profile(
    "zeonica",
    _OPCODES,
    _write,
    preset="plain4x4",
    slots=128,  # it has no limit
    first_predicate_only=frozenset({"ICMP_EQ"}),
    divides_when_false=True,
    exclusive_phis=True,
    is_elastic=True,
)
