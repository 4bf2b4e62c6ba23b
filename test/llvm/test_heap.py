"""`malloc` and `free` run on the host, and the loops over their buffers on the array."""

import pytest
from helpers import assert_same_outcome, buffer
from llvm_helpers import count, file

from neura.driver import api
from neura.execution.interpreter import interpret
from neura.support.errors import NeuraError

BODIES = {
    "scratch": """int *t = malloc(n * sizeof *t);
      if (!t) return -1;
      for (int i = 0; i < n; i++) t[i] = a[i] * 3;
      for (int i = 0; i < n; i++) a[i] -= t[n - 1 - i];
      free(t); return 0;""",
    "a buffer for each step": """int *old = 0;
      for (int step = 0; step < n; step++) {
        int *now = calloc(n + 1, sizeof *now);
        for (int i = 0; i < n; i++) now[i + 1] = (old ? old : a)[i] + step;
        free(old); old = now;
      }
      int last = old ? old[n] + old[0] : 0; free(old); return last;""",
    "no loop": """int *volatile t = calloc(8, sizeof(int));
      t[n] = a[1]; int sum = t[1] + t[6]; if (n) free(t); return sum;""",
    "rows": """int **rows = malloc(n * sizeof *rows), sum = 0;
      for (int i = 0; i < n; i++) rows[i] = calloc(4, sizeof(int));
      for (int i = 0; i < n; i++) rows[i][a[i] & 3] = i;
      for (int i = 0; i < n; i++) { sum += rows[i][1]; free(rows[i]); }
      free(rows); return sum;""",
}
DATA = buffer("i32", [5, 1, -3, 9, 2, 13])


def source_of(folder, body):
    text = f"#include <stdlib.h>\nint kernel(int n, int *a) {{ {body} }}"
    return api.load(file(folder, text, ".c"))


@pytest.mark.parametrize("level", [0, 2])
@pytest.mark.parametrize("name", BODIES)
def test_the_host_allocates(tmp_path, name, level):
    source = source_of(tmp_path, BODIES[name])
    source.compile(optimize=bool(level), effort="low").save(tmp_path / "build")
    program = api.load_compiled(tmp_path / "build").program
    assert count(program.host, "neura.malloc") and count(program.host, "neura.launch")
    for n in (0, 1, 6):
        assert_same_outcome(program.simulate([n, DATA]), interpret(source.ir, [n, DATA]))


def test_too_much_stops_the_run(tmp_path):
    program = source_of(tmp_path, BODIES["scratch"]).compile(effort="low").program
    with pytest.raises(NeuraError, match=r"k.c:2:.*a malloc"):
        program.simulate([2**30, DATA])


def test_a_kernel_cannot_allocate(tmp_path):
    with pytest.raises(NeuraError, match=r"k.c:2:.*only host code can"):
        source_of(tmp_path, BODIES["scratch"]).run_passes(
            "--assign-accelerator --lower-llvm-to-neura"
        )
