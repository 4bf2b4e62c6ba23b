"""The report, as text and in a browser."""

import json
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from samples import MAP, POWERS_ARGS, powers

from neura.driver import api

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
MARKUP = "</script><img src=x onerror=alert(1)>"

CLICK_THE_PRODUCT = """<script>
const ops = [...document.querySelectorAll(".graph .op")];
const product = ops.find((op) => op.textContent.startsWith("mul"));
product.dispatchEvent(new Event("click", {bubbles: true}));
const views = [".limit", ".slots", ".graph", ".use", ".ops", "#timeline", ".counters"];
document.title = JSON.stringify({
  marked: views.filter((view) => document.querySelector(`${view} .selected`)),
  ops: [...document.querySelectorAll(".slots .op.selected")].map((op) => op.textContent),
  inspector: document.getElementById("inspector").textContent,
  images: document.images.length,
});
</script>"""


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    path = tmp_path_factory.mktemp("source") / "powers.mlir"
    path.write_text(powers().replace("(i32) -> i32", f"(i32) -> i32 // {MARKUP}"))
    return api.load(path).run_passes(MAP)


def test_the_page_explains_the_mapping_and_needs_no_network(module):
    page = module.report()
    text = " ".join(re.sub(r"<[^>]*>", " ", page).split())
    assert "powers: II 3" in text and "from 0 to 8 step 1" in text
    assert re.search(r"RecMII 3: (\w+ #\d+ &rarr; ){3}", text)
    assert MARKUP not in page and not re.search(r"https?:|<link|<img|@import", page)
    assert page == module.report()


def test_the_estimated_timeline_of_a_counted_kernel_is_the_simulated_one(module):
    cycles = module.generate().program.simulate(POWERS_ARGS).cycles
    measured = module.report(POWERS_ARGS)
    assert f"simulated: {cycles} cycles" in measured
    for page in (module.report(), measured):
        assert f"powers on CGRA 0: cycles 5 to {cycles}" in page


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
def test_selecting_an_op_marks_it_in_every_view(module, tmp_path):
    page = tmp_path / "report.html"
    page.write_text(module.report().replace("</body>", f"{CLICK_THE_PRODUCT}</body>"), "utf-8")
    flags = [
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update"),
        f"--user-data-dir={tmp_path / 'profile'}",
        *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
    ]
    done = subprocess.run(
        [CHROMIUM, *flags, "--dump-dom", page.as_uri()], capture_output=True, text=True, timeout=120
    )
    seen = json.loads(re.search("<title>(.*?)</title>", done.stdout)[1])
    assert seen["marked"] == [".limit", ".slots", ".graph", ".use", ".ops"]
    assert [op.partition("#")[0] for op in seen["ops"]] == ["mul"]
    assert "powers.mlir:8" in seen["inspector"] and '"neura.mul"(%x)' in seen["inspector"]
    assert seen["images"] == 0
