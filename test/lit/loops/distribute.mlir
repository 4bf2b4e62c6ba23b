// RUN: neura-opt %s --affine-loop-distribute | FileCheck %s
// RUN: neura-opt %s --affine-loop-distribute=between-loops | FileCheck %s --check-prefix=BETWEEN

// CHECK-LABEL: @constant_bounds
// CHECK:       %[[T:.*]] = memref.alloca() : memref<4xi32>
// CHECK:       affine.for %{{.*}} = 2 to 10 step 2
// CHECK:         affine.store %{{.*}}, %[[T]]
// CHECK:       affine.for %{{.*}} = 2 to 10 step 2
// CHECK:         affine.load %[[T]]
func.func @constant_bounds(%a: memref<10xi32>) {
  affine.for %i = 2 to 10 step 2 {
    %0 = affine.load %a[%i] : memref<10xi32>
    %1 = arith.muli %0, %0 : i32
    %2 = arith.muli %1, %1 : i32
    %3 = arith.addi %2, %2 : i32
    %4 = arith.muli %3, %3 : i32
    affine.store %4, %a[%i] : memref<10xi32>
  }
  return
}

// CHECK-LABEL: @run_time_bounds
// CHECK:       %[[T:.*]] = memref.alloc(%{{.*}}) : memref<?xi32>
// CHECK:       affine.for
// CHECK:         memref.store %{{.*}}, %[[T]]
// CHECK:       affine.for
// CHECK:         memref.load %[[T]]
// CHECK:       memref.dealloc %[[T]]
func.func @run_time_bounds(%a: memref<10xi32>, %n: index) {
  affine.for %i = 1 to %n {
    %0 = affine.load %a[%i] : memref<10xi32>
    %1 = arith.muli %0, %0 : i32
    %2 = arith.muli %1, %1 : i32
    %3 = arith.addi %2, %2 : i32
    %4 = arith.muli %3, %3 : i32
    affine.store %4, %a[%i] : memref<10xi32>
  }
  return
}

// Each iteration loads what the one before stored, so no cut is legal.
// CHECK-LABEL: @recurrence
// CHECK:       affine.for
// CHECK-NOT:   affine.for
func.func @recurrence(%a: memref<10xi32>) {
  affine.for %i = 1 to 10 {
    %0 = affine.load %a[%i - 1] : memref<10xi32>
    %1 = arith.muli %0, %0 : i32
    %2 = arith.muli %1, %1 : i32
    %3 = arith.addi %2, %2 : i32
    affine.store %3, %a[%i] : memref<10xi32>
  }
  return
}

// CHECK-LABEL:   @row_sums
// BETWEEN-LABEL: @row_sums
// BETWEEN:       %[[T:.*]] = memref.alloca() : memref<4xi32>
// BETWEEN:       affine.for %{{.*}} = 0 to 4
// BETWEEN:         %[[SUM:.*]] = affine.for %{{.*}} = 0 to 8
// BETWEEN:         affine.store %[[SUM]], %[[T]]
// BETWEEN:       affine.for %{{.*}} = 0 to 4
// BETWEEN-NEXT:    affine.load %[[T]]
// BETWEEN-NEXT:    affine.for %{{.*}} = 0 to 8
func.func @row_sums(%a: memref<4x8xi32>, %zero: i32) {
  affine.for %i = 0 to 4 {
    %sum = affine.for %j = 0 to 8 iter_args(%s = %zero) -> i32 {
      %v = affine.load %a[%i, %j] : memref<4x8xi32>
      %next = arith.addi %s, %v : i32
      affine.yield %next : i32
    }
    affine.for %j = 0 to 8 {
      affine.store %sum, %a[%i, %j] : memref<4x8xi32>
    }
  }
  return
}
