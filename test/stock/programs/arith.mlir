// addi_andi_ori_xori_divsi gives [-32, 2, -34, -36, -6]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<5xi64>) {
  %x = affine.load %a[0] : memref<64xi64>
  %y = affine.load %a[1] : memref<64xi64>
  %k = arith.constant -37 : i64
  %z = arith.muli %x, %k : i64
  %w = arith.subi %x, %z : i64
  %r0 = arith.addi %w, %y : i64
  affine.store %r0, %o[0] : memref<5xi64>
  %r1 = arith.andi %w, %y : i64
  affine.store %r1, %o[1] : memref<5xi64>
  %r2 = arith.ori %w, %y : i64
  affine.store %r2, %o[2] : memref<5xi64>
  %r3 = arith.xori %w, %y : i64
  affine.store %r3, %o[3] : memref<5xi64>
  %r4 = arith.divsi %w, %y : i64
  affine.store %r4, %o[4] : memref<5xi64>
  return
}

// -----
// divui_remsi_remui_maxsi_maxui gives [3074457345618258596, -2, 2, 6, -38]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<5xi64>) {
  %x = affine.load %a[0] : memref<64xi64>
  %y = affine.load %a[1] : memref<64xi64>
  %k = arith.constant -37 : i64
  %z = arith.muli %x, %k : i64
  %w = arith.subi %x, %z : i64
  %r0 = arith.divui %w, %y : i64
  affine.store %r0, %o[0] : memref<5xi64>
  %r1 = arith.remsi %w, %y : i64
  affine.store %r1, %o[1] : memref<5xi64>
  %r2 = arith.remui %w, %y : i64
  affine.store %r2, %o[2] : memref<5xi64>
  %r3 = arith.maxsi %w, %y : i64
  affine.store %r3, %o[3] : memref<5xi64>
  %r4 = arith.maxui %w, %y : i64
  affine.store %r4, %o[4] : memref<5xi64>
  return
}

// -----
// minsi_minui_shli_shrsi_shrui gives [-38, 6, -2432, -1, 288230376151711743]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<5xi64>) {
  %x = affine.load %a[0] : memref<64xi64>
  %y = affine.load %a[1] : memref<64xi64>
  %k = arith.constant -37 : i64
  %z = arith.muli %x, %k : i64
  %w = arith.subi %x, %z : i64
  %r0 = arith.minsi %w, %y : i64
  affine.store %r0, %o[0] : memref<5xi64>
  %r1 = arith.minui %w, %y : i64
  affine.store %r1, %o[1] : memref<5xi64>
  %r2 = arith.shli %w, %y : i64
  affine.store %r2, %o[2] : memref<5xi64>
  %r3 = arith.shrsi %w, %y : i64
  affine.store %r3, %o[3] : memref<5xi64>
  %r4 = arith.shrui %w, %y : i64
  affine.store %r4, %o[4] : memref<5xi64>
  return
}

// -----
// ceildivsi gives [-6]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<1xi64>) {
  %x = affine.load %a[0] : memref<64xi64>
  %y = affine.load %a[1] : memref<64xi64>
  %k = arith.constant -37 : i64
  %w = arith.addi %k, %x : i64
  %r0 = arith.ceildivsi %w, %y : i64
  affine.store %r0, %o[0] : memref<1xi64>
  return
}

// -----
// floordivsi gives [-7]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<1xi64>) {
  %x = affine.load %a[0] : memref<64xi64>
  %y = affine.load %a[1] : memref<64xi64>
  %k = arith.constant -37 : i64
  %w = arith.addi %k, %x : i64
  %r0 = arith.floordivsi %w, %y : i64
  affine.store %r0, %o[0] : memref<1xi64>
  return
}

// -----
// ceildivui gives [3074457345618258597]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<1xi64>) {
  %x = affine.load %a[0] : memref<64xi64>
  %y = affine.load %a[1] : memref<64xi64>
  %k = arith.constant -37 : i64
  %w = arith.addi %k, %x : i64
  %r0 = arith.ceildivui %w, %y : i64
  affine.store %r0, %o[0] : memref<1xi64>
  return
}

// -----
// mulsi_extended gives [-6, -1]
func.func @kernel(%a: memref<64xi32>, %n: index, %o: memref<2xi32>) {
  %x = affine.load %a[0] : memref<64xi32>
  %y = affine.load %a[1] : memref<64xi32>
  %r0, %s0 = arith.mulsi_extended %x, %y : i32
  affine.store %r0, %o[0] : memref<2xi32>
  affine.store %s0, %o[1] : memref<2xi32>
  return
}

