// RUN: neura-opt %s --lower-arith-to-neura | FileCheck %s

// CHECK-LABEL: @on_the_array
// CHECK-NEXT: %[[TWO:.*]] = "neura.constant"() <{value = 2 : i32}>
// CHECK-NEXT: %[[P:.*]] = "neura.mul"(%arg0, %[[TWO]])
// CHECK-NEXT: %[[LESS:.*]] = "neura.icmp"(%[[P]], %arg0) <{cmpType = "slt"}>
// CHECK-NEXT: %[[F:.*]] = "neura.fadd"(%arg1, %arg1)
// CHECK-NEXT: "neura.sel"(%[[LESS]], %[[F]], %arg1)
func.func @on_the_array(%a: i32, %x: f32) -> f32 attributes {accelerator = "neura"} {
  %two = arith.constant 2 : i32
  %p = arith.muli %a, %two : i32
  %less = arith.cmpi slt, %p, %a : i32
  %f = arith.addf %x, %x : f32
  %r = arith.select %less, %f, %x : f32
  return %r : f32
}

// CHECK-LABEL: @on_the_host
// CHECK-NEXT: arith.muli
func.func @on_the_host(%a: i32) -> i32 {
  %p = arith.muli %a, %a : i32
  return %p : i32
}
