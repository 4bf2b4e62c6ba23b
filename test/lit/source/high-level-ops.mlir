// RUN: neura-opt %s --lower-high-level-ops | FileCheck %s

// CHECK:      @tensors(%arg0: memref<4xi32>, %arg1: memref<4xi32> {neura.result = 0 : i64}) {
// CHECK-NEXT: affine.for %[[I:.*]] = 0 to 4 {
// CHECK:        %[[SUM:.*]] = arith.addi
// CHECK-NEXT:   affine.store %[[SUM]], %arg1[%[[I]]]
func.func @tensors(%a: tensor<4xi32>) -> tensor<4xi32> {
  %out = tensor.empty() : tensor<4xi32>
  %r = linalg.add ins(%a, %a : tensor<4xi32>, tensor<4xi32>) outs(%out : tensor<4xi32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// CHECK-LABEL: @indices
// CHECK-NEXT: arith.muli %arg0, %arg1 : index
func.func @indices(%a: index, %b: index) -> index {
  %r = index.mul %a, %b
  return %r : index
}
