// RUN: neura-opt %s --convert-affine-to-taskflow | FileCheck %s

func.func @kernel(%a: memref<8xi32>, %b: memref<8xi32>, %c: memref<8xi32>, %x: i32) {
  affine.for %i = 0 to 8 {
    %v = affine.load %a[%i] : memref<8xi32>
    affine.store %v, %b[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 8 {
    %v = affine.load %a[%i] : memref<8xi32>
    affine.store %v, %c[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 8 {
    affine.store %x, %a[%i] : memref<8xi32>
  }
  return
}

// The readers of %a do not wait for each other, and its writer waits for both.
// CHECK: %[[FIRST:.*]]:2 = "taskflow.task"(%arg0, %arg1)
// CHECK: %[[SECOND:.*]]:2 = "taskflow.task"(%arg0, %arg2)
// CHECK: "taskflow.task"(
// CHECK-SAME: %[[SECOND]]#0
// CHECK-SAME: %[[FIRST]]#0
