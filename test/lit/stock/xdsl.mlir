// RUN: neura-opt %s --canonicalize | FileCheck %s
// RUN: neura-opt %s --pass-pipeline='builtin.module(func.func(licm,arith-add-fastmath{flags=nnan,nsz}))' | FileCheck %s --check-prefix=XDSL

// Of xDSL's patterns for stock ops only the sound ones run: x + 0.0 is not x for x = -0.0.
// CHECK-NOT: memref.alloc
// CHECK-NOT: cf.assert
// CHECK:     scf.for
// CHECK:     arith.addf

// XDSL:      arith.addf {{.*}} fastmath<nnan,nsz>
// XDSL-NEXT: scf.for
func.func @f(%m: memref<4xf32>, %x: f32, %n: index) {
  %true = arith.constant true
  %zero = arith.constant 0.0 : f32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %unused = memref.alloc() : memref<4xf32>
  cf.assert %true, "holds"
  scf.for %i = %c0 to %n step %c1 {
    %y = arith.addf %x, %zero : f32
    memref.store %y, %m[%i] : memref<4xf32>
  }
  memref.dealloc %unused : memref<4xf32>
  return
}
