// transpose gives [0, -4, 3, -1]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<4xi64>) {
  %m = memref.expand_shape %a [[0, 1]] output_shape [8, 8] : memref<64xi64> into memref<8x8xi64>
  %t = memref.transpose %m (i, j) -> (j, i) : memref<8x8xi64> to memref<8x8xi64, strided<[1, 8]>>
  affine.for %i = 0 to 4 {
    %e = affine.load %t[%i, 1] : memref<8x8xi64, strided<[1, 8]>>
    affine.store %e, %o[%i] : memref<4xi64>
  }
  return
}

// -----
// transpose_of_three_dimensions gives [5, 6, -4, -3]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<4xi64>) {
  %m = memref.expand_shape %a [[0, 1, 2]] output_shape [2, 4, 8] : memref<64xi64> into memref<2x4x8xi64>
  %t = memref.transpose %m (i, j, k) -> (k, i, j) : memref<2x4x8xi64> to memref<8x2x4xi64, strided<[1, 32, 8]>>
  affine.for %i = 0 to 4 {
    %e = affine.load %t[5, 1, %i] : memref<8x2x4xi64, strided<[1, 32, 8]>>
    affine.store %e, %o[%i] : memref<4xi64>
  }
  return
}

// -----
// views_of_one_pool gives [-1, 7, 2, -4294967289]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<4xi64>) {
  %c2 = arith.constant 2 : index
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %pool = memref.alloc() : memref<64xi8>
  %wide = memref.view %pool[%c8][] : memref<64xi8> to memref<4xi64>
  %narrow = memref.view %pool[%c16][%c2, %n] : memref<64xi8> to memref<?x?xi32>
  affine.for %i = 0 to 4 {
    %x = affine.load %a[%i] : memref<64xi64>
    affine.store %x, %wide[%i] : memref<4xi64>
  }
  %seven = arith.constant 7 : i32
  affine.for %i = 0 to 2 {
    affine.store %seven, %narrow[%i, %i] : memref<?x?xi32>
  }
  affine.for %i = 0 to 4 {
    %e = affine.load %wide[%i] : memref<4xi64>
    affine.store %e, %o[%i] : memref<4xi64>
  }
  memref.dealloc %pool : memref<64xi8>
  return
}

// -----
// reinterpret_cast_of_a_view gives [-2, 5, 1, -3]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<4xi64>) {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %pool = memref.alloca() : memref<64xi8>
  %all = memref.view %pool[%c0][] : memref<64xi8> to memref<8xi64>
  %part = memref.view %pool[%c16][] : memref<64xi8> to memref<2x3xi64>
  %s = memref.subview %a[0] [8] [1] : memref<64xi64> to memref<8xi64, strided<[1]>>
  memref.copy %s, %all : memref<8xi64, strided<[1]>> to memref<8xi64>
  %r = memref.reinterpret_cast %part to offset: [1], sizes: [4], strides: [1] : memref<2x3xi64> to memref<4xi64, strided<[1], offset: 1>>
  affine.for %i = 0 to 4 {
    %e = affine.load %r[%i] : memref<4xi64, strided<[1], offset: 1>>
    affine.store %e, %o[%i] : memref<4xi64>
  }
  return
}

// -----
// reinterpret_cast_ignores_the_offset_of_its_source gives [-2, -3, -4, 6]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<4xi64>) {
  %c4 = arith.constant 4 : index
  %s = memref.subview %a[9] [8] [2] : memref<64xi64> to memref<8xi64, strided<[2], offset: 9>>
  %r = memref.reinterpret_cast %s to offset: [%n], sizes: [%c4], strides: [%n] : memref<8xi64, strided<[2], offset: 9>> to memref<?xi64, strided<[?], offset: ?>>
  affine.for %i = 0 to 4 {
    %e = affine.load %r[%i] : memref<?xi64, strided<[?], offset: ?>>
    affine.store %e, %o[%i] : memref<4xi64>
  }
  return
}

// -----
// strided_metadata gives [-1, 11, 3, 3]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<4xi64>) {
  %m = memref.expand_shape %a [[0, 1]] output_shape [8, 8] : memref<64xi64> into memref<8x8xi64>
  %s = memref.subview %m[1, %n] [%n, 2] [2, %n] : memref<8x8xi64> to memref<?x2xi64, strided<[16, ?], offset: ?>>
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %s : memref<?x2xi64, strided<[16, ?], offset: ?>> -> memref<i64>, index, index, index, index, index
  %first = memref.load %base[] : memref<i64>
  %p = arith.index_cast %offset : index to i64
  %q = arith.index_cast %sizes#0 : index to i64
  %r = arith.index_cast %strides#1 : index to i64
  affine.store %first, %o[0] : memref<4xi64>
  affine.store %p, %o[1] : memref<4xi64>
  affine.store %q, %o[2] : memref<4xi64>
  affine.store %r, %o[3] : memref<4xi64>
  return
}

