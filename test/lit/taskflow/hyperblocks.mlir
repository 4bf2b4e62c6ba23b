// RUN: neura-opt %s --convert-affine-to-taskflow --construct-hyperblock-from-task -o %t
// RUN: FileCheck %s < %t
// RUN: neura-opt %t | diff - %t
// RUN: neura-opt %t --classify-counters | FileCheck %s --check-prefix=KINDS
// RUN: neura-opt %t --lower-hyperblocks-to-scf | FileCheck %s --check-prefix=LOOPS
// RUN: neura-opt %s --convert-affine-to-taskflow --construct-hyperblock-from-task=ordinary-innermost \
// RUN:   | FileCheck %s --check-prefix=ORDINARY

func.func @kernel(%image: memref<3x4x5xi32>, %line: memref<5xi32>, %sums: memref<3xi32>, %n: index) {
  %zero = arith.constant 0 : i32
  affine.for %plane = 0 to 3 {
    affine.for %row = 0 to 4 {
      affine.for %x = 0 to 5 {
        %pixel = affine.load %image[%plane, %row, %x] : memref<3x4x5xi32>
        affine.store %pixel, %line[%x] : memref<5xi32>
      }
      affine.for %x = 1 to %n step 2 {
        affine.store %zero, %line[%x] : memref<5xi32>
      }
    }
    affine.store %zero, %sums[%plane] : memref<3xi32>
  }
  return
}

// CHECK:      %[[PLANE:.*]] = taskflow.counter attributes {lower_bound = 0 : index, step = 1 : index, upper_bound = 3 : index} : index
// CHECK-NEXT: %[[ROW:.*]] = taskflow.counter parent(%[[PLANE]] : index) attributes {lower_bound = 0 : index, step = 1 : index, upper_bound = 4 : index} : index
// CHECK-NEXT: %[[X:.*]] = taskflow.counter parent(%[[ROW]] : index) attributes {lower_bound = 0 : index, step = 1 : index, upper_bound = 5 : index} : index
// CHECK-NEXT: %[[ODD:.*]] = taskflow.counter parent(%[[ROW]] : index) {{.*}}%arg{{.*}}step = 2 : index
// CHECK:      taskflow.hyperblock indices(%[[PLANE]], %[[ROW]], %[[X]] : index, index, index) {
// CHECK:        memref.load
// CHECK:      } -> ()
// A hyperblock lists only the counters that it reads, and its deepest.
// CHECK:      taskflow.hyperblock indices(%[[ODD]] : index) {
// CHECK:      taskflow.hyperblock indices(%[[PLANE]] : index) {

// KINDS:      counter_id = 0 : i32, counter_type = "root"
// KINDS-NEXT: counter_id = 1 : i32, counter_type = "relay"
// KINDS-NEXT: counter_id = 2 : i32, counter_type = "leaf"
// KINDS-NEXT: counter_id = 3 : i32, counter_type = "leaf"

// LOOPS-COUNT-4: scf.for
// LOOPS-NOT:     taskflow.counter

// ORDINARY-COUNT-2: taskflow.counter
// ORDINARY-NOT:     taskflow.counter
// ORDINARY-COUNT-2: scf.for
