// RUN: neura-opt %s --architecture-spec=%S/banks.yaml --pad-rows | FileCheck %s
// RUN: neura-opt %s --pad-rows | FileCheck %s --check-prefix=IDEAL

// IDEAL-NOT: {{32x33|4224}}

// CHECK-LABEL: @columns
// CHECK: memref.alloc() : memref<32x33xf32>
// CHECK: affine.load %{{.*}} : memref<32x33xf32>
// CHECK: memref.dealloc %{{.*}} : memref<32x33xf32>
func.func @columns(%out: memref<32x32xf32>) {
  %t = memref.alloc() : memref<32x32xf32>
  affine.for %j = 0 to 32 {
    affine.for %i = 0 to 32 {
      %v = affine.load %t[%i, %j] : memref<32x32xf32>
      affine.store %v, %out[%i, %j] : memref<32x32xf32>
    }
  }
  memref.dealloc %t : memref<32x32xf32>
  return
}

// A local array of C has flat subscripts.
// CHECK-LABEL: @flat
// CHECK: llvm.alloca %{{.*}} x !llvm.array<4224 x i8>
// CHECK: affine.load %{{.*}}[%{{.*}} * 33 + %{{.*}} + 34]
func.func @flat(%out: memref<32xi32>) {
  %one = arith.constant 1 : i32
  %p = llvm.alloca %one x !llvm.array<32 x array<32 x i32>> : (i32) -> !llvm.ptr
  %t = neura.view %p : !llvm.ptr to memref<?xi32>
  affine.for %j = 0 to 31 {
    affine.for %i = 0 to 31 {
      %v = affine.load %t[%i * 32 + %j + 33] : memref<?xi32>
      affine.store %v, %out[%i] : memref<32xi32>
    }
  }
  return
}

// CHECK-LABEL: @rows_only
// CHECK: memref.alloc() : memref<32x32xf32>
func.func @rows_only(%v: f32) {
  %t = memref.alloc() : memref<32x32xf32>
  affine.for %i = 0 to 32 {
    affine.for %j = 0 to 32 {
      affine.store %v, %t[%i, %j] : memref<32x32xf32>
    }
  }
  return
}

// CHECK-LABEL: @seen_by_the_caller
// CHECK: memref.alloc() : memref<32x32xf32>
func.func @seen_by_the_caller(%v: f32) -> memref<32x32xf32> {
  %t = memref.alloc() : memref<32x32xf32>
  affine.for %i = 0 to 32 {
    affine.store %v, %t[%i, 0] : memref<32x32xf32>
  }
  return %t : memref<32x32xf32>
}

// CHECK-LABEL: @no_room
// CHECK: memref.alloc() : memref<256x32xf32>
func.func @no_room(%v: f32) {
  %t = memref.alloc() : memref<256x32xf32>
  affine.for %i = 0 to 256 {
    affine.store %v, %t[%i, 0] : memref<256x32xf32>
  }
  return
}
