// RUN: mlir-neura-opt %s --load-plugin %plugin/absdiff.py --find-distances --cse | FileCheck %s

// CHECK-LABEL: @exact
// CHECK-NEXT: %0 = video.distance %arg0, %arg1
// CHECK-NEXT: return %0
func.func @exact(%a: i32, %b: i32) -> i32 {
  %d = arith.subi %a, %b overflow<nsw> : i32
  %r = math.absi %d : i32
  return %r : i32
}

// CHECK-LABEL: @may_wrap
// CHECK-NOT: video.distance
func.func @may_wrap(%a: i32, %b: i32) -> i32 {
  %d = arith.subi %a, %b : i32
  %r = math.absi %d : i32
  return %r : i32
}
