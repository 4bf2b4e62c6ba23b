"""What sweeps and searches find, and how they show it."""

import csv
import json
import random
import re
import sys
from itertools import combinations, product
from pathlib import Path
from statistics import mean
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import buffer, source_of
from samples import DOT

from neura.driver import api, explore
from neura.driver.explore import Point, Results, Space, Trial
from neura.driver.explore.front import hypervolume
from neura.driver.explore.labels import LETTER, LINE, Box
from neura.driver.explore.optimizer import Optimizer
from neura.driver.explore.point import Measurement
from neura.driver.explore.space import Design
from neura.driver.explore.trimming import trims
from neura.support.errors import NeuraError
from neura.target.architecture import load_array
from neura.target.array import uniform_array
from neura.target.ops import parse_opcode
from neura.tools.cli import main

X, Y = np.arange(24, dtype=np.int32), np.full(24, 2, dtype=np.int32)
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def dot():
    return explore.workload("dot", api.parse(DOT), X, Y)


def table(path):
    return list(csv.DictReader(Path(path).read_text().splitlines(keepends=True)))


def made_up(costs, kernel="k", name=str):
    """Results for pairs of tiles and cycles."""
    trials = []
    for k, (tiles, cycles) in enumerate(costs, 1):
        (design,) = Space(size=[f"{tiles}x1"]).designs()
        found = Measurement("ok" if cycles else "failed", cycles)
        design = Design({"base": name(k)}, design.array)
        trials.append(Trial(k, design, [Point(kernel, 1, found, None)]))
    return Results(trials, "tiles")


def test_a_row_has_the_figures_of_a_compile_for_its_file(tmp_path, dot):
    space = Space(["banked4x4"], {"banks": [1, 4], "capacity": [1024]}, size=["2x2"])
    explore.sweep([dot._replace(runs=3)], space, tmp_path)
    for point, total in zip(*map(table, sorted(tmp_path.glob("*.csv"))[::-1]), strict=True):
        file = tmp_path / total["file"]
        outcome = api.parse(DOT, array=file).compile().simulate(X, Y)
        assert load_array(file).memory.banks == int(point["banks"])
        assert int(point["cycles"]) == outcome.cycles == int(total["cycles"]) / 3
        assert {
            k: int(point[f"cycles_{k}"]) for k in outcome.profile.parts
        } == outcome.profile.parts
        assert float(point["energy"]) == pytest.approx(outcome.profile.energy.total, abs=0.01)
        assert float(total["energy"]) == pytest.approx(3 * float(point["energy"]), abs=0.01)
        assert int(point["area"]) == round(api.area(file, method="table").total)


def test_an_array_that_does_not_help_says_why():
    long = api.parse(DOT.replace("24", "512"))
    space = Space(["banked4x4"], {"banks": [1, 4]}, size=["2x2", "3x3"])
    _, banked, larger, _ = explore.sweep([explore.workload("dot", long)], space).array_rows()
    assert larger["beaten_by"] == banked["array"] and not larger["pareto_area"]
    assert re.fullmatch(
        r"dot: array 9.*\(line \d\) has II .* (9.|100)% of the banks", larger["limit"]
    )
    narrow = Space([], {"bus_bits": [8]}, size=["2x2"])
    (row,) = explore.sweep([explore.workload("dot", api.parse(DOT))], narrow).point_rows()
    assert re.search(r"configuration \d+%: loading .* over a bus of 8 bits", row["limit"])


