func.func @kernel(%n: index, %m: index, %a: memref<8xi32>, %b: memref<8xi32>, %c: memref<8xi32>) -> i32 {
  %one = arith.constant 1 : i32
  %zero = arith.constant 0 : index
  %unit = arith.constant 1 : index
  affine.for %i = 0 to 3 {
    scf.parallel (%j) = (%zero) to (%m) step (%unit) {
      %x = memref.load %a[%j] : memref<8xi32>
      %y = arith.addi %x, %one : i32
      memref.store %y, %a[%j] : memref<8xi32>
      scf.reduce
    }
  }
  return %one : i32
}
