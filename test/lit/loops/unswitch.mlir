// RUN: neura-opt %s --affine-loop-unswitch | FileCheck %s

// Whether the inner loop has trips is decided once, and the other copy of the nest lacks it.
// CHECK:      %[[RUNS:.*]] = arith.cmpi slt, %c0, %arg2
// CHECK-NEXT: scf.if %[[RUNS]] {
// CHECK-NEXT:   affine.for %{{.*}} = 0 to 8 {
// CHECK-NEXT:     affine.for %{{.*}} = 0 to %arg2 {
// CHECK:          } {neura.runs}
// CHECK:      } else {
// CHECK-NEXT:   affine.for %[[I:.*]] = 0 to 8 {
// CHECK-NEXT:     affine.store %arg3, %arg1[%[[I]]]
// CHECK-NEXT:   }
func.func @rows(%a: memref<8x?xi32>, %b: memref<8xi32>, %n: index, %x: i32) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to %n {
      affine.store %x, %a[%i, %j] : memref<8x?xi32>
    }
    affine.store %x, %b[%i] : memref<8xi32>
  }
  return
}
