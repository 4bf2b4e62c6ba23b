// RUN: neura-opt %s --lower-memref-views --canonicalize | FileCheck %s
// RUN: neura-opt %s --lower-memref-views --outline-around-buffers | FileCheck %s --check-prefix=HOST

// CHECK-LABEL: @column_major
// CHECK: memref.alloca() : memref<6xi32>
// CHECK: affine.store %arg0, %alloca[5]
func.func @column_major(%x: i32) {
  %b = memref.alloca() : memref<2x3xi32, strided<[1, 2]>>
  affine.store %x, %b[1, 2] : memref<2x3xi32, strided<[1, 2]>>
  return
}

// CHECK-LABEL: @any_stride
// CHECK: %base_buffer, %offset, %sizes, %strides = memref.extract_strided_metadata %arg0
// CHECK: affine.load %{{.*}}[symbol(%offset) + symbol(%strides) * 3] : memref<?xi32>
// HOST-LABEL: @any_stride
// HOST: memref.extract_strided_metadata
// HOST: neura.kernel
// HOST: affine.load
func.func @any_stride(%a: memref<4xi32, strided<[?], offset: ?>>) -> i32 {
  %x = affine.load %a[3] : memref<4xi32, strided<[?], offset: ?>>
  return %x : i32
}

// CHECK-LABEL: @double_buffer
// CHECK-COUNT-2: memref.alloc()
// CHECK: affine.for
// CHECK-NOT: alloc(
// CHECK: arith.select
// CHECK-NOT: dealloc
// CHECK: return
func.func @double_buffer(%a: memref<i32>) -> memref<i32> {
  %r = affine.for %i = 0 to 9 iter_args(%old = %a) -> (memref<i32>) {
    %new = memref.alloc() : memref<i32>
    memref.copy %old, %new : memref<i32> to memref<i32>
    memref.dealloc %old : memref<i32>
    affine.yield %new : memref<i32>
  }
  return %r : memref<i32>
}
