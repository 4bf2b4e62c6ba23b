// RUN: neura-opt %s --fuse-pattern | FileCheck %s

// CHECK-LABEL: @constants_keep_their_places
func.func @constants_keep_their_places(%x: i32) -> i32 attributes {accelerator = "neura"} {
  // CHECK-NEXT: "neura.mul_add"(%arg0) {operand_2_value = -7 : i32, rhs_value = 3 : i32}
  %p = "neura.mul"(%x) {rhs_value = 3 : i32} : (i32) -> i32
  %y = "neura.sub"(%p) {rhs_value = 7 : i32} : (i32) -> i32
  "neura.return"(%y) : (i32) -> ()
}

// CHECK-LABEL: @floats
func.func @floats(%a: f32, %b: f32, %c: f32) -> f32 attributes {accelerator = "neura"} {
  // CHECK-NEXT: %0 = "neura.fmul_fadd"(%arg0, %arg1, %arg2)
  %p = "neura.fmul"(%a, %b) : (f32, f32) -> f32
  %q = "neura.fadd"(%c, %p) : (f32, f32) -> f32
  // CHECK-NEXT: %1 = "neura.fadd_fadd"(%0, %arg0, %arg1)
  %r = "neura.fadd"(%q, %a) : (f32, f32) -> f32
  %s = "neura.fadd"(%b, %r) : (f32, f32) -> f32
  "neura.return"(%s) : (f32) -> ()
}

// CHECK-LABEL: @address
func.func @address(%a: !llvm.ptr, %i: i64) -> i32 attributes {accelerator = "neura"} {
  // CHECK-NEXT: neura.load_indexed %arg0[%arg1 : i64] !llvm.ptr {strides = array<i64: 4>}
  %p = "neura.gep"(%a, %i) <{operandSegmentSizes = array<i32: 1, 1>}> {strides = array<i64: 4>} : (!llvm.ptr, i64) -> !llvm.ptr
  %x = "neura.load"(%p) : (!llvm.ptr) -> i32
  "neura.return"(%x) : (i32) -> ()
}
