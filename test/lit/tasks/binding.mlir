// RUN: echo "multi_cgra_defaults: {rows: 1, columns: 2}" > %t.yaml
// RUN: neura-opt %s --architecture-spec=%t.yaml --convert-affine-to-taskflow \
// RUN:   --resource-aware-task-optimization="estimation-mode=analytical" --allocate-cgra-to-task \
// RUN:   | FileCheck %s

func.func @kernel(%a: memref<512xi32>, %x: i32) {
  affine.for %i = 0 to 512 {
    affine.store %x, %a[%i] : memref<512xi32>
  }
  return
}

// CHECK: taskflow.estimated_cycles
// CHECK: affine.for %{{.*}} = 0 to 256
// CHECK: cgra_count = 1 : i32, cgra_shape = "1x1", compiled_ii = 1 : i32
// CHECK-SAME: task_allocation_info = {cgra_positions = [{col = 0 : i32, row = 0 : i32}]
// CHECK-SAME: trip_count = 256 : i32
// CHECK: affine.for %{{.*}} = 0 to 256
// CHECK: task_allocation_info = {cgra_positions = [{col = 1 : i32, row = 0 : i32}]
