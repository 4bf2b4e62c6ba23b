
func.func @kernel(%n: index, %m: index, %a: memref<8x8xi32>, %b: memref<64xi32>, %c: memref<8x8xf32>) -> i32 {
  %one = arith.constant 1 : i32
  %mask = arith.constant 15 : i32
  %half = arith.constant 0.5 : f32
  %zero = arith.constant 0 : index
  %unit = arith.constant 1 : index
%d = memref.alloc() : memref<64xi32>
  affine.for %k = 0 to 64 {
    %number = arith.index_cast %k : index to i32
    affine.store %number, %d[%k] : memref<64xi32>
  }
      %v1_first = memref.alloc() : memref<2xi32>
    affine.store %one, %v1_first[0] : memref<2xi32>
    affine.store %one, %v1_first[1] : memref<2xi32>
    %v1_last:2 = scf.for %v1_k = %zero to %n step %unit iter_args(%v1_p = %v1_first, %v1_q = %v1_first)
        -> (memref<2xi32>, memref<2xi32>) {
      %v1_z = memref.alloc() : memref<2xi32>
      affine.for %v1_e = 0 to 2 {
        %v1_u = affine.load %v1_p[%v1_e] : memref<2xi32>
        %v1_v = affine.load %v1_q[1 - %v1_e] : memref<2xi32>
        %v1_w = arith.muli %v1_u, %v1_v : i32
        %v1_s = arith.addi %v1_w, %one : i32
        affine.store %v1_s, %v1_z[%v1_e] : memref<2xi32>
      }
      scf.yield %v1_z, %v1_p : memref<2xi32>, memref<2xi32>
    }
    %v1_g = affine.load %v1_last#0[1] : memref<2xi32>
    %v1_h = affine.load %v1_last#1[0] : memref<2xi32>
    %v1_r = arith.addi %v1_g, %v1_h : i32
      affine.store %v1_r, %d[0] : memref<64xi32>
  return %v1_r : i32
}
