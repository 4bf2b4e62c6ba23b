"""Runs a sweep's jobs on the local cores or on a Dask cluster. A lost worker loses no job."""

from __future__ import annotations

import logging
import multiprocessing
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
from multiprocessing.connection import Connection
from queue import Empty, SimpleQueue
from threading import Thread
from time import monotonic
from typing import Any, TypeAlias

from ...support.cores import become_worker
from ...support.errors import NeuraError
from ...support.wording import how_to_install
from .point import Job, Measurement, measure

Run: TypeAlias = Callable[[Sequence[Job]], Iterator[tuple[Job, Measurement]]]
"""Gives each job with its measurement, as they finish."""

WORKER_TIMEOUT = 20
"""The seconds for which a sweep waits on a cluster that has no workers."""

_CONNECT_SECONDS, _ANSWER_SECONDS, _POLL_SECONDS = 10, 30, 0.5
_RESUME = "finished points are kept; run the same command again to resume"


def _crash(error: BaseException) -> Measurement:
    return Measurement("crashed", error=f"{type(error).__name__}: {error}")


def _start_worker(lifeline: Connection) -> None:
    """Makes the worker end when its parent lets go of the lifeline, or is killed."""
    become_worker()

    def follow_parent() -> None:
        lifeline.poll(None)
        os._exit(1)

    Thread(target=follow_parent, daemon=True).start()


@contextmanager
def workers(count: int | None, scheduler: str | None, timeout: float) -> Iterator[Run]:
    """A cluster's workers, or `count` local ones, or else this process.

    Workers start with the first job, and stay for the later ones.
    """
    with ExitStack() as stack:
        if scheduler:
            connect = cache(lambda: stack.enter_context(_connected(scheduler)))
            yield lambda jobs: _run_on_cluster(jobs, connect(), scheduler, timeout)
        elif count:
            yield stack.enter_context(closing(_LocalPool(count))).run
        else:
            yield _run_here


def _run_here(jobs: Sequence[Job]) -> Iterator[tuple[Job, Measurement]]:
    for job in jobs:
        try:
            measurement = measure(job)
        except Exception as error:  # a bug of ours, which should cost only this point
            measurement = _crash(error)
        yield job, measurement


class _LocalPool:
    def __init__(self, size: int) -> None:
        self._size = size
        self._pool: ProcessPoolExecutor | None = None

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, Measurement]]:
        waiting = deque(jobs)
        while waiting:
            lost: list[Job] = []
            yield from self._until_broken(waiting, lost)
            for job in lost:  # alone, so that a job that kills its worker takes no other with it
                again: list[Job] = []
                yield from self._until_broken(deque([job]), again)
                if again:
                    yield job, Measurement("crashed", error="the worker died twice on this point")

    def _until_broken(
        self, waiting: deque[Job], lost: list[Job]
    ) -> Iterator[tuple[Job, Measurement]]:
        """Takes jobs from `waiting` until a worker dies, and leaves the running ones in `lost`."""
        running: dict[Future[Measurement], Job] = {}
        if self._pool is None:
            spawn = multiprocessing.get_context("spawn")
            lifeline, self._held = spawn.Pipe(duplex=False)
            self._pool = ProcessPoolExecutor(self._size, spawn, _start_worker, (lifeline,))
        try:
            while waiting or running:
                while waiting and len(running) < self._size:
                    running[self._pool.submit(measure, waiting[0])] = waiting[0]
                    waiting.popleft()
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    if isinstance(error := future.exception(), BrokenProcessPool):
                        raise error
                    yield running.pop(future), _crash(error) if error else future.result()
        except BrokenProcessPool:
            lost += running.values()
            self.close()

    def close(self) -> None:
        if self._pool:
            self._held.close()  # so that Ctrl-C does not wait for the running jobs
            self._pool.shutdown(cancel_futures=True)
            self._pool = None


def _run_on_cluster(
    jobs: Sequence[Job], client: Any, scheduler: str, worker_timeout: float
) -> Iterator[tuple[Job, Measurement]]:
    """Dask gives a lost worker's jobs to the others."""
    finished: SimpleQueue[Any] = SimpleQueue()
    futures = {client.submit(_Call(job), key=f"neura-{job.key}"): job for job in jobs}
    for future in futures:
        future.add_done_callback(finished.put)
    for _ in futures:
        future = _next_finished(finished, client, scheduler, worker_timeout)
        try:
            measurement = future.result()
        except Exception as error:  # a bug of ours, or a job that kills each worker it meets
            _worker_count(client, scheduler)  # or the scheduler is gone, which ends the sweep
            measurement = _crash(error)
        yield futures[future], measurement


@contextmanager
def _connected(scheduler: str) -> Iterator[Any]:
    """A Dask client that logs no tracebacks, since we report what goes wrong."""
    try:
        import distributed
    except ImportError:
        raise NeuraError("--scheduler needs Dask", None, [how_to_install("cluster")]) from None
    dask: Any = distributed
    with ExitStack() as stack:
        for log in map(logging.getLogger, ("distributed", "distributed.client")):
            stack.callback(log.setLevel, log.level)
            log.setLevel(logging.CRITICAL + 1)
        try:
            client = dask.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise NeuraError(f"cannot reach the scheduler '{scheduler}': {error}") from None
        try:
            yield client
        finally:
            with suppress(OSError):  # a scheduler that hangs does not answer the goodbye either
                client.close(timeout=_POLL_SECONDS * 4)


def _next_finished(finished: SimpleQueue[Any], client: Any, scheduler: str, timeout: float) -> Any:
    """Waits for a future, as long as the cluster has someone to work on it."""
    deadline = monotonic() + timeout
    while True:
        with suppress(Empty):
            return finished.get(timeout=_POLL_SECONDS)
        if _worker_count(client, scheduler):
            deadline = monotonic() + timeout
        elif monotonic() > deadline:
            raise NeuraError(
                f"the cluster at '{scheduler}' has had no workers for {timeout:g} s",
                None,
                ["start one with 'dask worker', or wait longer with --worker-timeout", _RESUME],
            )


def _worker_count(client: Any, scheduler: str) -> int:
    """Asks the scheduler, and raises an error if it is gone."""
    with suppress(Exception):  # Dask's error depends on how far the connection has fallen apart
        if client.status == "running":
            return len(client.nthreads(callback_timeout=_ANSWER_SECONDS))
    raise NeuraError(f"lost the connection to the scheduler '{scheduler}'", None, [_RESUME])


class _Call:
    """A job as one opaque callable, so that Dask does not search its input data for tasks."""

    def __init__(self, job: Job) -> None:
        self._job = job

    def __call__(self) -> Measurement:
        return measure(self._job)
