// RUN: neura-opt %s --lower-builtin-to-neura | FileCheck %s

// CHECK-LABEL: @to_index
// CHECK-NEXT: %[[I:.*]] = "neura.cast"(%arg0) <{cast_type = "int_to_index"}> : (i64) -> index
// CHECK-NEXT: return %[[I]]
func.func @to_index(%wide: i64) -> index attributes {accelerator = "neura"} {
  %i = builtin.unrealized_conversion_cast %wide : i64 to index
  return %i : index
}
