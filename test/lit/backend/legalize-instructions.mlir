// RUN: echo "per_cgra_defaults: {instruction: {literal_bits: 8, indices: 1, stride_bits: 6}}" > %t.yaml
// RUN: neura-opt %s --architecture-spec=%t.yaml --run-stages="first=dataflow last=dataflow skip=legalize-instructions" \
// RUN:   --legalize-instructions | FileCheck %s

// 4097 is built as (1 << 12) + 1. The stride of a row becomes a shift, and a gep takes that index.
// CHECK:      %[[ONE:.*]] = "neura.constant"() <{value = 1 : i32}>
// CHECK-NEXT: %[[HIGH:.*]] = "neura.shl"(%[[ONE]]) {rhs_value = 12 : i32}
// CHECK-NEXT: %[[WIDE:.*]] = "neura.add"(%[[HIGH]]) {rhs_value = 1 : i32}
// CHECK:      %[[ROW:.*]] = "neura.shl"({{.*}}) {rhs_value = 6 : {{.*}}}
// CHECK-NEXT: "neura.gep"(%[[ROW]]){{.*}}strides = array<i64: 1>
// CHECK:      %[[X:.*]] = neura.load_indexed {{.*}}strides = array<i64: 4>
// CHECK:      "neura.xor"(%[[X]], %[[WIDE]])
func.func @kernel(%a: memref<16x16xi32>, %i: index, %j: index) -> i32 {
  %wide = arith.constant 4097 : i32
  %x = memref.load %a[%i, %j] : memref<16x16xi32>
  %y = arith.xori %x, %wide : i32
  return %y : i32
}
