"""--tune-loops spends its work once, where it may gain, and on any number of cores alike."""

import os
import signal
import sys
from multiprocessing import active_children

import pytest

from neura.analysis.loops import outermost_loops
from neura.dialects.location import location_of
from neura.dialects.neura import accelerated_ops
from neura.dialects.taskflow import tasks_in
from neura.driver import api
from neura.support import cores
from neura.support.errors import NeuraError
from neura.target.architecture import parse_array
from neura.transforms.backend import mapped_unit
from neura.transforms.tuning import planner, tune_loops
from neura.transforms.tuning.best_first import all_of, cheapest, finish
from neura.transforms.tuning.recipe import Recipe
from neura.transforms.tuning.search import NestSearch
from neura.transforms.tuning.variant import copy_in_task, key_of_slice

forks = pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="workers are forked")

OPS = ["addi", "muli", "xori", "subi", "ori", "andi", "maxsi", "minsi"]
SMALL = "per_cgra_defaults: {rows: 2, columns: 2}"


def layers(ops, array=SMALL):
    """A loop on each line from the second on. Each reads the last backwards, so none is fused."""
    nests = (
        f"affine.for %i = 0 to 4 {{ %x = affine.load %{'ab'[k % 2]}[3 - %i] : M "
        f"%y = arith.{op} %x, %k : i32 affine.store %y, %{'ba'[k % 2]}[%i] : M }}"
        for k, op in enumerate(ops)
    )
    text = "\n".join(["func.func @f(%a: M, %b: M, %k: i32) {", *nests, "return }"])
    return api.parse(text.replace(": M", ": memref<4xi32>"), array=parse_array(array))


def calls_of(monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args: calls.append(args) or real(*args))
    return calls


def use_cores(monkeypatch, count):
    monkeypatch.setattr(tune_loops, "usable_cores", lambda: count)


def hoping(log, name, *hopes):
    try:
        for hope in hopes:
            yield hope
            log.append(name)
        return planner.Plan(hopes[-1])
    finally:
        log.append(f"{name} ends")


def test_only_a_search_that_may_win_gets_work():
    log = []
    searches = hoping(log, "a", 50, 120), hoping(log, "b", 80, 100), hoping(log, "c", 101, 101)
    assert finish(cheapest(*searches)).cycles == 100
    assert log == ["a", "b", "b", "b ends", "c ends", "a ends"]


def test_parts_are_given_up_once_their_sum_is_too_large():
    log = []
    parts = all_of([hoping(log, "a", 60, 60), hoping(log, "b", 60, 60)], sum)
    assert finish(cheapest(parts, hoping(log, "c", 100))).cycles == 100
    assert "a" not in log and "b" not in log


def test_equal_layers_are_planned_once_and_keep_their_own_lines(monkeypatch):
    planned = calls_of(monkeypatch, planner.Planner, "plan")
    lowered = layers(["addi", "muli", "addi", "addi"]).lower()
    assert len(planned) == 2
    for line, kernel in enumerate(accelerated_ops(lowered.ir), 2):
        places = filter(None, map(location_of, kernel.walk()))
        assert {place.line for place in places} == {line}


@forks
def test_two_cores_give_the_same_program_and_share_their_mappings(monkeypatch):
    use_cores(monkeypatch, 1)
    alone = str(layers(OPS).lower())
    use_cores(monkeypatch, 2)
    planned = calls_of(monkeypatch, planner.Planner, "plan")
    mapped = calls_of(monkeypatch, mapped_unit, "map_graph")
    assert str(layers(OPS).lower()) == alone
    assert (len(planned), len(mapped)) == (1, 1)  # the first nest, ahead of the workers
    assert not active_children()


@forks
def test_the_first_error_is_reported_whichever_worker_meets_one(monkeypatch):
    use_cores(monkeypatch, 2)
    units = "tile_defaults: {fu_types: [add, mem, mem_indexed, counter, extract_predicate]}"
    module = layers(["addi", "subi", "muli", *OPS[4:], "xori"], f"{SMALL}\n{units}")
    with pytest.raises(NeuraError, match=r"<string>:4:.*no tile can run 'neura.mul'"):
        module.lower()
    assert not active_children()


@forks
def test_workers_end_when_one_dies_or_the_user_interrupts():
    assert not list(cores.answers_of(lambda _: os._exit(1), range(4), 2))
    parent = os.getpid()

    def interrupt(job):
        if job:
            os.kill(parent, signal.SIGINT)
        signal.pause()

    # A shell's background job starts with SIGINT ignored, and would wait here for ever.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            list(cores.answers_of(interrupt, range(2), 2))
    finally:
        signal.signal(signal.SIGINT, inherited)
    assert not active_children()


@forks
def test_a_worker_starts_no_workers():
    assert list(cores.answers_of(lambda _: cores.usable_cores(), [0], 1)) == [(0, 1)]


def test_a_terminal_shows_the_progress(monkeypatch, capsys):
    monkeypatch.setattr(tune_loops, "QUIET_SECONDS", -1)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    layers(OPS[:2]).lower(stop_after="tuning")
    assert "tuned 1 of 2 distinct loop nests" in capsys.readouterr().err


def test_copies_of_a_nest_in_other_forms_have_one_key():
    ir = layers(["addi", "muli"]).lower(stop_after="tasks").ir
    first, second = (outermost_loops(task)[0] for task in tasks_in(ir))
    (copy,) = outermost_loops(copy_in_task(first))
    assert key_of_slice(first) == key_of_slice(copy) != key_of_slice(second)


def test_copies_of_a_recurrence_count_as_no_easier_to_map(monkeypatch):
    text = """func.func @f(%a: memref<32xi32>, %k: i32) {
      affine.for %i = 0 to 32 {
        %at = affine.load %a[%i] : memref<32xi32>  %j = arith.index_cast %at : i32 to index
        %x = memref.load %a[%j] : memref<32xi32>  %y = arith.divsi %x, %k : i32
        memref.store %y, %a[%j] : memref<32xi32> }
      return }"""
    searches = calls_of(monkeypatch, NestSearch, "report")
    api.parse(text).lower(stop_after="tuning")
    ((search,),) = searches
    plain, doubled = search.variants.trial(Recipe()), search.variants.trial(Recipe(unroll=2))
    assert doubled.is_no_easier(plain) and not plain.is_no_easier(doubled)
