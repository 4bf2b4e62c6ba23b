// index_add_sub_mul_and_or_xor gives [-32, -44, -228, 2, -34, -36]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<6xi64>) {
  %x = affine.load %a[0] : memref<64xi64>
  %y = affine.load %a[1] : memref<64xi64>
  %k = arith.constant -37 : i64
  %w = arith.addi %k, %x : i64
  %i = index.casts %w : i64 to index
  %j = index.castu %y : i64 to index
  %t0 = index.add %i, %j
  %r0 = index.casts %t0 : index to i64
  affine.store %r0, %o[0] : memref<6xi64>
  %t1 = index.sub %i, %j
  %r1 = index.casts %t1 : index to i64
  affine.store %r1, %o[1] : memref<6xi64>
  %t2 = index.mul %i, %j
  %r2 = index.casts %t2 : index to i64
  affine.store %r2, %o[2] : memref<6xi64>
  %t3 = index.and %i, %j
  %r3 = index.casts %t3 : index to i64
  affine.store %r3, %o[3] : memref<6xi64>
  %t4 = index.or %i, %j
  %r4 = index.casts %t4 : index to i64
  affine.store %r4, %o[4] : memref<6xi64>
  %t5 = index.xor %i, %j
  %r5 = index.casts %t5 : index to i64
  affine.store %r5, %o[5] : memref<6xi64>
  return
}

// -----
// index_divs_divu_rems_remu_maxs_maxu gives [-6, 3074457345618258596, -2, 2, 6, -38]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<6xi64>) {
  %x = affine.load %a[0] : memref<64xi64>
  %y = affine.load %a[1] : memref<64xi64>
  %k = arith.constant -37 : i64
  %w = arith.addi %k, %x : i64
  %i = index.casts %w : i64 to index
  %j = index.castu %y : i64 to index
  %t0 = index.divs %i, %j
  %r0 = index.casts %t0 : index to i64
  affine.store %r0, %o[0] : memref<6xi64>
  %t1 = index.divu %i, %j
  %r1 = index.casts %t1 : index to i64
  affine.store %r1, %o[1] : memref<6xi64>
  %t2 = index.rems %i, %j
  %r2 = index.casts %t2 : index to i64
  affine.store %r2, %o[2] : memref<6xi64>
  %t3 = index.remu %i, %j
  %r3 = index.casts %t3 : index to i64
  affine.store %r3, %o[3] : memref<6xi64>
  %t4 = index.maxs %i, %j
  %r4 = index.casts %t4 : index to i64
  affine.store %r4, %o[4] : memref<6xi64>
  %t5 = index.maxu %i, %j
  %r5 = index.casts %t5 : index to i64
  affine.store %r5, %o[5] : memref<6xi64>
  return
}

// -----
// index_mins_minu_shl_shrs_shru gives [-38, 6, -2432, -1, 288230376151711743]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<5xi64>) {
  %x = affine.load %a[0] : memref<64xi64>
  %y = affine.load %a[1] : memref<64xi64>
  %k = arith.constant -37 : i64
  %w = arith.addi %k, %x : i64
  %i = index.casts %w : i64 to index
  %j = index.castu %y : i64 to index
  %t0 = index.mins %i, %j
  %r0 = index.casts %t0 : index to i64
  affine.store %r0, %o[0] : memref<5xi64>
  %t1 = index.minu %i, %j
  %r1 = index.casts %t1 : index to i64
  affine.store %r1, %o[1] : memref<5xi64>
  %t2 = index.shl %i, %j
  %r2 = index.casts %t2 : index to i64
  affine.store %r2, %o[2] : memref<5xi64>
  %t3 = index.shrs %i, %j
  %r3 = index.casts %t3 : index to i64
  affine.store %r3, %o[3] : memref<5xi64>
  %t4 = index.shru %i, %j
  %r4 = index.casts %t4 : index to i64
  affine.store %r4, %o[4] : memref<5xi64>
  return
}

// -----
// index_ceildivs gives [-6]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<1xi64>) {
  %x = affine.load %a[0] : memref<64xi64>
  %y = affine.load %a[1] : memref<64xi64>
  %k = arith.constant -37 : i64
  %w = arith.addi %k, %x : i64
  %i = index.casts %w : i64 to index
  %j = index.castu %y : i64 to index
  %t0 = index.ceildivs %i, %j
  %r0 = index.casts %t0 : index to i64
  affine.store %r0, %o[0] : memref<1xi64>
  return
}

// -----
// index_ceildivu gives [3074457345618258597]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<1xi64>) {
  %x = affine.load %a[0] : memref<64xi64>
  %y = affine.load %a[1] : memref<64xi64>
  %k = arith.constant -37 : i64
  %w = arith.addi %k, %x : i64
  %i = index.casts %w : i64 to index
  %j = index.castu %y : i64 to index
  %t0 = index.ceildivu %i, %j
  %r0 = index.casts %t0 : index to i64
  affine.store %r0, %o[0] : memref<1xi64>
  return
}

// -----
// index_floordivs gives [-7]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<1xi64>) {
  %x = affine.load %a[0] : memref<64xi64>
  %y = affine.load %a[1] : memref<64xi64>
  %k = arith.constant -37 : i64
  %w = arith.addi %k, %x : i64
  %i = index.casts %w : i64 to index
  %j = index.castu %y : i64 to index
  %t0 = index.floordivs %i, %j
  %r0 = index.casts %t0 : index to i64
  affine.store %r0, %o[0] : memref<1xi64>
  return
}

// -----
// index_constants gives [1, 64, -1]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<3xi64>) {
  %x = affine.load %a[0] : memref<64xi64>
  %y = affine.load %a[1] : memref<64xi64>
  %t0 = index.constant -5
  %u0 = index.cmp ult(%n, %t0)
  %r0 = arith.extui %u0 : i1 to i64
  affine.store %r0, %o[0] : memref<3xi64>
  %t1 = index.sizeof
  %r1 = index.castu %t1 : index to i64
  affine.store %r1, %o[1] : memref<3xi64>
  %t2 = index.bool.constant true
  %r2 = arith.select %t2, %x, %y : i64
  affine.store %r2, %o[2] : memref<3xi64>
  return
}

// -----
// index_narrow_casts gives [536870911, -1]
func.func @kernel(%a: memref<64xi32>, %n: index, %o: memref<2xi32>) {
  %x = affine.load %a[0] : memref<64xi32>
  %y = affine.load %a[1] : memref<64xi32>
  %t0 = index.castu %x : i32 to index
  %u0 = index.shru %t0, %n
  %r0 = index.casts %u0 : index to i32
  affine.store %r0, %o[0] : memref<2xi32>
  %t1 = index.casts %x : i32 to index
  %u1 = index.shru %t1, %n
  %r1 = index.castu %u1 : index to i32
  affine.store %r1, %o[1] : memref<2xi32>
  return
}
