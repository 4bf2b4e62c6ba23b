// RUN: neura-opt %s --version-on-overlap --canonicalize --cse --affine-loop-invariant-code-motion | neura-opt | FileCheck %s
// RUN: neura-opt %s --version-on-overlap=assume-no-overlap | FileCheck %s --check-prefix=ASSUMED

// %a and %b are only read, so they are not compared with each other.
// CHECK-LABEL: func.func @scale
// CHECK-COUNT-2: arith.cmpi uge
// CHECK-NOT:     arith.cmpi
// CHECK:         scf.if
// CHECK-NEXT:      %[[P:.*]]:3 = neura.disjoint {{.*}} {pairs = array<i64: 0, 2, 1, 2>, scope = 0 : i64}
// CHECK-NEXT:      affine.load %[[P]]#0[0]
// CHECK-NEXT:      affine.for
// CHECK:         } else {
// CHECK-NEXT:      affine.for
// CHECK-NEXT:        affine.load %0[0]
// CHECK:         } {neura.overlap_test}
// ASSUMED:     func.func @scale(%arg0: !llvm.ptr {llvm.noalias}, %arg1: !llvm.ptr {llvm.noalias}
// ASSUMED-NOT: scf.if
func.func @scale(%a: !llvm.ptr, %b: !llvm.ptr, %c: !llvm.ptr) {
  %va = neura.view %a : !llvm.ptr to memref<?xf32>
  %vb = neura.view %b : !llvm.ptr to memref<?xf32>
  %vc = neura.view %c : !llvm.ptr to memref<?xf32>
  affine.for %i = 0 to 8 {
    %s = affine.load %va[0] : memref<?xf32>
    %x = affine.load %vb[%i] : memref<?xf32>
    %y = arith.mulf %s, %x : f32
    affine.store %y, %vc[%i] : memref<?xf32>
  }
  return
}

// A subscript that is data has no range, so the test is of whole buffers.
// CHECK-LABEL: func.func @scatter
// CHECK:         %[[APART:.*]] = neura.separate_buffers %arg0, %arg1
// CHECK:         scf.if %[[APART]]
// CHECK:           neura.disjoint
func.func @scatter(%a: !llvm.ptr, %b: !llvm.ptr) {
  %va = neura.view %a : !llvm.ptr to memref<?xi32>
  %vb = neura.view %b : !llvm.ptr to memref<?xi32>
  affine.for %i = 0 to 8 {
    %x = affine.load %va[%i] : memref<?xi32>
    %k = arith.index_cast %x : i32 to index
    affine.store %x, %vb[%k] : memref<?xi32>
  }
  return
}
