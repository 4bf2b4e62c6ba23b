// RUN: neura-opt %s --canonicalize --cse | FileCheck %s

// CHECK-LABEL: @folds
// CHECK-NEXT: %c-56_i8 = arith.constant -56 : i8
// CHECK-NEXT: return %c-56_i8, %arg0
func.func @folds(%a: i8) -> (i8, i8) {
  %zero = arith.constant 0 : i8
  %big = arith.constant 100 : i8
  %wrapped = arith.addi %big, %big : i8
  %same = arith.addi %zero, %a : i8
  return %wrapped, %same : i8, i8
}

// CHECK-LABEL: @keeps_traps_and_signed_zeros
// CHECK: arith.divsi
// CHECK: arith.addf
func.func @keeps_traps_and_signed_zeros(%x: f32) -> (i8, f32) {
  %zero = arith.constant 0 : i8
  %q = arith.divsi %zero, %zero : i8
  %none = arith.constant 0.0 : f32
  %y = arith.addf %x, %none : f32
  return %q, %y : i8, f32
}

// CHECK-LABEL: @joins_blocks
// CHECK-NEXT: return %arg0
func.func @joins_blocks(%a: i8, %b: i8) -> i8 {
  %true = arith.constant true
  cf.cond_br %true, ^end(%a : i8), ^other
^other:
  cf.br ^end(%b : i8)
^end(%r: i8):
  return %r : i8
}

// Only an op that dominates can stand for another.
// CHECK-LABEL: @by_dominance
// CHECK: %0 = arith.muli
// CHECK: ^bb1:
// CHECK-NEXT: arith.subi %0, %arg0
// CHECK: ^bb2:
// CHECK-NEXT: arith.subi %0, %arg0
func.func @by_dominance(%a: i8, %b: i8, %c: i1) -> i8 {
  %p = arith.muli %a, %b : i8
  cf.cond_br %c, ^left, ^right
^left:
  %q = arith.muli %b, %a : i8
  %x = arith.subi %q, %a : i8
  return %x : i8
^right:
  %y = arith.subi %p, %a : i8
  return %y : i8
}
