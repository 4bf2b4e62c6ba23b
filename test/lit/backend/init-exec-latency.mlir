// RUN: echo "mul: 3" > %t.yaml
// RUN: neura-opt %s --init-exec-latency --latency-spec=%t.yaml | FileCheck %s
// RUN: echo "mull: 3" > %t.yaml
// RUN: not neura-opt %s --init-exec-latency --latency-spec=%t.yaml 2>&1 | FileCheck %s --check-prefix=TYPO

// TYPO: .yaml:1:1: error: unknown op 'mull'
// TYPO-NEXT: note: did you mean 'mul'?
func.func @square() attributes {accelerator = "neura", dataflow_mode = "predicate"} {
  // CHECK: "neura.grant_once"{{.*}}{latency = 1 : i32}
  %x = "neura.grant_once"() <{constant_value = 5 : i32}> : () -> !neura.data<i32, i1>
  // CHECK: "neura.mul"{{.*}}{latency = 3 : i32}
  %y = "neura.mul"(%x, %x) : (!neura.data<i32, i1>, !neura.data<i32, i1>) -> !neura.data<i32, i1>
  neura.yield
}
