// RUN: neura-opt %s --separate-epilogues | FileCheck %s

// CHECK:      %[[T:.*]] = memref.alloc(%{{.*}}) : memref<?xf32>
// CHECK:      %[[S:.*]] = affine.for {{.*}} iter_args
// CHECK:      affine.store %[[S]], %[[T]]
// CHECK:      affine.for
// CHECK-NEXT: affine.load %[[T]]
// CHECK-NEXT: arith.mulf
// CHECK:      memref.dealloc %[[T]]
func.func @scaled(%a: memref<?x8xf32>, %y: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 1 to %n {
    %sum = affine.for %k = 0 to 8 iter_args(%s = %x) -> f32 {
      %v = affine.load %a[%i, %k] : memref<?x8xf32>
      %t = arith.addf %s, %v : f32
      affine.yield %t : f32
    }
    %r = arith.mulf %sum, %x : f32
    affine.store %r, %y[%i] : memref<?xf32>
  }
  return
}
