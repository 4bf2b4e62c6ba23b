// RUN: neura-opt %s --flatten-memrefs | FileCheck %s

// CHECK:      #map = affine_map<()[s0, s1, s2] -> (s0 + s1 * s2)>
// CHECK:      func.func @strided
// CHECK-NEXT: %[[AT:.*]] = affine.apply #map()[%arg1, %arg3, %arg2]
// CHECK-NEXT: memref.load %arg0[%[[AT]]] : memref<64xi32>
func.func @strided(%m: memref<64xi32>, %offset: index, %stride: index, %i: index) -> i32 {
  %v = memref.reinterpret_cast %m to offset: [%offset], sizes: [4], strides: [%stride]
    : memref<64xi32> to memref<4xi32, strided<[?], offset: ?>>
  %x = memref.load %v[%i] : memref<4xi32, strided<[?], offset: ?>>
  return %x : i32
}
