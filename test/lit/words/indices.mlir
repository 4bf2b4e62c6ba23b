// RUN: neura-opt %s --architecture-spec=%S/words.yaml --assign-accelerator --lower-to-cfg \
// RUN:   --lower-memref-to-neura --lower-llvm-to-neura --canonicalize-cast --split-wide-integers \
// RUN:   --promote-input-arg-to-const --fold-addresses --fold-constant \
// RUN:   --transform-ctrl-to-data-flow --narrow-to-words | FileCheck %s

// The host checks the size and truncates it. The casts in the loop vanish.
// CHECK:      cf.assert {{.*}}'word_bits'
// CHECK:      %[[N:.*]] = arith.index_cast %arg0 : index to i32
// CHECK:      neura.kernel inputs(%[[N]],
// CHECK-NOT:  {{data<i64|neura.zext|neura.sext|neura.cast}}
// CHECK:      neura.store_indexed
// CHECK-NOT:  data<i64
func.func @kernel(%n: index, %from: memref<?xi32>, %to: memref<?xi32>) {
  affine.for %i = 0 to %n {
    %k = affine.load %from[%i] : memref<?xi32>
    %j = arith.index_castui %k : i32 to index
    %low = arith.index_cast %i : index to i32
    memref.store %low, %to[%j] : memref<?xi32>
  }
  return
}
