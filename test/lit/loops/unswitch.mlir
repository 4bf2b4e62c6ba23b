// RUN: neura-opt %s --affine-loop-unswitch | FileCheck %s

// Whether the inner loop has trips is decided once, and the other copy of the nest lacks it.
// CHECK:      %[[RUNS:.*]] = arith.cmpi slt, %c0, %arg2
// CHECK-NEXT: scf.if %[[RUNS]] {
// CHECK-NEXT:   affine.for %{{.*}} = 0 to 8 {
// CHECK-NEXT:     affine.for %{{.*}} = 0 to %arg2 {
// CHECK:          } {neura.runs}
// CHECK:      } else {
// CHECK-NEXT:   affine.for %[[I:.*]] = 0 to 8 {
// CHECK-NEXT:     affine.store %arg3, %arg1[%[[I]]]
// CHECK-NEXT:   } {{.*}}neura.rare
func.func @rows(%a: memref<8x?xi32>, %b: memref<8xi32>, %n: index, %x: i32) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to %n {
      affine.store %x, %a[%i, %j] : memref<8x?xi32>
    }
    affine.store %x, %b[%i] : memref<8xi32>
  }
  return
}

// The condition changes with the outermost loop, so it leaves only the loop in between.
// CHECK-LABEL: @inner_nest
// CHECK:      affine.for %{{.*}} = 0 to 4 {
// CHECK-NEXT:   %[[WANTED:.*]] = affine.load
// CHECK:        scf.if %[[WANTED]] {
// CHECK-NEXT:     affine.for %{{.*}} = 0 to 8 {
// CHECK-NEXT:       affine.for %{{.*}} = 0 to 6 {
func.func @inner_nest(%wanted: memref<4xi1>, %a: memref<4x8x6xi32>, %x: i32) {
  affine.for %k = 0 to 4 {
    %c = affine.load %wanted[%k] : memref<4xi1>
    affine.for %i = 0 to 8 {
      scf.if %c {
        affine.for %j = 0 to 6 {
          affine.store %x, %a[%k, %i, %j] : memref<4x8x6xi32>
        }
      }
    }
  }
  return
}

// A loop beside one as deep may be a remainder, so the copy without it is tuned like any other.
// CHECK-LABEL: @remainder
// CHECK:       } else {
// CHECK-NOT:   neura.rare
func.func @remainder(%a: memref<8x?xi32>, %n: index, %x: i32) {
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 64 {
      affine.store %x, %a[%i, %j] : memref<8x?xi32>
    }
    affine.for %j = 64 to %n {
      affine.store %x, %a[%i, %j] : memref<8x?xi32>
    }
  }
  return
}
