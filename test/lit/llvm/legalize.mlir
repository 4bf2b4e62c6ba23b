// RUN: neura-opt %s --legalize-llvm --expand-math | FileCheck %s

llvm.func @difference(%a: i8, %b: i8) -> i8 {
  %r = llvm.intr.usub.sat(%a, %b) : (i8, i8) -> i8
  llvm.return %r : i8
}

// CHECK-LABEL: llvm.func @kernel
// CHECK-NEXT:    %0 = arith.maxui %arg0, %arg1 : i8
// CHECK-NEXT:    %1 = arith.subi %0, %arg1 : i8
// CHECK:         %[[TWO:.*]] = arith.cmpi eq, %1, %c2_i8
// CHECK:         %[[FIVE:.*]] = arith.cmpi eq, %1, %c5_i8
// CHECK-NEXT:    %[[EITHER:.*]] = arith.ori %[[TWO]], %[[FIVE]]
// CHECK-NEXT:    llvm.cond_br %[[EITHER]]
// CHECK-NOT:     floor
// CHECK:         arith.select
llvm.func @kernel(%a: i8, %b: i8, %x: f32) -> f32 {
  %frozen = llvm.freeze %a : i8
  %d = llvm.call @difference(%frozen, %b) : (i8, i8) -> i8
  llvm.switch %d : i8, ^other [2: ^down, 5: ^down]
^down:
  %y = llvm.intr.floor(%x) : (f32) -> f32
  llvm.return %y : f32
^other:
  llvm.return %x : f32
}
