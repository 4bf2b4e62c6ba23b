// RUN: neura-opt %s --lower-llvm-to-neura --leverage-predicated-value | FileCheck %s

// Results and the arguments of later blocks get a predicate. The function's type stays.
// CHECK: @last_square(%arg0: i32, %arg1: i1) -> i32
// CHECK: ^bb1(%[[X:.*]]: !neura.data<i32, i1>):
// CHECK: "neura.mul"(%[[X]], %[[X]]) {{.*}} -> !neura.data<i32, i1>
func.func @last_square(%first: i32, %again: i1) -> i32 attributes {accelerator = "neura"} {
  llvm.br ^loop(%first : i32)
^loop(%x: i32):
  %p = llvm.mul %x, %x : i32
  llvm.cond_br %again, ^loop(%p : i32), ^done
^done:
  return %p : i32
}
