// RUN: neura-opt %s | neura-opt | FileCheck %s
// RUN: neura-opt %s --mlir-print-op-generic | neura-opt | FileCheck %s

func.func @memory(%m: memref<4x8xi32>, %p: !llvm.ptr, %i: index, %x: i32) {
  // CHECK: %0:2 = neura.load_indexed %arg0[%arg2, %arg2 : index, index] memref<4x8xi32> : i32, !neura.token
  %v, %read = neura.load_indexed %m[%i, %i : index, index] memref<4x8xi32> : i32, !neura.token
  // CHECK: %1 = neura.store_indexed %arg3 to [%arg2 : index]  {offset = 4 : i64, rhs_value = "%arg1", strides = array<i64: 8>} : i32 -> !neura.token
  %written = neura.store_indexed %x to [%i : index] {rhs_value = "%arg1", strides = array<i64: 8>, offset = 4} : i32 -> !neura.token
  // CHECK: neura.store_indexed to %arg0[%arg2, %arg2 : index, index] memref<4x8xi32> {lhs_value = 7 : i32}
  neura.store_indexed to %m[%i, %i : index, index] memref<4x8xi32> {lhs_value = 7 : i32}
  // CHECK: neura.order %0#1 before %1 distance 2
  neura.order %read before %written distance 2
  // CHECK: neura.view %arg1 : !llvm.ptr to memref<?xf32>
  %view = neura.view %p : !llvm.ptr to memref<?xf32>
  // CHECK: neura.alloca {bytes = 16 : i64} -> !llvm.ptr
  %buffer = neura.alloca {bytes = 16} -> !llvm.ptr
  return
}

func.func @branches(%c: i1, %x: f32) -> f32 {
  // CHECK: neura.cond_br %arg0 : i1 then to ^bb1 else %arg1 : f32 to ^bb2
  neura.cond_br %c : i1 then to ^bb1 else %x : f32 to ^bb2
^bb1:
  // CHECK: neura.fmax<"maxnum">(%arg1, %arg1 : f32) : f32 -> f32
  %top = neura.fmax<"maxnum">(%x, %x : f32) : f32 -> f32
  // CHECK: neura.br %0 : f32 to ^bb2
  neura.br %top : f32 to ^bb2
^bb2(%r: f32):
  "neura.return"(%r) : (f32) -> ()
}

func.func @kernels(%n: index, %zero: index) -> index {
  // CHECK: neura.kernel inputs(%arg0 : index) iter_args_init(%arg1 : index) attributes {accelerator = "neura"} {
  %r = neura.kernel inputs(%n : index) iter_args_init(%zero : index) attributes {accelerator = "neura"} {
  ^bb0(%bound: index, %sum: index):
    // CHECK: neura.counter to %arg2 : index attributes {counter_id = 0 : i32, lower_bound_value = 0 : index, step_value = 1 : index} -> index
    %i = neura.counter to %bound : index attributes {counter_id = 0 : i32, lower_bound_value = 0 : index, step_value = 1 : index} -> index
    %next = "neura.add"(%sum, %i) : (index, index) -> index
    // CHECK: neura.yield iter_args_next(%3 : index) results(%3 : index)
    neura.yield iter_args_next(%next : index) results(%next : index)
  } : index
  // CHECK: neura.launch @again(%0) : (index) -> index
  %again = neura.launch @again(%r) : (index) -> index
  return %again : index
}