def test_each_kernel_has_its_own_function_input_and_options(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("k.mlir").write_text(
        DOT.replace("kernel", "f") + DOT.replace("kernel", "g").replace("24", "8")
    )
    Path("in.json").write_text(json.dumps({"args": [buffer("i32", range(8))] * 2}))
    Path("k.yaml").write_text(
        "- {source: k.mlir, function: g, input: in.json}\n"
        "- {source: k.mlir, function: f, name: plain, optimize: false}\n"
    )
    flags = "k.mlir --function f --kernels k.yaml --unroll 2 --array plain4x4 --jobs 1 -o out"
    assert main(["explore", *flags.split()]) == 0
    rows = table("out/results.csv")
    assert [row["kernel"] for row in rows] == ["k:f", "k:g", "plain"]
    for row, function, size in zip(rows, "fgf", (24, 8, 24), strict=True):
        module = api.load("k.mlir", array="plain4x4", function=function)
        compiled = module.compile(unroll=2, optimize=row["kernel"] != "plain")
        assert int(row["cycles"]) == compiled.simulate(X[:size].copy(), Y[:size].copy()).cycles
    assert f"{sum(int(row['cycles']) for row in rows):,}" in capsys.readouterr().out


def test_points_are_kept_for_their_options_and_priced_anew(tmp_path, dot):
    space = Space(size=["1x1"])
    (first,) = explore.sweep([dot], space, tmp_path).trials
    (point,) = (tmp_path / "points").glob("*.json")
    kept = json.loads(point.read_text())
    point.write_text(json.dumps({**kept, "cycles": 7}))
    (tmp_path / "e.yaml").write_text(
        "source: ours\nother_op: 1\n"
        "per_bit: {link: 0, register_read: 0, register_write: 0, bank: 0, control_memory: 0}"
    )
    (again,) = explore.sweep([dot], space, tmp_path, energy_table=tmp_path / "e.yaml").trials
    assert (again.cycles, again.energy) == (7, sum(kept["counts"]["firings"].values()))
    seeded = explore.workload("dot", api.parse(DOT), X, Y, seed=1)
    assert explore.sweep([seeded], space, tmp_path).trials[0].cycles != 7
    for damage in {"cycles": "7"}, {"counts": {"firings": {"NONE": 1}}}, {"units": 3}:
        point.write_text(json.dumps({**kept, "cycles": 7, **damage}))
        assert explore.sweep([dot], space, tmp_path).trials[0].cycles == first.cycles


def test_a_carriage_return_starts_no_row(tmp_path):
    made_up([(4, 90)], "a\r=1").save(tmp_path)
    assert [row["kernel"] for row in table(tmp_path / "results.csv")] == ["a\n=1"]


def test_the_front_and_users_text(tmp_path):
    name = "=1+<b>"
    results = made_up([(4, 90), (4, 100), (9, 90), (16, 40), (16, 40), (25, None)], name)
    assert [trial.number for trial in results.front] == [1, 4, 5]
    assert [row["beaten_by"] for row in results.array_rows()] == [None, 1, 1, None, None, None]
    results.save(tmp_path)
    assert table(tmp_path / "results.csv")[0]["kernel"] == f"'{name}"
    assert (
        f"{name} (1 of 6 failed)" in ElementTree.parse(tmp_path / "pareto.svg").getroot().itertext()
    )
    assert hypervolume([(1, 3), (2, 1), (2, 2), (5, 0)], (4, 4)) == 1 + 2 * 3


@pytest.mark.parametrize("name", ["n{}".format, "a name that is too long for a label {}".format])
def test_crowded_points_are_all_labelled_and_no_labels_overlap(name):
    costs = [(1, 100_000), *((30, 500 + k) for k in range(8)), (31, 499), (2, 900), (2, 900)]
    svg = ElementTree.fromstring(made_up(costs, name=name).to_svg())
    shown = [text.text for text in svg.iter(f"{SVG}text")]
    assert "cycles, thousands, log scale" in shown
    assert {name(k + 1) for k in range(len(costs))} <= {p for t in shown for p in t.split(" / ")}
    boxes = []
    for label in svg.iterfind(f".//{SVG}text[@class='label']"):
        x, y, half = float(label.get("x")), float(label.get("y")), len(label.text) * LETTER / 2
        boxes.append(Box(x - half, y - LINE + 1, x + half, y))
    assert len(boxes) == len(costs) - 1
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_the_optimizer_beats_chance_and_proposes_each_choice_once():
    pytest.importorskip("optuna")
    values = [5, 1, 3, 2, 4]
    space = Space(keys={"banks": values, "ctrl_mem_items": values, "num_registers": values})

    def figures(choice):
        """The first key trades cost for cycles, the second only costs, and the third can fail."""
        useful, idle, risky = (values[k] for k in choice[1:])
        return None if risky == 1 else (useful + 2 * idle, 60 / useful + 5 * risky)

    def volume(choices):
        return hypervolume(filter(None, map(figures, choices)), (8, 75))

    every, found = [*space.choices()], []
    for seed in range(3):
        optimizer, tried = Optimizer(space, seed), []
        while choice := optimizer.propose():
            optimizer.tell(choice, figures(choice))
            tried.append(choice)
        assert sorted(tried) == every
        found.append(volume(tried[:30]))
    chance = mean(volume(random.Random(seed).sample(every, 30)) for seed in range(100))
    assert volume(every) - mean(found) < (volume(every) - chance) / 2


def test_each_trim_still_holds_the_mapping_that_it_was_made_for(dot):
    array = load_array("ideal4x4")
    found = explore.sweep([dot._replace(options={"unroll": 1})], Space([array])).trials[0]
    used = found.points[0].measurement
    trimmed = trims(array, used.units, used.links)
    mapped = api.parse(DOT, array=array).compile(unroll=1).mappings
    for mapping, small in product(mapped.values(), trimmed.values()):
        ends = {(link.source, link.target) for link in small.links}
        hops = (hop for route in mapping.routes for hop in route.hops if hop.register is None)
        assert {array.links[hop[0]][1:3] for hop in hops} <= ends
        for op in mapping.ops:
            assert mapping.tile_of(op) in small.tiles_for(parse_opcode(op.opcode)[0].name)
    least = trimmed["units by tile and links"]
    assert len(least.links) == len(used.links) < 24 and len(least.tiles) < 16
    assert not least.supports("div")


@pytest.mark.parametrize("kernel", ["relu", "axpy"])
def test_a_trim_keeps_what_the_compiler_needs_on_its_way(kernel):
    workloads = [explore.workload(kernel, api.load(source_of(kernel)))]
    (whole,) = explore.sweep(workloads, Space(["banked4x4"], size=["3x2"])).trials
    used = whole.points[0].measurement
    least = trims(whole.array, used.units, used.links)["units by tile and links"]
    (trimmed,) = explore.sweep(workloads, Space([least])).trials
    assert trimmed.is_ok and trimmed.cycles < 1.2 * whole.cycles


def test_a_search_trims_and_is_the_same_with_any_workers(tmp_path, dot):
    pytest.importorskip("optuna")
    space = Space([], {"ctrl_mem_items": [1, 4, 8]}, size=["2x2", "3x2"], registers=[8, 16])
    results = explore.search([dot], space, 9, tmp_path / "here")
    assert len({trial.design.text for trial in results.trials}) == len(results.trials) == 9
    best = results.front[0]
    (parent,) = (
        trial
        for trial in results.trials
        if trial.design.settings == best.design.settings and not trial.design.trim
    )
    assert best.area.total < 0.9 * parent.area.total and not best.array.supports("div")
    assert any("links" in trial.design.trim for trial in results.trials)
    outcome = api.parse(DOT, array=tmp_path / "here" / best.design.file).compile().simulate(X, Y)
    assert (outcome.results, outcome.cycles) == ([X @ Y], best.cycles)
    explore.search([dot], space, 9, tmp_path / "there", jobs=2)
    for name in "results.csv", "arrays.csv", "pareto.svg":
        assert (tmp_path / "here" / name).read_bytes() == (tmp_path / "there" / name).read_bytes()


def test_a_search_passes_over_equal_and_invalid_arrays_and_ends_with_its_space(dot):
    pytest.importorskip("optuna")
    keys = {
        "per_cgra_defaults": [{"rows": 1, "columns": 2}, {"rows": 1, "columns": 1}],
        "tile_overrides": [[], [{"tile_x": 1, "tile_y": 0, "num_registers": 8}]],
    }
    space = Space([uniform_array()], keys, memory_tiles=["all", 2])
    assert len(explore.search([dot], space, 50, trim=False, against="energy").trials) == 3


def test_a_search_names_its_extra(monkeypatch, dot):
    monkeypatch.setitem(sys.modules, "optuna", None)
    with pytest.raises(NeuraError, match=r"pip install '\.\[search\]'"):
        explore.search([dot], Space(), 1)
