// RUN: neura-opt %s --convert-affine-to-taskflow --construct-hyperblock-from-task --classify-counters \
// RUN:   --convert-taskflow-to-neura | FileCheck %s

// CHECK:      neura.kernel inputs(
// CHECK:      %[[I:.*]] = neura.counter from {{.*}} counter_type = "root"
// CHECK-NEXT: %[[J:.*]] = neura.counter from {{.*}} counter_type = "leaf"
// CHECK-NEXT: memref.store %{{.*}}[%[[I]], %[[J]]]
// CHECK-NEXT: neura.yield
func.func @fill(%a: memref<4x8xi32>, %x: i32) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 8 {
      affine.store %x, %a[%i, %j] : memref<4x8xi32>
    }
  }
  return
}
