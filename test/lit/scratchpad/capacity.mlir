// RUN: neura-opt %s --architecture-spec=%S/banks.yaml --check-capacity --split-input-file \
// RUN:   --verify-diagnostics | FileCheck %s

// expected-error @+1 {{the program's data takes 40000 bytes, but the scratchpad has 32768 ('memory.capacity')}}
func.func @arguments(%a: memref<100x50xf32>, %b: memref<2500xi64>, %c: memref<?xf32>) {
  return
}

// -----

// expected-error @+1 {{takes 32772 bytes}}
memref.global @table : memref<8192xi32> = uninitialized
memref.global @unused : memref<8192xi32> = uninitialized
func.func @globals(%a: memref<1xi32>) {
  %t = memref.get_global @table : memref<8192xi32>
  return
}

// -----

func.func @live_together() {
  %a = memref.alloc() : memref<4096xf32>
  // expected-error @+1 {{takes 36384 bytes}}
  %b = memref.alloc() : memref<5000xf32>
  memref.dealloc %a : memref<4096xf32>
  return
}

// -----

// CHECK: @one_after_the_other
func.func @one_after_the_other(%c: i1) {
  %a = memref.alloc() : memref<8192xf32>
  memref.dealloc %a : memref<8192xf32>
  scf.if %c {
    %b = memref.alloca() : memref<8192xf32>
  } else {
    %d = memref.alloca() : memref<8192xf32>
  }
  return
}
