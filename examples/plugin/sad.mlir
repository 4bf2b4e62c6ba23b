// The sum of absolute differences of two rows of pixels.
func.func @sad(%a: memref<8xi32>, %b: memref<8xi32>) -> i32 {
  %zero = arith.constant 0 : i32
  %sum = affine.for %i = 0 to 8 iter_args(%partial = %zero) -> (i32) {
    %x = affine.load %a[%i] : memref<8xi32>
    %y = affine.load %b[%i] : memref<8xi32>
    %difference = arith.subi %x, %y overflow<nsw> : i32
    %distance = math.absi %difference : i32
    %next = arith.addi %partial, %distance : i32
    affine.yield %next : i32
  }
  return %sum : i32
}
