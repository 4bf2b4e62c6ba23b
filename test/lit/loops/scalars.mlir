// RUN: neura-opt %s --affine-loop-invariant-code-motion --affine-scalrep | FileCheck %s
// RUN: neura-opt %s --convert-if-to-select | FileCheck %s --check-prefix=SELECT

// CHECK-LABEL: @accumulate
// CHECK:       arith.muli
// CHECK:       affine.load %arg1[0]
// CHECK:       %[[SUM:.*]] = affine.for {{.*}} iter_args
// CHECK-NOT:   affine.store
// CHECK:       affine.yield
// CHECK:       affine.store %[[SUM]], %arg1[0]
func.func @accumulate(%a: memref<8xi32>, %total: memref<1xi32>, %x: i32) {
  affine.for %i = 0 to 8 {
    %square = arith.muli %x, %x : i32
    %v = affine.load %a[%i] : memref<8xi32>
    %term = arith.xori %v, %square : i32
    %old = affine.load %total[0] : memref<1xi32>
    %new = arith.addi %old, %term : i32
    affine.store %new, %total[0] : memref<1xi32>
  }
  return
}

// SELECT-LABEL: @count
// SELECT-NOT:   scf.if
// SELECT:       %[[STEP:.*]] = arith.select
// SELECT:       arith.addi %{{.*}}, %[[STEP]]
func.func @count(%flags: memref<8xi1>, %one: i32) -> i32 {
  %r = affine.for %i = 0 to 8 iter_args(%n = %one) -> i32 {
    %c = affine.load %flags[%i] : memref<8xi1>
    %next = scf.if %c -> i32 {
      %more = arith.addi %n, %one : i32
      scf.yield %more : i32
    } else {
      scf.yield %n : i32
    }
    affine.yield %next : i32
  }
  return %r : i32
}
