// RUN: neura-opt %s --version-row-lengths | FileCheck %s --check-prefix=ROWS
// RUN: neura-opt %s --skew-and-jam=rows=2 --canonicalize | FileCheck %s --check-prefix=SKEW
// RUN: neura-opt %s --jam-triangular-loops=rows=2 --canonicalize | FileCheck %s --check-prefix=TRI
// RUN: neura-opt %s --peel-guarded-trip | FileCheck %s --check-prefix=PEEL
// RUN: neura-opt %s --split-index-sets | FileCheck %s --check-prefix=SPLIT

// The columns run from 0 to %n, so a row of 32 holds them if %n is at most 31.
// ROWS-LABEL: @flat
// ROWS:      arith.cmpi sle, %{{.*}}, %c31
// ROWS:      scf.if
// ROWS-NEXT:   affine.for
// ROWS:      } else {
// ROWS-NEXT:   affine.for
// ROWS:        neura.settled
func.func @flat(%a: memref<?xi32>, %size: i32) {
  %n = arith.index_cast %size : i32 to index
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %0 = affine.load %a[%i * 32 + %j] : memref<?xi32>
      affine.store %0, %a[%i * 32 + %j + 33] : memref<?xi32>
    }
  }
  return
}

// SKEW-LABEL: @wavefront
// SKEW:      affine.for %[[I:.*]] = 0 to 8 step 2 {
// SKEW-NEXT:   affine.for %[[T:.*]] = 0 to 9 {
// SKEW-NEXT:     arith.cmpi slt, %[[T]], %c8
// SKEW-NEXT:     scf.if
// SKEW:            affine.store %{{.*}}[%[[I]] + 1, %[[T]]]
// SKEW:          arith.cmpi sge, %[[T]], %c1
// SKEW-NEXT:     scf.if
// SKEW:            affine.store %{{.*}}[%[[I]] + 2, %[[T]] - 1]
func.func @wavefront(%a: memref<9x9xi32>) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 8 {
      %0 = affine.load %a[%i, %j + 1] : memref<9x9xi32>
      affine.store %0, %a[%i + 1, %j] : memref<9x9xi32>
    }
  }
  return
}

// Two sums share a loop. The second then takes its last term, which the first has just stored.
// TRI-LABEL: @triangle
// TRI:      affine.for %[[I:.*]] = 0 to 8 step 2 {
// TRI:        %[[SUMS:.*]]:2 = affine.for
// TRI:        affine.store %[[SUMS]]#0, %arg0[%[[I]]]
// TRI:        %[[LAST:.*]] = arith.addi %[[SUMS]]#1
// TRI-NEXT:   affine.store %[[LAST]], %arg0[%[[I]] + 1]
func.func @triangle(%x: memref<8xi32>, %start: i32) {
  affine.for %i = 0 to 8 {
    %sum = affine.for %j = 0 to affine_map<(i) -> (i)>(%i) iter_args(%s = %start) -> i32 {
      %0 = affine.load %x[%j] : memref<8xi32>
      %1 = arith.addi %s, %0 : i32
      affine.yield %1 : i32
    }
    affine.store %sum, %x[%i] : memref<8xi32>
  }
  return
}

// PEEL-LABEL: @guarded
// PEEL:      affine.store %arg2, %arg1[0]
// PEEL-NEXT: affine.for %{{.*}} = 1 to 8 {
// PEEL-NOT:    scf.if
// PEEL:      return
func.func @guarded(%a: memref<8xi32>, %b: memref<8xi32>, %x: i32) {
  %zero = arith.constant 0 : index
  affine.for %i = 0 to 8 {
    %runs = arith.cmpi ne, %i, %zero : index
    scf.if %runs {
      affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
        affine.store %x, %a[%j] : memref<8xi32>
      }
    }
    affine.store %x, %b[%i] : memref<8xi32>
  }
  return
}

// On each side of index 5 the load has left the loop.
// SPLIT-LABEL: @pivot
// SPLIT:      affine.load %arg0[5]
// SPLIT-NEXT: affine.for %{{.*}} = 0 to 5 {
// SPLIT:      affine.store %{{.*}}, %arg0[5]
// SPLIT:      affine.load %arg0[5]
// SPLIT-NEXT: affine.for %{{.*}} = 6 to 16 {
func.func @pivot(%a: memref<16xi32>) {
  affine.for %j = 0 to 16 {
    %0 = affine.load %a[5] : memref<16xi32>
    %1 = affine.load %a[%j] : memref<16xi32>
    %2 = arith.addi %0, %1 : i32
    affine.store %2, %a[%j] : memref<16xi32>
  }
  return
}
