// RUN: neura-opt %s --reassociate | FileCheck %s --check-prefixes=CHECK,EXACT
// RUN: neura-opt %s --reassociate=fast-math | FileCheck %s --check-prefixes=CHECK,FAST

// CHECK-LABEL: @integers
// CHECK:      iter_args(%[[SUM:.*]] = %arg1)
// CHECK:      %[[TERMS:.*]] = arith.addi %1, %2
// CHECK-NEXT: %[[NEXT:.*]] = arith.addi %[[SUM]], %[[TERMS]]
// CHECK-NEXT: affine.yield %[[NEXT]]
func.func @integers(%m: memref<16xi32>, %start: i32) -> i32 {
  %r = affine.for %i = 0 to 16 step 2 iter_args(%sum = %start) -> i32 {
    %a = affine.load %m[%i] : memref<16xi32>
    %b = affine.load %m[%i + 1] : memref<16xi32>
    %s = arith.addi %sum, %a : i32
    %t = arith.addi %s, %b : i32
    affine.yield %t : i32
  }
  return %r : i32
}

// CHECK-LABEL: @floats
// EXACT:      %[[S:.*]] = arith.addf %arg3, %1
// EXACT-NEXT: arith.addf %[[S]], %2
// FAST:       %[[S:.*]] = arith.addf %1, %2
// FAST-NEXT:  arith.addf %arg3, %[[S]]
func.func @floats(%m: memref<16xf32>, %start: f32) -> f32 {
  %r = affine.for %i = 0 to 16 step 2 iter_args(%sum = %start) -> f32 {
    %a = affine.load %m[%i] : memref<16xf32>
    %b = affine.load %m[%i + 1] : memref<16xf32>
    %s = arith.addf %sum, %a : f32
    %t = arith.addf %s, %b : f32
    affine.yield %t : f32
  }
  return %r : f32
}
