// y = A x
func.func @gemv(%a: memref<24x32xi32>, %x: memref<32xi32>, %y: memref<24xi32>) {
  %zero = arith.constant 0 : i32
  affine.for %i = 0 to 24 {
    %dot = affine.for %j = 0 to 32 iter_args(%sum = %zero) -> (i32) {
      %l = affine.load %a[%i, %j] : memref<24x32xi32>
      %r = affine.load %x[%j] : memref<32xi32>
      %product = arith.muli %l, %r : i32
      %next = arith.addi %sum, %product : i32
      affine.yield %next : i32
    }
    affine.store %dot, %y[%i] : memref<24xi32>
  }
  return
}
