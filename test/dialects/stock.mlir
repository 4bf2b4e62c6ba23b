module {
  memref.global "private" constant @a : memref<2x2xf32> = dense<[[1.000000e+00, 1.000000e-01], [3.000000e+20, 0x7FC00000]]> {alignment = 64 : i64}
  memref.global @b : memref<2xi32> = uninitialized
  memref.global "private" @c : memref<2xi32>
  memref.global "private" constant @d : memref<200xi8> = dense<1>
  memref.global "private" constant @e : memref<3xi1> = dense<[true, false, true]>
}

// -----
module {
  func.func private @d(f32 {llvm.noundef}, i32) -> (f32 {a.b}) attributes {x}
  func.func private @e() -> (i32, i32)
  func.func @f(%arg0: f32 {a.noalias}, %arg1: i32) -> f32 attributes {a = "\C3\A9\0A", z = 1 : i64} {
    %0 = call @d(%arg0, %arg1) {k} : (f32, i32) -> f32
    %1:2 = call @e() : () -> (i32, i32)
    scf.execute_region {
      %2 = func.call @d(%arg0, %1#1) : (f32, i32) -> f32
      scf.yield
    }
    return %0 : f32
  }
}

// -----
module {
  func.func @f(%arg0: memref<?x4xf32>, %arg1: memref<3x4xf32>, %arg2: index, %arg3: memref<64xi8>) {
    memref.copy %arg0, %arg1 : memref<?x4xf32> to memref<3x4xf32>
    %cast = memref.cast %arg1 : memref<3x4xf32> to memref<?x4xf32>
    %0 = memref.rank %arg0 : memref<?x4xf32>
    return
  }
}

// -----
module {
  func.func @f(%arg0: memref<?x4xf32>, %arg1: f32) {
    memref.assume_alignment %arg0, 16 : memref<?x4xf32>
    %intptr = memref.extract_aligned_pointer_as_index %arg0 : memref<?x4xf32> -> index
    %memspacecast = memref.memory_space_cast %arg0 : memref<?x4xf32> to memref<?x4xf32, 1>
    %0 = memref.alloca_scope  -> (f32) {
      memref.alloca_scope.return %arg1 : f32
    }
    memref.alloca_scope  {
      %alloca = memref.alloca() : memref<f32>
    }
    return
  }
}

// -----
module {
  func.func @f(%arg0: i32, %arg1: i1, %arg2: index) {
    scf.for %arg3 = %arg0 to %arg0 step %arg0  : i32 {
    } {x}
    %0 = scf.for %arg3 = %arg0 to %arg0 step %arg0 iter_args(%arg4 = %arg1) -> (i1)  : i32 {
      scf.yield %arg4 : i1
    }
    %1 = scf.for %arg3 = %arg2 to %arg2 step %arg2 iter_args(%arg4 = %arg1) -> (i1) {
      scf.yield %arg4 : i1
    }
    scf.if %arg1 {
    } {y}
    %2 = scf.if %arg1 -> (i32) {
      scf.yield %arg0 : i32
    } else {
      scf.yield %arg0 : i32
    }
    return
  }
}

// -----
module {
  func.func @f(%arg0: i32, %arg1: i1, %arg2: index) {
    scf.while : () -> () {
      scf.condition(%arg1)
    } do {
      scf.yield
    }
    %0 = scf.while (%arg3 = %arg0) : (i32) -> i32 {
      scf.condition(%arg1) {k} %arg3 : i32
    } do {
    ^bb0(%arg3: i32):
      scf.yield %arg3 : i32
    } attributes {z}
    %1 = scf.execute_region -> i32 {
      cf.br ^bb1
    ^bb1:  // pred: ^bb0
      scf.yield %arg0 : i32
    } {w}
    scf.execute_region {
      scf.yield
    }
    return
  }
}

// -----
module {
  func.func @f(%arg0: i32, %arg1: i1, %arg2: index) {
    cf.assert %arg1, "no"
    cf.cond_br %arg1, ^bb1(%arg0, %arg2 : i32, index), ^bb2 {k}
  ^bb1(%0: i32, %1: index):  // 2 preds: ^bb0, ^bb1
    cf.switch %arg0 : i32, [
      default: ^bb2,
      4: ^bb1(%arg0, %1 : i32, index),
      7: ^bb2
    ]
  ^bb2:  // 3 preds: ^bb0, ^bb1, ^bb1
    cf.br ^bb3(%arg0 : i32)
  ^bb3(%2: i32):  // pred: ^bb2
    return
  }
}

// -----
module {
  func.func @f(%arg0: i32, %arg1: i1, %arg2: index, %arg3: f32, %arg4: vector<4xi1>, %arg5: vector<4xf32>) {
    %cst = arith.constant 1.000000e-01 : f32
    %cst_0 = arith.constant 1.000000e-01 : f64
    %cst_1 = arith.constant 0xFF800000 : f32
    %cst_2 = arith.constant 3.40282347E+38 : f32
    %cst_3 = arith.constant 0.123456791 : f32
    %cst_4 = arith.constant 0.123456789123 : f64
    %cst_5 = arith.constant 0x4B800000 : f32
    %cst_6 = arith.constant 1.17549435E-38 : f32
    %cst_7 = arith.constant 0.00123456784 : f32
    %cst_8 = arith.constant 1.23456794E-5 : f32
    %cst_9 = arith.constant 123456789.5 : f64
    %cst_10 = arith.constant 1.23456778E+10 : f32
    %cst_11 = arith.constant -0.000000e+00 : f32
    %cst_12 = arith.constant 0.000000e+00 : f32
    %cst_13 = arith.constant 9.99999974E-6 : f32
    %cst_14 = arith.constant 0.00999999977 : f32
    %cst_15 = arith.constant 3.330080e-01 : f16
    %cst_16 = arith.constant dense<[1, 2]> : vector<2xi32>
    %c-1_i8 = arith.constant {k} -1 : i8
    %0 = arith.addi %arg0, %arg0 overflow<nsw, nuw> {k} : i32
    %1 = arith.mulf %arg3, %arg3 fastmath<fast> : f32
    %2 = arith.cmpf olt, %arg3, %arg3 fastmath<nnan,ninf> {k} : f32
    %3 = arith.cmpi slt, %arg0, %arg0 {k} : i32
    %4 = arith.select %arg1, %arg0, %arg0 {k} : i32
    %5 = arith.index_cast %arg2 : index to i32
    %6 = arith.index_castui %arg2 : index to i32
    %7 = arith.negf %arg3 fastmath<nsz> : f32
    %8 = arith.extf %arg3 : f32 to f64
    %9 = arith.truncf %8 : f64 to f32
    %10 = arith.shli %arg0, %arg0 overflow<nsw> : i32
    %11 = arith.floordivsi %arg0, %arg0 : i32
    %12 = arith.maximumf %arg3, %arg3 : f32
    %13 = arith.bitcast %arg3 : f32 to i32
    %14 = math.exp %arg3 fastmath<fast> : f32
    %15 = math.fma %arg3, %arg3, %arg3 : f32
    %16 = math.fpowi %arg3, %arg0 : f32, i32
    %17 = math.absi %arg0 : i32
    %18 = builtin.unrealized_conversion_cast %arg2 : index to i64
    %19 = math.erf %arg3 : f32
    %20 = math.rsqrt %arg3 : f32
    %low, %high = arith.mului_extended %arg0, %arg0 : i32
    %sum, %overflow = arith.addui_extended %arg0, %arg0 : i32, i1
    %21 = math.powf %arg3, %arg3 : f32
    return
  }
}

// -----
module {
  func.func @f(%arg0: f32, %arg1: vector<4xi1>, %arg2: vector<4xf32>) {
    %0 = arith.select %arg1, %arg2, %arg2 : vector<4xi1>, vector<4xf32>
    return
  }
}

// -----
module {
  func.func @f(%arg0: f32) {
    %0 = arith.remf %arg0, %arg0 : f32
    %1 = arith.extf %arg0 : f32 to f64
    return
  }
}

// -----
#map = affine_map<()[s0] -> (s0, 0)>
#map1 = affine_map<(d0)[s0] -> (d0 + s0, 7)>
#set = affine_set<(d0)[s0] : (d0 - 2 >= 0, -d0 + s0 - 1 >= 0, d0 - 3 == 0)>
module {
  func.func @f(%arg0: memref<?x?xf32>, %arg1: index) {
    affine.for %arg2 = max #map()[%arg1] to min #map1(%arg1)[%arg1] step 2 {
      %0 = affine.load %arg0[(%arg2 + 1) * 2 + symbol(%arg1) - 3, -%arg2 + (%arg2 floordiv 2) * 3] : memref<?x?xf32>
      %1 = affine.load %arg0[%arg2 * 2 + 1, %arg2 * 2 + (%arg2 + symbol(%arg1)) mod 4] : memref<?x?xf32>
      %2 = affine.load %arg0[%arg2 + symbol(%arg1), %arg2 - (%arg2 + 2) ceildiv 3 - (%arg2 - symbol(%arg1)) * 2] : memref<?x?xf32>
      affine.if #set(%arg2)[%arg1] {
      } else {
      }
    }
    affine.for %arg2 = -1 to %arg1 {
    } {a}
    return
  }
}

