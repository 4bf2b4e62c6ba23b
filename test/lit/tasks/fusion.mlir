// RUN: neura-opt %root/benchmarks/kernels/elementwise_chain/kernel.mlir --convert-affine-to-taskflow \
// RUN:   --memory-access-streaming-fusion | FileCheck %s --check-prefix=CHAIN
// RUN: neura-opt %s --convert-affine-to-taskflow --fuse-task -o %t
// RUN: FileCheck %s < %t
// RUN: neura-opt %t --fission-task | FileCheck %s --check-prefix=APART

// CHAIN-NOT: memref.alloc
// CHAIN:     "taskflow.task"
// CHAIN-NOT: "taskflow.task"
// CHAIN-NOT: memref.alloc

// CHECK-LABEL:   @siblings
// CHECK:         "taskflow.task"
// CHECK-NOT:     "taskflow.task"
// APART-LABEL:   @siblings
// APART:         "taskflow.task"
func.func @siblings(%a: memref<8xi32>, %b: memref<8xi32>, %c: memref<8xi32>) {
  affine.for %i = 0 to 8 {
    %v = affine.load %a[%i] : memref<8xi32>
    affine.store %v, %b[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 8 {
    %v = affine.load %a[%i] : memref<8xi32>
    affine.store %v, %c[%i] : memref<8xi32>
  }
  return
}

// The second loop reads what a later iteration of the first writes.
// CHECK-LABEL:   @reversed
// CHECK-COUNT-2: "taskflow.task"
// APART-LABEL:   @reversed
func.func @reversed(%a: memref<8xi32>, %b: memref<8xi32>, %x: i32) {
  affine.for %i = 0 to 8 {
    affine.store %x, %a[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 8 {
    %v = affine.load %a[7 - %i] : memref<8xi32>
    affine.store %v, %b[%i] : memref<8xi32>
  }
  return
}

// CHECK-LABEL:   @unrelated
// APART-LABEL:   @unrelated
// APART-COUNT-2: "taskflow.task"
func.func @unrelated(%a: memref<8xi32>, %b: memref<8xi32>, %x: i32) {
  affine.for %i = 0 to 8 {
    affine.store %x, %a[%i] : memref<8xi32>
    affine.store %x, %b[%i] : memref<8xi32>
  }
  return
}
