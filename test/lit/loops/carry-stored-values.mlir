// RUN: neura-opt %s --carry-stored-values | FileCheck %s

// CHECK-LABEL: @squares
// CHECK-NEXT: %[[FIRST:.*]] = affine.load %arg0[0]
// CHECK-NEXT: affine.for {{.*}} iter_args(%[[V:.*]] = %[[FIRST]])
// CHECK-NEXT:   %[[W:.*]] = arith.muli %[[V]], %[[V]]
// CHECK-NEXT:   affine.store %[[W]]
// CHECK-NEXT:   affine.yield %[[W]]
func.func @squares(%a: memref<16xi32>) {
  affine.for %i = 1 to 16 {
    %v = affine.load %a[%i - 1] : memref<16xi32>
    %w = arith.muli %v, %v : i32
    affine.store %w, %a[%i] : memref<16xi32>
  }
  return
}

// The second store may replace what the first one stored.
// CHECK-LABEL: @overwritten
// CHECK-NEXT: affine.for %[[I:.*]] = 1 to 16 {
// CHECK-NEXT:   affine.load %arg0[%[[I]] - 1]
func.func @overwritten(%a: memref<16xi32>, %k: index) {
  affine.for %i = 1 to 16 {
    %v = affine.load %a[%i - 1] : memref<16xi32>
    %w = arith.muli %v, %v : i32
    affine.store %w, %a[%i] : memref<16xi32>
    affine.store %v, %a[symbol(%k)] : memref<16xi32>
  }
  return
}
