// RUN: neura-opt %s --raise-to-affine | FileCheck %s

// CHECK-LABEL: func.func @pointer_walk(%arg0: !llvm.ptr {llvm.noalias}, %arg1: f32) {
// CHECK-NEXT:    %0 = neura.view %arg0 : !llvm.ptr to memref<?xf32>
// CHECK-NEXT:    affine.for %arg2 = 0 to 8 {
// CHECK-NEXT:      %1 = affine.load %0[%arg2 * 2 + 1]
// CHECK-NEXT:      %2 = arith.mulf %1, %arg1 fastmath<contract>
// CHECK-NEXT:      %3 = arith.addf %2, %arg1 fastmath<contract>
// CHECK-NEXT:      affine.store %3, %0[%arg2 * 2]
// CHECK-NEXT:    } {neura.runs}
// CHECK-NEXT:    return
llvm.func @pointer_walk(%a: !llvm.ptr {llvm.noalias}, %k: f32) {
  %eight = llvm.mlir.constant(8 : i32) : i32
  %one = llvm.mlir.constant(1 : i32) : i32
  llvm.br ^loop(%a, %eight : !llvm.ptr, i32)
^loop(%p: !llvm.ptr, %left: i32):
  %odd = llvm.getelementptr %p[4] : (!llvm.ptr) -> !llvm.ptr, i8
  %x = llvm.load %odd : !llvm.ptr -> f32
  %y = llvm.intr.fmuladd(%x, %k, %k) {fastmathFlags = #llvm.fastmath<contract>} : (f32, f32, f32) -> f32
  llvm.store %y, %p : f32, !llvm.ptr
  %next = llvm.getelementptr %p[2] : (!llvm.ptr) -> !llvm.ptr, f32
  %fewer = llvm.sub %left, %one : i32
  %more = llvm.icmp "sgt" %left, %one : i32
  llvm.cond_br %more, ^loop(%next, %fewer : !llvm.ptr, i32), ^done
^done:
  llvm.return
}

// CHECK-LABEL: func.func @halve
// CHECK:         scf.execute_region -> {{.*}}i32
// CHECK:           cf.cond_br
// CHECK:           scf.yield
llvm.func @halve(%x: i32, %limit: i32) -> i32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  llvm.br ^loop(%x : i32)
^loop(%y: i32):
  %half = llvm.lshr %y, %one : i32
  %more = llvm.icmp "ugt" %half, %limit : i32
  llvm.cond_br %more, ^loop(%half : i32), ^done
^done:
  llvm.return %half : i32
}
