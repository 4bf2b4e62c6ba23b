"""The version of the installed package."""

from functools import cache


@cache
def version() -> str:
    from importlib import metadata

    try:
        return metadata.version("neura")
    except metadata.PackageNotFoundError:  # run from a checkout that is not installed
        return "unknown"
