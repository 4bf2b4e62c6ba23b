// RUN: echo "per_cgra_defaults: {instruction: {arguments: 4, results: 1}}" > %t.yaml
// RUN: neura-opt %s --architecture-spec=%t.yaml --spill-kernel-operands | FileCheck %s

// Five arguments and a buffer are two too many. The buffer also takes one of the results.
// CHECK:      %[[BUFFER:.*]] = memref.alloca() : memref<3xi32>
// CHECK:      memref.store %arg0, %[[BUFFER]]
// CHECK:      memref.store %arg1, %[[BUFFER]]
// CHECK:      %[[KEPT:.*]] = neura.kernel inputs(%arg2, %arg3, %arg4, %[[BUFFER]] :
// CHECK-COUNT-2: memref.load
// CHECK:        memref.store
// CHECK-NEXT:   neura.yield results(%{{[a-z0-9]*}} : i32)
// CHECK:      %[[SPILLED:.*]] = memref.load %[[BUFFER]]
// CHECK-NEXT: return %[[SPILLED]], %[[KEPT]]
func.func @kernel(%a: i32, %b: i32, %c: i32, %d: i32, %e: i32) -> (i32, i32) {
  %r:2 = neura.kernel inputs(%a, %b, %c, %d, %e : i32, i32, i32, i32, i32) {
  ^bb0(%p: i32, %q: i32, %s: i32, %t: i32, %u: i32):
    %x = arith.addi %p, %q : i32
    %y = arith.addi %s, %t : i32
    %z = arith.addi %y, %u : i32
    neura.yield results(%x, %z : i32, i32)
  } : i32, i32
  return %r#0, %r#1 : i32, i32
}
