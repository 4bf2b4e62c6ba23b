// RUN: neura-opt %s --convert-copy-to-affine-loops --fold-subview | FileCheck %s

// CHECK-LABEL: @column
// CHECK-NEXT: affine.for %arg3 = 0 to 4 {
// CHECK-NEXT:   %0 = affine.load %arg0[%arg3 * 2 + 1, symbol(%arg2)]
// CHECK-NEXT:   affine.store %0, %arg1[%arg3]
!column = memref<4xf32, strided<[16], offset: ?>>
func.func @column(%m: memref<8x8xf32>, %out: memref<4xf32>, %j: index) {
  %v = memref.subview %m[1, %j] [4, 1] [2, 1] : memref<8x8xf32> to !column
  memref.copy %v, %out : !column to memref<4xf32>
  return
}
