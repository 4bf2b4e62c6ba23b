// RUN: neura-opt %root/benchmarks/kernels/gemm_unroll4/kernel.ll --reroll-loops --raise-to-affine | FileCheck %s

// CHECK-COUNT-3: affine.for
// CHECK-NOT:     affine.for
// CHECK:         affine.store
// CHECK-NOT:     affine.store
// CHECK:         return
