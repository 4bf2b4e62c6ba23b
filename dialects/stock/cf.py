"""MLIR's layout for `cf.switch`."""

from __future__ import annotations

from xdsl.dialects import cf

from ..dominance import edge_arguments
from ..printer import PRINTERS, MlirPrinter


def _print_switch(op: cf.SwitchOp, printer: MlirPrinter) -> None:
    values = op.case_values.get_values() if op.case_values else ()
    printer.print_string(f" {printer.name_of(op.flag)} : {op.flag.type}, [")
    for edge, label in enumerate(("default", *values)):
        printer.print_string(f"{',' if edge else ''}\n  {label}: ")
        printer.print_block_name(op.successors[edge])
        if passed := edge_arguments(op, edge):
            types = printer.texts_of(value.type for value in passed)
            printer.print_string(f"({printer.names_of(passed)} : {types})")
    printer.print_string("\n]")
    printer.print_op_attributes(op.attributes, reserved_attr_names=["case_operand_segments"])


PRINTERS["cf.switch"] = _print_switch
