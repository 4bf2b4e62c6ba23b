// RUN: neura-opt %s --reload-carried-values | FileCheck %s

// CHECK-LABEL: @differences
// CHECK-NEXT: affine.for %[[I:.*]] = 0 to 16 {
// CHECK-NEXT:   %[[OLD:.*]] = affine.load %arg0[%[[I]]]
// CHECK-NEXT:   %[[NEW:.*]] = affine.load %arg0[%[[I]] + 1]
// CHECK-NEXT:   arith.subi %[[NEW]], %[[OLD]]
func.func @differences(%a: memref<17xi32>, %b: memref<16xi32>) {
  %first = affine.load %a[0] : memref<17xi32>
  %last = affine.for %i = 0 to 16 iter_args(%old = %first) -> i32 {
    %new = affine.load %a[%i + 1] : memref<17xi32>
    %d = arith.subi %new, %old : i32
    affine.store %d, %b[%i] : memref<16xi32>
    affine.yield %new : i32
  }
  return
}

// The store replaces the element that would be loaded again.
// CHECK-LABEL: @overwritten
// CHECK:      iter_args(%[[CARRIED:.*]] = %0)
// CHECK:        arith.subi %{{.*}}, %[[CARRIED]]
func.func @overwritten(%a: memref<17xi32>) {
  %first = affine.load %a[0] : memref<17xi32>
  %last = affine.for %i = 0 to 16 iter_args(%old = %first) -> i32 {
    %new = affine.load %a[%i + 1] : memref<17xi32>
    %d = arith.subi %new, %old : i32
    affine.store %d, %a[%i + 1] : memref<17xi32>
    affine.yield %new : i32
  }
  return
}
