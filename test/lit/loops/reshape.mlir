// RUN: neura-opt %s --affine-loop-unroll=unroll-factor=4 | FileCheck %s --check-prefix=UNROLL
// RUN: neura-opt %s --affine-loop-unroll-jam=unroll-jam-factor=2 | FileCheck %s --check-prefix=JAM
// RUN: neura-opt %s --affine-loop-interchange | FileCheck %s --check-prefix=SWAP
// RUN: neura-opt %s --affine-loop-tile=tile-size=4 | FileCheck %s --check-prefix=TILE
// RUN: neura-opt %s --tile-parallel-loops | FileCheck %s --check-prefix=PARALLEL

// PARALLEL-COUNT-2: } {parallel}

// UNROLL:         affine.for %{{.*}} = 0 to 8 step 4
// UNROLL-COUNT-4: affine.store
// UNROLL:         affine.for %{{.*}} = 8 to 10

// JAM:         affine.for %{{.*}} = 0 to 6 step 2
// JAM:         affine.for %{{.*}} = 0 to 10
// JAM-COUNT-2: affine.store

// SWAP:      affine.for %{{.*}} = 0 to 10
// SWAP-NEXT: affine.for %{{.*}} = 0 to 6

// TILE:      affine.for %{{.*}} = 0 to 6 step 4
// TILE-NEXT: affine.for %{{.*}} = 0 to 10 step 4
// TILE-NEXT: affine.for %{{.*}} to min
func.func @fill(%a: memref<6x10xi32>, %x: i32) {
  affine.for %i = 0 to 6 {
    affine.for %j = 0 to 10 {
      affine.store %x, %a[%i, %j] : memref<6x10xi32>
    }
  }
  return
}

// A dependence goes forward in the outer loop and back in the inner one.
// JAM-LABEL:  @skewed
// JAM-NEXT:   affine.for %{{.*}} = 1 to 5 {
// SWAP-LABEL: @skewed
// SWAP-NEXT:  affine.for %{{.*}} = 1 to 5 {
// PARALLEL-LABEL: @skewed
// PARALLEL-NEXT:  affine.for %{{.*}} = 1 to 5 {
// PARALLEL-NEXT:  affine.for %{{.*}} = 0 to 9 step 4 {
func.func @skewed(%a: memref<6x10xi32>) {
  affine.for %i = 1 to 5 {
    affine.for %j = 0 to 9 {
      %v = affine.load %a[%i - 1, %j + 1] : memref<6x10xi32>
      affine.store %v, %a[%i, %j] : memref<6x10xi32>
    }
  }
  return
}
