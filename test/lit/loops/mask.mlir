// RUN: neura-opt %s --affine-loop-unroll='unroll-factor=3 mask' | FileCheck %s

// A trip that is skipped adds -0.0, so no choice lies on the sum's recurrence.
// CHECK-LABEL: @sum
// CHECK:      affine.for %[[I:.*]] = 0 to 8 step 3 iter_args(%[[S:.*]] = %arg1)
// CHECK:        %[[THIRD:.*]] = arith.cmpi slt, %[[I]], %c6
// CHECK:        %[[ONE:.*]] = arith.addf %[[S]]
// CHECK:        %[[TWO:.*]] = arith.addf %[[ONE]]
// CHECK:        %[[TERM:.*]] = scf.if %[[THIRD]]
// CHECK-NEXT:     affine.load %arg0[%[[I]] + 2]
// CHECK:        arith.addf %[[TWO]], %[[TERM]]
// CHECK-NOT:  affine.for
func.func @sum(%a: memref<8xf32>, %start: f32) -> f32 {
  %sum = affine.for %i = 0 to 8 iter_args(%s = %start) -> f32 {
    %x = affine.load %a[%i] : memref<8xf32>
    %t = arith.addf %s, %x : f32
    affine.yield %t : f32
  }
  return %sum : f32
}

// `%n - 1` may wrap, so the mask counts the trips that are left.
// CHECK-LABEL: @any_bound
// CHECK:      %[[LEFT:.*]] = arith.subi %arg1, %{{.*}}
// CHECK-NEXT: arith.cmpi ugt, %[[LEFT]], %c1
func.func @any_bound(%a: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n {
    affine.store %x, %a[%i] : memref<?xf32>
  }
  return
}

// With known trips, the copies that the last iteration lacks share one test.
// CHECK-LABEL: @one_test
// CHECK:      affine.for %{{.*}} = 0 to 7 step 3
// CHECK:        affine.store
// CHECK-NEXT:   scf.if
// CHECK-NEXT:     affine.store
// CHECK-NEXT:     affine.store
// CHECK-NOT:    scf.if
func.func @one_test(%a: memref<7xf32>, %x: f32) {
  affine.for %i = 0 to 7 {
    affine.store %x, %a[%i] : memref<7xf32>
  }
  return
}
