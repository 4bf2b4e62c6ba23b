"""The report, as text and in a browser."""

import json
import os
import re
import shutil
import subprocess
from collections import Counter
from html import unescape
from itertools import combinations
from random import Random
from xml.etree import ElementTree

import pytest
from helpers import buffer
from samples import DOT, MAP, POWERS_ARGS, powers

from neura.driver import api
from neura.driver.report.graph_layout import Arc, layered
from neura.execution.timeline import Lane
from neura.target.architecture import parse_array

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
MARKUP = "</script><img src=x onerror=alert(1)>"
TWO_KERNELS = ("first", "%a", 3), ("second", "%b", 5)

HOST_LOOP = """
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %trips = arith.constant TRIPS : index
  scf.for %k = %zero to %trips step %one {
    BODY
  }"""

USE_THE_PAGE = """<script>
const seen = {}, find = (selector) => document.querySelector(selector);
const texts = (selector) => all(selector).map((shape) => shape.textContent.split("#")[0].trim());
const click = (shape) => shape.dispatchEvent(new Event("click", {bubbles: true}));
const press = (key) => document.activeElement.dispatchEvent(
  new KeyboardEvent("keydown", {key, bubbles: true}));

click(all("#k0 .graph .op").find((op) => op.textContent.startsWith("mul")));
seen.marked = [".limit", ".slots", ".graph", ".use", ".ops", ".counters"].filter(
  (view) => find(`${view} .selected`));
seen.ops = ["selected", "input", "output"].map((kind) => texts(`.graph .op.${kind}`));
seen.edges = [all(".graph .edge.input").length, all(".graph .edge.output").length];
seen.inspector = inspector.textContent;
seen.links = texts("#inspector a");
seen.address = location.hash;
press("Escape");
seen.cleared = [all(".selected, .input, .output").length, location.hash];
location.hash = seen.address;
follow();
seen.restored = texts(".graph .op.selected");

click(find("#k0 .tiles .peak"));
seen.tile = inspector.textContent;
click(find("#k0 [data-option=no-orders]"));
find("#k0 [data-option=no-orders]").click();
seen.hidden = find("#k0 .graph .neura").classList.contains("no-orders");

find("#k1 details").open = false;
find("#timeline [tabindex='0']").focus();
press("End");
press("ArrowLeft");
press("Enter");
seen.bar = [inspector.textContent, find("#k1 details").open, scrollY > 0];

HTMLAnchorElement.prototype.click = function () { seen.saved = this.download; };
URL.createObjectURL = (file) => { seen.type = file.type; };
click(find("#k1 .slots .save"));
seen.images = document.images.length;
document.title = JSON.stringify(seen);
</script>"""


def text_of(page):
    body = re.sub(r"<(style|script).*?</\1>", "", page, flags=re.DOTALL)
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", body)).split())


def bars_of(svg):
    return [title.text for title in ElementTree.fromstring(svg).iterfind(".//{*}title")]


def chromium(tmp_path, page, *flags):
    (tmp_path / "report.html").write_text(page, "utf-8")
    usual = [
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update"),
        f"--user-data-dir={tmp_path / 'profile'}",
        *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
    ]
    command = [CHROMIUM, *usual, *flags, (tmp_path / "report.html").as_uri()]
    return subprocess.run(command, capture_output=True, text=True, timeout=120).stdout


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    path = tmp_path_factory.mktemp("source") / "powers.mlir"
    path.write_text(powers().replace("(i32) -> i32", f"(i32) -> i32 // {MARKUP}"))
    return api.load(path).run_passes(MAP)


def test_the_page_explains_the_mapping_and_needs_no_network(module):
    page = module.report()
    text = text_of(page)
    assert "powers: II 3" in text and "from 0 to 8 step 1" in text
    assert re.search(r"RecMII 3: (\w+ #\d+ → ){3}", text)
    assert MARKUP not in page and not re.search(r"https?:|<link|<img|@import", page)
    assert page == module.report()


def test_the_estimate_for_a_counted_kernel_is_what_a_simulation_gives(module):
    cycles = module.generate().program.simulate(POWERS_ARGS).cycles
    assert re.search(rf"kernel {cycles} cycles.* Simulated", text_of(module.report(POWERS_ARGS)))
    assert f"About {cycles} cycles" in text_of(module.report())
    assert f"powers on CGRA 0: cycles 5 to {cycles}" in module.figure("timeline", args=POWERS_ARGS)
    assert f"({cycles - 5}), running" in module.figure("timeline")


