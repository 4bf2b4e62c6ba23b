"""Tries the next II on a second core. The result is the one that a single core gives."""

from __future__ import annotations

import multiprocessing
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection

from ..support.cores import become_worker, usable_cores
from .graph import Mapping
from .search import OutOfTime, Search

_Find = Callable[[int], Mapping | None]


def has_second_core() -> bool:
    return usable_cores() > 1


def try_in_pairs(search: Search, iis: range, find: _Find) -> bool:
    """Tries `iis` in order until one maps. `find` must depend on nothing but its II."""
    if not has_second_core():
        return any(search.try_ii(ii, find) for ii in iis)
    for ii in iis[::2]:
        if _try_pair(search, ii, find) if ii + 1 in iis else search.try_ii(ii, find):
            return True
    return False


def _try_pair(search: Search, ii: int, find: _Find) -> bool:
    context = multiprocessing.get_context("fork")
    answers, sender = context.Pipe(duplex=False)
    worker = context.Process(target=_work, args=(search, ii + 1, find, sender), daemon=True)
    worker.start()
    sender.close()
    try:
        if search.try_ii(ii, find):
            return True
        while not answers.poll(0.1):
            search.tick()
        return _adopt(search, answers) == ii + 1
    except OutOfTime:
        answers.poll(1.0)  # the worker meets the same limit, and reports what it has
        _adopt(search, answers)
        raise
    except EOFError:  # the worker died, so its share is done here
        return search.try_ii(ii + 1, find)
    finally:
        worker.kill()
        worker.join()
        answers.close()


def _work(search: Search, ii: int, find: _Find, sender: Connection) -> None:
    become_worker()
    search.options = search.options._replace(progress=None)
    with suppress(OutOfTime):
        search.try_ii(ii, find)
    sender.send((search.attempt, search.refuted, search.best, search.found_by, search.offsets))


def _adopt(search: Search, answers: Connection) -> int | None:
    """Takes over what the worker found, if it has reported. Returns the best II so far."""
    if answers.poll():
        attempt, refuted, best, found_by, offsets = answers.recv()
        search.attempts.append(attempt)
        search.refuted.update(refuted)
        if best:
            search.offer(best, found_by, offsets)
    return search.best.ii if search.best else None
