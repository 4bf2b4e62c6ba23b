"""The `neura` command."""

from __future__ import annotations

import sys
from typing import Annotated

import typer

from ..support.errors import NeuraError
from ..support.version import version
from . import collect_rarely
from .commands.area import area
from .commands.base import Command, Group
from .commands.compile import compile
from .commands.explore import explore
from .commands.export import export
from .commands.interpret import interpret
from .commands.rtl import rtl
from .commands.simulate import simulate
from .commands.view import view

_TRACEBACK = "--traceback"

app = typer.Typer(name="neura", cls=Group, no_args_is_help=True, pretty_exceptions_enable=False)
for _command in (compile, interpret, simulate, view, explore, export, rtl, area):
    app.command(cls=Command)(_command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"neura {version()}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
    traceback: Annotated[
        bool, typer.Option(_TRACEBACK, help="Show where a fault in the compiler itself lies.")
    ] = False,
) -> None:
    """Compiles, runs and shows programs for coarse-grained reconfigurable arrays."""


def main(argv: list[str] | None = None) -> int:
    """Runs one command, and gives its exit status."""
    collect_rarely()
    try:
        app(argv, prog_name="neura")
    except SystemExit as exit:
        return int(exit.code or 0)
    except NeuraError as error:
        print(error, file=sys.stderr)
        return 1
    except Exception as error:
        if _TRACEBACK in (sys.argv if argv is None else argv):
            raise
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        note = f"this is a fault in the compiler; 'neura {_TRACEBACK} ...' shows where"
        print(NeuraError(f"neura crashed: {cause}", None, [note]), file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
