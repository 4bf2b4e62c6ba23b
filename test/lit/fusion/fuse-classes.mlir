// RUN: neura-opt %s --architecture-spec=%root/benchmarks/arrays/nonlinear.param.json --fuse-classes | FileCheck %s
// RUN: neura-opt %s --iter-merge-pattern="min-support=1 max-iter=2" | FileCheck %s --check-prefix=MINED
// RUN: neura-opt %s --init-pattern="min-support=1" | FileCheck %s --check-prefix=LISTED
// RUN: neura-opt %s --iter-merge-pattern="min-support=1" --hardware-merge="output=%t.json" -o %t.mlir
// RUN: FileCheck %s --check-prefix=JSON < %t.json

func.func @twice_plus_three_plus(%arg0: f32) -> f32 attributes {accelerator = "neura", dataflow_mode = "predicate"} {
  %x = "neura.constant"() <{value = "%arg0"}> : () -> f32
  // CHECK:      "neura.fused_op"(%0) <{{.*}}pattern_name = "mul-add-add"}> ({
  // CHECK-NEXT: ^bb0(%[[X:.*]]: f32):
  // CHECK-NEXT:   "neura.fmul"(%[[X]]) {rhs_value = 2.000000e+00 : f32}
  // CHECK-NEXT:   "neura.fadd"(%[[X]]) {rhs_value = 3.000000e+00 : f32}
  // CHECK-NEXT:   %[[Y:.*]] = "neura.fadd"
  // CHECK-NEXT:   neura.yield results(%[[Y]] : f32)
  // CHECK-NEXT: }) {fusion_class = "CoT"}
  %p = "neura.fmul"(%x) {rhs_value = 2.0 : f32} : (f32) -> f32
  %q = "neura.fadd"(%x) {rhs_value = 3.0 : f32} : (f32) -> f32
  %y = "neura.fadd"(%p, %q) : (f32, f32) -> f32
  neura.return_value %y : f32
  neura.yield
}

// MINED: pattern_name = "fused_op:constant->fmul->fused_op:fadd->fadd"
// LISTED: neura.patterns = [{frequency = 1 : i64, pattern_name = "constant->fmul"}
// JSON: "total_templates": 1
// JSON: "op_type": "neura.constant"
