// RUN: neura-opt %s --architecture-spec=%S/words.yaml --widen-halves | FileCheck %s
// RUN: neura-opt %s --widen-halves | FileCheck %s --check-prefix=WIDE

// The sum is carried as an f32, and becomes 16 bits again only after the loop.
// CHECK:      affine.for {{.*}} -> (f32)
// CHECK:        affine.load {{.*}} memref<8xbf16>
// CHECK:        arith.shli
// CHECK:        arith.addf {{.*}} : f32
// CHECK-NOT:    bf16
// CHECK:        affine.yield
// CHECK:      arith.bitcast {{.*}} : i16 to bf16
// WIDE:       arith.addf {{.*}} : bf16
func.func @kernel(%a: memref<8xbf16>) -> bf16 {
  %zero = arith.constant 0.0 : bf16
  %sum = affine.for %i = 0 to 8 iter_args(%s = %zero) -> bf16 {
    %x = affine.load %a[%i] : memref<8xbf16>
    %next = arith.addf %s, %x : bf16
    affine.yield %next : bf16
  }
  return %sum : bf16
}
