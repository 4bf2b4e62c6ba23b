"""A run refuses memref and restrict arguments whose overlap would matter, and no others."""

import numpy as np
import pytest
from llvm_helpers import file

from neura.driver import api
from neura.support.errors import NeuraError

MEMREFS = """func.func @kernel(%a: memref<?xi32>, %b: memref<?xi32>) {
  %one = arith.constant 1 : i32
  affine.for %i = 0 to 8 {
    %v = affine.load %a[%i] : memref<?xi32>
    %w = arith.addi %v, %one : i32
    affine.store %w, %b[%i] : memref<?xi32>
  }
  return
}"""
POINTERS = "void kernel(int *%s a, int *%s b) { for (int i = 0; i < 8; i++) *b++ = *a++ + 1; }"


def runs(folder, text, suffix, cflags="", **options):
    module = api.load(file(folder, text, suffix), cflags=cflags)
    module.compile(**options).save(folder / "build")
    return module.interpret, api.load_compiled(folder / "build").simulate


@pytest.mark.parametrize(
    ("text", "suffix", "options"),
    [
        (MEMREFS, ".mlir", {}),
        (MEMREFS, ".mlir", {"optimize": False}),
        (POINTERS % ("restrict", "restrict"), ".c", {}),
        (POINTERS % ("restrict", ""), ".c", {"optimize": False}),
        (POINTERS % ("", "restrict"), ".c", {"cflags": "-O0"}),
    ],
    ids=["memrefs", "memrefs as written", "both restrict", "the first", "through memory"],
)
def test_only_overlap_that_matters_is_refused(tmp_path, text, suffix, options):
    data = np.arange(16, dtype=np.int32)
    for run in runs(tmp_path, text, suffix, **options):
        assert run(data, data[8:]).args[0].tolist() == [*range(8), *range(1, 9)]
        for args in ((data, data[7:]), (data[1:], data), (data, data)):
            with pytest.raises(NeuraError, match=r"overlap, which a (memref|restrict) argument"):
                run(*args)


def test_plain_pointers_may_overlap(tmp_path):
    data = np.zeros(9, np.int32)
    for run in runs(tmp_path, POINTERS % ("", ""), ".c"):
        assert run(data, data[1:]).args[0].tolist() == list(range(9))


def test_shared_reads_and_interleaved_writes_are_harmless(tmp_path):
    text = """void kernel(int *restrict even, int *restrict odd, int *restrict x, int *restrict y) {
      for (int i = 0; i < 4; i++) { even[2 * i] = x[i]; odd[2 * i] = y[3 - i]; }
    }"""
    out, data = np.zeros(8, np.int32), np.arange(4, dtype=np.int32)
    for run in runs(tmp_path, text, ".c"):
        assert run(out, out[1:], data, data).args[0].tolist() == [0, 3, 1, 2, 2, 1, 3, 0]


def test_another_argument_may_mark_the_end_of_a_restrict_range(tmp_path):
    text = (
        "long kernel(int *restrict p, int *end) { "
        "long n = end - p; while (p != end) *p++ += 2; return n; }"
    )
    data = np.zeros(6, np.int32)
    for run in runs(tmp_path, text, ".c"):
        outcome = run(data, data[4:])
        assert (outcome.results, outcome.args[0].tolist()) == ([4], [2, 2, 2, 2, 0, 0])


def test_the_error_names_the_arguments_and_the_byte(tmp_path):
    text = "void kernel(char *restrict to, char *from) { __builtin_memcpy(to, from, 100); }"
    data = np.zeros(150, np.int8)
    message = "to and from overlap, .*: byte 50 of their buffer is written through to and read"
    with pytest.raises(NeuraError, match=message):
        api.load(file(tmp_path, text, ".c")).interpret(data, data[50:])
