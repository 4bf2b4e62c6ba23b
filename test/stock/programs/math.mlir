// absf_acos_asin_asinh_atan_atanh_cbrt gives [0.6875, 0.812756, 0.758041, 0.642396, 0.602287, 0.843199, 0.882587]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<7xf32>) {
  %x = affine.load %a[0] : memref<64xf32>
  %y = affine.load %a[1] : memref<64xf32>
  %r0 = math.absf %y : f32
  affine.store %r0, %o[0] : memref<7xf32>
  %r1 = math.acos %y : f32
  affine.store %r1, %o[1] : memref<7xf32>
  %r2 = math.asin %y : f32
  affine.store %r2, %o[2] : memref<7xf32>
  %r3 = math.asinh %y : f32
  affine.store %r3, %o[3] : memref<7xf32>
  %r4 = math.atan %y : f32
  affine.store %r4, %o[4] : memref<7xf32>
  %r5 = math.atanh %y : f32
  affine.store %r5, %o[5] : memref<7xf32>
  %r6 = math.cbrt %y : f32
  affine.store %r6, %o[6] : memref<7xf32>
  return
}

// -----
// ceil_cos_cosh_erf_exp_exp2_expm1 gives [1.0, 0.772835, 1.24578, 0.669085, 1.98874, 1.61049, 0.988737]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<7xf32>) {
  %x = affine.load %a[0] : memref<64xf32>
  %y = affine.load %a[1] : memref<64xf32>
  %r0 = math.ceil %y : f32
  affine.store %r0, %o[0] : memref<7xf32>
  %r1 = math.cos %y : f32
  affine.store %r1, %o[1] : memref<7xf32>
  %r2 = math.cosh %y : f32
  affine.store %r2, %o[2] : memref<7xf32>
  %r3 = math.erf %y : f32
  affine.store %r3, %o[3] : memref<7xf32>
  %r4 = math.exp %y : f32
  affine.store %r4, %o[4] : memref<7xf32>
  %r5 = math.exp2 %y : f32
  affine.store %r5, %o[5] : memref<7xf32>
  %r6 = math.expm1 %y : f32
  affine.store %r6, %o[6] : memref<7xf32>
  return
}

// -----
// floor_log_log10_log1p_log2_round_roundeven gives [0.0, -0.374693, -0.162727, 0.523248, -0.540568, 1.0, 1.0]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<7xf32>) {
  %x = affine.load %a[0] : memref<64xf32>
  %y = affine.load %a[1] : memref<64xf32>
  %r0 = math.floor %y : f32
  affine.store %r0, %o[0] : memref<7xf32>
  %r1 = math.log %y : f32
  affine.store %r1, %o[1] : memref<7xf32>
  %r2 = math.log10 %y : f32
  affine.store %r2, %o[2] : memref<7xf32>
  %r3 = math.log1p %y : f32
  affine.store %r3, %o[3] : memref<7xf32>
  %r4 = math.log2 %y : f32
  affine.store %r4, %o[4] : memref<7xf32>
  %r5 = math.round %y : f32
  affine.store %r5, %o[5] : memref<7xf32>
  %r6 = math.roundeven %y : f32
  affine.store %r6, %o[6] : memref<7xf32>
  return
}

// -----
// rsqrt_sin_sinh_sqrt_tan_tanh_trunc gives [1.20605, 0.634607, 0.742953, 0.829156, 0.821142, 0.596374, 0.0]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<7xf32>) {
  %x = affine.load %a[0] : memref<64xf32>
  %y = affine.load %a[1] : memref<64xf32>
  %r0 = math.rsqrt %y : f32
  affine.store %r0, %o[0] : memref<7xf32>
  %r1 = math.sin %y : f32
  affine.store %r1, %o[1] : memref<7xf32>
  %r2 = math.sinh %y : f32
  affine.store %r2, %o[2] : memref<7xf32>
  %r3 = math.sqrt %y : f32
  affine.store %r3, %o[3] : memref<7xf32>
  %r4 = math.tan %y : f32
  affine.store %r4, %o[4] : memref<7xf32>
  %r5 = math.tanh %y : f32
  affine.store %r5, %o[5] : memref<7xf32>
  %r6 = math.trunc %y : f32
  affine.store %r6, %o[6] : memref<7xf32>
  return
}

