// RUN: neura interpret %s | FileCheck %s

// CHECK: wraps: -128, 1
func.func @wraps() -> (i8, i1) {
  %most = arith.constant 127 : i8
  %one = arith.constant 1 : i8
  %sum = arith.addi %most, %one : i8
  %less = arith.cmpi slt, %sum, %most : i8
  return %sum, %less : i8, i1
}

// CHECK-NOT: half
func.func @half(%x: f32) -> f32 {
  %half = arith.constant 0.5 : f32
  %y = arith.mulf %x, %half : f32
  return %y : f32
}

// CHECK: calls: 1.5
func.func @calls() -> f32 {
  %three = arith.constant 3.0 : f32
  %y = func.call @half(%three) : (f32) -> f32
  return %y : f32
}
