// RUN: neura-opt %s --order-memory-accesses | FileCheck %s

// CHECK-LABEL: @may_overlap
// CHECK:      %[[STORE:.*]] = "neura.store"{{.*}} -> !neura.token
// CHECK-NEXT: %[[LOAD:.*]]:2 = "neura.load"{{.*}} -> (i32, !neura.token)
// CHECK:      neura.order %[[STORE]] before %[[LOAD]]#1 distance 0
func.func @may_overlap(%arg0: !llvm.ptr, %arg1: !llvm.ptr, %arg2: i32) -> i32
    attributes {accelerator = "neura", dataflow_mode = "predicate"} {
  %p = "neura.constant"() <{value = "%arg0"}> : () -> !llvm.ptr
  %q = "neura.constant"() <{value = "%arg1"}> : () -> !llvm.ptr
  %v = "neura.constant"() <{value = "%arg2"}> : () -> i32
  "neura.store"(%v, %p) : (i32, !llvm.ptr) -> ()
  %x = "neura.load"(%q) : (!llvm.ptr) -> i32
  neura.return_value %x : i32
  neura.yield
}

// CHECK-LABEL: @apart
// CHECK-NOT:  neura.token
// CHECK:      neura.yield
func.func @apart(%arg0: !llvm.ptr {llvm.noalias}, %arg1: !llvm.ptr {llvm.noalias}, %arg2: i32) -> i32
    attributes {accelerator = "neura", dataflow_mode = "predicate"} {
  %p = "neura.constant"() <{value = "%arg0"}> : () -> !llvm.ptr
  %q = "neura.constant"() <{value = "%arg1"}> : () -> !llvm.ptr
  %v = "neura.constant"() <{value = "%arg2"}> : () -> i32
  "neura.store"(%v, %p) : (i32, !llvm.ptr) -> ()
  %x = "neura.load"(%q) : (!llvm.ptr) -> i32
  neura.return_value %x : i32
  neura.yield
}
