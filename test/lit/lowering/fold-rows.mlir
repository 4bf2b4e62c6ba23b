// RUN: neura-opt %s --assign-accelerator --lower-llvm-to-neura --promote-input-arg-to-const --fold-addresses --fold-constant | FileCheck %s

// Row %i + 2 starts two lengths after row %i, so one product serves both.
// CHECK:     neura.mul
// CHECK-NOT: neura.mul
// CHECK:     neura.load_indexed {{.*}}strides = array<i64: 4, 8>
llvm.func @kernel(%p: !llvm.ptr, %q: !llvm.ptr, %n: i64) -> i32 {
  %two = llvm.mlir.constant(2 : i64) : i64
  %i = llvm.load %q : !llvm.ptr -> i64
  %k = llvm.add %i, %two : i64
  %first = llvm.mul %i, %n : i64
  %third = llvm.mul %k, %n : i64
  %a = llvm.getelementptr %p[%first] : (!llvm.ptr, i64) -> !llvm.ptr, i32
  %b = llvm.getelementptr %p[%third] : (!llvm.ptr, i64) -> !llvm.ptr, i32
  %x = llvm.load %a : !llvm.ptr -> i32
  %y = llvm.load %b : !llvm.ptr -> i32
  %sum = llvm.add %x, %y : i32
  llvm.return %sum : i32
}
