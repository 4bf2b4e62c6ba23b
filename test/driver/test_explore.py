"""Sweeps: resuming, and workers that die."""

import csv
import json
import multiprocessing
import subprocess
import sys

import pytest
from helpers import buffer
from samples import DOT

from neura.driver import api, explore
from neura.driver.explore import Space, workers
from neura.driver.explore.point import workload_on
from neura.execution.data import Input
from neura.support.errors import NeuraError
from neura.tools.cli import main

ARGS = [buffer("i32", range(24)), buffer("i32", [2] * 24)]
SPACE = Space(size=["1x1", "2x1"], memory_tiles=["all", "0"])
STATUSES = ["ok", "failed", "ok", "failed"]


@pytest.fixture(scope="module")
def workloads():
    return [workload_on("dot", api.parse(DOT), Input(ARGS), 1, {})]


def table(folder):
    return list(csv.DictReader((folder / "results.csv").read_text().splitlines()))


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
    released = (
        "kernel,size,topology,registers,memory_tiles,units,tiles,pareto,status,cycles,ii,error"
    )
    assert [*rows[0]][:12] == released.split(",")
    assert [*rows[0].values()][:7] == ["dot", "1x1", "mesh", "64", "all", "base", "1"]


def test_a_killed_local_worker_loses_no_point(tmp_path, workloads):
    before = set(multiprocessing.active_children())

    def kill_the_worker(done, total):
        for worker in set(multiprocessing.active_children()) - before if done == 1 else ():
            worker.kill()

    results = explore.sweep(workloads, SPACE, tmp_path, jobs=1, progress=kill_the_worker)
    assert [row["status"] for row in results.point_rows()] == STATUSES


def test_a_table_that_is_not_ours_is_not_replaced(tmp_path, workloads):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(NeuraError, match="'neura explore' did not write it"):
        explore.sweep(workloads, SPACE, tmp_path)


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
            explore.sweep(
                workloads, SPACE, tmp_path, scheduler=address, progress=replace_the_worker
            )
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
        explore.sweep(workloads, SPACE, tmp_path, scheduler=address)
    assert not (tmp_path / "results.csv").exists()
