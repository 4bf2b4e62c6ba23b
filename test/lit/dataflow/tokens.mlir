// RUN: neura-opt %s --assign-accelerator --lower-affine --convert-scf-to-cf --lower-memref-to-neura \
// RUN:   --lower-llvm-to-neura --transform-ctrl-to-data-flow | FileCheck %s

// CHECK-LABEL: @three_apart
// CHECK:      %[[LOAD:.*]]:2 = neura.load_indexed
// CHECK:      %[[STORE:.*]] = neura.store_indexed
// CHECK:      neura.return_void
// CHECK-NEXT: neura.order %[[STORE]] before %[[LOAD]]#1 distance 3
// CHECK-NEXT: neura.yield
func.func @three_apart(%a: memref<64xi32>) {
  affine.for %i = 3 to 64 {
    %v = affine.load %a[%i - 3] : memref<64xi32>
    affine.store %v, %a[%i] : memref<64xi32>
  }
  return
}

// CHECK-LABEL: @even_and_odd
// CHECK-NOT: neura.token
func.func @even_and_odd(%a: memref<64xi32>) {
  affine.for %i = 0 to 32 {
    %v = affine.load %a[2 * %i] : memref<64xi32>
    affine.store %v, %a[63 - 2 * %i] : memref<64xi32>
  }
  return
}
