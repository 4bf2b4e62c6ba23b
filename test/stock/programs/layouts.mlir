// allocation_with_strides gives [-1, 2, 6, -2]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<4xi64>) {
  %b = memref.alloc() : memref<2x2xi64, strided<[1, 2]>>
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 2 {
      %x = affine.load %a[%i * 2 + %j] : memref<64xi64>
      affine.store %x, %b[%i, %j] : memref<2x2xi64, strided<[1, 2]>>
    }
  }
  %r = memref.reinterpret_cast %b to offset: [0], sizes: [2, 2], strides: [2, 1] : memref<2x2xi64, strided<[1, 2]>> to memref<2x2xi64, strided<[2, 1], offset: 0>>
  affine.for %i = 0 to 4 {
    %e = affine.load %r[%i floordiv 2, %i mod 2] : memref<2x2xi64, strided<[2, 1], offset: 0>>
    affine.store %e, %o[%i] : memref<4xi64>
  }
  memref.dealloc %b : memref<2x2xi64, strided<[1, 2]>>
  return
}

// -----
// allocation_with_an_offset gives [-1, 2, 6, -2]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<4xi64>) {
  %b = memref.alloc() : memref<2x2xi64, strided<[1, 3], offset: 2>>
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 2 {
      %x = affine.load %a[%i * 2 + %j] : memref<64xi64>
      affine.store %x, %b[%i, %j] : memref<2x2xi64, strided<[1, 3], offset: 2>>
    }
  }
  %r = memref.reinterpret_cast %b to offset: [2], sizes: [2, 2], strides: [3, 1] : memref<2x2xi64, strided<[1, 3], offset: 2>> to memref<2x2xi64, strided<[3, 1], offset: 2>>
  affine.for %i = 0 to 4 {
    %e = affine.load %r[%i floordiv 2, %i mod 2] : memref<2x2xi64, strided<[3, 1], offset: 2>>
    affine.store %e, %o[%i] : memref<4xi64>
  }
  memref.dealloc %b : memref<2x2xi64, strided<[1, 3], offset: 2>>
  return
}

// -----
// allocation_with_a_linear_map gives [-1, 2, 6, -2]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<4xi64>) {
  %b = memref.alloc() : memref<2x2xi64, affine_map<(i, j) -> (j * 2 + i + 1)>>
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 2 {
      %x = affine.load %a[%i * 2 + %j] : memref<64xi64>
      affine.store %x, %b[%i, %j] : memref<2x2xi64, affine_map<(i, j) -> (j * 2 + i + 1)>>
    }
  }
  %r = memref.reinterpret_cast %b to offset: [1], sizes: [2, 2], strides: [2, 1] : memref<2x2xi64, affine_map<(i, j) -> (j * 2 + i + 1)>> to memref<2x2xi64, strided<[2, 1], offset: 1>>
  affine.for %i = 0 to 4 {
    %e = affine.load %r[%i floordiv 2, %i mod 2] : memref<2x2xi64, strided<[2, 1], offset: 1>>
    affine.store %e, %o[%i] : memref<4xi64>
  }
  memref.dealloc %b : memref<2x2xi64, affine_map<(i, j) -> (j * 2 + i + 1)>>
  return
}

// -----
// allocation_with_a_permutation gives [-1, 2, 6, -2]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<4xi64>) {
  %b = memref.alloc() : memref<2x2xi64, affine_map<(i, j) -> (j, i)>>
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 2 {
      %x = affine.load %a[%i * 2 + %j] : memref<64xi64>
      affine.store %x, %b[%i, %j] : memref<2x2xi64, affine_map<(i, j) -> (j, i)>>
    }
  }
  %r = memref.reinterpret_cast %b to offset: [0], sizes: [2, 2], strides: [2, 1] : memref<2x2xi64, affine_map<(i, j) -> (j, i)>> to memref<2x2xi64, strided<[2, 1], offset: 0>>
  affine.for %i = 0 to 4 {
    %e = affine.load %r[%i floordiv 2, %i mod 2] : memref<2x2xi64, strided<[2, 1], offset: 0>>
    affine.store %e, %o[%i] : memref<4xi64>
  }
  memref.dealloc %b : memref<2x2xi64, affine_map<(i, j) -> (j, i)>>
  return
}

