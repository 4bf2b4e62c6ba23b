"""Shares work among forked copies of this process, which have its IR and its plugins."""

from __future__ import annotations

import gc
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from . import progress

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_Job = TypeVar("_Job")
_Answer = TypeVar("_Answer")


def core_count() -> int:
    """Those that this process may run on, which a batch queue or `taskset` makes fewer."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def usable_cores() -> int:
    """Forking is safe only in a process with one thread, and a pool's worker may not fork."""
    from multiprocessing import parent_process

    if not hasattr(os, "sched_getaffinity") or threading.active_count() > 1 or parent_process():
        return 1
    return core_count()


def answers_of(
    work: Callable[[_Job], _Answer], jobs: Sequence[_Job], workers: int
) -> Iterator[tuple[_Job, _Answer]]:
    """Gives jobs with their answers, as they come. The workers end with the iterator.

    It stops early if a job fails or a worker dies. The caller then does the other jobs itself, and
    so meets the same first error as it would have alone.
    """
    from multiprocessing import get_context
    from multiprocessing.connection import wait

    context, shares = get_context("fork"), _shares(len(jobs), workers)
    processes, pipes = [], list["Connection"]()
    busy: dict[Connection, int] = {}

    def hand_out(pipe: Connection) -> None:
        own, longest = shares[pipes.index(pipe)], max(shares, key=len)
        if longest:
            pipe.send(number := own.popleft() if own else longest.pop())
            busy[pipe] = number

    try:
        with suppress(EOFError, OSError):
            for _ in range(workers):
                ours, theirs = context.Pipe()
                pipes.append(ours)
                process = context.Process(target=_serve, args=(work, jobs, theirs, pipes))
                process.start()
                processes.append(process)
                theirs.close()
                hand_out(ours)
            while busy:
                ready = wait(list(busy))
                for pipe in [pipe for pipe in busy if pipe in ready]:
                    job, answer = jobs[busy.pop(pipe)], pipe.recv()
                    hand_out(pipe)
                    yield job, answer
    finally:
        for process in processes:
            process.kill()
            process.join()
        for pipe in pipes:
            pipe.close()


def _shares(count: int, workers: int) -> list[deque[int]]:
    """Neighbouring jobs go to one worker, since they tend to need what it has just worked out.

    A worker that has done its share takes from the end of another's (work stealing).
    """
    return [deque(range(k * count // workers, (k + 1) * count // workers)) for k in range(workers)]


def _serve(
    work: Callable[[_Job], object],
    jobs: Sequence[_Job],
    pipe: Connection,
    inherited: list[Connection],
) -> None:
    become_worker()
    for other in inherited:
        other.close()  # so that `pipe` ends if the parent does
    with suppress(Exception):  # the parent repeats the job, and reports the error
        while True:
            pipe.send(work(jobs[pipe.recv()]))


def become_worker() -> None:
    """Leaves the terminal to the parent, which shows progress and ends this process at Ctrl-C."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.freeze()  # to scan the inherited objects would copy all their pages
    progress.silence()
