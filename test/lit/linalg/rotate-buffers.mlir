// RUN: neura-opt %s --rotate-buffers | FileCheck %s

// A trip reads the buffer of the trip before, so two buffers are enough.
// CHECK:      %[[A:.*]] = memref.alloc()
// CHECK-NEXT: %[[B:.*]] = memref.alloc()
// CHECK-NEXT: affine.for
// CHECK-NOT:  memref.alloc
// CHECK:      %[[NEW:.*]] = arith.select %{{.*}}, %[[B]], %[[A]]
// CHECK:      affine.store %{{.*}}, %[[NEW]][0]
// CHECK-NEXT: affine.yield %[[NEW]]
func.func @steps(%in: memref<4xi32>, %n: index) -> i32 {
  %last = affine.for %i = 0 to %n iter_args(%old = %in) -> memref<4xi32> {
    %new = memref.alloc() : memref<4xi32>
    %x = affine.load %old[0] : memref<4xi32>
    affine.store %x, %new[0] : memref<4xi32>
    affine.yield %new : memref<4xi32>
  }
  %r = affine.load %last[0] : memref<4xi32>
  return %r : i32
}
