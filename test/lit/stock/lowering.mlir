// RUN: neura-opt %s --lower-affine | FileCheck %s --check-prefix=SCF
// RUN: mlir-neura-opt < %s -lower-affine -convert-scf-to-cf -convert-cf-to-llvm | FileCheck %s

func.func @rotate(%m: memref<8xi32>, %n: index, %x: i32) {
  affine.for %i = 0 to min affine_map<()[n] -> (n, 8)>()[%n] {
    affine.store %x, %m[(%i + 3) mod 8] : memref<8xi32>
  } {kept}
  return
}

// SCF:      %[[END:.*]] = arith.minsi %arg1, %c8
// SCF:      scf.for %arg3 = %c0 to %[[END]] step %c1 {
// SCF:        %[[K:.*]] = arith.andi %{{.*}}, %c7
// SCF-NEXT:   memref.store %arg2, %arg0[%[[K]]]
// SCF-NEXT: } {kept}

// CHECK:      %c0 = arith.constant 0 : index
// CHECK-NEXT: %0 = builtin.unrealized_conversion_cast %c0 : index to i64
// CHECK:      llvm.br ^bb1(%0 : i64)
// CHECK-NEXT: ^bb1(%2: i64):  // 2 preds: ^bb0, ^bb2
// CHECK:      llvm.cond_br %4, ^bb2, ^bb3
