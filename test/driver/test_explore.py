"""Sweeps: their arrays, their files, resuming, and workers that die."""

import csv
import json
import multiprocessing
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from helpers import buffer
from samples import DOT

from neura.driver import api
from neura.driver.explore import sweep, workers
from neura.driver.explore.point import Measurement
from neura.driver.explore.results import Row, pareto_front, to_csv, to_svg
from neura.driver.explore.space import Design, Space
from neura.support.errors import NeuraError
from neura.tools.cli import main

ARGS = [buffer("i32", range(24)), buffer("i32", [2] * 24)]
SPACE = Space(sizes=["1x1", "2x1"], memory_tiles=["all", "0"])
STATUSES = ["ok", "failed", "ok", "failed"]


@pytest.fixture(scope="module")
def workloads():
    return [sweep.workload("dot", api.parse(DOT), ARGS)]


def table(folder):
    return list(csv.DictReader((folder / "results.csv").read_text().splitlines()))


def test_the_parameters_shape_the_array():
    space = Space(["3x2"], ["king_mesh"], [8], ["left", "edge", "3"], ["no-div+call-exp"])
    left, edge, three = space.arrays().values()
    assert [sorted(a.tiles_for("load")) for a in (left, edge, three)] == [
        [0, 3],
        [0, 1, 2, 3],
        [0, 1, 3],
    ]
    assert left.supports("exp") and not left.supports("div")
    assert len(left.links) == 22 and {tile.registers for tile in left.tiles} == {8}


@pytest.mark.parametrize(
    ("space", "message"),
    [
        (Space(sizes=["4"]), "a size is COLUMNSxROWS with 1 to 4096 tiles, not '4'"),
        (Space(topologies=["tours"]), "unknown topology 'tours'\nnote: did you mean 'torus'"),
        (Space(units=["no-dvi"]), "unknown unit 'dvi'"),
        (Space(registers=[0]), "registers, not 0"),
        (Space(registers=range(1, 9999)), "a sweep tries 1 to 10000 arrays, not 29994"),
    ],
)
def test_bad_parameters(space, message):
    with pytest.raises(NeuraError, match=message):
        space.arrays()


def test_the_pareto_front_and_users_text():
    design, name = Design("2x2", "mesh", 8, "all", "base"), "=1+<b>"
    costs = [(4, 90), (4, 100), (9, 90), (16, 40), (16, 40), (25, None)]
    rows = [Row(name, design, tiles, Measurement("ok", cycles)) for tiles, cycles in costs]
    assert pareto_front(rows) == [rows[0], rows[3], rows[4]]
    assert to_csv(rows).splitlines()[1] == "'=1+<b>,2x2,mesh,8,all,base,4,1,ok,90,,"
    assert f"{name} (1 of 6 failed)" in ElementTree.fromstring(to_svg(rows)).itertext()


def test_the_command_records_failures_and_resumes_after_a_kill(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "dot.mlir").write_text(DOT)
    (tmp_path / "in.json").write_text(json.dumps({"args": ARGS}))
    line = "explore dot.mlir --input in.json --size 1x1,2x1 --memory-tiles all,0 --jobs 1 -o out"
    command = [sys.executable, "-m", "neura.tools.cli", *line.split()]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as first:
        assert "1/4 points\n" in first.stderr
        first.kill()
        first.stderr.read()  # ends when the worker, which shares the pipe, has gone too
    kept = {path: path.stat().st_mtime_ns for path in (tmp_path / "out/points").glob("*.json")}
    assert kept and main(line.split()) == 0
    assert capsys.readouterr().err.startswith(f"{len(kept)}/4 points")
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
    rows = table(tmp_path / "out")
    assert [row["status"] for row in rows] == STATUSES
    assert "no tile can run" in rows[1]["error"]
    assert int(rows[0]["cycles"]) > int(rows[2]["cycles"])
    assert [row["pareto"] for row in rows] == ["1", "0", "1", "0"]


def test_a_killed_local_worker_loses_no_point(tmp_path, workloads):
    before = set(multiprocessing.active_children())

    def kill_the_worker(done, total):
        for worker in set(multiprocessing.active_children()) - before if done == 1 else ():
            worker.kill()

    rows = sweep.sweep(workloads, SPACE, tmp_path, jobs=1, progress=kill_the_worker)
    assert [row.measurement.status for row in rows] == STATUSES


def test_a_table_that_is_not_ours_is_not_replaced(tmp_path, workloads):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(NeuraError, match="'neura explore' did not write it"):
        sweep.sweep(workloads, SPACE, tmp_path)


def test_a_cluster_finishes_when_a_worker_is_killed_midway(tmp_path, workloads):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=0, processes=False, **local) as cluster:
        address = cluster.scheduler_address
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--nthreads=1"]
        command += [
            "--no-nanny",
            "--no-dashboard",
            "--host=127.0.0.1",
            "--dashboard-address=127.0.0.1:0",
        ]
        command += [f"--local-directory={tmp_path}"]
        started = [subprocess.Popen(command, stderr=subprocess.DEVNULL)]

        def replace_the_worker(done, total):
            if done == 1:
                started[0].kill()
                started.append(subprocess.Popen(command, stderr=subprocess.DEVNULL))

        try:
            sweep.sweep(workloads, SPACE, tmp_path, scheduler=address, progress=replace_the_worker)
        finally:
            for worker in started:
                worker.kill()
                worker.wait()
    assert len(started) == 2
    assert [row["status"] for row in table(tmp_path)] == STATUSES


@pytest.fixture
def scheduler(tmp_path):
    """A Dask scheduler with no workers in a process of its own, and its address."""
    pytest.importorskip("distributed")
    script = """
import asyncio, distributed
async def serve():
    async with distributed.Scheduler(
        host="127.0.0.1", port=0, dashboard=False, dashboard_address="127.0.0.1:0"
    ) as scheduler:
        print(scheduler.address, flush=True)
        await scheduler.finished()
asyncio.run(serve())
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, **pipes) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


def test_a_cluster_with_no_workers_is_reported(tmp_path, scheduler, capsys):
    (tmp_path / "dot.mlir").write_text(DOT)
    line = f"explore {tmp_path}/dot.mlir -o {tmp_path}/out --worker-timeout 1 --scheduler"
    assert main([*line.split(), scheduler[1]]) == 1
    error = f"error: the cluster at '{scheduler[1]}' has had no workers for 1 s\n"
    assert error in capsys.readouterr().err


def test_a_scheduler_that_dies_is_reported(tmp_path, workloads, scheduler, monkeypatch):
    process, address = scheduler
    count = workers._worker_count
    monkeypatch.setattr(workers, "_worker_count", lambda *args: process.kill() or count(*args))
    with pytest.raises(NeuraError, match=f"lost the connection to the scheduler '{address}'"):
        sweep.sweep(workloads, SPACE, tmp_path, scheduler=address)
    assert not (tmp_path / "results.csv").exists()


def test_kernels_get_the_shortest_names_that_tell_them_apart():
    for paths, names in {
        "a/x.c a/y.c": "x y",
        "a/x.c b/x.c": "a b",
        "x.c x.ll": "x.c x.ll",
    }.items():
        assert sweep.kernel_names([*map(Path, paths.split())]) == names.split()
