// RUN: neura-opt %s --linalg-to-affine-conversion | FileCheck %s

// The fill and the transpose take no buffer, and the sum goes straight to the caller's.
// CHECK: memref.global "private" constant @__constant_0 : memref<2x2xf32>
// CHECK: func.func @linear(%arg0: memref<?x2xf32>, %arg1: memref<?x2xf32>) {
// CHECK-NOT: memref.alloc
// CHECK: affine.for %[[I:.*]] = 0 to %dim
// CHECK-NEXT: affine.for %[[J:.*]] = 0 to 2
// CHECK-NEXT: %[[SUM:.*]] = affine.for %[[K:.*]] = 0 to 2 iter_args(%{{.*}} = %cst)
// CHECK-NEXT: affine.load %arg0[%[[I]], %[[K]]]
// CHECK-NEXT: affine.load %0[%[[J]], %[[K]]]
// CHECK: affine.store %[[SUM]], %arg1[%[[I]], %[[J]]]
func.func @linear(%x: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %zero = arith.constant 0.0 : f32
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %t = linalg.transpose ins(%w : tensor<2x2xf32>) outs(%w : tensor<2x2xf32>) permutation = [1, 0]
  %z = linalg.fill ins(%zero : f32) outs(%x : tensor<?x2xf32>) -> tensor<?x2xf32>
  %y = linalg.matmul ins(%x, %t : tensor<?x2xf32>, tensor<2x2xf32>)
                     outs(%z : tensor<?x2xf32>) -> tensor<?x2xf32>
  return %y : tensor<?x2xf32>
}

// One copy ahead of the loop, and none in it.
// CHECK-LABEL: func.func @in_place
// CHECK: memref.alloc()
// CHECK: scf.for
// CHECK-NEXT: memref.store
// CHECK-NEXT: }
func.func @in_place(%a: tensor<9xf32>, %x: f32, %n: index, %one: index) -> tensor<9xf32> {
  %r = scf.for %i = %one to %n step %one iter_args(%t = %a) -> (tensor<9xf32>) {
    %u = tensor.insert %x into %t[%i] : tensor<9xf32>
    scf.yield %u : tensor<9xf32>
  }
  return %r : tensor<9xf32>
}
