// RUN: neura-opt %s --convert-affine-to-taskflow -o %t
// RUN: neura-opt %t --tune-loops=statistics -o %t.tuned 2>&1 | FileCheck %s --check-prefix=TRIED
// RUN: FileCheck %s < %t.tuned
// RUN: neura-opt %t.tuned --tune-loops | diff - %t.tuned
// RUN: neura-opt %t --tune-loops=unroll=5 | FileCheck %s --check-prefix=FORCED
// RUN: neura-opt %t --tune-loops=skip=affine-loop-unroll | FileCheck %s --check-prefix=SKIPPED

func.func @kernel(%a: memref<64xi32>, %b: memref<64xi32>) {
  affine.for %i = 0 to 64 {
    %x = affine.load %a[%i] : memref<64xi32>
    %y = arith.muli %x, %x : i32
    affine.store %y, %b[%i] : memref<64xi32>
  }
  return
}

// TRIED:     as written: 4 ops
// TRIED:     unroll={{[0-9]+}}: {{.*}} cycles (chosen)

// The result is still an affine loop, for the later stages to lower.
// CHECK:     affine.for %{{.*}} = 0 to 64 step {{4|8|16}}
// CHECK:     } {neura.iterations = [[N:4|8|16]] : i64, neura.recipe = "unrolled by [[N]]"
// CHECK-NOT: neura.kernel

// FORCED: affine.for %{{.*}} = 0 to 60 step 5
// FORCED: neura.recipe = "unrolled by 5"
// FORCED: affine.for %{{.*}} = 60 to 64
// FORCED: neura.recipe = "the trips left over"

// SKIPPED: affine.for %{{.*}} = 0 to 64 {
// SKIPPED: neura.recipe = ""
