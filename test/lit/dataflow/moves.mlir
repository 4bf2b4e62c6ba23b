// RUN: neura-opt %s --insert-ctrl-mov | FileCheck %s
// RUN: neura-opt %s --insert-data-mov --insert-data-mov | FileCheck %s --check-prefix=DATA

func.func @shared() attributes {accelerator = "neura", dataflow_mode = "predicate"} {
  // CHECK:      %0 = neura.reserve
  // CHECK-NEXT: %1 = neura.reserve
  // CHECK-NEXT: %2 = neura.phi_start %0
  // CHECK-NEXT: %3 = neura.phi_start %1
  %r = neura.reserve : !neura.data<i32, i1>
  %a = neura.phi_start %r {lhs_value = 1 : i32} : !neura.data<i32, i1> -> !neura.data<i32, i1>
  %b = neura.phi_start %r {lhs_value = 2 : i32} : !neura.data<i32, i1> -> !neura.data<i32, i1>
  // DATA:      %4 = "neura.data_mov"(%2)
  // DATA-NEXT: %5 = "neura.data_mov"(%3)
  // DATA-NEXT: %6 = "neura.add"(%4, %5)
  %sum = "neura.add"(%a, %b) : (!neura.data<i32, i1>, !neura.data<i32, i1>) -> !neura.data<i32, i1>
  // CHECK:      neura.ctrl_mov %4 -> %0
  // CHECK-NEXT: neura.ctrl_mov %4 -> %1
  neura.ctrl_mov %sum -> %r : !neura.data<i32, i1> !neura.data<i32, i1>
  neura.yield
}
