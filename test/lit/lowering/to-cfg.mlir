// RUN: neura-opt %s --lower-to-cfg | FileCheck %s

// CHECK-LABEL: @on_the_array
// CHECK:      cf.br ^bb1(%c0 : index)
// CHECK-NEXT: ^bb1(%[[I:.*]]: index):
// CHECK-NEXT: %[[MORE:.*]] = arith.cmpi slt, %[[I]], %c8
// CHECK-NEXT: cf.cond_br %[[MORE]], ^bb2, ^bb3
// CHECK:      memref.store %arg1, %arg0[%[[I]]]
func.func @on_the_array(%a: memref<8xi32>, %x: i32) attributes {accelerator = "neura"} {
  affine.for %i = 0 to 8 {
    affine.store %x, %a[%i] : memref<8xi32>
  }
  return
}

// CHECK-LABEL: @on_the_host
// CHECK-NEXT: affine.for
// CHECK-NEXT:   affine.store
func.func @on_the_host(%a: memref<8xi32>, %x: i32) {
  affine.for %i = 0 to 8 {
    affine.store %x, %a[%i] : memref<8xi32>
  }
  return
}