// -----
// view_that_a_loop_carries gives [4, 5, 6, -4]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<4xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %all = memref.cast %a : memref<64xi64> to memref<?xi64, strided<[?], offset: ?>>
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%v = %all) -> (memref<?xi64, strided<[?], offset: ?>>) {
    %size = memref.dim %v, %c0 : memref<?xi64, strided<[?], offset: ?>>
    %half = arith.divui %size, %c2 : index
    %odd = memref.subview %v[1] [%half] [2] : memref<?xi64, strided<[?], offset: ?>> to memref<?xi64, strided<[?], offset: ?>>
    scf.yield %odd : memref<?xi64, strided<[?], offset: ?>>
  }
  affine.for %i = 0 to 4 {
    %e = affine.load %last[%i] : memref<?xi64, strided<[?], offset: ?>>
    affine.store %e, %o[%i] : memref<4xi64>
  }
  return
}

// -----
// views_that_a_select_chooses gives [-2, 5, -1, 6]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<4xi64>) {
  %c2 = arith.constant 2 : index
  %c9 = arith.constant 9 : index
  %s = memref.subview %a[%n] [4] [1] : memref<64xi64> to memref<4xi64, strided<[1], offset: ?>>
  %t = memref.subview %a[%c9] [4] [1] : memref<64xi64> to memref<4xi64, strided<[1], offset: ?>>
  affine.for %i = 0 to 4 {
    %early = arith.cmpi slt, %i, %c2 : index
    %v = arith.select %early, %s, %t : memref<4xi64, strided<[1], offset: ?>>
    %x = memref.load %v[%i] : memref<4xi64, strided<[1], offset: ?>>
    affine.store %x, %o[%i] : memref<4xi64>
  }
  return
}

// -----
// views_that_branches_pass gives [3, 5]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<2xi64>) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c9 = arith.constant 9 : index
  %s = memref.subview %a[%n] [4] [1] : memref<64xi64> to memref<4xi64, strided<[1], offset: ?>>
  %t = memref.subview %a[%c9] [4] [1] : memref<64xi64> to memref<4xi64, strided<[1], offset: ?>>
  %small = arith.cmpi slt, %n, %c2 : index
  cf.cond_br %small, ^use(%s, %t : memref<4xi64, strided<[1], offset: ?>>, memref<4xi64, strided<[1], offset: ?>>), ^use(%t, %s : memref<4xi64, strided<[1], offset: ?>>, memref<4xi64, strided<[1], offset: ?>>)
  ^use(%v: memref<4xi64, strided<[1], offset: ?>>, %w: memref<4xi64, strided<[1], offset: ?>>):
  %x = memref.load %v[%c1] : memref<4xi64, strided<[1], offset: ?>>
  %y = memref.load %w[%c1] : memref<4xi64, strided<[1], offset: ?>>
  affine.store %x, %o[0] : memref<2xi64>
  affine.store %y, %o[1] : memref<2xi64>
  return
}

// -----
// view_that_a_call_takes gives [-3, 4, 0, -4]
func.func private @last(%v: memref<?xi64, strided<[?], offset: ?>>) -> i64 {
  %zero = arith.constant 0 : index
  %size = memref.dim %v, %zero : memref<?xi64, strided<[?], offset: ?>>
  %x = affine.load %v[symbol(%size) - 1] : memref<?xi64, strided<[?], offset: ?>>
  return %x : i64
}
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<4xi64>) {
  affine.for %i = 0 to 4 {
    %s = memref.subview %a[%i] [%n] [%n] : memref<64xi64> to memref<?xi64, strided<[?], offset: ?>>
    %x = func.call @last(%s) : (memref<?xi64, strided<[?], offset: ?>>) -> i64
    affine.store %x, %o[%i] : memref<4xi64>
  }
  return
}
