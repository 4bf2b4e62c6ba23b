// RUN: neura-opt %s --expand-stock-ops | FileCheck %s

// CHECK-LABEL: @reductions
// CHECK: arith.constant 0 : i32
// CHECK: scf.for {{.*}} iter_args(%[[TOTAL:.*]] = %c0_i32)
// CHECK:   %[[X:.*]] = memref.load
// CHECK:   arith.addi %[[TOTAL]], %[[X]]
// CHECK: arith.constant -2147483648 : i32
// CHECK: affine.for {{.*}} iter_args
// CHECK:   arith.maxsi
// CHECK: %[[OLD:.*]] = memref.load
// CHECK: %[[NEW:.*]] = arith.ori %[[OLD]]
// CHECK: memref.store %[[NEW]]
func.func @reductions(%m: memref<8xi32>, %n: index) -> (i32, i32) {
  %any = ub.poison : i32
  %zero = index.constant 0
  %one = index.constant 1
  %sum = scf.parallel (%i) = (%zero) to (%n) step (%one) init (%any) -> i32 {
    %x = memref.load %m[%i] : memref<8xi32>
    scf.reduce(%x : i32) {
    ^bb0(%a: i32, %b: i32):
      %c = arith.addi %a, %b : i32
      scf.reduce.return %c : i32
    }
  }
  %most = affine.parallel (%i) = (0) to (8) reduce ("maxs") -> (i32) {
    %x = affine.load %m[%i] : memref<8xi32>
    affine.yield %x : i32
  }
  %old = memref.atomic_rmw ori %most, %m[%one] : (i32, memref<8xi32>) -> i32
  return %sum, %old : i32, i32
}
