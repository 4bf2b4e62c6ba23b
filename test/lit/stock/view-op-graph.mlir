// RUN: neura-opt %s --view-op-graph -o %t 2>&1 | FileCheck %s

// CHECK:      digraph G {
// CHECK:      [[X:v[0-9]+]] [label = "arg0"
// CHECK-NEXT: [[P:v[0-9]+]] [label = "arith.muli : (i32)
// CHECK-NEXT: [[S:v[0-9]+]] [label = "arith.addi : (i32)
// CHECK:      [[P]] -> [[S]] [label = "0"
// CHECK-NEXT: [[X]] -> [[S]] [label = "1"
func.func @square_plus(%x: i32) -> i32 {
  %p = arith.muli %x, %x : i32
  %s = arith.addi %p, %x : i32
  return %s : i32
}
