"""The array as hardware, in Amaranth. Everything here needs the `rtl` extra."""

from importlib.util import find_spec

from ..support.errors import NeuraError
from ..support.wording import how_to_install

if not all(map(find_spec, ("amaranth", "pyosys", "ziglang"))):
    raise NeuraError(
        "generating, running or synthesizing hardware needs Amaranth, Yosys and zig",
        notes=[how_to_install("rtl")],
    )
