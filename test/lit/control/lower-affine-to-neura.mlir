// RUN: neura-opt %s --lower-affine-to-neura | FileCheck %s

// CHECK-LABEL: @whole_function
func.func @whole_function(%m: memref<4x8xi32>, %n: index, %x: i32) {
  // CHECK:      %nextindex, %valid = "neura.loop_control"(%0) <{end = "%arg1"
  // CHECK-NEXT: %nextindex_0, %valid_1 = "neura.loop_control"(%valid) <{end = 8 : i64, {{.*}}step = 2 : i64}>
  // CHECK-NEXT: neura.store_indexed %arg2 to %arg0[%nextindex, %nextindex_0 : index, index]
  // CHECK-NEXT: return
  affine.for %i = 0 to %n {
    affine.for %j = 0 to 8 step 2 {
      affine.store %x, %m[%i, %j] : memref<4x8xi32>
    }
  }
  return
}

// CHECK-LABEL: @carries_a_value
func.func @carries_a_value(%x: i32) -> i32 {
  // CHECK:      %0 = neura.kernel iter_args_init(%arg0 : i32)
  // CHECK:        "neura.loop_control"
  // CHECK-NEXT:   %[[T:.*]] = arith.muli
  // CHECK-NEXT:   neura.yield iter_args_next(%[[T]] : i32) results(%[[T]] : i32)
  // CHECK:      return %0
  %r = affine.for %i = 0 to 4 iter_args(%s = %x) -> (i32) {
    %t = arith.muli %s, %s : i32
    affine.yield %t : i32
  }
  return %r : i32
}
