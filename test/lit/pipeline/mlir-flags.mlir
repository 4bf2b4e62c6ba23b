// RUN: neura-opt %s --allow-unregistered-dialect --mlir-disable-threading --canonicalize --cse \
// RUN:   --affine-scalrep | FileCheck %s
// RUN: not neura-opt %s 2>&1 | FileCheck %s --check-prefix=REFUSED
// RUN: neura-opt %s --allow-unregistered-dialect --mlir-print-debuginfo -o %t
// RUN: FileCheck %s --check-prefix=PLACES < %t
// RUN: neura-opt %t --allow-unregistered-dialect | FileCheck %s
// RUN: neura-opt %s --allow-unregistered-dialect --canonicalize --cse -o %t \
// RUN:   --mlir-print-ir-before=cse --mlir-print-ir-after=canonicalize 2>&1 | FileCheck %s --check-prefix=DUMPS

func.func @f(%m: memref<4xi32>, %x: i32) -> i32 {
  affine.store %x, %m[0] : memref<4xi32>
  %unused = "other.thing"(%m) {size = #other.size<4>} : (memref<4xi32>) -> !other.type
  %y = affine.load %m[0] : memref<4xi32>
  return %y : i32
}

// An unknown op may do anything, so it stays, and so does the load after it.
// CHECK:      "other.thing"(%arg0) {size = #other.size<4>} : (memref<4xi32>) -> !other.type
// CHECK-NEXT: affine.load

// REFUSED: error: unknown op 'other.thing'

// PLACES: affine.load {{.*}} loc("{{.*}}mlir-flags.mlir":13:3)

// DUMPS-NOT: IR Dump Before Canonicalize
// DUMPS:     IR Dump After Canonicalize (canonicalize)
// DUMPS:     IR Dump Before Cse (cse)
// DUMPS-NOT: IR Dump
