// RUN: neura-opt %s --convert-affine-to-taskflow --lower-array-loops -o %t
// RUN: FileCheck %s --check-prefix=LOWERED < %t
// RUN: neura-opt %t --construct-hyperblock-from-task=keep-host-code -o %t.trees
// RUN: FileCheck %s --check-prefix=TREES < %t.trees
// RUN: neura-opt %t.trees | diff - %t.trees
// RUN: neura-opt %t.trees --outline-kernels -o %t.kernels
// RUN: FileCheck %s < %t.kernels
// RUN: neura interpret %s | FileCheck %s --check-prefix=RESULT
// RUN: neura interpret %t.trees | FileCheck %s --check-prefix=RESULT
// RUN: neura interpret %t.kernels | FileCheck %s --check-prefix=RESULT
// RUN: neura-opt %t.trees --lower-hyperblocks-to-scf -o %t.loops
// RUN: neura interpret %t.loops | FileCheck %s --check-prefix=RESULT

// The host runs the outer loop. The middle one reads its iter_arg before and after the inner one.
func.func @kernel() -> index {
  %one = arith.constant 1 : index
  %total = affine.for %t = 0 to 2 iter_args(%outer = %one) -> index {
    %r = affine.for %i = 0 to 3 iter_args(%s = %outer) -> index {
      %start = arith.addi %s, %i : index
      %sum = affine.for %j = 0 to 4 iter_args(%p = %start) -> index {
        %q = arith.addi %p, %j : index
        affine.yield %q : index
      }
      %next = arith.addi %sum, %s : index
      affine.yield %next : index
    }
    affine.yield %r : index
  } {neura.host}
  return %total : index
}

// RESULT: kernel: 478

// LOWERED:         affine.for
// LOWERED-COUNT-2: scf.for

// TREES:      affine.for
// TREES:      %[[I:.*]] = taskflow.counter attributes
// TREES-NEXT: %[[J:.*]] = taskflow.counter parent(%[[I]] : index)
// TREES-NEXT: %[[S:.*]] = taskflow.iter_arg %[[I]] init
// TREES:      taskflow.hyperblock indices(%[[J]] : index) iter_args(
// TREES:      taskflow.iter_next %[[S]] becomes

// CHECK:         affine.for
// CHECK-NOT:     taskflow.counter
// CHECK:         neura.kernel
// CHECK-COUNT-2: neura.counter
// CHECK-NOT:     neura.kernel
