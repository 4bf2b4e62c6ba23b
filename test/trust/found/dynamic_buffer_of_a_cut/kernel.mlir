func.func @kernel(%n: index, %m: index, %a: memref<8xi32>, %b: memref<8xi32>, %c: memref<8xi32>) -> i32 {
  %one = arith.constant 1 : i32
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to affine_map<(d0) -> (d0)>(%m) {
      %x0 = affine.load %a[%j] : memref<8xi32>
      %x1 = arith.addi %x0, %one : i32
      %x2 = arith.muli %x1, %x1 : i32
      %x3 = arith.addi %x2, %one : i32
      %x4 = arith.muli %x3, %x3 : i32
      %x5 = arith.addi %x4, %one : i32
      %x6 = arith.muli %x5, %x5 : i32
      %x7 = arith.addi %x6, %one : i32
      %x8 = arith.muli %x7, %x7 : i32
      %x9 = arith.addi %x8, %one : i32
      %x10 = arith.muli %x9, %x9 : i32
      %x11 = arith.addi %x10, %one : i32
      %x12 = arith.muli %x11, %x11 : i32
      %x13 = arith.addi %x12, %one : i32
      %x14 = arith.muli %x13, %x13 : i32
      affine.store %x14, %a[%j] : memref<8xi32>
    }
  }
  return %one : i32
}
