// RUN: neura-opt %s --lower-to-data-flow --flatten-memory=places=0:4 --promote-integers -o %t
// RUN: FileCheck %s --check-prefix=WORDS < %t
// RUN: neura-opt %t --legalize-opcodes=target=zeonica | FileCheck %s

// A sum of i8 is masked, and its sign is then extended within the word.
// WORDS-NOT: i8
// WORDS: "neura.and"({{.*}}rhs_value = 255 : i32
// WORDS: "neura.xor"({{.*}}rhs_value = 128 : i32
// WORDS: "neura.sub"({{.*}}rhs_value = 128 : i32
// WORDS: neura.rem
// WORDS-NOT: i8

// The divisor is never 0, not even when it is false. There is no remainder, and no signed `<`.
// CHECK: %[[ZERO:.*]] = "neura.not"(%[[B:.*]]) :
// CHECK: %[[SAFE:.*]] = "neura.or"(%[[B]], %[[ZERO]])
// CHECK: "neura.div"(%{{.*}}, %[[SAFE]])
// CHECK: "neura.mul"
// CHECK: "neura.sub"
// CHECK: cmpType = "sge"
// CHECK: "neura.not"
func.func @kernel(%p: memref<2xi32>) -> i1 {
  %a = affine.load %p[0] : memref<2xi32>
  %b = affine.load %p[1] : memref<2xi32>
  %byte = arith.trunci %a : i32 to i8
  %twice = arith.addi %byte, %byte : i8
  %wide = arith.extsi %twice : i8 to i32
  %rest = arith.remsi %wide, %b : i32
  %less = arith.cmpi slt, %rest, %a : i32
  return %less : i1
}