// -----
#map = affine_map<(d0)[s0] -> (d0 * s0 + d0 mod s0 + (d0 * s0) floordiv s0)>
module {
  func.func @f(%arg0: memref<?x?xf32>, %arg1: index) {
    %0 = affine.apply #map(%arg1)[%arg1]
    return
  }
}

// -----
#map = affine_map<(d0) -> (d0 + 1)>
module @m attributes {x.a = [1, 2.000000e+00, 3 : i32], x.b = array<i32: 1, 2>, x.c = {a = false, z}, x.d = memref<4xf32, strided<[2], offset: 1>>, x.da = #map, x.e = dense<> : tensor<0xi32>, x.f = -1 : i8, x.g = 1 : ui8, x.h = dense<5.000000e-01> : tensor<2xf64>, x.i = dense<[0.000000e+00, -0.000000e+00, 0xFF800000]> : tensor<3xf32>} {
  module {
  }
}

// -----
#map = affine_map<(d0, d1) -> (d0, d1)>
module {
  func.func @f(%arg0: tensor<4x?xf32>, %arg1: tensor<?x2xf32>, %arg2: tensor<4x2xf32>, %arg3: index, %arg4: f32, %arg5: memref<4x2xf32>, %arg6: tensor<1x4x4x2xi8>, %arg7: tensor<2x2x2x3xi8>, %arg8: tensor<1x2x2x3xi32>) {
    %0 = linalg.matmul ins(%arg0, %arg1 : tensor<4x?xf32>, tensor<?x2xf32>) outs(%arg2 : tensor<4x2xf32>) -> tensor<4x2xf32>
    linalg.fill ins(%arg4 : f32) outs(%arg5 : memref<4x2xf32>)
    %1 = tensor.empty(%arg3) : tensor<?x4xf32>
    %transposed = linalg.transpose ins(%arg0 : tensor<4x?xf32>) outs(%1 : tensor<?x4xf32>) permutation = [1, 0] 
    %2 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>, strides = dense<2> : tensor<2xi64>} ins(%arg6, %arg7 : tensor<1x4x4x2xi8>, tensor<2x2x2x3xi8>) outs(%arg8 : tensor<1x2x2x3xi32>) -> tensor<1x2x2x3xi32>
    %3 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%0 : tensor<4x2xf32>) outs(%arg2 : tensor<4x2xf32>) {
    ^bb0(%in: f32, %out: f32):
      %4 = linalg.index 1 : index
      linalg.yield %in : f32
    } -> tensor<4x2xf32>
    %extracted_slice = tensor.extract_slice %arg0[1, %arg3] [1, 2] [1, 1] : tensor<4x?xf32> to tensor<2xf32>
    %inserted_slice = tensor.insert_slice %extracted_slice into %arg2[1, 0] [1, 2] [1, 1] : tensor<2xf32> into tensor<4x2xf32>
    %collapsed = tensor.collapse_shape %arg2 [[0, 1]] : tensor<4x2xf32> into tensor<8xf32>
    %expanded = tensor.expand_shape %arg0 [[0], [1, 2]] output_shape [4, %arg3, 2] : tensor<4x?xf32> into tensor<4x?x2xf32>
    %padded = tensor.pad %collapsed low[1] high[%arg3] {
    ^bb0(%arg9: index):
      tensor.yield %arg4 : f32
    } : tensor<8xf32> to tensor<?xf32>
    %concat = tensor.concat dim(0) %collapsed, %extracted_slice : (tensor<8xf32>, tensor<2xf32>) -> tensor<10xf32>
    %dim = tensor.dim %arg0, %arg3 : tensor<4x?xf32>
    %extracted = tensor.extract %collapsed[%arg3] : tensor<8xf32>
    return
  }
}
