// RUN: neura-opt %s --insert-data-mov --map-to-accelerator --verify-mapping | FileCheck %s
// RUN: neura-opt %s -o %t --map-to-accelerator="backtrack-config=customized=4,2 x-tiles=2 y-tiles=1 statistics dump-mapping-table" 2>&1 | FileCheck %s --check-prefix=REPORT
// RUN: not neura-opt %s --map-to-accelerator="max-ii=1" 2>&1 | FileCheck %s --check-prefix=TOO-LOW

// CHECK: mapping_info = {compiled_ii = 2 : i32, mapping_mode = "spatial-temporal", mapping_strategy = "heuristic", rec_mii = 2 : i32, res_mii = 1 : i32, x_tiles = 4 : i32, y_tiles = 4 : i32}
// TOO-LOW: map-to-accelerator.mlir:8:1: error: the II is at least 2, which exceeds max-ii (1)
// TOO-LOW-NEXT: note: the recurrence {{.*}} needs II 2
func.func @count() attributes {accelerator = "neura", dataflow_mode = "predicate"} {
  %zero = "neura.grant_once"() <{constant_value = 0 : i32}> : () -> !neura.data<i32, i1>
  %last = neura.reserve : !neura.data<i32, i1>
  %i = neura.phi_start %zero, %last : !neura.data<i32, i1>, !neura.data<i32, i1> -> !neura.data<i32, i1>
  // CHECK: "neura.add"{{.*}}mapping_locs = [{id = 1 : i32, index_per_ii = {{.*}}, resource = "tile", time_step = {{.*}}, x = 1 : i32, y = 0 : i32}]
  %next = "neura.add"(%i) {placement = {x = 1, y = 0}, rhs_value = 1 : i32} : (!neura.data<i32, i1>) -> !neura.data<i32, i1>
  // CHECK: neura.ctrl_mov {{.*}}mapping_locs = [{id =
  neura.ctrl_mov %next -> %last : !neura.data<i32, i1> !neura.data<i32, i1>
  neura.yield
}

// REPORT: tile slot 0 slot 1
// REPORT: (1, 0) {{.*}}add@
// REPORT: 3 ops at II 2 in 3 steps, found by backtracking (4, 2)
// REPORT: II candidates backtracks seconds outcome
