// RUN: neura-opt %s --assign-accelerator --lower-arith-to-neura --lower-memref-to-neura \
// RUN:   --lower-llvm-to-neura --promote-input-arg-to-const --fold-addresses --fold-constant \
// RUN:   --transform-ctrl-to-data-flow=gate-carried=false --simplify-data-flow --split-exit-tests \
// RUN:   | FileCheck %s

// The index is granted by the bound's test first, so the load waits for one grant only.
// CHECK:      %[[I:.*]] = neura.phi_start %{{.*}} {lhs_value = 0
// CHECK:      %[[EARLY:.*]] = neura.phi_start %{{.*}} {lhs_value = true}
// CHECK:      %[[LATE:.*]] = neura.phi_start %{{.*}} {lhs_value = true}
// CHECK:      %[[BELOW:.*]] = neura.grant_predicate %[[I]], %[[EARLY]]
// CHECK-NEXT: %[[AT:.*]] = neura.grant_predicate %[[BELOW]], %[[LATE]]
// CHECK-NEXT: neura.load_indexed [%[[AT]]
func.func @find(%a: memref<8xi32>, %n: index, %x: i32) -> index {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  cf.br ^test(%zero : index)
^test(%i: index):
  %v = memref.load %a[%i] : memref<8xi32>
  %differs = arith.cmpi ne, %v, %x : i32
  cf.cond_br %differs, ^step, ^done(%i : index)
^step:
  %next = arith.addi %i, %one : index
  %below = arith.cmpi slt, %next, %n : index
  cf.cond_br %below, ^test(%next : index), ^done(%n : index)
^done(%at: index):
  return %at : index
}
