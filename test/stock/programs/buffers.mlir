// two_earlier_buffers gives [7, -9, 24, 43]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<4xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %in = memref.reinterpret_cast %a to offset: [0], sizes: [4], strides: [1] : memref<64xi64> to memref<4xi64>
  %r:2 = scf.for %i = %c0 to %c5 step %c1 iter_args(%old = %in, %older = %in) -> (memref<4xi64>, memref<4xi64>) {
    %new = memref.alloca() : memref<4xi64>
    affine.for %j = 0 to 4 {
      %x = affine.load %old[%j] : memref<4xi64>
      %y = affine.load %older[(%j + 3) mod 4] : memref<4xi64>
      %z = arith.addi %x, %y : i64
      affine.store %z, %new[%j] : memref<4xi64>
    }
    scf.yield %new, %old : memref<4xi64>, memref<4xi64>
  }
  affine.for %i = 0 to 4 {
    %e = affine.load %r#0[%i] : memref<4xi64>
    affine.store %e, %o[%i] : memref<4xi64>
  }
  return
}

// -----
// earlier_buffer_is_freed gives [5, -1, 15, 21]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<4xi64>) {
  %in = memref.reinterpret_cast %a to offset: [0], sizes: [4], strides: [1] : memref<64xi64> to memref<4xi64>
  %own = memref.alloc() : memref<4xi64>
  memref.copy %in, %own : memref<4xi64> to memref<4xi64>
  %r = affine.for %i = 0 to %n iter_args(%old = %own) -> (memref<4xi64>) {
    %new = memref.alloc() : memref<4xi64>
    affine.for %j = 0 to 4 {
      %x = affine.load %old[%j] : memref<4xi64>
      %y = affine.load %old[(%j + 3) mod 4] : memref<4xi64>
      %z = arith.addi %x, %y : i64
      affine.store %z, %new[%j] : memref<4xi64>
    }
    memref.dealloc %old : memref<4xi64>
    affine.yield %new : memref<4xi64>
  }
  affine.for %i = 0 to 4 {
    %e = affine.load %r[%i] : memref<4xi64>
    affine.store %e, %o[%i] : memref<4xi64>
  }
  memref.dealloc %r : memref<4xi64>
  return
}

// -----
// buffer_of_one_trip_is_kept gives [-2]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<1xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %none = memref.alloca() : memref<i64>
  %r = scf.for %i = %c0 to %c6 step %c1 iter_args(%kept = %none) -> (memref<i64>) {
    %new = memref.alloc() : memref<i64>
    %x = memref.load %a[%i] : memref<64xi64>
    memref.store %x, %new[] : memref<i64>
    %wanted = arith.cmpi eq, %i, %n : index
    %next = arith.select %wanted, %new, %kept : memref<i64>
    scf.yield %next : memref<i64>
  }
  %y = memref.load %r[] : memref<i64>
  affine.store %y, %o[0] : memref<1xi64>
  return
}

// -----
// buffers_in_a_loop_of_branches gives [-1, -1, 6, 2]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<4xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %first = memref.alloca() : memref<i64>
  %start = affine.load %a[0] : memref<64xi64>
  memref.store %start, %first[] : memref<i64>
  cf.br ^loop(%c0, %first : index, memref<i64>)
  ^loop(%i: index, %old: memref<i64>):
  %new = memref.alloca() : memref<i64>
  %x = memref.load %a[%i] : memref<64xi64>
  memref.store %x, %new[] : memref<i64>
  %y = memref.load %old[] : memref<i64>
  memref.store %y, %o[%i] : memref<4xi64>
  %next = arith.addi %i, %c1 : index
  %more = arith.cmpi slt, %next, %c4 : index
  cf.cond_br %more, ^loop(%next, %new : index, memref<i64>), ^end
  ^end:
  return
}

// -----
// llvm_alloca_in_a_loop gives [1, -1, 6, 2]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<4xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %one = arith.constant 1 : i64
  %first = llvm.alloca %one x i64 : (i64) -> !llvm.ptr
  llvm.store %one, %first : i64, !llvm.ptr
  %r = scf.for %i = %c0 to %c4 step %c1 iter_args(%old = %first) -> (!llvm.ptr) {
    %new = llvm.alloca %one x !llvm.array<2 x i64> : (i64) -> !llvm.ptr
    %second = llvm.getelementptr %new[1] : (!llvm.ptr) -> !llvm.ptr, i64
    %x = memref.load %a[%i] : memref<64xi64>
    llvm.store %x, %second : i64, !llvm.ptr
    %y = llvm.load %old : !llvm.ptr -> i64
    memref.store %y, %o[%i] : memref<4xi64>
    scf.yield %second : !llvm.ptr
  }
  return
}
