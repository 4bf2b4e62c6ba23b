"""neura-opt: reads IR, runs passes on it, and prints it."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from neura.dialects.context import make_context
from neura.dialects.parser import parse_module
from neura.dialects.printer import print_module
from neura.dialects.verifier import verify
from neura.support.errors import NeuraError
from neura.support.files import read_text, write_text
from neura.transforms.registry import make_pass


def main() -> int:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("-o", type=Path)
    parser.add_argument("--architecture-spec", type=Path)
    parser.add_argument("--latency-spec", type=Path)
    parser.add_argument("--mlir-print-op-generic", action="store_true")
    options, rest = parser.parse_known_args()
    files = [Path(word) for word in rest if not word.startswith("-")]
    try:
        passes = [make_pass(word) for word in rest if word.startswith("-") and word != "-"]
        ctx = make_context(options.architecture_spec, options.latency_spec)
        if files and files[0].suffix != ".mlir":
            from neura.frontend.load import load

            module = load(ctx, files[0])
        else:
            text = read_text(files[0]) if files else sys.stdin.read()
            module = parse_module(ctx, text, str(files[0]) if files else "<stdin>")
        for step in passes:
            step.apply(ctx, module)
            verify(module)
        text = print_module(module, options.mlir_print_op_generic)
        write_text(options.o, text) if options.o else sys.stdout.write(text)
    except NeuraError as error:
        print(error, file=sys.stderr)
        return 1
    return 0
