// dynamic_allocation_in_a_loop gives [5, -1, 15, 21]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<4xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %in = memref.cast %a : memref<64xi64> to memref<?xi64>
  %size = arith.addi %n, %c1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%old = %in) -> (memref<?xi64>) {
    %new = memref.alloc(%size) : memref<?xi64>
    affine.for %j = 0 to 4 {
      %x = affine.load %old[%j] : memref<?xi64>
      %y = affine.load %old[(%j + 3) mod 4] : memref<?xi64>
      %z = arith.addi %x, %y : i64
      affine.store %z, %new[%j] : memref<?xi64>
    }
    scf.yield %new : memref<?xi64>
  }
  affine.for %i = 0 to 4 {
    %e = affine.load %r[%i] : memref<?xi64>
    affine.store %e, %o[%i] : memref<4xi64>
  }
  return
}

// -----
// buffers_that_memory_keeps gives [-1, 2, 5, -3]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<4xi64>) {
  %list = memref.alloca() : memref<4xmemref<4xi64>>
  affine.for %i = 0 to 4 {
    %new = memref.alloc() : memref<4xi64>
    affine.store %new, %list[%i] : memref<4xmemref<4xi64>>
    affine.for %j = 0 to 4 {
      %x = affine.load %a[%i + %j] : memref<64xi64>
      affine.store %x, %new[%j] : memref<4xi64>
    }
  }
  affine.for %i = 0 to 4 {
    %row = affine.load %list[%i] : memref<4xmemref<4xi64>>
    %x = affine.load %row[%i] : memref<4xi64>
    affine.store %x, %o[%i] : memref<4xi64>
  }
  return
}
