"""C on which clang's optimizer and an unoptimized native build would part ways."""

import pytest

from neura.driver import api
from neura.driver.check import check_program
from neura.execution.data import Input

SOURCES = {
    "a pragma is no leave to reassociate": """
    float kernel(const float *x) {
      float sum = 0;
      #pragma clang loop vectorize_width(4)
      for (int i = 0; i < 8; i++) sum += x[i];
      return sum;
    }""",
    "a variable that was never set is 0": """
    float kernel(float *x) {
      float last;
      for (int i = 0; i < 8; i++) { float own = x[i]; x[i] = last; last = own; }
      return last;
    }""",
}


@pytest.mark.parametrize("case", SOURCES)
def test_the_native_run_agrees(case, tmp_path):
    (source := tmp_path / "kernel.c").write_text(SOURCES[case])
    module = api.load(source)
    given = Input([{"type": "f32", "data": [1e8, 1, 1, 1, -1e8, 1, 1, 1]}])
    report = check_program(module, module.compile(unroll=1, effort="low").program, given)
    assert report.reference == "run natively"