def test_banks_are_shown_as_expected_and_as_simulated():
    """Every access is to a multiple of 32 bytes, which is one bank."""
    source = DOT.replace("24xi32", "192xi32").replace("[%i]", "[%i * 8]").replace("%y[", "%x[8 + ")
    module = api.parse(source.replace("to 24", "to 23"), array="banked4x4").lower(unroll=1)
    args = [buffer("i32", [1] * 192)] * 2
    for given, how in ((None, "expected"), (args, "simulated")):
        picture = module.figure("banks", args=given)
        busy = re.findall(r"Bank (\d): busy in [1-9]", picture)
        assert len(busy) == 1 and re.search(f"banks, {how}: peak .* on bank {busy[0]}", picture)
    text = text_of(module.report(args))
    assert "arguments and results" in text and " nJ" in text
    assert f"{api.area('banked4x4', method='table').total / 1e6:.3g} mm" in text


def test_a_host_loop_between_two_launches_is_not_drawn_as_theirs():
    head, kernel, last = powers(("same", "%a", 3), ("same", "%b", 3)).split("  neura.kernel")
    loop = HOST_LOOP.replace("TRIPS", "500").replace("BODY", "")
    module = api.parse(f"{head}neura.kernel{kernel}{loop}\nneura.kernel{last}").run_passes(MAP)
    bars = bars_of(module.figure("timeline", args=POWERS_ARGS))
    doing = [bar.rpartition(", ")[2] for bar in bars]
    assert doing == ["host code", "loading a configuration", "running", "host code", "running"]


def test_a_long_run_is_drawn_to_its_end():
    head, _, rest = powers(*TWO_KERNELS).partition("{")
    body, _, tail = rest.rpartition("return")
    loop = HOST_LOOP.replace("TRIPS", "400").replace("BODY", body)
    module = api.parse(f"{head}{{{loop}\nreturn{tail}").run_passes(MAP)
    cycles = module.generate().program.simulate(POWERS_ARGS).cycles
    for args in (None, POWERS_ARGS):
        bars = bars_of(module.figure("timeline", args=args))
        assert len(bars) < 400 and f" to {cycles:,} " in bars[-1]


def test_columns_lose_no_cycle():
    lane, random, spent, now = Lane(), Random(0), Counter(), 0
    for _ in range(5000):
        activity, cycles = (random.choice(["host", "array"]), None), random.choice([1, 7, 900])
        lane.add(activity, now, now := now + cycles)
        spent[activity] += cycles
    assert len(lane.columns) <= 400 and lane.columns[-1].end == now
    assert sum((column.cycles for column in lane.columns), Counter()) == spent
    assert all(column.cycles.total() == column.end - column.start for column in lane.columns)


def test_the_estimate_on_a_grid_is_that_of_its_schedule(tmp_path):
    grid = parse_array("multi_cgra_defaults: {rows: 1, columns: 2}")
    api.parse(DOT, array=grid).compile().save(tmp_path / "out")
    schedule = (tmp_path / "out/schedule.yaml").read_text()
    total, end = (re.search(rf"estimated_{key}: (\d+)", schedule)[1] for key in ("cycles", "end"))
    text = text_of((tmp_path / "out/report.html").read_text("utf-8"))
    assert f"About {total} cycles" in text
    assert re.search(rf"Task_0 on CGRA 0[^:]*: cycles \d+ to {end} ", text)


@pytest.mark.parametrize(("pipelined", "slots"), [("", 6), ("mul", 4)])
def test_tile_use_counts_the_slots_that_an_op_holds(pipelined, slots):
    array = parse_array(f"multi_cycle: {{latencies: {{mul: 3}}, pipelined: [{pipelined}]}}")
    module = api.parse(powers(), array=array).run_passes(MAP)
    picture, ii = module.figure("tiles"), module.mappings["powers"].ii
    assert sum(map(int, re.findall(r"(\d+) of \d+ slots busy", picture))) == slots
    assert f"tiles: {slots / (16 * ii):.0%} of slots; peak" in picture


def test_a_remainder_names_its_main_kernel():
    source = DOT.replace("24xi32>,", "?xi32>, %n: index,").replace("24xi32", "?xi32")
    module = api.parse(source.replace("to 24", "to %n")).lower(unroll=4)
    text = text_of(module.report([buffer("i32", [1] * 7), 7, buffer("i32", [1] * 7)]))
    assert "unrolled by 4. One round does 4 iterations" in text
    assert "the trips left over by Task_0 (unrolled by 4)" in text


