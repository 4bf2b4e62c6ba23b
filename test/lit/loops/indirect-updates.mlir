// RUN: neura-opt %s --merge-indirect-updates | FileCheck %s

// Both loads come before both stores, and the second sum takes in the first term if the keys match.
// CHECK:      %[[X:.*]] = memref.load %arg1[%[[I:.*]]] :
// CHECK-NEXT: %[[S:.*]] = arith.addi %[[X]], %arg2
// CHECK-NEXT: %[[Y:.*]] = memref.load %arg1[%[[J:.*]]] :
// CHECK-NEXT: %[[SAME:.*]] = arith.cmpi eq, %[[J]], %[[I]]
// CHECK-NEXT: %[[MORE:.*]] = arith.select %[[SAME]], %arg2, %c0_i32
// CHECK-NEXT: %[[TERM:.*]] = arith.addi %arg3, %[[MORE]]
// CHECK-NEXT: %[[T:.*]] = arith.addi %[[Y]], %[[TERM]]
// CHECK-NEXT: memref.store %[[S]], %arg1[%[[I]]]
// CHECK-NEXT: memref.store %[[T]], %arg1[%[[J]]]
func.func @histogram(%keys: memref<16xindex>, %bins: memref<4xi32>, %a: i32, %b: i32) {
  affine.for %n = 0 to 16 step 2 {
    %i = affine.load %keys[%n] : memref<16xindex>
    %j = affine.load %keys[%n + 1] : memref<16xindex>
    %x = memref.load %bins[%i] : memref<4xi32>
    %s = arith.addi %x, %a : i32
    memref.store %s, %bins[%i] : memref<4xi32>
    %y = memref.load %bins[%j] : memref<4xi32>
    %t = arith.addi %y, %b : i32
    memref.store %t, %bins[%j] : memref<4xi32>
  }
  return
}
