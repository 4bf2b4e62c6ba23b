// RUN: neura-opt %s --tosa-to-affine-conversion | FileCheck %s
// RUN: neura-opt %s --tosa-to-taskflow-conversion | FileCheck %s --check-prefix=TASKS

func.func @scaled_sum(%a: tensor<16xf32>, %b: tensor<16xf32>) -> tensor<16xf32> {
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %sum = tosa.add %a, %b : (tensor<16xf32>, tensor<16xf32>) -> tensor<16xf32>
  %scaled = tosa.mul %sum, %b, %shift : (tensor<16xf32>, tensor<16xf32>, tensor<1xi8>) -> tensor<16xf32>
  return %scaled : tensor<16xf32>
}

// CHECK: func.func @scaled_sum(%arg0: memref<16xf32>, %arg1: memref<16xf32>, %arg2: memref<16xf32>) {
// CHECK: affine.for
// CHECK: arith.addf
// CHECK: affine.for
// CHECK: arith.mulf
// CHECK-NEXT: affine.store {{.*}}, %arg2

// TASKS: taskflow.task
// TASKS: arith.addf
// TASKS: taskflow.task
// TASKS: arith.mulf