// -----
// rank_dim_and_pointers gives [2, 7, 0, -1]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<4xi64>) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %m = memref.expand_shape %a [[0, 1]] output_shape [8, 8] : memref<64xi64> into memref<8x8xi64>
  %u = memref.cast %m : memref<8x8xi64> to memref<*xi64>
  %rank = memref.rank %u : memref<*xi64>
  %back = memref.cast %u : memref<*xi64> to memref<?x8xi64>
  %s = memref.subview %back[1, 0] [5, 7] [1, 1] : memref<?x8xi64> to memref<5x7xi64, strided<[8, 1], offset: 8>>
  %which = arith.subi %n, %c2 : index
  %size = memref.dim %s, %which : memref<5x7xi64, strided<[8, 1], offset: 8>>
  %here = memref.extract_aligned_pointer_as_index %s : memref<5x7xi64, strided<[8, 1], offset: 8>> -> index
  %there = memref.extract_aligned_pointer_as_index %a : memref<64xi64> -> index
  %gap = arith.subi %here, %there : index
  %p = arith.index_cast %rank : index to i64
  %q = arith.index_cast %size : index to i64
  %r = arith.index_cast %gap : index to i64
  %x = memref.load %back[%c1, %n] : memref<?x8xi64>
  affine.store %p, %o[0] : memref<4xi64>
  affine.store %q, %o[1] : memref<4xi64>
  affine.store %r, %o[2] : memref<4xi64>
  affine.store %x, %o[3] : memref<4xi64>
  return
}

// -----
// globals_scopes_and_spaces gives [9, 26, 32, 38]
memref.global "private" constant @table : memref<2x2xi64> = dense<[[10, 20], [30, 40]]>
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<4xi64>) {
  %g = memref.get_global @table : memref<2x2xi64>
  %flat = memref.collapse_shape %g [[0, 1]] : memref<2x2xi64> into memref<4xi64>
  %aligned = memref.assume_alignment %a, 8 : memref<64xi64>
  %far = memref.memory_space_cast %aligned : memref<64xi64> to memref<64xi64, 1>
  affine.for %i = 0 to 4 {
    %r = memref.alloca_scope -> (i64) {
      %cell = memref.alloca() : memref<i64>
      %x = memref.load %flat[%i] : memref<4xi64>
      memref.store %x, %cell[] : memref<i64>
      %y = memref.load %cell[] : memref<i64>
      memref.alloca_scope.return %y : i64
    }
    %z = memref.load %far[%i] : memref<64xi64, 1>
    %s = arith.addi %r, %z : i64
    affine.store %s, %o[%i] : memref<4xi64>
  }
  return
}

// -----
// atomics gives [11, 10, 7, 11]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<4xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  affine.for %i = 0 to 6 {
    %x = affine.load %a[%i] : memref<64xi64>
    %old = memref.atomic_rmw addi %x, %o[%c0] : (i64, memref<4xi64>) -> i64
    %1 = memref.atomic_rmw maxs %old, %o[%c1] : (i64, memref<4xi64>) -> i64
    %2 = memref.atomic_rmw assign %1, %o[%c2] : (i64, memref<4xi64>) -> i64
  }
  %total = memref.load %o[%c0] : memref<4xi64>
  affine.store %total, %o[3] : memref<4xi64>
  return
}

// -----
// transfers gives [-2, 5, 1, 0]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<4xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c6 = arith.constant 6 : index
  %m = memref.expand_shape %a [[0, 1]] output_shape [8, 8] : memref<64xi64> into memref<8x8xi64>
  %near = memref.alloc() : memref<2x3xi64, 1>
  %tag = memref.alloc() : memref<1xi32>
  memref.dma_start %m[%c1, %c6], %near[%c0, %c1], %c4, %tag[%c0] : memref<8x8xi64>, memref<2x3xi64, 1>, memref<1xi32>
  memref.dma_wait %tag[%c0], %c4 : memref<1xi32>
  memref.dma_start %near[%c0, %c1], %o[%c0], %n, %tag[%c0] : memref<2x3xi64, 1>, memref<4xi64>, memref<1xi32>
  memref.dma_wait %tag[%c0], %n : memref<1xi32>
  return
}
