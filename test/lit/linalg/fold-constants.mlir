// RUN: neura-opt %s --fold-tensor-constants | FileCheck %s

// The weights are widened and transposed now, and only the product is left to the run.
// CHECK-LABEL: func.func @linear
// CHECK-NOT: linalg.
// CHECK: %[[W:.*]] = arith.constant dense<{{\[}}[1.000000e+00, 3.000000e+00], [2.000000e+00, 4.000000e+00]]> : tensor<2x2xf32>
// CHECK-NEXT: linalg.matmul ins(%arg0, %[[W]] :
func.func @linear(%x: tensor<1x2xf32>, %sums: tensor<1x2xf32>) -> tensor<1x2xf32> {
  %w = arith.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>
  %e = tensor.empty() : tensor<2x2xf32>
  %wide = linalg.map { arith.sitofp } ins(%w : tensor<2x2xi8>) outs(%e : tensor<2x2xf32>)
  %t = linalg.transpose ins(%wide : tensor<2x2xf32>) outs(%e : tensor<2x2xf32>) permutation = [1, 0]
  %y = linalg.matmul ins(%x, %t : tensor<1x2xf32>, tensor<2x2xf32>)
                     outs(%sums : tensor<1x2xf32>) -> tensor<1x2xf32>
  return %y : tensor<1x2xf32>
}