// -----
// mului_extended gives [-6, 5]
func.func @kernel(%a: memref<64xi32>, %n: index, %o: memref<2xi32>) {
  %x = affine.load %a[0] : memref<64xi32>
  %y = affine.load %a[1] : memref<64xi32>
  %r0, %s0 = arith.mului_extended %x, %y : i32
  affine.store %r0, %o[0] : memref<2xi32>
  affine.store %s0, %o[1] : memref<2xi32>
  return
}

// -----
// addui_extended gives [5, 1]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<2xi64>) {
  %x = affine.load %a[0] : memref<64xi64>
  %y = affine.load %a[1] : memref<64xi64>
  %r0, %t0 = arith.addui_extended %x, %y : i64, i1
  %s0 = arith.extui %t0 : i1 to i64
  affine.store %r0, %o[0] : memref<2xi64>
  affine.store %s0, %o[1] : memref<2xi64>
  return
}

// -----
// integer_casts gives [-1, 255, 255, 6]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<4xi64>) {
  %x = affine.load %a[0] : memref<64xi64>
  %y = affine.load %a[1] : memref<64xi64>
  %t0 = arith.trunci %x overflow<nsw> : i64 to i8
  %r0 = arith.extsi %t0 : i8 to i64
  %s0 = arith.extui %t0 : i8 to i64
  affine.store %r0, %o[0] : memref<4xi64>
  affine.store %s0, %o[1] : memref<4xi64>
  %t1 = arith.index_castui %t0 : i8 to index
  %r1 = arith.index_cast %t1 : index to i64
  affine.store %r1, %o[2] : memref<4xi64>
  %t2 = arith.cmpi ult, %x, %y : i64
  %r2 = arith.select %t2, %x, %y : i64
  affine.store %r2, %o[3] : memref<4xi64>
  return
}

// -----
// float_casts gives [-1, 6, 4618441417868443648]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<3xi64>) {
  %x = affine.load %a[0] : memref<64xi64>
  %y = affine.load %a[1] : memref<64xi64>
  %t0 = arith.sitofp %x : i64 to f64
  %u0 = arith.truncf %t0 to_nearest_even : f64 to f32
  %r0 = arith.fptosi %u0 : f32 to i64
  affine.store %r0, %o[0] : memref<3xi64>
  %t1 = arith.uitofp %y : i64 to f32
  %u1 = arith.extf %t1 fastmath<contract> : f32 to f64
  %r1 = arith.fptoui %u1 : f64 to i64
  %s1 = arith.bitcast %u1 : f64 to i64
  affine.store %r1, %o[1] : memref<3xi64>
  affine.store %s1, %o[2] : memref<3xi64>
  return
}

// -----
// addf_subf_mulf_divf gives [0.9375, -0.4375, 0.171875, 0.363636]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = affine.load %a[0] : memref<64xf32>
  %y = affine.load %a[1] : memref<64xf32>
  %r0 = arith.addf %x, %y : f32
  affine.store %r0, %o[0] : memref<4xf32>
  %r1 = arith.subf %x, %y : f32
  affine.store %r1, %o[1] : memref<4xf32>
  %r2 = arith.mulf %x, %y : f32
  affine.store %r2, %o[2] : memref<4xf32>
  %r3 = arith.divf %x, %y : f32
  affine.store %r3, %o[3] : memref<4xf32>
  return
}

// -----
// maximumf_minimumf_maxnumf_minnumf gives [0.6875, 0.25, 0.6875, 0.25]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = affine.load %a[0] : memref<64xf32>
  %y = affine.load %a[1] : memref<64xf32>
  %r0 = arith.maximumf %x, %y : f32
  affine.store %r0, %o[0] : memref<4xf32>
  %r1 = arith.minimumf %x, %y : f32
  affine.store %r1, %o[1] : memref<4xf32>
  %r2 = arith.maxnumf %x, %y : f32
  affine.store %r2, %o[2] : memref<4xf32>
  %r3 = arith.minnumf %x, %y : f32
  affine.store %r3, %o[3] : memref<4xf32>
  return
}

// -----
// remf gives [0.1875]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<1xf32>) {
  %x = affine.load %a[0] : memref<64xf32>
  %y = affine.load %a[1] : memref<64xf32>
  %r0 = arith.remf %y, %x : f32
  affine.store %r0, %o[0] : memref<1xf32>
  return
}

// -----
// negf_cmpf gives [-0.25, 0.25]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<2xf32>) {
  %x = affine.load %a[0] : memref<64xf32>
  %y = affine.load %a[1] : memref<64xf32>
  %r0 = arith.negf %x : f32
  affine.store %r0, %o[0] : memref<2xf32>
  %t1 = arith.cmpf olt, %x, %y : f32
  %r1 = arith.select %t1, %x, %y : f32
  affine.store %r1, %o[1] : memref<2xf32>
  return
}
