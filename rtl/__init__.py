"""The array as hardware, in Amaranth. Everything here needs the `rtl` extra."""

from importlib.util import find_spec

from ..support.errors import NeuraError

if not all(map(find_spec, ("amaranth", "pyosys", "ziglang"))):
    raise NeuraError(
        "generating, running or synthesizing hardware needs Amaranth, Yosys and zig",
        notes=["in the checkout, run: pip install '.[rtl]'"],
    )
