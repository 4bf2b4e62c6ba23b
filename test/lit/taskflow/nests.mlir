// RUN: neura-opt %s --affine-loop-tree-serialization | FileCheck %s --check-prefix=SERIAL
// RUN: neura-opt %s --affine-loop-perfection | FileCheck %s --check-prefix=PERFECT

// SERIAL-LABEL:   @independent
// SERIAL-COUNT-2: affine.for %{{.*}} = 0 to 4
func.func @independent(%a: memref<4x8xi32>, %b: memref<4x8xi32>, %x: i32) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 8 {
      affine.store %x, %a[%i, %j] : memref<4x8xi32>
    }
    affine.for %j = 0 to 8 {
      affine.store %x, %b[%i, %j] : memref<4x8xi32>
    }
  }
  return
}

// Each row overwrites what the second loop has to read.
// SERIAL-LABEL: @through_a_row
// SERIAL:       affine.for %{{.*}} = 0 to 4
// SERIAL-NOT:   affine.for %{{.*}} = 0 to 4
func.func @through_a_row(%a: memref<4x8xi32>, %row: memref<8xi32>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 8 {
      %v = affine.load %a[%i, %j] : memref<4x8xi32>
      affine.store %v, %row[7 - %j] : memref<8xi32>
    }
    affine.for %j = 0 to 8 {
      %v = affine.load %row[%j] : memref<8xi32>
      affine.store %v, %a[%i, %j] : memref<4x8xi32>
    }
  }
  return
}

// SERIAL-LABEL:  @around
// PERFECT-LABEL: @around
// PERFECT-NEXT:  affine.for
// PERFECT-NEXT:  affine.for
// PERFECT:       .if
// PERFECT-NEXT:  affine.store
func.func @around(%a: memref<4x8xi32>, %flags: memref<4xi32>, %x: i32) {
  affine.for %i = 0 to 4 {
    affine.store %x, %flags[%i] : memref<4xi32>
    affine.for %j = 0 to 8 {
      affine.store %x, %a[%i, %j] : memref<4x8xi32>
    }
  }
  return
}