def test_no_edge_runs_behind_an_op():
    random = Random(1)
    rows = [random.randrange(8) for _ in range(40)]
    arcs = [Arc(random.randrange(40), random.randrange(40), k % 2) for k in range(90)]
    _, centres, lanes = layered(rows, arcs, 90, 10)
    for a, b in combinations(range(40), 2):
        assert rows[a] != rows[b] or abs(centres[a] - centres[b]) > 89.9
    for (source, target, _), passed in zip(arcs, lanes, strict=True):
        low, high = sorted([rows[source], rows[target]])
        assert {row for row, _ in passed} >= set(range(low + 1, high))
        for row, x in passed:
            assert all(abs(x - centres[op]) > 49.9 for op in range(40) if rows[op] == row)


def test_a_mapping_that_cannot_run_is_still_shown(module):
    without_strides = str(module).replace("memref<9xi32>", "memref<?x?xi32>")
    page = api.parse(without_strides).report()
    assert "powers: II 3" in page and 'id="timeline"' not in page


def test_a_mapping_is_a_graph_and_draws_itself(module):
    mapping = module.mappings["powers"]
    graph = mapping.to_networkx()
    opcode = dict(graph.nodes(data="opcode"))
    critical = {
        (opcode[a], opcode[b], e["kind"]) for a, b, e in graph.edges(data=True) if e["critical"]
    }
    assert critical == {
        ("LOAD_INDEXED", "MUL", "value"),
        ("MUL", "STORE_INDEXED", "value"),
        ("STORE_INDEXED", "LOAD_INDEXED", "order"),
    }
    drawn = list(ElementTree.fromstring(mapping._repr_svg_()).itertext())
    assert {"slot 0", "slot 1", "slot 2", "mul", "counter"} <= set(drawn)


@pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH")
def test_the_page_in_a_browser(tmp_path):
    path = tmp_path / "powers.mlir"
    path.write_text(powers(*TWO_KERNELS).replace("(i32) -> i32", f"(i32) -> i32 // {MARKUP}"))
    page = api.load(path).run_passes(MAP).report(POWERS_ARGS)
    dom = chromium(tmp_path, page.replace("</body>", f"{USE_THE_PAGE}</body>"), "--dump-dom")
    seen = json.loads(unescape(re.search("<title>(.*?)</title>", dom)[1]))
    assert seen["marked"] == [".limit", ".slots", ".graph", ".use", ".ops"]
    assert seen["ops"] == [["mul"], ["load[]"], ["store[]"]] and seen["edges"] == [1, 1]
    assert "powers.mlir:8" in seen["inspector"] and '"neura.mul"(%x)' in seen["inspector"]
    assert re.search(
        r"Sources: load_indexed #\d+ \((same tile|\d hop).*; literal 3", seen["inspector"]
    )
    assert seen["links"] == ["load_indexed", "store_indexed"]
    assert seen["address"] == "#k0-2" and seen["cleared"] == [0, ""] and seen["restored"] == ["mul"]
    assert re.match(r"Tile \(\d, \d\): \d of 3 slots busy", seen["tile"]) and seen["hidden"]
    assert re.match(r"second on CGRA 0: cycles \d+ to \d+ \(3\), loading", seen["bar"][0])
    assert seen["bar"][1:] == [True, True]
    assert (seen["saved"], seen["type"]) == ("second-slots.svg", "image/svg+xml")
    assert seen["images"] == 0


@pytest.mark.skipif(not (CHROMIUM and shutil.which("pdftotext")), reason="no chromium or pdftotext")
def test_printing_cuts_nothing_off(tmp_path):
    array = parse_array(
        "{per_cgra_defaults: {rows: 8, columns: 8}, multi_cycle: {latencies: {mul: 7}}}"
    )
    kernels = [(f"kernel{k}", "%a", k) for k in range(2, 6)]
    module = api.parse(powers(*kernels), array=array).run_passes(MAP)
    chromium(tmp_path, module.report(), f"--print-to-pdf={tmp_path / 'report.pdf'}")
    text = subprocess.check_output(["pdftotext", tmp_path / "report.pdf", "-"], text=True)
    assert [text.count(f"slot {slot}\n") >= 4 for slot in range(9)] == [True] * 9
    assert text.count("x=7") == 4 * (9 + 3) and text.count("In the source") == 4
