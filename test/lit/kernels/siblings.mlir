// RUN: neura-opt %s --taskflow-conversion | FileCheck %s --check-prefix=APART
// RUN: neura-opt %s --convert-affine-to-taskflow --construct-hyperblock-from-task --fuse-hyperblocks -o %t
// RUN: FileCheck %s --check-prefix=FUSED < %t
// RUN: neura-opt %t --lower-to-data-flow | FileCheck %s --check-prefix=GRAPH

func.func @kernel(%in: memref<4x6xi32>, %row: memref<6xi32>, %out: memref<4x5xi32>) {
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 6 {
      %v = affine.load %in[%i, %j] : memref<4x6xi32>
      affine.store %v, %row[%j] : memref<6xi32>
    }
    affine.for %k = 0 to 5 {
      %v = affine.load %row[%k] : memref<6xi32>
      affine.store %v, %out[%i, %k] : memref<4x5xi32>
    }
  }
  return
}

// The host runs the loop that the two hyperblocks share.
// APART:         scf.for
// APART-COUNT-2: neura.kernel

// FUSED-NOT:  scf.for
// FUSED:      neura.kernel
// FUSED:      neura.counter {{.*}}counter_id = 0 : i32, counter_type = "root"}
// FUSED-NEXT: %[[J:.*]] = neura.counter {{.*}}counter_id = 1 : i32, counter_type = "leaf", parent_id = 0 : i32}
// FUSED-NEXT: %[[K:.*]] = neura.counter {{.*}}counter_id = 2 : i32, counter_type = "leaf", parent_id = 0 : i32}
// FUSED:      neura.extract_predicate %[[J]]
// FUSED:      neura.extract_predicate %[[K]]
// FUSED-NOT:  neura.kernel

// The counters predicate the accesses, and the distances count the rounds of both loops.
// GRAPH-NOT: neura.grant_predicate
// GRAPH:     %[[STORE:.*]] = neura.store_indexed {{.*}} -> !neura.token
// GRAPH:     %[[LOAD:.*]]:2 = neura.load_indexed
// GRAPH:     neura.order %[[STORE]] before %[[LOAD]]#1 distance 6
// GRAPH:     neura.order %[[LOAD]]#1 before %[[STORE]] distance 5