// -----
// acosh_and_those_of_several_operands gives [1.66992, 0.348771, 0.25, 0.385553, 0.859375]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<5xf32>) {
  %x = affine.load %a[0] : memref<64xf32>
  %y = affine.load %a[1] : memref<64xf32>
  %t0 = arith.divf %y, %x : f32
  %r0 = math.acosh %t0 : f32
  affine.store %r0, %o[0] : memref<5xf32>
  %r1 = math.atan2 %x, %y : f32
  affine.store %r1, %o[1] : memref<5xf32>
  %r2 = math.copysign %x, %y : f32
  affine.store %r2, %o[2] : memref<5xf32>
  %r3 = math.powf %x, %y : f32
  affine.store %r3, %o[3] : memref<5xf32>
  %r4 = math.fma %x, %y, %y : f32
  affine.store %r4, %o[4] : memref<5xf32>
  return
}

// -----
// fpowi gives [0.324951]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<1xf32>) {
  %x = affine.load %a[0] : memref<64xf32>
  %y = affine.load %a[1] : memref<64xf32>
  %t0 = arith.index_cast %n : index to i32
  %r0 = math.fpowi %y, %t0 : f32, i32
  affine.store %r0, %o[0] : memref<1xf32>
  return
}

// -----
// ctlz gives [29]
func.func @kernel(%a: memref<64xi32>, %n: index, %o: memref<1xi32>) {
  %x = affine.load %a[0] : memref<64xi32>
  %y = affine.load %a[1] : memref<64xi32>
  %r0 = math.ctlz %y : i32
  affine.store %r0, %o[0] : memref<1xi32>
  return
}

// -----
// cttz gives [1]
func.func @kernel(%a: memref<64xi32>, %n: index, %o: memref<1xi32>) {
  %x = affine.load %a[0] : memref<64xi32>
  %y = affine.load %a[1] : memref<64xi32>
  %r0 = math.cttz %y : i32
  affine.store %r0, %o[0] : memref<1xi32>
  return
}

// -----
// ctpop gives [2, 1]
func.func @kernel(%a: memref<64xi32>, %n: index, %o: memref<2xi32>) {
  %x = affine.load %a[0] : memref<64xi32>
  %y = affine.load %a[1] : memref<64xi32>
  %r0 = math.ctpop %y : i32
  affine.store %r0, %o[0] : memref<2xi32>
  %r1 = math.absi %x : i32
  affine.store %r1, %o[1] : memref<2xi32>
  return
}

// -----
// ipowi gives [1, 0, 3, 1, 0, 1, 9, 3125, 1, 1, 27, 1]
func.func @kernel(%a: memref<64xi32>, %n: index, %o: memref<12xi32>) {
  affine.for %i = 0 to 12 {
    %x = affine.load %a[%i] : memref<64xi32>
    %y = affine.load %a[%i * 2 + 1] : memref<64xi32>
    %one = arith.constant 1 : i32
    %odd = arith.ori %x, %one : i32
    %r = math.ipowi %odd, %y : i32
    affine.store %r, %o[%i] : memref<12xi32>
  }
  return
}

// -----
// ipowi_by_a_constant gives [7776]
func.func @kernel(%a: memref<64xi32>, %n: index, %o: memref<1xi32>) {
  %x = affine.load %a[0] : memref<64xi32>
  %y = affine.load %a[1] : memref<64xi32>
  %t0 = arith.constant 5 : i32
  %r0 = math.ipowi %y, %t0 : i32
  affine.store %r0, %o[0] : memref<1xi32>
  return
}
