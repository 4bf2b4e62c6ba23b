// RUN: neura-opt %s --affine-loop-block=factors=2,2,2 --affine-scalrep | FileCheck %s

// Eight loads feed eight products, and the odd last trip of %k resumes from %c.
// CHECK:         affine.for %{{.*}} = 0 to 4 step 2
// CHECK-NEXT:    affine.for %{{.*}} = 0 to 6 step 2
// CHECK:         %{{.*}}:4 = affine.for %{{.*}} = 0 to 8 step 2
// CHECK-COUNT-8: affine.load
// CHECK-NOT:     affine.load
// CHECK-COUNT-4: affine.store
// CHECK:         affine.for %{{.*}} = 0 to 4 step 2
// CHECK-NEXT:    affine.for %{{.*}} = 0 to 6 step 2
// CHECK-NEXT:    affine.load %arg2[
func.func @product(%a: memref<4x9xf32>, %b: memref<9x6xf32>, %c: memref<4x6xf32>) {
  %zero = arith.constant 0.0 : f32
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 6 {
      %sum = affine.for %k = 0 to 9 iter_args(%s = %zero) -> f32 {
        %x = affine.load %a[%i, %k] : memref<4x9xf32>
        %y = affine.load %b[%k, %j] : memref<9x6xf32>
        %p = arith.mulf %x, %y : f32
        %t = arith.addf %s, %p : f32
        affine.yield %t : f32
      }
      affine.store %sum, %c[%i, %j] : memref<4x6xf32>
    }
  }
  return
}
