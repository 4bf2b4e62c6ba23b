// RUN: neura-opt %s --fuse-ops | FileCheck %s
// RUN: neura-opt %s --architecture-spec=%root/benchmarks/arrays/nonlinear.param.json --fuse-ops \
// RUN:   | FileCheck %s --check-prefix=DECLARED

// CHECK:      "neura.mul_add"(%0, %0, %1)
// CHECK-NEXT: neura.return_value
// DECLARED:      "neura.fused_op"(%0, %1) <{{.*}}pattern_name = "mul-add"}>
// DECLARED:      fusion_class = "CoT"
// DECLARED-NEXT: neura.return_value
func.func @square_plus(%arg0: i32, %arg1: i32) -> i32 attributes {accelerator = "neura", dataflow_mode = "predicate"} {
  %x = "neura.constant"() <{value = "%arg0"}> : () -> i32
  %y = "neura.constant"() <{value = "%arg1"}> : () -> i32
  %p = "neura.mul"(%x, %x) : (i32, i32) -> i32
  %s = "neura.add"(%p, %y) : (i32, i32) -> i32
  neura.return_value %s : i32
  neura.yield
}
