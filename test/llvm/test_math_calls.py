"""Math functions as C programs call them, from the source to the simulator."""

import math
from pathlib import Path

import pytest
from helpers import assert_same_outcome, buffer, run

from neura.driver import api
from neura.support.errors import NeuraError

inf, nan = math.inf, math.nan


def computed(folder: Path, type: str, body: str, xs: list, count: int, cflags: str = "") -> list:
    """The `count` values `y` that `body` gives for each `x`, simulated and interpreted alike."""
    (source := folder / "k.c").write_text(f"""
    #define _GNU_SOURCE
    #include <math.h>
    void kernel(const {type} *restrict in, {type} *restrict out, int n) {{
      for (int i = 0; i < n; i++) {{
        {type} x = in[i], *y = out + {count} * i;
        {body}
      }}
    }}""")
    held = {"float": "f32", "double": "f64"}[type]
    args = [buffer(held, xs), buffer(held, [0.0] * count * len(xs)), len(xs)]
    outcome = api.load(source, cflags=cflags).compile().program.simulate(args)
    assert_same_outcome(outcome, run(source, args))
    data = outcome.args[1]["data"]
    return [data[k : k + count] for k in range(0, len(data), count)]


def test_a_whole_power_survives_truncation(tmp_path: Path) -> None:
    got = computed(tmp_path, "double", "y[0] = (int)pow(x, i);", [3, 5, 10, 7, 5, 10], 1)
    assert got == [[1], [5], [100], [343], [625], [100000]]


@pytest.mark.parametrize("body", ["fabs(x) < 1e6 ? 2 * sin(x) : 5", "x > 1e6 ? 5 : cos(x) - 1"])
def test_an_angle_that_the_source_avoids_does_not_stop_the_run(tmp_path: Path, body: str) -> None:
    assert computed(tmp_path, "double", f"y[0] = {body};", [1e22, 0.0], 1) == [[5], [0]]


def test_an_angle_that_a_select_keeps_stops_the_run(tmp_path: Path) -> None:
    with pytest.raises(NeuraError, match=r"k\.c:7:\d+: error: .*'sin' takes angles up to 2\^47"):
        computed(tmp_path, "double", "y[0] = x > 1 ? sin(x) : 0;", [0.5, 1e22], 1)


def test_a_remainder_of_a_large_quotient(tmp_path: Path) -> None:
    xs = [1e17, -1e300, 7.5]
    got = computed(tmp_path, "double", "y[0] = fmod(x, 3);", xs, 1)
    assert got == [[math.fmod(x, 3)] for x in xs]


@pytest.mark.parametrize("cflags", ["", "-fno-builtin"])
@pytest.mark.parametrize(("type", "f"), [("float", "f"), ("double", "")])
def test_functions_with_two_results(tmp_path: Path, type: str, f: str, cflags: str) -> None:
    xs = [0.0, -0.0, -3.0, 10.75, -0.375, 2.0**-140, inf, -inf, nan]
    body = f"int e; y[0] = frexp{f}(x, &e); y[1] = e; y[2] = modf{f}(x, y + 3);"
    got = computed(tmp_path, type, body, xs, 4, cflags)
    wanted = [[*map(float, math.frexp(x)), *math.modf(x)] for x in xs]
    assert repr(got) == repr(wanted)


@pytest.mark.parametrize("cflags", ["", "-fno-builtin"])
def test_sincos(tmp_path: Path, cflags: str) -> None:
    got = computed(tmp_path, "float", "sincosf(x, y, y + 1);", [0.0, 2.0], 2, cflags)
    assert got == [[0, 1], pytest.approx([math.sin(2), math.cos(2)], rel=2**-23)]


def test_classes_and_exponents(tmp_path: Path) -> None:
    xs = [nan, -inf, 0.0, 5e-324, -10.0]
    got = computed(tmp_path, "double", "y[0] = fpclassify(x); y[1] = ilogb(x);", xs, 2)
    assert got == [[0, -(2**31)], [1, 2**31 - 1], [2, -(2**31)], [3, -1074], [4, 3]]
