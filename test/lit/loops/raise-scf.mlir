// RUN: neura-opt %s --raise-scf-to-affine | FileCheck %s

// CHECK-LABEL: @constant_step
// CHECK:      affine.for %[[I:.*]] = %arg1 to %arg2 step 2 {
// CHECK-NEXT:   %[[V:.*]] = affine.load %arg0[%[[I]]]
// CHECK-NEXT:   affine.store %[[V]], %arg0[symbol(%arg1)]
func.func @constant_step(%a: memref<?xi32>, %from: index, %to: index) {
  %c2 = arith.constant 2 : index
  scf.for %i = %from to %to step %c2 {
    %v = memref.load %a[%i] : memref<?xi32>
    memref.store %v, %a[%from] : memref<?xi32>
  }
  return
}

// CHECK-LABEL: @unknown_step
// CHECK-NEXT: scf.for
func.func @unknown_step(%a: memref<?xi32>, %to: index, %step: index, %x: i32) {
  scf.for %i = %step to %to step %step {
    memref.store %x, %a[%i] : memref<?xi32>
  }
  return
}
