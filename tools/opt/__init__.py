"""neura-opt: reads IR, runs passes on it, and prints it, as mlir-opt does."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence

from ...support.errors import NeuraError
from .. import collect_rarely


def main(argv: Sequence[str] | None = None) -> int:
    """Runs the command, and gives its exit status."""
    collect_rarely()
    from .arguments import parse_arguments
    from .session import Session

    try:
        return Session(parse_arguments(sys.argv[1:] if argv is None else argv)).run()
    except SystemExit as exit:
        return int(exit.code or 0)
    except NeuraError as error:
        print(error, file=sys.stderr)
        return 1
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the exit complains
        return 1
    except KeyboardInterrupt:
        return 130
