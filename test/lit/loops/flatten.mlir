// RUN: neura-opt %s --flatten-loops=unroll-factor=2 --canonicalize --cse | FileCheck %s

// The rows' lengths can be read ahead, so one loop counts the rounds and another runs them.
// CHECK-LABEL: @rows
// CHECK:      %[[ROUNDS:.*]] = affine.for %{{.*}} = 0 to 8 step 2 iter_args
// CHECK-NOT:  affine.store
// CHECK:      affine.for %{{.*}} = 0 to %[[ROUNDS]] iter_args
// CHECK-NOT:  affine.for
// CHECK-COUNT-2: affine.load %arg1
// CHECK:      %[[LAST:.*]] = arith.cmpi sge
// CHECK:      scf.if %[[LAST]] {
// CHECK-NEXT:   affine.store
// CHECK-NOT:  affine.for
func.func @rows(%lengths: memref<8xi32>, %a: memref<8x8xi32>, %sums: memref<8xi32>) {
  %zero = arith.constant 0 : i32
  affine.for %i = 0 to 8 {
    %length = affine.load %lengths[%i] : memref<8xi32>
    %n = arith.index_cast %length : i32 to index
    %sum = affine.for %j = 0 to %n iter_args(%s = %zero) -> i32 {
      %x = affine.load %a[%i, %j] : memref<8x8xi32>
      %t = arith.addi %s, %x : i32
      affine.yield %t : i32
    }
    affine.store %sum, %sums[%i] : memref<8xi32>
  }
  return
}

// Here the nest writes the lengths, so the host launches the rounds in batches.
// CHECK-LABEL: @changing
// CHECK:      scf.while
// CHECK:        affine.for
// CHECK-NOT:    affine.for
// CHECK:      neura.host
func.func @changing(%lengths: memref<9xi32>) {
  affine.for %i = 0 to 8 {
    %length = affine.load %lengths[%i] : memref<9xi32>
    %n = arith.index_cast %length : i32 to index
    affine.for %j = 0 to %n {
      %x = arith.index_cast %j : index to i32
      affine.store %x, %lengths[%i + 1] : memref<9xi32>
    }
  }
  return
}

// Counters can drive this nest as it is.
// CHECK-LABEL: @regular
// CHECK:      affine.for %{{.*}} = 0 to 8 {
// CHECK-NEXT:   affine.for %{{.*}} = 0 to %arg1 {
func.func @regular(%a: memref<8x8xi32>, %n: index, %x: i32) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to %n {
      affine.store %x, %a[%i, %j] : memref<8x8xi32>
    }
  }
  return
}
