"""What `neura compile` and `neura simulate` say about where the cycles go."""

import io
import json
import re
from pathlib import Path

import numpy as np
import pytest

from neura.driver import api
from neura.driver.summary import summary_of
from neura.support.errors import NeuraError
from neura.tools.commands.profile_table import print_profile

STORED = Path(__file__).parent / "stored" / "format-1"
TWINS = """func.func @kernel(%a: memref<?xi32>, %b: memref<?xi32>, %n: index, %m: index) {
  affine.for %t = 0 to 3 {
    affine.for %i = 0 to %n {
      %x = affine.load %a[%i] : memref<?xi32>
      %y = arith.divsi %x, %x : i32
      affine.store %y, %a[%i] : memref<?xi32>
    }
    affine.for %i = 0 to %m {
      %x = affine.load %b[%i] : memref<?xi32>
      %y = arith.divsi %x, %x : i32
      affine.store %y, %b[%i] : memref<?xi32>
    }
  } {neura.host}
  %last = affine.load %a[7] : memref<?xi32>
  affine.store %last, %b[0] : memref<?xi32>
  return
}"""
GUARDED = """func.func @kernel(%a: memref<400xi32>, %b: memref<400xi32>) {
  %zero = arith.constant 0 : i32
  affine.for %i = 0 to 400 {
    %x = affine.load %a[%i] : memref<400xi32>
    %is = arith.cmpi ne, %x, %zero : i32
    scf.if %is {
      affine.store %x, %b[%i] : memref<400xi32>
    }
  }
  return
}"""
HISTOGRAM = """func.func @kernel(%a: memref<96xi32>, %bins: memref<8xi32>) {
  %one = arith.constant 1 : i32
  affine.for %i = 0 to 96 {
    %x = affine.load %a[%i] : memref<96xi32>
    %k = arith.index_cast %x : i32 to index
    %old = memref.load %bins[%k] : memref<8xi32>
    %new = arith.addi %old, %one : i32
    memref.store %new, %bins[%k] : memref<8xi32>
  }
  return
}"""


def ones(count):
    return np.ones(count, np.int32)


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    folder = tmp_path_factory.mktemp("twins") / "build"
    api.parse(TWINS).compile(unroll=1).save(folder)
    return folder


def test_the_parts_follow_the_timing_rule(twins):
    compiled = api.load_compiled(twins)
    short, long = (compiled.simulate(ones(50), ones(50), n, 9) for n in (8, 48))
    (wiring,) = compiled.program.kernels.values()
    assert [(k.source.line, k.launches) for k in long.profile.kernels] == [(3, 3), (8, 3)]
    assert long.profile.configuration == wiring.config.ii
    assert long.profile.host == short.profile.host > 6
    assert long.profile.array - short.profile.array == 3 * 40 * wiring.config.ii
    document = json.loads(compiled.program.simulate(json_args(48, 9)).to_json())
    assert sum(document["profile"][part] for part in long.profile.parts) == document["cycles"]
    assert document["profile"]["kernels"][1]["line"] == 8


def json_args(*sizes):
    return [*({"type": "i32", "data": [1] * 50} for _ in sizes), *sizes]


def test_firings_on_a_path_not_taken_are_not_useful():
    compiled = api.parse(GUARDED).compile(unroll=1)
    taken, skipped = (compiled.simulate(ones(400) * x, ones(400)).profile for x in (1, 0))
    assert taken.kernels[0].useful_firings == 3 * 400  # a load, a comparison and a store
    assert skipped.kernels[0].useful_firings == 2 * 400
    assert 0.6 < skipped.kernels[0].useful_share < 2 / 3


@pytest.mark.parametrize(
    ("a", "b", "line"),
    [(ones(8) * 0, ones(8), 5), (ones(8), ones(8) * 0, 10), (ones(4), ones(8), 14)],
    ids=["kernel", "its twin", "host"],
)
def test_a_trap_points_at_the_source(twins, a, b, line):
    with pytest.raises(NeuraError) as caught:
        api.load_compiled(twins).simulate(a, b, 4, 4)
    assert caught.value.location[:2] == ("<string>", line)
    assert any(".yaml:" in note for note in caught.value.notes) == (line != 14)


def test_an_edited_host_is_its_own_source_and_a_damaged_map_is_refused(twins, tmp_path):
    api.load_compiled(twins).save(tmp_path)
    (host := tmp_path / "host.mlir").write_text("// edited\n" + host.read_text())
    with pytest.raises(NeuraError, match=r"host\.mlir:\d+:\d+: error"):
        api.load_compiled(tmp_path).simulate(ones(4), ones(8), 4, 4)
    (tmp_path / "sources.json").write_text("[]")
    with pytest.raises(NeuraError, match="not the source map"):
        api.load_compiled(tmp_path)


def test_a_folder_with_no_source_lines_has_a_profile():
    outcome = api.load_compiled(STORED).simulate(ones(512), ones(512))
    assert [(kernel.source, kernel.launches) for kernel in outcome.profile.kernels] == [(None, 1)]


def test_the_table(twins):
    outcome, stream = api.load_compiled(twins).simulate(ones(8), ones(8), 8, 8), io.StringIO()
    print_profile(outcome.profile, outcome.cycles, stream)
    assert re.search(rf"total +{outcome.cycles} +100%", stream.getvalue())
    assert re.search(r"<string>:8 +3 ", stream.getvalue())


@pytest.mark.parametrize("source", [GUARDED, HISTOGRAM], ids=["guarded", "histogram"])
@pytest.mark.parametrize("factor", [1, 4])
def test_cycles_a_source_iteration_are_the_ii_over_the_copies(source, factor):
    text = "\n".join(summary_of(api.parse(source).compile(unroll=factor).program))
    ((ii, pace),) = re.findall(r"II (\d+) \(([\d.]+) cycles? a source iteration\)", text)
    assert float(pace) == int(ii) / factor


def test_a_loop_on_the_host_is_named_with_its_reason():
    varying = TWINS.replace("0 to %m", "0 to affine_map<(d) -> (d)>(%t)")
    lines = summary_of(api.parse(varying).compile(unroll=1).program)
    reason = "a bound of the loop at line 8 changes from one of its trips to the next"
    assert [line for line in lines if line.startswith("host")] == [f"host loop (line 2): {reason}"]
