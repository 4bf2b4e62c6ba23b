// RUN: neura-opt %s --select-function=function=twice,typical-size=40 | FileCheck %s --check-prefix=CHOSEN
// RUN: neura-opt %s --select-function=function=twice --run-stages=last=loops -o %t
// RUN: FileCheck %s --check-prefix=LOOPS < %t
// RUN: neura compile %s --function twice --stop-after loops | diff - %t
// RUN: neura-opt %t --run-stages="first=tasks last=kernels" | FileCheck %s --check-prefix=KERNELS
// RUN: not neura-opt %s --run-stages=last=kernel 2>&1 | FileCheck %s --check-prefix=WRONG

func.func @double(%x: i32) -> i32 {
  %y = arith.addi %x, %x : i32
  return %y : i32
}

func.func @unused() {
  return
}

func.func @twice(%a: memref<8xi32>) {
  affine.for %i = 0 to 8 {
    %x = affine.load %a[%i] : memref<8xi32>
    %y = func.call @double(%x) : (i32) -> i32
    affine.store %y, %a[%i] : memref<8xi32>
  }
  return
}

// CHOSEN:     @double
// CHOSEN-NOT: @unused
// CHOSEN:     @twice({{.*}}) attributes {neura.entry, neura.typical_size = 40 : i64}

// LOOPS-NOT: @double
// LOOPS:     affine.for
// LOOPS:     arith.addi

// KERNELS: neura.kernel
// KERNELS: arith.addi

// WRONG:      error: the pipeline has no stage 'kernel'
// WRONG-NEXT: did you mean 'kernels'?
