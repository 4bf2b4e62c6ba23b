"""A kernel with no trips returns each result's own init, though their next values are equal."""

import pytest

from neura.driver import api

SOURCE = """func.func @f(%n: index, %p: i32, %q: i32, %s: i32) -> (TYPES) {
  %r:3 = affine.for %i = 0 to %n iter_args(%a = %p, %b = %q, %c = %s) -> (i32, i32, i32) {
    %sum = arith.addi %a, %b : i32
    %next = arith.muli %sum, %c : i32
    affine.yield %next, %next, %next : i32, i32, i32
  }
  return RESULTS : TYPES
}"""


@pytest.mark.parametrize("limits", ["{}", "{results: 1}"], ids=["returned", "spilled"])
@pytest.mark.parametrize("used", [[1], [2, 1], [0, 1, 2]], ids=str)
def test_each_result_keeps_its_init(tmp_path, limits, used):
    array = tmp_path / "array.yaml"
    array.write_text(f"per_cgra_defaults: {{rows: 4, columns: 4, instruction: {limits}}}")
    source = SOURCE.replace("TYPES", ", ".join(["i32"] * len(used)))
    source = source.replace("RESULTS", ", ".join(f"%r#{k}" for k in used))
    program = api.parse(source, array=array).compile(effort="low", unroll=1).program
    for trips in (0, 2):
        args = [trips, 3, 5, 7]
        assert program.simulate(args).results == api.parse(source).interpret(*args).results
