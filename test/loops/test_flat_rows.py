"""Rows of a run-time length, as clang leaves `a[i * n + j]`, are jammed like any others."""

import pytest
from helpers import assert_same_outcome, buffer, run
from llvm_helpers import file

from neura.driver import api
from neura.driver.summary import summary_of

NESTS = {
    "relaxation": """for (int i = 1; i < n - 1; i++) for (int j = 1; j < n - 1; j++)
      a[i * n + j] = (a[(i - 1) * n + j] + a[(i + 1) * n + j] + a[i * n + j - 1]) * 0.3f;""",
    "elimination": """for (int k = 0; k < n; k++) for (int i = k + 1; i < n; i++) {
      a[i * n + k] /= a[k * n + k];
      for (int j = k + 1; j < n; j++) a[i * n + j] -= a[i * n + k] * a[k * n + j]; }""",
}


@pytest.mark.parametrize("name", NESTS)
def test_rows_are_jammed_and_exact(tmp_path, name):
    source = file(tmp_path, f"void kernel(int n, float *a) {{ {NESTS[name]} }}", ".c")
    program = api.load(source, array="ideal4x4").compile(effort="low").program
    assert any("jammed by" in line for line in summary_of(program))
    for n in (-5, 0, 2, 3, 4, 7, 11):
        args = [n, buffer("f32", [1 + k * k % 17 / 3 for k in range(121)])]
        assert_same_outcome(program.simulate(args), run(source, args))
