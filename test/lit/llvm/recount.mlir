// RUN: neura-opt %s --recount-loops | FileCheck %s

// The bound only ever becomes what it was.
// CHECK-LABEL: func.func @unchanged
// CHECK-NOT:     scf.execute_region
// CHECK:         affine.for
// CHECK:           affine.store
func.func @unchanged(%n: i64, %c: i1, %m: memref<?xi64>) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  scf.execute_region {
    cf.br ^loop(%zero, %n : i64, i64)
  ^loop(%i: i64, %end: i64):
    %at = arith.index_cast %i : i64 to index
    affine.store %i, %m[symbol(%at)] : memref<?xi64>
    %again = arith.select %c, %n, %end : i64
    %next = arith.addi %i, %one overflow<nsw> : i64
    %more = arith.cmpi slt, %next, %again : i64
    cf.cond_br %more, ^loop(%next, %again : i64, i64), ^done
  ^done:
    scf.yield
  }
  return
}

// CHECK-LABEL: func.func @changed
// CHECK:         scf.execute_region
// CHECK-NOT:     affine.for
func.func @changed(%n: i64, %other: i64, %c: i1, %m: memref<?xi64>) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  scf.execute_region {
    cf.br ^loop(%zero, %n : i64, i64)
  ^loop(%i: i64, %end: i64):
    %at = arith.index_cast %i : i64 to index
    affine.store %i, %m[symbol(%at)] : memref<?xi64>
    %again = arith.select %c, %other, %end : i64
    %next = arith.addi %i, %one overflow<nsw> : i64
    %more = arith.cmpi slt, %next, %again : i64
    cf.cond_br %more, ^loop(%next, %again : i64, i64), ^done
  ^done:
    scf.yield
  }
  return
}
