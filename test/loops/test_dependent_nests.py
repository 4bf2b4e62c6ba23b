"""The passes that find parallel work in nests with real dependences change no result."""

import random

import pytest
from helpers import assert_same_behaviour, assert_same_where_changed

ROW = 12
MEMORY = "memref<?xi32>"


def _array(seed: int) -> dict:
    rng = random.Random(seed)
    return {"type": "i32", "data": [rng.randrange(-99, 99) for _ in range(ROW * 24)]}


def _runs(*sizes: tuple[int, int]) -> list[list]:
    return [[_array(0), _array(1), n, m] for n, m in sizes]


def _function(body: str) -> str:
    return f"""func.func @f(%a: {MEMORY}, %b: {MEMORY}, %n32: i32, %m32: i32) {{
  %n = arith.index_cast %n32 : i32 to index
  %m = arith.index_cast %m32 : i32 to index
  %three = arith.constant 3 : i32
  {body}
  return }}"""


def _mix(name: str, cells: list[str], start: str = "%three") -> str:
    """Ops that leave in `%name` a value which tells the order of the cells."""
    lines, total = [], start
    for k, cell in enumerate(cells):
        result = f"%{name}" if k == len(cells) - 1 else f"%{name}_s{k}"
        lines += [
            f"%{name}_v{k} = affine.load {cell} : {MEMORY}",
            f"%{name}_p{k} = arith.muli {total}, %three : i32",
            f"{result} = arith.addi %{name}_p{k}, %{name}_v{k} : i32",
        ]
        total = result
    return "\n".join(lines)


def _update(name: str, target: str, cells: list[str], start: str = "%three") -> str:
    return f"{_mix(name, cells, start)}\naffine.store %{name}, {target} : {MEMORY}"


def _cell(down: int, right: int, array: str = "%a") -> str:
    return f"{array}[%i * {ROW} + %j + {(down + 2) * ROW + right + 2}]"


def _stencil(*neighbours: tuple[int, int], carried: bool = False, ahead: str = "") -> str:
    cells, start = [_cell(*place) for place in neighbours], "%three"
    if ahead:
        ahead, start = f"%ahead = affine.load {ahead} : {MEMORY}", "%ahead"
    if not carried:
        row = f"affine.for %j = 0 to %m {{ {_update('x', _cell(0, 0), cells, start)} }}"
    else:
        row = f"""%first = affine.load %a[%i * {ROW} + {2 * ROW + 1}] : {MEMORY}
        affine.for %j = 0 to %m iter_args(%left = %first) -> i32 {{
          {_update("x", _cell(0, 0), cells, "%left")}
          affine.yield %x : i32 }}"""
    return _function(f"affine.for %i = 0 to %n {{ {ahead}\n{row} }}")


# The last sizes make a row reach into the next.
RECTANGLES = _runs((0, 8), (5, 0), (1, 1), (3, 8), (7, 8), (6, 9), (9, 10), (5, 12), (5, 15))
SKEW = "--version-row-lengths --skew-and-jam=rows=3"


def test_a_jam_needs_the_test_of_the_row_length():
    source, jam = _stencil((-1, 0), (0, -1)), "--affine-loop-unroll-jam=unroll-jam-factor=2"
    assert "step 2" not in str(assert_same_behaviour(source, jam, *RECTANGLES))
    after = assert_same_behaviour(source, f"--version-row-lengths {jam}", *RECTANGLES)
    assert str(after).count("step 2") == 1


def test_rows_that_are_only_read_need_no_test():
    body = _update("x", "%b[%j]", [_cell(0, 0)])
    source = _function(f"affine.for %i = 0 to %n {{ affine.for %j = 0 to %m {{ {body} }} }}")
    assert_same_behaviour(source, "--version-row-lengths", *RECTANGLES, changes=False)


@pytest.mark.parametrize("carried", [False, True])
@pytest.mark.parametrize(("above", "lag"), [((-1, 1), 1), ((-1, 2), 2), ((-2, 2), 1), ((1, -2), 2)])
def test_each_row_trails_by_the_least_lag(above, lag, carried):
    after = assert_same_behaviour(_stencil(above, (0, 1), carried=carried), SKEW, *RECTANGLES)
    assert f"skewed by {lag}, jammed by 3" in str(after)


def test_a_bound_that_may_wrap_is_skewed_too():
    source = _stencil((-1, 1)).replace("i32, %m32: i32", "i32, %m32: i64")
    source = source.replace("%m32 : i32", "%m32 : i64")
    source = source.replace("to %m {", "to affine_map<()[m] -> (m - 1)>()[%m] {")
    assert_same_behaviour(source, SKEW, *RECTANGLES)


def test_a_load_that_an_earlier_row_feeds_forbids_the_skew():
    source = _stencil((-1, 1), ahead=f"%a[%i * {ROW} + {ROW + 6}]")
    assert_same_behaviour(source, SKEW, *RECTANGLES, changes=False)


