func.func @kernel(%n: index, %m: index, %a: memref<8xi32>, %b: memref<8xi32>, %c: memref<8xi32>) -> i32 {
  %one = arith.constant 1 : i32
  %sum = affine.parallel (%i) = (0) to (symbol(%n)) reduce ("addi") -> i32 {
    %x = affine.load %a[%i] : memref<8xi32>
    affine.yield %x : i32
  }
  return %sum : i32
}
