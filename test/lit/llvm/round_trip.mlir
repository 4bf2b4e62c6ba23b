// RUN: neura-opt %s | FileCheck %s
// RUN: neura-opt %s --mlir-print-op-generic | neura-opt | FileCheck %s

// CHECK: #tbaa_root = #llvm.tbaa_root<id = "root">
// CHECK-NEXT: #tbaa_type_desc = #llvm.tbaa_type_desc<id = "int", members = {<#tbaa_root, 0>}>
#root = #llvm.tbaa_root<id = "root">
#int = #llvm.tbaa_type_desc<id = "int", members = {<#root, 0>}>
#tag = #llvm.tbaa_tag<base_type = #int, access_type = #int, offset = 0>

// CHECK: llvm.mlir.global private unnamed_addr constant @text("hi\0A\00") {addr_space = 0 : i32}{{$}}
llvm.mlir.global private unnamed_addr constant @text("hi\0A\00") {addr_space = 0 : i32}

// CHECK: llvm.func @printf(!llvm.ptr {llvm.noundef}, ...) -> (i32 {llvm.noundef})
llvm.func @printf(!llvm.ptr {llvm.noundef}, ...) -> (i32 {llvm.noundef})

// CHECK: llvm.func internal fastcc @f(%arg0: !llvm.ptr {llvm.noalias}, %arg1: i32) attributes {no_unwind} {
llvm.func internal fastcc @f(%p: !llvm.ptr {llvm.noalias}, %n: i32) attributes {no_unwind} {
  // CHECK: llvm.getelementptr inbounds %arg0[%arg1, 1, 2] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.struct<"s", packed (i8, array<3 x i32>)>
  %q = llvm.getelementptr inbounds %p[%n, 1, 2] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.struct<"s", packed (i8, array<3 x i32>)>
  // CHECK: llvm.load volatile %0 {alignment = 1 : i64, tbaa = [#tbaa_tag]} : !llvm.ptr -> i32
  %x = llvm.load volatile %q {tbaa = [#tag], alignment = 1 : i64} : !llvm.ptr -> i32
  // CHECK: llvm.add %1, %arg1 overflow<nsw, nuw> : i32
  %y = llvm.add %x, %n overflow<nuw, nsw> : i32
  // CHECK: llvm.uitofp nneg %2 : i32 to f32
  %z = llvm.uitofp nneg %y : i32 to f32
  // CHECK: llvm.intr.sqrt(%3) {fastmathFlags = #llvm.fastmath<fast>} : (f32) -> f32
  %r = llvm.intr.sqrt(%z) {fastmathFlags = #llvm.fastmath<fast>} : (f32) -> f32
  // CHECK: llvm.call tail @printf(%arg0, %4) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, f32) -> i32
  %c = llvm.call tail @printf(%p, %r) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, f32) -> i32
  // CHECK: llvm.switch %5 : i32, ^bb1(%2 : i32) [
  // CHECK-NEXT: 1: ^bb2,
  // CHECK-NEXT: 4294967294: ^bb1(%1 : i32)
  llvm.switch %c : i32, ^join(%y : i32) [
    1: ^never,
    -2: ^join(%x : i32)
  ]
^join(%unused: i32):
  llvm.return
^never:
  llvm.unreachable
}
