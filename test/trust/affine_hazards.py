"""The hazards of MLIR programs. A name that starts with `%_` is made unique at each use."""

from trust.hazards import Hazard, MemRef, Template

_STRIDES = """%g = memref.alloc() : memref<8x8xi32, strided<[1, 8]>>
%d = memref.reinterpret_cast %g to offset: [0], sizes: [64], strides: [1]
  : memref<8x8xi32, strided<[1, 8]>> to memref<64xi32>"""
_VIEWS = """%pool = memref.alloca() : memref<264xi8>
%at = arith.constant 8 : index
%later = arith.constant 16 : index
%d = memref.view %pool[%at][] : memref<264xi8> to memref<64xi32>
%g = memref.view %pool[%later][] : memref<264xi8> to memref<32xi32>
%e = memref.transpose %a (i, j) -> (j, i) : memref<8x8xi32> to memref<8x8xi32, strided<[1, 8]>>
%f = memref.subview %b[2] [20] [3] : memref<64xi32> to memref<20xi32, strided<[3], offset: 2>>"""
_COLUMNS = ", strided<[1, 8]>"

_BOTH_LAYOUTS = Template(
    "d[$i + 8 * $j] = $x; d[$i + 8] + d[8 * $j]",
    """memref.store %$x, %g[%$i, %$j] : memref<8x8xi32, strided<[1, 8]>>
    %_u = affine.load %d[%$i + 8] : memref<64xi32>
    %_v = affine.load %d[%$j * 8] : memref<64xi32>
    %_r = arith.addi %_u, %_v : i32""",
)

_BUMP = """func.func private @bump(%x: i32, %m: memref<64xi32>, %i: index) {
  %old = memref.load %m[%i] : memref<64xi32>
  %new = arith.addi %old, %x : i32
  memref.store %new, %m[%i] : memref<64xi32>
  return
}"""
_BETWEEN = Template(
    "b[$1] = $y; b[$2] += $x; b[$1]",
    """affine.store %$y, %b[$1] : memref<64xi32>
    %_at = arith.constant $1 : index
    $0(%$x, %b, %$3) : (i32, memref<64xi32>, index) -> ()
    %_r = affine.load %b[$1] : memref<64xi32>""",
    [
        (op, *place)
        for op in ('"trust.declared"', '"trust.unknown"', "func.call @bump")
        for place in ((1, 1, "_at"), (0, "$i", "$i"))
    ],
)
_ATOMIC = Template(
    "b[1] = $y; unsigned old = b[$i]; b[$i] $1= $x; old + b[1]",
    """affine.store %$y, %b[1] : memref<64xi32>
    %_old = memref.atomic_rmw $0 %$x, %b[%$i] : (i32, memref<64xi32>) -> i32
    %_new = affine.load %b[1] : memref<64xi32>
    %_r = arith.addi %_old, %_new : i32""",
    (("addi", "+"), ("ori", "|"), ("muli", "*"), ("assign", "")),
)

_GENERATIONS = Template(
    "unsigned p[2] = {$x, $y}, q[2] = {$x, $y}; for (long k = 0; k < $0; k++) {"
    " unsigned z[2] = {p[0] * $1[1] + 1, p[1] * $1[0] + 1};"
    " q[0] = p[0]; q[1] = p[1]; p[0] = z[0]; p[1] = z[1]; } p[1] + q[0]",
    """%_first = memref.alloc() : memref<2xi32>
    affine.store %$x, %_first[0] : memref<2xi32>
    affine.store %$y, %_first[1] : memref<2xi32>
    %_last:2 = scf.for %_k = %zero to %$0 step %unit iter_args(%_p = %_first, %_q = %_first)
        -> (memref<2xi32>, memref<2xi32>) {
      %_z = memref.$2() : memref<2xi32>
      affine.for %_e = 0 to 2 {
        %_u = affine.load %_p[%_e] : memref<2xi32>
        %_v = affine.load %_$1[1 - %_e] : memref<2xi32>
        %_w = arith.muli %_u, %_v : i32
        %_s = arith.addi %_w, %one : i32
        affine.store %_s, %_z[%_e] : memref<2xi32>
      }
      scf.yield %_z, %_p : memref<2xi32>, memref<2xi32>
    }
    %_g = affine.load %_last#0[1] : memref<2xi32>
    %_h = affine.load %_last#1[0] : memref<2xi32>
    %_r = arith.addi %_g, %_h : i32""",
    [(trips, older, "alloc") for trips in ("n", "m", "$i") for older in "pq"],
)

