// RUN: neura-opt %s --assign-accelerator --lower-arith-to-neura --lower-memref-to-neura \
// RUN:   --lower-builtin-to-neura --lower-llvm-to-neura --canonicalize-cast | FileCheck %s

// CHECK-LABEL: @static
func.func @static(%m: memref<4x8xf32>, %wide: i64, %narrow: i32) -> f32 {
  // CHECK-NEXT: %0 = neura.sext %arg2 : i32 -> i64
  %i = builtin.unrealized_conversion_cast %wide : i64 to index
  %j = arith.index_cast %narrow : i32 to index
  // CHECK-NEXT: neura.load_indexed %arg0[%arg1, %0 : i64, i64] memref<4x8xf32> {strides = array<i64: 32, 4>}
  %v = memref.load %m[%i, %j] : memref<4x8xf32>
  return %v : f32
}

// CHECK-LABEL: @dynamic
func.func @dynamic(%m: memref<?x?xi16>, %i: index, %j: index, %v: i16) {
  // CHECK-NEXT: %0 = "neura.constant"() <{value = "%arg0.dim1"}>
  // CHECK-NEXT: %1 = "neura.mul"(%arg1, %0)
  // CHECK-NEXT: %2 = "neura.add"(%1, %arg2)
  // CHECK-NEXT: neura.store_indexed %arg3 to %arg0[%2 : i64] memref<?x?xi16> {strides = array<i64: 2>}
  memref.store %v, %m[%i, %j] : memref<?x?xi16>
  return
}
