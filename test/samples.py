"""Small programs that the tests of the back end share."""

from helpers import buffer

MAP = "--insert-data-mov --map-to-accelerator"

ORDER = "neura.order %stored before %loaded distance 1"

_KERNEL = f"""
  neura.kernel inputs(MEMREF : memref<9xi32>) attributes
      {{accelerator = "neura", dataflow_mode = "predicate", kernel_name = "NAME"}} {{
  ^bb0(%data: memref<9xi32>):
    %i = neura.counter attributes {{counter_id = 0 : i32, lower_bound_value = 0 : index,
        upper_bound_value = 8 : index, step_value = 1 : index}} -> index
    %x, %loaded = neura.load_indexed [%i : index] {{lhs_value = "%input0"}} : i32, !neura.token
    %y = "neura.mul"(%x) {{rhs_value = FACTOR : i32}} : (i32) -> i32
    %stored = neura.store_indexed %y to [%i : index]
        {{rhs_value = "%input0", offset = 4, strides = array<i64: 4>}} : i32 -> !neura.token
    {ORDER}
    neura.yield
  }}"""


def powers(*kernels):
    """Runs `m[i + 1] = m[i] * factor` for each (name, memref, factor). The load needs the store."""
    bodies = (
        _KERNEL.replace("NAME", name).replace("MEMREF", memref).replace("FACTOR", str(factor))
        for name, memref, factor in kernels or [("powers", "%a", 3)]
    )
    return (
        f"func.func @kernel(%a: memref<9xi32>, %b: memref<9xi32>) {{{''.join(bodies)}\n  return\n}}"
    )


POWERS_ARGS = [buffer("i32", [1] * 9), buffer("i32", [2] * 9)]
POWERS_OF_3 = [3**k for k in range(9)]

DOT = """func.func @kernel(%x: memref<24xi32>, %y: memref<24xi32>) -> i32 {
  %zero = arith.constant 0 : i32
  %sum = affine.for %i = 0 to 24 iter_args(%s = %zero) -> (i32) {
    %a = affine.load %x[%i] : memref<24xi32>
    %b = affine.load %y[%i] : memref<24xi32>
    %p = arith.muli %a, %b : i32
    %t = arith.addi %s, %p : i32
    affine.yield %t : i32
  }
  return %sum : i32
}"""
