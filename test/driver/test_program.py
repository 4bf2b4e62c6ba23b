"""From mapped IR to instructions that run, in memory and in a folder."""

import json
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest
from helpers import buffer, transform
from samples import MAP, ORDER, POWERS_ARGS, POWERS_OF_3, powers

from neura.driver import api
from neura.driver.folder import MANIFEST
from neura.driver.program import load_program
from neura.support.errors import NeuraError
from neura.target.instructions.model import Register, Side
from neura.target.instructions.wiring import Wiring


def compiled(source, array=None, passes=MAP):
    return api.parse(source, array=array).run_passes(passes).generate().program


@pytest.fixture(scope="module")
def program():
    return compiled(powers())


def files_in(folder):
    return {
        p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()
    }


def test_dropping_a_needed_token_is_refused(program):
    assert program.simulate(POWERS_ARGS).args[0]["data"] == POWERS_OF_3
    with pytest.raises(NeuraError, match="the schedule breaks memory order"):
        compiled(powers().replace(ORDER, ""))


def test_corrupting_any_route_changes_the_result(program):
    config, tried = program.kernels["powers"].config, 0
    for n, instruction in enumerate(config.instructions):
        for k, source in enumerate(sources := instruction.action.sources):
            if isinstance(source, Register | Side):
                action = replace(
                    instruction.action, sources=(*sources[:k], Register(63), *sources[k + 1 :])
                )
                changed = list(config.instructions)
                changed[n] = replace(instruction, action=action)
                wiring = Wiring(replace(config, instructions=tuple(changed)), program.array)
                outcome = replace(program, kernels={"powers": wiring}).simulate(POWERS_ARGS)
                assert outcome.args[0]["data"] != POWERS_OF_3
                tried += 1
    assert tried >= 4


@pytest.mark.parametrize(
    "array",
    [
        "link_defaults: {latency: 3}",
        "per_cgra_defaults: {rows: 1, columns: 1}",
        "per_cgra_defaults: {base_topology: torus}",
        "per_cgra_defaults: {base_topology: king_mesh, rows: 2, columns: 2}",
        *(
            f"multi_cycle: {{strategy: {strategy}, latencies: {{mul: 3, load_indexed: 2}}}}"
            for strategy in ("exclusive", "inclusive", "distributed")
        ),
    ],
)
def test_other_arrays_give_the_same_result_from_their_folder(tmp_path, array):
    (spec := tmp_path / "array.yaml").write_text(array)
    compiled(powers(), spec).save(tmp_path / "out")
    assert load_program(tmp_path / "out").simulate(POWERS_ARGS).args[0]["data"] == POWERS_OF_3


def test_a_kernel_on_part_of_the_array_takes_its_own_file(tmp_path):
    compiled(powers(), passes=f"{MAP}='x-tiles=2 y-tiles=1'").save(tmp_path)
    assert "arrays/powers.yaml" in files_in(tmp_path)
    assert load_program(tmp_path).simulate(POWERS_ARGS).args[0]["data"] == POWERS_OF_3


def test_arguments_sizes_globals_and_special_functions_reach_a_function(tmp_path):
    source = """
    memref.global @table : memref<4xi64> = dense<[10, 20, 30, 40]>
    func.func @twice(%x: i64) -> i64 {
      %y = arith.addi %x, %x : i64
      return %y : i64
    }
    func.func @kernel(%m: memref<?xi8>) -> i64
        attributes {accelerator = "neura", dataflow_mode = "predicate"} {
      %n = "neura.grant_once"() <{constant_value = "%arg0.dim0"}> : () -> i64
      %x = neura.load_indexed [%n : i64] {lhs_value = @table, strides = array<i64: 8>} : i64
      %y = "neura.call"(%x) <{callee = @twice}> : (i64) -> i64
      neura.return_value %y : i64
      neura.yield
    }"""
    spec = tmp_path / "array.yaml"
    spec.write_text("tile_defaults: {fu_types: [grant, mem_indexed, return, call-twice]}")
    compiled(source, spec).save(tmp_path / "out")
    outcome = load_program(tmp_path / "out").simulate([buffer("i8", [0, 0])])
    assert (outcome.results, outcome.cycles) == ([60], 2 + 1 + 4)


def test_equal_kernels_share_a_configuration_and_names_stay_distinct():
    kernels = [("a/../b", "%a", 3), ("again", "%b", 3), ("A____B", "%b", 1)]
    program = compiled(powers(*kernels))
    assert list(program.kernels) == ["a____b", "A____B_1"]
    assert [arg["data"] for arg in program.simulate(POWERS_ARGS).args] == [POWERS_OF_3, [2] * 9]


