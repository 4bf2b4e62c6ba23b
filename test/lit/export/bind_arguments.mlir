// RUN: neura-opt %s --bind-arguments="values=0:12,1:1.5 separate=2" | FileCheck %s
// RUN: not neura-opt %s --bind-arguments=values=2:7 2>&1 | FileCheck %s --check-prefix=POINTER

// CHECK: %arg2: !llvm.ptr {llvm.noalias}, %arg3: !llvm.ptr)
// CHECK-DAG: %[[N:.*]] = arith.constant 12 : i32
// CHECK-DAG: %[[X:.*]] = arith.constant 1.5{{.*}} : f32
// CHECK: llvm.store %[[N]], %arg2
// CHECK: llvm.store %[[X]], %arg3
// POINTER: bind_arguments.mlir:10:1: error: '2:7' does not give a number to an argument
func.func @kernel(%n: i32, %x: f32, %p: !llvm.ptr, %q: !llvm.ptr) {
  llvm.store %n, %p : i32, !llvm.ptr
  llvm.store %x, %q : f32, !llvm.ptr
  return
}
