// RUN: echo "per_cgra_defaults: {rows: 2, columns: 2, ctrl_mem_items: 2}" > %t.yaml
// RUN: neura-opt %s --convert-affine-to-taskflow -o %t
// RUN: neura-opt %t --split-to-fit | diff - %t
// RUN: neura-opt %t --architecture-spec %t.yaml --split-to-fit=skip=tune-loops | FileCheck %s
// RUN: neura-opt %t --architecture-spec %t.yaml --split-to-fit=skip=affine-loop-distribute \
// RUN:   | FileCheck %s --check-prefix=PIECES
// RUN: not neura compile %s --architecture-spec %t.yaml --skip-pass split-to-fit 2>&1 \
// RUN:   | FileCheck %s --check-prefix=UNSPLIT
// RUN: neura compile %s --architecture-spec %t.yaml --check | FileCheck %s --check-prefix=RIGHT

// Eleven ops and a counter, where four tiles have two slots each.
func.func @kernel(%a: memref<16xi32>, %b: memref<16xi32>, %k: i32) {
  affine.for %i = 0 to 16 {
    %0 = affine.load %a[%i] : memref<16xi32>
    %1 = arith.xori %0, %k : i32
    %2 = arith.muli %1, %1 : i32
    %3 = arith.xori %2, %k : i32
    %4 = arith.muli %3, %3 : i32
    %5 = arith.xori %4, %k : i32
    %6 = arith.muli %5, %5 : i32
    %7 = arith.xori %6, %k : i32
    %8 = arith.muli %7, %7 : i32
    %9 = arith.xori %8, %k : i32
    affine.store %9, %b[%i] : memref<16xi32>
  }
  return
}

// CHECK:         memref.alloc
// CHECK-COUNT-2: affine.for

// PIECES:         affine.for
// PIECES-COUNT-2: neura.kernel
// PIECES:         } {neura.host, neura.host_reason = "it is too big for one configuration of the array"}

// UNSPLIT: error: the II is at least 3, which exceeds ctrl_mem_items (2)
// RIGHT:   check passed