_LONG_SPAN = Template(
    "unsigned s = $x; for (long k = $0L + $i; k < $1L - $j; k += $2L) s = s * 2 + $y; s",
    """%_base = arith.constant $0 : index
    %_low = arith.addi %_base, %$i : index
    %_end = arith.constant $1 : index
    %_high = arith.subi %_end, %$j : index
    %_step = arith.constant $2 : index
    %_r = scf.for %_k = %_low to %_high step %_step iter_args(%_s = %$x) -> i32 {
      %_twice = arith.addi %_s, %_s : i32
      %_next = arith.addi %_twice, %$y : i32
      scf.yield %_next : i32
    }""",
    [[k << 60 for k in row] for row in ((-5, 5, 1), (-7, 4, 3), (-4, 5, 2), (6, -6, 1))],
)
_WRAPPED_PRODUCT = Template(
    "long w = ((unsigned long)(int)$x << 61 ^ (int)$x) * $0; (w $2) >> 60",
    """%_wide = arith.index_cast %$x : i32 to index
    %_61 = arith.constant 61 : index
    %_60 = arith.constant 60 : index
    %_factor = arith.constant $0 : index
    %_high = arith.shli %_wide, %_61 : index
    %_big = arith.xori %_high, %_wide : index
    %_w = arith.muli %_big, %_factor : index
    %_q = affine.apply affine_map<(d) -> (d $1)>(%_w)
    %_top = arith.shrsi %_q, %_60 : index
    %_r = arith.index_cast %_top : index to i32""",
    ((4, "floordiv 4", ">> 2"), (2, "floordiv 2", ">> 1"), (6, "ceildiv 2", ">> 1")),
)

_PARALLEL_IN_C = (
    "unsigned s = $3; for (long p = 0; p < $0; p++) for (long q = 0; q < 4; q += 2)"
    " { s $2= a[p][q]; a[p][q] += $x; } s"
)
_PARALLEL_BODY = """%_v = memref.load %a[%_p, %_q] : memref<8x8xi32>
      %_w = arith.addi %_v, %$x : i32
      memref.store %_w, %a[%_p, %_q] : memref<8x8xi32>"""
_SCF_PARALLEL = Template(
    _PARALLEL_IN_C,
    f"""%_two = arith.constant 2 : index
    %_four = arith.constant 4 : index
    %_r = scf.parallel (%_p, %_q) = (%zero, %zero) to (%$0, %_four) step (%unit, %_two)
        init (%$3) -> i32 {{
      {_PARALLEL_BODY}
      scf.reduce(%_v : i32) {{
      ^bb0(%_left: i32, %_right: i32):
        %_both = arith.$1 %_left, %_right : i32
        scf.reduce.return %_both : i32
      }}
    }}""",
    (("n", "addi", "+", "$y"), ("$i", "xori", "^", "$y"), ("m", "muli", "*", "$y")),
)
_AFFINE_PARALLEL = Template(
    _PARALLEL_IN_C,
    f"""%_r = affine.parallel (%_p, %_q) = (0, 0) to (symbol(%$0), 4) step (1, 2)
        reduce ("$1") -> i32 {{
      {_PARALLEL_BODY}
      affine.yield %_v : i32
    }}""",
    (("n", "addi", "+", 0), ("m", "muli", "*", 1), ("n", "andi", "&", -1)),
)

_ASSERT = Template(
    'assert(($x & 15) != 1 + $i && "check $id"); $x',
    """%_low = arith.andi %$x, %mask : i32
    %_i = arith.index_cast %$i : index to i32
    %_bad = arith.addi %_i, %one : i32
    %_ok = arith.cmpi ne, %_low, %_bad : i32
    cf.assert %_ok, "check $id"
    %_r = arith.ori %$x, %$x : i32""",
)

AFFINE_HAZARDS = {
    "strides": Hazard(
        [_BOTH_LAYOUTS],
        scratch=_STRIDES,
        views={"g": MemRef("i32", (8, 8), "d[{} + 8 * ({})]", _COLUMNS)},
    ),
    "views": Hazard(
        scratch=_VIEWS,
        views={
            "e": MemRef("i32", (8, 8), "a[{1}][{0}]", _COLUMNS),
            "f": MemRef("i32", (20,), "b[2 + 3 * ({})]", ", strided<[3], offset: 2>"),
            "g": MemRef("i32", (32,), "d[2 + {}]"),
        },
    ),
    "atomics": Hazard([_ATOMIC]),
    "effects": Hazard([_BETWEEN], _BUMP),
    "allocations": Hazard([_GENERATIONS], is_costly=True),
    "wrapping indices": Hazard([_LONG_SPAN, _WRAPPED_PRODUCT]),
    "parallel loops": Hazard([_SCF_PARALLEL, _AFFINE_PARALLEL], is_costly=True),
    "cf.assert": Hazard([_ASSERT]),
}
