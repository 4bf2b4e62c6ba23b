"""Runs a sweep's jobs on the local cores or on a Dask cluster. A lost worker loses no job."""

from __future__ import annotations

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection
from threading import Thread
from typing import Any

from neura.driver.explore.point import Job, Measurement, measure
from neura.support.errors import NeuraError

_CONNECT_SECONDS = 10


def _crash(error: BaseException) -> Measurement:
    return Measurement("crashed", error=f"{type(error).__name__}: {error}")


def _start_worker(lifeline: Connection) -> None:
    """Makes the worker end when its parent lets go of the lifeline, or is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def follow_parent() -> None:
        lifeline.poll(None)
        os._exit(1)

    Thread(target=follow_parent, daemon=True).start()


def run_locally(jobs: Sequence[Job], workers: int | None) -> Iterator[tuple[Job, Measurement]]:
    """Gives each job with its measurement, as they finish."""
    waiting = deque(jobs)
    while waiting:
        lost: list[Job] = []
        yield from _until_broken(waiting, workers or os.cpu_count() or 1, lost)
        for job in lost:  # alone, so that a job that kills its worker takes no other with it
            again: list[Job] = []
            yield from _until_broken(deque([job]), 1, again)
            if again:
                yield job, Measurement("crashed", error="the worker died twice on this point")


def _until_broken(
    waiting: deque[Job], workers: int, lost: list[Job]
) -> Iterator[tuple[Job, Measurement]]:
    """Takes jobs from `waiting` until a worker dies, and leaves those then running in `lost`."""
    running: dict[Future[Measurement], Job] = {}
    spawn = multiprocessing.get_context("spawn")
    lifeline, held = spawn.Pipe(duplex=False)
    pool = ProcessPoolExecutor(workers, spawn, _start_worker, (lifeline,))
    try:
        while waiting or running:
            while waiting and len(running) < workers:
                running[pool.submit(measure, waiting[0])] = waiting[0]
                waiting.popleft()
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                if isinstance(error := future.exception(), BrokenProcessPool):
                    raise error
                yield running.pop(future), _crash(error) if error else future.result()
    except BrokenProcessPool:
        lost += running.values()
    finally:
        if running:  # on Ctrl-C, do not wait for them
            held.close()
        pool.shutdown(cancel_futures=True)


def run_on_cluster(jobs: Sequence[Job], scheduler: str) -> Iterator[tuple[Job, Measurement]]:
    """As `run_locally`. Dask gives a lost worker's jobs to the others."""
    try:
        import distributed
    except ImportError:
        note = "in the checkout, run: pip install '.[cluster]'"
        raise NeuraError("--scheduler needs Dask", None, [note]) from None
    dask: Any = distributed
    try:
        client = dask.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise NeuraError(f"cannot reach the scheduler '{scheduler}': {error}") from None
    with client:
        futures = {client.submit(_Call(job), key=f"neura-{job.key}"): job for job in jobs}
        for future in dask.as_completed(futures, loop=client.loop):
            try:
                measurement = future.result()
            except Exception as error:  # a bug of ours, or a job that kills each worker it meets
                measurement = _crash(error)
            yield futures[future], measurement


class _Call:
    """A job as one opaque callable, so that Dask does not search its input data for tasks."""

    def __init__(self, job: Job) -> None:
        self._job = job

    def __call__(self) -> Measurement:
        return measure(self._job)