def test_generate_code_gives_each_kernel_its_own_files(tmp_path):
    transform(
        powers(("p", "%a", 3), ("q", "%b", 2)), f"{MAP} --generate-code=output-dir={tmp_path}"
    )
    stems = "dfg-{}.dot", "dfg-{}.yaml", "instructions-{}.asm", "instructions-{}.yaml"
    assert set(files_in(tmp_path)) == {f"tmp-generated-{s.format(k)}" for s in stems for k in "pq"}


def test_code_needs_a_whole_mapping():
    with pytest.raises(NeuraError, match=r"(?s)code needs a mapping.*run --map-to-accelerator"):
        api.parse(powers()).generate()
    module = api.parse(powers()).run_passes(MAP)
    del next(op for op in module.ir.walk() if op.name == "neura.data_mov").attributes[
        "mapping_locs"
    ]
    with pytest.raises(NeuraError, match="the route must cover steps"):
        module.generate()


def test_a_folder_runs_without_its_mapped_ir(tmp_path, program):
    program.save(folder := tmp_path / "new" / "out")
    assert set(files_in(folder)) == {
        *("mapped.mlir", "host.mlir", "architecture.yaml", "report.html", MANIFEST),
        "sources.json",
        *("kernels/powers.yaml", "kernels/powers.asm"),
    }
    host = (folder / "host.mlir").read_text()
    assert "neura.launch @powers(%arg0)" in host and "neura.kernel" not in host
    (folder / "mapped.mlir").unlink()
    assert load_program(folder).simulate(POWERS_ARGS) == program.simulate(POWERS_ARGS)


def test_saving_again_removes_our_stale_kernels_and_nothing_else(tmp_path, program):
    compiled(powers(("old", "%a", 2))).save(tmp_path)
    for name in ("notes.txt", "kernels/mine.yaml"):
        (tmp_path / name).write_text("mine")
    manifest = json.loads((tmp_path / MANIFEST).read_text())
    (tmp_path / MANIFEST).write_text(
        json.dumps(manifest | {"files": [*manifest["files"], "notes.txt"]})
    )
    program.save(tmp_path)
    names = {path.name for path in (tmp_path / "kernels").iterdir()}
    assert names == {"mine.yaml", "powers.yaml", "powers.asm"}
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_file_that_is_not_ours_is_not_replaced(tmp_path, program):
    (tmp_path / "architecture.yaml").write_text("# mine")
    with pytest.raises(NeuraError, match="in the way, and 'neura compile' did not write it"):
        program.save(tmp_path)
    assert files_in(tmp_path) == {"architecture.yaml": b"# mine"}


@pytest.mark.parametrize("exists", [False, True])
def test_a_full_disk_leaves_the_earlier_output_whole(tmp_path, program, monkeypatch, exists):
    if exists:
        compiled(powers(("old", "%a", 2))).save(tmp_path / "out")
    before, write = files_in(tmp_path), Path.write_text

    def fail_late(path, *args, **options):
        if path.name == "report.html":
            raise OSError(28, "No space left on device")
        return write(path, *args, **options)

    monkeypatch.setattr(Path, "write_text", fail_late)
    with pytest.raises(NeuraError, match="cannot write the folder: No space left on device"):
        program.save(tmp_path / "out")
    assert files_in(tmp_path) == before and (tmp_path / "out").exists() == exists


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 3}, "has format 3, and this version reads formats up to 2"),
        ({"complete": False}, "the compile that wrote this folder did not finish"),
    ],
)
def test_folders_that_cannot_be_trusted(tmp_path, program, change, message):
    program.save(tmp_path)
    (tmp_path / MANIFEST).write_text(
        json.dumps(json.loads((tmp_path / MANIFEST).read_text()) | change)
    )
    with pytest.raises(NeuraError, match=message):
        load_program(tmp_path)


def test_corrupt_instructions_give_an_error_or_a_result_and_never_a_crash(tmp_path, program):
    program.save(tmp_path)
    path, random = tmp_path / "kernels" / "powers.yaml", Random(0)
    lines = path.read_text().splitlines()
    values = [line.partition(": ")[2] for line in lines] + ['"PHI"', '["f32"]', "-1", "[]", "99999"]
    refused = 0
    for _ in range(150):
        changed, k = list(lines), random.randrange(len(lines))
        changed[k] = f"{lines[k].partition(':')[0]}: {random.choice(values)}" * (
            random.random() < 0.8
        )
        path.write_text("\n".join(changed))
        try:
            load_program(tmp_path).simulate(POWERS_ARGS, max_cycles=1000)
        except NeuraError:
            refused += 1
    assert 50 < refused < 150
