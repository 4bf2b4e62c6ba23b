// RUN: neura-opt %s --remove-dead-values | FileCheck %s

// %count only feeds itself.
// CHECK-LABEL: @sum
// CHECK-NEXT: iter_args(%[[SUM:.*]] = %arg1) -> (i32) {
// CHECK-NEXT:   %[[V:.*]] = affine.load
// CHECK-NEXT:   %[[NEXT:.*]] = arith.addi %[[SUM]], %[[V]]
// CHECK-NEXT:   affine.yield %[[NEXT]] : i32
func.func @sum(%a: memref<8xi32>, %x: i32) -> i32 {
  %r:2 = affine.for %i = 0 to 8 iter_args(%count = %x, %sum = %x) -> (i32, i32) {
    %v = affine.load %a[%i] : memref<8xi32>
    %more = arith.muli %count, %x : i32
    %next = arith.addi %sum, %v : i32
    affine.yield %more, %next : i32, i32
  }
  return %r#1 : i32
}

// CHECK-LABEL: @unused_result
// CHECK-NEXT: scf.if %arg1 {
// CHECK-NEXT:   affine.store
// CHECK-NEXT: }
func.func @unused_result(%a: memref<8xi32>, %c: i1, %x: i32) {
  %r = scf.if %c -> i32 {
    affine.store %x, %a[0] : memref<8xi32>
    %y = arith.muli %x, %x : i32
    scf.yield %y : i32
  } else {
    scf.yield %x : i32
  }
  return
}