def _random_stencil(seed: int) -> str:
    rng = random.Random(seed)
    places = [(rng.randint(-2, 2), rng.randint(-1, 1)) for _ in range(rng.randint(1, 3))]
    ahead = rng.choice(["", "", "%b[%i]", f"%a[%i * {ROW} + {rng.randrange(3 * ROW)}]"])
    return _stencil(*places, carried=rng.random() < 0.3, ahead=ahead)


def test_random_stencils():
    assert_same_where_changed(map(_random_stencil, range(60)), SKEW, RECTANGLES, 10)


def _random_triangle(seed: int) -> str:
    rng = random.Random(seed)
    upper = rng.choice(["i", "i + 1", "n - i", "n - i - 1"])
    bound = f"affine_map<(i)[n] -> ({upper})>(%i)[%n]"
    grid = f"%a[%i * {2 * ROW} + %j]"
    read = rng.choices([grid, "%b[%j]", "%b[%i]", "%b[%i + %j]", f"%a[%j * {2 * ROW} + %i]"], k=2)
    if rng.random() < 0.5:
        row = f"""%sum = affine.for %j = 0 to {bound} iter_args(%s = %three) -> i32 {{
          {_mix("x", read, "%s")}
          affine.yield %x : i32 }}
        {_update("y", rng.choice(["%b[%i]", "%b[%i + 40]", "%a[%i]"]), ["%b[%i]"], "%sum")}"""
    else:
        row = (
            f"affine.for %j = 0 to {bound} {{ {_update('x', rng.choice([grid, '%b[%j]']), read)} }}"
        )
        if rng.random() < 0.5:
            row = f"affine.for %k = 0 to %m {{ {row} }}"
    return _function(f"affine.for %i = 0 to %n {{ {row} }}")


@pytest.mark.parametrize("rows", [2, 3])
def test_random_triangles(rows):
    sources = map(_random_triangle, range(100 * rows, 100 * rows + 80))
    runs = _runs((-1, 2), (0, 2), (1, 2), (2, 0), (6, 1), (7, 2), (11, 2))
    assert_same_where_changed(sources, f"--jam-triangular-loops=rows={rows}", runs, 12)


@pytest.mark.parametrize(
    ("test", "peels"),
    [("ne, %i, %zero", True), ("slt, %next, %n", True), ("slt, %i, %m", False)],
    ids=["first trip", "last trip", "any trip"],
)
def test_the_trip_that_skips_the_inner_loop_is_peeled(test, peels):
    source = _function(f"""%zero = arith.constant 0 : index
    affine.for %i = 0 to %n {{
      %next = affine.apply affine_map<(i) -> (i + 1)>(%i)
      %runs = arith.cmpi {test} : index
      scf.if %runs {{ affine.for %j = 0 to %m {{ {_update("x", "%b[%j]", ["%b[%i]"])} }} }}
      {_update("y", "%a[%i]", ["%b[%i]"])} }}""")
    after = assert_same_behaviour(source, "--peel-guarded-trip", *RECTANGLES, changes=peels)
    loop = next(op for op in after.walk() if op.name == "affine.for")
    assert any(op.name == "scf.if" for op in loop.walk()) != peels


@pytest.mark.parametrize("point", ["%k", "symbol(%m)", "symbol(%m) - %k + 9", "3"])
@pytest.mark.parametrize("cell", ["%j + 20", "40 - %j"])
def test_a_conflict_inside_or_outside_the_loop(point, cell):
    fixed = f"{point} + 20" if cell.startswith("%j") else f"40 - ({point})"
    body = _update("x", f"%a[{cell}]", [f"%a[{cell}]", f"%a[{fixed}]"])
    source = _function(f"affine.for %k = 0 to %n {{ affine.for %j = 0 to %n {{ {body} }} }}")
    runs = _runs((0, 0), (1, 0), (6, -2), (6, 0), (6, 5), (6, 6), (6, 9))
    assert_same_behaviour(source, "--split-index-sets", *runs)


def test_shortest_paths_split_in_both_loops():
    cells = [f"%a[%{row} * {ROW} + %{column}]" for row, column in ("ij", "ik", "kj")]
    loops = " ".join(f"affine.for %{index} = 0 to %n {{" for index in "kij")
    source = _function(f"{loops} {_update('x', cells[0], cells)} }} }} }}")
    runs = _runs((0, 0), (1, 0), (5, 0), (13, 0))
    assert_same_behaviour(source, "--version-row-lengths --split-index-sets", *runs)


@pytest.mark.parametrize(("other", "stores"), [("%i", 1), ("%i + 1", 3)])
def test_the_arms_of_a_table_entry_share_one_store(other, stores):
    source = _function(f"""affine.for %i = 0 to %n {{
      %x = affine.load %a[%i] : {MEMORY}
      %low = arith.cmpi slt, %x, %three : i32
      %high = arith.cmpi sgt, %x, %n32 : i32
      scf.if %low {{ affine.store %x, %b[%i] : {MEMORY} }} else {{
        scf.if %high {{ affine.store %three, %b[%i] : {MEMORY} }}
        else {{ affine.store %m32, %b[{other}] : {MEMORY} }} }} }}""")
    after = assert_same_behaviour(source, "--convert-if-to-select", *_runs((40, 7)))
    assert str(after).count("affine.store") == stores
