// RUN: neura-opt %s --assign-accelerator --lower-llvm-to-neura --promote-input-arg-to-const --fold-constant \
// RUN:   --canonicalize-return --canonicalize-live-in -o %t
// RUN: FileCheck %s --check-prefix=BLOCKS < %t
// RUN: neura-opt %t --leverage-predicated-value --transform-ctrl-to-data-flow --fold-constant | FileCheck %s
// RUN: neura-opt %t --transform-ctrl-to-data-flow=gate-carried=false --simplify-data-flow | FileCheck %s --check-prefix=LEAN
// RUN: neura-opt %t --transform-ctrl-to-data-flow --fold-constant --insert-data-mov --map-to-accelerator | FileCheck %s --check-prefix=MAPPED

func.func @first_power_above(%limit: i32) -> i32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %three = llvm.mlir.constant(3 : i32) : i32
  llvm.br ^loop(%one : i32)
^loop(%power: i32):
  %next = llvm.mul %three, %power : i32
  %again = llvm.icmp "sle" %next, %limit : i32
  llvm.cond_br %again, ^loop(%next : i32), ^done
^done:
  return %next : i32
}

// BLOCKS:      %[[NEXT:.*]] = "neura.mul"(%{{.*}}) {rhs_value = 3 : i32}
// BLOCKS-NEXT: "neura.icmp"(%[[NEXT]]) <{cmpType = "sle"}> {rhs_value = "%arg0"}
// BLOCKS-NEXT: else %[[NEXT]] : i32 to ^bb2
// BLOCKS:      {return_type = "value"}

// CHECK:      dataflow_mode = "predicate"
// CHECK-NEXT: %0 = "neura.grant_once"() <{constant_value = 1 : i32}>
// CHECK-NEXT: %1 = neura.reserve
// CHECK-NEXT: %2 = neura.phi_start %0, %1
// CHECK-NEXT: %3 = "neura.mul"(%2)
// CHECK-NEXT: %4 = "neura.icmp"(%3)
// CHECK-NEXT: %5 = neura.grant_predicate %3, %4
// CHECK-NEXT: neura.ctrl_mov %5 -> %1
// CHECK-NEXT: %6 = "neura.not"(%4)
// CHECK-NEXT: %7 = neura.grant_predicate %3, %6
// CHECK-NEXT: neura.return_value %7

// The product goes round with no grant on its way.
// LEAN: %[[POWER:.*]] = neura.phi_start %[[CARRIED:.*]] {lhs_value = 1 : i32}
// LEAN: %[[NEXT:.*]] = "neura.mul"(%[[POWER]])
// LEAN: neura.ctrl_mov %[[NEXT]] -> %[[CARRIED]]
// LEAN: cmpType = "sgt"

// MAPPED: compiled_ii = 4 : i32
