// RUN: neura-opt %s --architecture-spec=%S/banks.yaml --run-stages="last=dataflow unroll=1" \
// RUN:   --place-objects --map-to-accelerator=explain | FileCheck %s

// Eight words apart in each trip, so all three loads stay on one bank. The argument keeps the
// offset that it has, and the global and the buffer get theirs.
// CHECK: memref.global @g {{.*}}neura.bank_offset = {{[0-9]+}} : i64
// CHECK: func.func @kernel(%{{.*}}: memref<3x512xi32> {neura.bank_offset = 12 : i64}
// CHECK: memref.alloc() {neura.bank_offset = {{[0-9]+}} : i64}
// CHECK: ii_reason = "3 loads on bank 3 need II 3
// CHECK-SAME: compiled_ii = 3
// CHECK-SAME: res_mii = 3
memref.global @g : memref<64xi32> = uninitialized
func.func @kernel(%a: memref<3x512xi32> {neura.bank_offset = 12 : i64}) -> memref<64xi32> {
  %g = memref.get_global @g : memref<64xi32>
  %t = memref.alloc() : memref<64xi32>
  affine.for %i = 0 to 64 {
    %x = affine.load %a[0, %i * 8] : memref<3x512xi32>
    %y = affine.load %a[1, %i * 8] : memref<3x512xi32>
    %z = affine.load %a[2, %i * 8] : memref<3x512xi32>
    %s = arith.addi %x, %y : i32
    affine.store %s, %g[%i] : memref<64xi32>
    affine.store %z, %t[%i] : memref<64xi32>
  }
  return %t : memref<64xi32>
}
