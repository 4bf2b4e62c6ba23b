func.func @kernel(%n: index, %m: index, %a: memref<8x8xi32>, %b: memref<64xi32>, %c: memref<8x8xf32>) -> i32 {
  %one = arith.constant 1 : i32
  %mask = arith.constant 15 : i32
  %half = arith.constant 0.5 : f32
  %d = memref.alloc() : memref<64xi32>
  affine.for %k = 0 to 64 {
    affine.store %one, %d[%k] : memref<64xi32>
  }
  affine.for %v1 = affine_map<(d0) -> (d0)>(%m) to affine_map<(d0) -> (d0)>(%m) step 3 {
    %v2 = affine.load %b[3] : memref<64xi32>
    affine.store %v2, %d[%v1 * -1 + symbol(%m) * -1 + symbol(%n) * -1 + 28] : memref<64xi32>
  }
  return %one : i32
}
