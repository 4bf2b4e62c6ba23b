// RUN: neura-opt %s --architecture-spec=%S/../words/words.yaml --lower-to-data-flow \
// RUN:   --flatten-memory="places=0:64,1:96 end=112" -o %t
// RUN: FileCheck %s --check-prefix=FLAT < %t
// RUN: neura-opt %t --make-order-physical | FileCheck %s --check-prefix=ORDER

// The arguments lie at words 16 and 24 of the one memory.
// FLAT: func.func @kernel(%arg0: memref<28xi32> {{.*}}) -> i32
// FLAT: "neura.add"({{.*}}rhs_value = 16 : i32
// FLAT: "neura.add"({{.*}}rhs_value = 24 : i32
// FLAT: neura.return_value

// The load of a sample is free. The next trip's load of a bin must not overtake the store.
// ORDER: neura.load_indexed
// ORDER-NOT: placement
// ORDER: "neura.add"
// ORDER: neura.load_indexed {{.*}}placement = [[TILE:.x = [0-9] : i32, y = [0-9] : i32.]]
// ORDER: neura.store_indexed {{.*}}placement = [[TILE]]
// ORDER: %[[FENCE:.*]]:2 = neura.load_indexed {{.*}}placement = [[TILE]]
// ORDER: %[[DONE:.*]] = "neura.or"(%{{.*}}, %[[FENCE]]#0)
// ORDER: neura.return_value %[[DONE]]
func.func @kernel(%samples: memref<8xi32>, %bins: memref<4xi32>) {
  %one = arith.constant 1 : i32
  affine.for %i = 0 to 8 {
    %sample = affine.load %samples[%i] : memref<8xi32>
    %bin = arith.index_cast %sample : i32 to index
    %old = memref.load %bins[%bin] : memref<4xi32>
    %new = arith.addi %old, %one : i32
    memref.store %new, %bins[%bin] : memref<4xi32>
  }
  return
}
