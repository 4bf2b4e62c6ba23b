// RUN: neura-opt %s --mark-alias-classes | FileCheck %s

// Even rows never meet odd ones, but row %i + 2 is a later iteration's row %i.
// CHECK:      affine.store {{.*}}neura.alias_class = array<i64: 0, 0>
// CHECK-NEXT: affine.store {{.*}}neura.alias_class = array<i64: 0, 1>
// CHECK-NEXT: affine.store {{.*}}neura.alias_class = array<i64: 0, 0>
func.func @rows(%c: memref<?x?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n step 2 {
    affine.for %j = 0 to %n {
      affine.store %x, %c[%i, %j] : memref<?x?xf32>
      affine.store %x, %c[%i + 1, %j] : memref<?x?xf32>
      affine.store %x, %c[%i + 2, %j] : memref<?x?xf32>
    }
  }
  return
}
