// RUN: neura-opt %s --architecture-spec=%S/banks.yaml --convert-affine-to-taskflow \
// RUN:   --choose-weight-layouts | FileCheck %s
// RUN: neura-opt %s --convert-affine-to-taskflow --choose-weight-layouts \
// RUN:   | FileCheck %s --check-prefix=IDEAL

// IDEAL: @__constant_0 : memref<2x4x8xi32>

// As written, both loads of a round fall on one bank, and stay there.
// CHECK: @__constant_0 : memref<{{8x2x4|4x8x2}}xi32>
memref.global "private" constant @__constant_0 : memref<2x4x8xi32> = dense<1>
func.func @f(%y: memref<16x4xi32>) {
  %w = memref.get_global @__constant_0 : memref<2x4x8xi32>
  affine.for %i = 0 to 16 {
    affine.for %j = 0 to 4 {
      %a = affine.load %w[0, %j, 0] : memref<2x4x8xi32>
      %b = affine.load %w[1, %j, 0] : memref<2x4x8xi32>
      %s = arith.addi %a, %b : i32
      affine.store %s, %y[%i, %j] : memref<16x4xi32>
    }
  }
  return
}
