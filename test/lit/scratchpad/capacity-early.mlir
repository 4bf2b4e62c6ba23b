// RUN: neura-opt %s --architecture-spec=%S/banks.yaml --check-capacity=early --split-input-file \
// RUN:   --verify-diagnostics | FileCheck %s

// Either buffer fits, so a later pass may yet let them take turns.
// CHECK: @may_fit
func.func @may_fit() {
  %a = memref.alloc() : memref<5000xf32>
  %b = memref.alloc() : memref<5000xf32>
  return
}

// -----

func.func @cannot_fit(%x: memref<4000xf32>) {
  %a = memref.alloc() : memref<100xf32>
  // expected-error @+1 {{takes 36000 bytes or more, but the scratchpad has 32768}}
  %b = memref.alloc() : memref<5000xf32>
  return
}
