// RUN: neura-opt %s --reuse-buffers | FileCheck %s

// The last buffer has no heir, and a small one is not worth a cycle.
// CHECK-LABEL: @chain
// CHECK-NEXT: %[[SMALL:.*]] = memref.alloc() : memref<4xf32>
// CHECK-NEXT: %[[A:.*]] = memref.alloc()
// CHECK-NEXT: affine.store %arg0, %[[A]]
// CHECK-NEXT: affine.load %[[A]]
// CHECK-NEXT: memref.dealloc %[[A]]
// CHECK-NEXT: affine.store %{{.*}}, %[[SMALL]]
// CHECK-NEXT: memref.alloc()
// CHECK-NOT: memref.dealloc
func.func @chain(%v: f32) -> f32 {
  %a = memref.alloc() : memref<1024xf32>
  %b = memref.alloc() : memref<1024xf32>
  %small = memref.alloc() : memref<4xf32>
  affine.store %v, %a[0] : memref<1024xf32>
  %x = affine.load %a[0] : memref<1024xf32>
  affine.store %x, %small[0] : memref<4xf32>
  affine.store %x, %b[0] : memref<1024xf32>
  %y = affine.load %b[0] : memref<1024xf32>
  return %y : f32
}

// CHECK-LABEL: @escapes
// CHECK-NOT: memref.dealloc
func.func @escapes(%v: f32, %box: memref<1xmemref<1024xf32>>) -> memref<1024xf32> {
  %returned = memref.alloc() : memref<1024xf32>
  %stored = memref.alloc() : memref<1024xf32>
  affine.store %v, %returned[0] : memref<1024xf32>
  affine.store %stored, %box[0] : memref<1xmemref<1024xf32>>
  %later = memref.alloc() : memref<1024xf32>
  affine.store %v, %later[0] : memref<1024xf32>
  return %returned : memref<1024xf32>
}
