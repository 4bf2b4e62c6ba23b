// RUN: neura-opt %s --assign-accelerator --lower-llvm-to-neura | FileCheck %s
// RUN: neura-opt %s --assign-accelerator --lower-llvm-to-neura --fold-addresses | FileCheck %s --check-prefix=FOLD

// Strides, signedness and noalias all survive.
// CHECK-LABEL: func.func @kernel(%arg0: !llvm.ptr {llvm.noalias}, %arg1: i64, %arg2: i32) -> i32
// CHECK-SAME: accelerator = "neura"
llvm.func @kernel(%p: !llvm.ptr {llvm.noalias}, %i: i64, %d: i32) -> i32 {
  %two = llvm.mlir.constant(2 : i64) : i64
  %k = llvm.add %i, %two : i64
  // CHECK: "neura.gep"(%arg0, %1) <{operandSegmentSizes = array<i32: 1, 1>}> {offset = 8 : i64, strides = array<i64: 12>}
  %field = llvm.getelementptr %p[%k, 2] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.struct<(i32, f32, i32)>
  // CHECK: "neura.load"
  // FOLD-NOT: neura.gep
  // FOLD: neura.load_indexed %arg0[%arg1 : i64] !llvm.ptr {offset = 32 : i64, strides = array<i64: 12>} : i32
  %v = llvm.load %field : !llvm.ptr -> i32
  // CHECK: "neura.udiv"
  %q = llvm.udiv %v, %d : i32
  // CHECK: "neura.return"
  llvm.return %q : i32
}

// CHECK: llvm.func @main() {
llvm.func @main() {
  llvm.return
}
