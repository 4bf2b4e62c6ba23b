"""Phrases that many messages share."""


def counted(count: int, noun: str) -> str:
    """`1 op` or `2 ops`."""
    return f"{count} {noun}{'s' * (count != 1)}"


def how_to_install(extra: str) -> str:
    """It names the checkout, since `neura` in a package index need not be this project."""
    return f"in Neura's checkout, run: pip install '.[{extra}]'"
