"""What to run on IR that we do not read or lower, so that we can."""

from __future__ import annotations

BUFFERIZE = (
    "mlir-opt --one-shot-bufferize='bufferize-function-boundaries "
    "function-boundary-type-conversion=identity-layout-map' --buffer-results-to-out-params "
    "--convert-linalg-to-affine-loops"
)
_COMMANDS = {
    "linalg": "mlir-opt --linalg-generalize-named-ops",
    "tensor": BUFFERIZE,
    "bufferization": BUFFERIZE,
    "scf.forall": "mlir-opt --scf-forall-to-for",
    "affine.delinearize_index": "mlir-opt --affine-expand-index-ops",
    "affine.linearize_index": "mlir-opt --affine-expand-index-ops",
}


def advice_for(op_name: str) -> list[str]:
    """A note with the command that lowers an op, or none if we know of no such command."""
    command = _COMMANDS.get(op_name) or _COMMANDS.get(op_name.partition(".")[0])
    return [f"lower it first: {command}"] if command else []
