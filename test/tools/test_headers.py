"""The files that a C source includes are inputs, which no output may replace."""

from pathlib import Path

import pytest

from neura.driver import api
from neura.tools import cli, opt

HEADERS = {
    "k.h": '#include "a b#$:é.h"\n',
    "a b#$:é.h": "#define N 3\n",
    "system/s.h": "\n",
    "forced.h": "\n",
    "sweep/results.csv": "1, 2, 3\n",
    "unused.h": "\n",
}
SOURCE = """#include "k.h"
#include <s.h>
static const int table[] = {
#include "sweep/results.csv"
};
int kernel(void) { return table[N - 1]; }
"""
FLAGS = "--cflags=-isystem system -include forced.h"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {**HEADERS, "k.c": SOURCE}.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text, "utf-8")
    Path("link").symlink_to("k.h")


@pytest.mark.parametrize(
    ("tool", "words"),
    [
        *((opt, ["-o", name]) for name in ("k.h", "a b#$:é.h", "system/s.h", "forced.h", "link")),
        (opt, ["--hardware-merge=output=k.h"]),
        (cli, ["interpret", "-o", "k.h"]),
        (cli, ["compile", "--stop-after=loops", "-o", "k.h"]),
        (cli, ["explore", "-o", "sweep"]),
    ],
)
def test_an_output_that_names_a_header_is_refused(tool, words, capsys):
    assert tool.main([*words, "k.c", FLAGS]) == 1
    assert (
        "would replace this file, which is an input (included by 'k.c')" in capsys.readouterr().err
    )
    assert {name: Path(name).read_text("utf-8") for name in HEADERS} == HEADERS


def test_a_file_that_is_not_included_may_be_replaced():
    assert opt.main(["k.c", FLAGS, "-o", "unused.h"]) == 0
    assert "@kernel" in Path("unused.h").read_text()


def test_the_outputs_of_a_command_are_forgotten_when_it_ends():
    assert opt.main(["k.c", FLAGS, "-o", "k.h"]) == 1
    assert api.load("k.c", cflags=FLAGS.partition("=")[2]).interpret().results == [3]
