// dot gives [0.121094]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<1xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [2], strides: [1] : memref<64xf32> to memref<2xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [2], strides: [1] : memref<64xf32> to memref<2xf32, strided<[1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [], strides: [] : memref<1xf32> to memref<f32>
  linalg.dot ins(%x, %y : memref<2xf32>, memref<2xf32, strided<[1], offset: 30>>) outs(%z : memref<f32>)
  return
}

// -----
// matvec gives [0.121094, 0.148438]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<2xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [2, 2], strides: [2, 1] : memref<64xf32> to memref<2x2xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [2], strides: [1] : memref<64xf32> to memref<2xf32, strided<[1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [2], strides: [1] : memref<2xf32> to memref<2xf32>
  linalg.matvec ins(%x, %y : memref<2x2xf32>, memref<2xf32, strided<[1], offset: 30>>) outs(%z : memref<2xf32>)
  return
}

// -----
// vecmat gives [0.421875, 0.1875]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<2xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [2], strides: [1] : memref<64xf32> to memref<2xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [2, 2], strides: [2, 1] : memref<64xf32> to memref<2x2xf32, strided<[2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [2], strides: [1] : memref<2xf32> to memref<2xf32>
  linalg.vecmat ins(%x, %y : memref<2xf32>, memref<2x2xf32, strided<[2, 1], offset: 30>>) outs(%z : memref<2xf32>)
  return
}

// -----
// matmul gives [0.421875, 0.1875, 0.230469, 0.0742188]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [2, 2], strides: [2, 1] : memref<64xf32> to memref<2x2xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [2, 2], strides: [2, 1] : memref<64xf32> to memref<2x2xf32, strided<[2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [2, 2], strides: [2, 1] : memref<4xf32> to memref<2x2xf32>
  linalg.matmul ins(%x, %y : memref<2x2xf32>, memref<2x2xf32, strided<[2, 1], offset: 30>>) outs(%z : memref<2x2xf32>)
  return
}

// -----
// matmul_transpose_a gives [0.296875, 0.125, 0.308594, 0.0898438]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [2, 2], strides: [2, 1] : memref<64xf32> to memref<2x2xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [2, 2], strides: [2, 1] : memref<64xf32> to memref<2x2xf32, strided<[2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [2, 2], strides: [2, 1] : memref<4xf32> to memref<2x2xf32>
  linalg.matmul_transpose_a ins(%x, %y : memref<2x2xf32>, memref<2x2xf32, strided<[2, 1], offset: 30>>) outs(%z : memref<2x2xf32>)
  return
}

// -----
// matmul_transpose_b gives [0.121094, 0.296875, 0.148438, 0.265625]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [2, 2], strides: [2, 1] : memref<64xf32> to memref<2x2xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [2, 2], strides: [2, 1] : memref<64xf32> to memref<2x2xf32, strided<[2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [2, 2], strides: [2, 1] : memref<4xf32> to memref<2x2xf32>
  linalg.matmul_transpose_b ins(%x, %y : memref<2x2xf32>, memref<2x2xf32, strided<[2, 1], offset: 30>>) outs(%z : memref<2x2xf32>)
  return
}

// -----
// batch_matvec gives [0.121094, 0.148438, 0.40625, 0.203125]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [2, 2, 2], strides: [4, 2, 1] : memref<64xf32> to memref<2x2x2xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [2, 2], strides: [2, 1] : memref<64xf32> to memref<2x2xf32, strided<[2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [2, 2], strides: [2, 1] : memref<4xf32> to memref<2x2xf32>
  linalg.batch_matvec ins(%x, %y : memref<2x2x2xf32>, memref<2x2xf32, strided<[2, 1], offset: 30>>) outs(%z : memref<2x2xf32>)
  return
}

// -----
// batch_vecmat gives [0.421875, 0.1875, 0.335938, 0.308594]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [2, 2], strides: [2, 1] : memref<64xf32> to memref<2x2xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [2, 2, 2], strides: [4, 2, 1] : memref<64xf32> to memref<2x2x2xf32, strided<[4, 2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [2, 2], strides: [2, 1] : memref<4xf32> to memref<2x2xf32>
  linalg.batch_vecmat ins(%x, %y : memref<2x2xf32>, memref<2x2x2xf32, strided<[4, 2, 1], offset: 30>>) outs(%z : memref<2x2xf32>)
  return
}

// -----
// batch_matmul gives [0.421875, 0.1875, 0.335938, 0.308594]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [2, 1, 2], strides: [2, 2, 1] : memref<64xf32> to memref<2x1x2xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [2, 2, 2], strides: [4, 2, 1] : memref<64xf32> to memref<2x2x2xf32, strided<[4, 2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [2, 1, 2], strides: [2, 2, 1] : memref<4xf32> to memref<2x1x2xf32>
  linalg.batch_matmul ins(%x, %y : memref<2x1x2xf32>, memref<2x2x2xf32, strided<[4, 2, 1], offset: 30>>) outs(%z : memref<2x1x2xf32>)
  return
}

// -----
// batch_matmul_transpose_a gives [0.421875, 0.1875, 0.335938, 0.308594]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [2, 2, 1], strides: [2, 1, 1] : memref<64xf32> to memref<2x2x1xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [2, 2, 2], strides: [4, 2, 1] : memref<64xf32> to memref<2x2x2xf32, strided<[4, 2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [2, 1, 2], strides: [2, 2, 1] : memref<4xf32> to memref<2x1x2xf32>
  linalg.batch_matmul_transpose_a ins(%x, %y : memref<2x2x1xf32>, memref<2x2x2xf32, strided<[4, 2, 1], offset: 30>>) outs(%z : memref<2x1x2xf32>)
  return
}

// -----
// batch_matmul_transpose_b gives [0.121094, 0.296875, 0.382812, 0.199219]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [2, 1, 2], strides: [2, 2, 1] : memref<64xf32> to memref<2x1x2xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [2, 2, 2], strides: [4, 2, 1] : memref<64xf32> to memref<2x2x2xf32, strided<[4, 2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [2, 1, 2], strides: [2, 2, 1] : memref<4xf32> to memref<2x1x2xf32>
  linalg.batch_matmul_transpose_b ins(%x, %y : memref<2x1x2xf32>, memref<2x2x2xf32, strided<[4, 2, 1], offset: 30>>) outs(%z : memref<2x1x2xf32>)
  return
}

// -----
// batch_reduce_matmul gives [0.757812, 0.496094]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<2xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [2, 1, 2], strides: [2, 2, 1] : memref<64xf32> to memref<2x1x2xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [2, 2, 2], strides: [4, 2, 1] : memref<64xf32> to memref<2x2x2xf32, strided<[4, 2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [1, 2], strides: [2, 1] : memref<2xf32> to memref<1x2xf32>
  linalg.batch_reduce_matmul ins(%x, %y : memref<2x1x2xf32>, memref<2x2x2xf32, strided<[4, 2, 1], offset: 30>>) outs(%z : memref<1x2xf32>)
  return
}

// -----
// conv_1d gives [0.121094, 0.242188]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<2xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [3], strides: [1] : memref<64xf32> to memref<3xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [2], strides: [1] : memref<64xf32> to memref<2xf32, strided<[1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [2], strides: [1] : memref<2xf32> to memref<2xf32>
  linalg.conv_1d ins(%x, %y : memref<3xf32>, memref<2xf32, strided<[1], offset: 30>>) outs(%z : memref<2xf32>)
  return
}

// -----
// conv_2d gives [0.121094, 0.242188, 0.0976562, 0.21875]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [2, 3], strides: [3, 1] : memref<64xf32> to memref<2x3xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [1, 2], strides: [2, 1] : memref<64xf32> to memref<1x2xf32, strided<[2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [2, 2], strides: [2, 1] : memref<4xf32> to memref<2x2xf32>
  linalg.conv_2d ins(%x, %y : memref<2x3xf32>, memref<1x2xf32, strided<[2, 1], offset: 30>>) outs(%z : memref<2x2xf32>)
  return
}

// -----
// conv_3d gives [0.121094, 0.242188, 0.0976562, 0.21875]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [1, 2, 3], strides: [6, 3, 1] : memref<64xf32> to memref<1x2x3xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [1, 1, 2], strides: [2, 2, 1] : memref<64xf32> to memref<1x1x2xf32, strided<[2, 2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [1, 2, 2], strides: [4, 2, 1] : memref<4xf32> to memref<1x2x2xf32>
  linalg.conv_3d ins(%x, %y : memref<1x2x3xf32>, memref<1x1x2xf32, strided<[2, 2, 1], offset: 30>>) outs(%z : memref<1x2x2xf32>)
  return
}

// -----
// conv_1d_ncw_fcw gives [0.0898438, 0.160156, 0.171875, 0.3125]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [1, 1, 6], strides: [6, 6, 1] : memref<64xf32> to memref<1x1x6xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [2, 1, 2], strides: [2, 2, 1] : memref<64xf32> to memref<2x1x2xf32, strided<[2, 2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [1, 2, 2], strides: [4, 2, 1] : memref<4xf32> to memref<1x2x2xf32>
  linalg.conv_1d_ncw_fcw {dilations = dense<3> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%x, %y : memref<1x1x6xf32>, memref<2x1x2xf32, strided<[2, 2, 1], offset: 30>>) outs(%z : memref<1x2x2xf32>)
  return
}

// -----
// conv_1d_nwc_wcf gives [0.171875, 0.0625, 0.324219, 0.121094]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [1, 6, 1], strides: [6, 1, 1] : memref<64xf32> to memref<1x6x1xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [2, 1, 2], strides: [2, 2, 1] : memref<64xf32> to memref<2x1x2xf32, strided<[2, 2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [1, 2, 2], strides: [4, 2, 1] : memref<4xf32> to memref<1x2x2xf32>
  linalg.conv_1d_nwc_wcf {dilations = dense<3> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%x, %y : memref<1x6x1xf32>, memref<2x1x2xf32, strided<[2, 2, 1], offset: 30>>) outs(%z : memref<1x2x2xf32>)
  return
}

// -----
// conv_2d_nchw_fchw gives [0.0898438, 0.160156, 0.171875, 0.3125]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [1, 1, 1, 6], strides: [6, 6, 6, 1] : memref<64xf32> to memref<1x1x1x6xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [2, 1, 1, 2], strides: [2, 2, 2, 1] : memref<64xf32> to memref<2x1x1x2xf32, strided<[2, 2, 2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [1, 2, 1, 2], strides: [4, 2, 2, 1] : memref<4xf32> to memref<1x2x1x2xf32>
  linalg.conv_2d_nchw_fchw {dilations = dense<3> : tensor<2xi64>, strides = dense<2> : tensor<2xi64>} ins(%x, %y : memref<1x1x1x6xf32>, memref<2x1x1x2xf32, strided<[2, 2, 2, 1], offset: 30>>) outs(%z : memref<1x2x1x2xf32>)
  return
}

// -----
// conv_2d_nhwc_hwcf gives [0.171875, 0.0625, 0.324219, 0.121094]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [1, 1, 6, 1], strides: [6, 6, 1, 1] : memref<64xf32> to memref<1x1x6x1xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [1, 2, 1, 2], strides: [4, 2, 2, 1] : memref<64xf32> to memref<1x2x1x2xf32, strided<[4, 2, 2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [1, 1, 2, 2], strides: [4, 4, 2, 1] : memref<4xf32> to memref<1x1x2x2xf32>
  linalg.conv_2d_nhwc_hwcf {dilations = dense<3> : tensor<2xi64>, strides = dense<2> : tensor<2xi64>} ins(%x, %y : memref<1x1x6x1xf32>, memref<1x2x1x2xf32, strided<[4, 2, 2, 1], offset: 30>>) outs(%z : memref<1x1x2x2xf32>)
  return
}

// -----
// conv_2d_nhwc_fhwc gives [0.0898438, 0.171875, 0.160156, 0.3125]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [1, 1, 6, 1], strides: [6, 6, 1, 1] : memref<64xf32> to memref<1x1x6x1xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [2, 1, 2, 1], strides: [2, 2, 1, 1] : memref<64xf32> to memref<2x1x2x1xf32, strided<[2, 2, 1, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [1, 1, 2, 2], strides: [4, 4, 2, 1] : memref<4xf32> to memref<1x1x2x2xf32>
  linalg.conv_2d_nhwc_fhwc {dilations = dense<3> : tensor<2xi64>, strides = dense<2> : tensor<2xi64>} ins(%x, %y : memref<1x1x6x1xf32>, memref<2x1x2x1xf32, strided<[2, 2, 1, 1], offset: 30>>) outs(%z : memref<1x1x2x2xf32>)
  return
}

// -----
// conv_2d_ngchw_gfchw gives [0.0898438, 0.160156, 0.171875, 0.3125]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [1, 1, 1, 1, 6], strides: [6, 6, 6, 6, 1] : memref<64xf32> to memref<1x1x1x1x6xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [1, 2, 1, 1, 2], strides: [4, 2, 2, 2, 1] : memref<64xf32> to memref<1x2x1x1x2xf32, strided<[4, 2, 2, 2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [1, 1, 2, 1, 2], strides: [4, 4, 2, 2, 1] : memref<4xf32> to memref<1x1x2x1x2xf32>
  linalg.conv_2d_ngchw_gfchw {dilations = dense<3> : tensor<2xi64>, strides = dense<2> : tensor<2xi64>} ins(%x, %y : memref<1x1x1x1x6xf32>, memref<1x2x1x1x2xf32, strided<[4, 2, 2, 2, 1], offset: 30>>) outs(%z : memref<1x1x2x1x2xf32>)
  return
}

// -----
// conv_2d_ngchw_fgchw gives [0.0898438, 0.160156, 0.171875, 0.3125]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [1, 1, 1, 1, 6], strides: [6, 6, 6, 6, 1] : memref<64xf32> to memref<1x1x1x1x6xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [2, 1, 1, 1, 2], strides: [2, 2, 2, 2, 1] : memref<64xf32> to memref<2x1x1x1x2xf32, strided<[2, 2, 2, 2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [1, 1, 2, 1, 2], strides: [4, 4, 2, 2, 1] : memref<4xf32> to memref<1x1x2x1x2xf32>
  linalg.conv_2d_ngchw_fgchw {dilations = dense<3> : tensor<2xi64>, strides = dense<2> : tensor<2xi64>} ins(%x, %y : memref<1x1x1x1x6xf32>, memref<2x1x1x1x2xf32, strided<[2, 2, 2, 2, 1], offset: 30>>) outs(%z : memref<1x1x2x1x2xf32>)
  return
}

// -----
// conv_3d_ncdhw_fcdhw gives [0.0898438, 0.160156, 0.171875, 0.3125]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [1, 1, 1, 1, 6], strides: [6, 6, 6, 6, 1] : memref<64xf32> to memref<1x1x1x1x6xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [2, 1, 1, 1, 2], strides: [2, 2, 2, 2, 1] : memref<64xf32> to memref<2x1x1x1x2xf32, strided<[2, 2, 2, 2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [1, 2, 1, 1, 2], strides: [4, 2, 2, 2, 1] : memref<4xf32> to memref<1x2x1x1x2xf32>
  linalg.conv_3d_ncdhw_fcdhw {dilations = dense<3> : tensor<3xi64>, strides = dense<2> : tensor<3xi64>} ins(%x, %y : memref<1x1x1x1x6xf32>, memref<2x1x1x1x2xf32, strided<[2, 2, 2, 2, 1], offset: 30>>) outs(%z : memref<1x2x1x1x2xf32>)
  return
}

// -----
// depthwise_conv_2d_nchw_chw gives [0.0898438, 0.160156, 0.0429688, 0.113281]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [2, 1, 1, 6], strides: [6, 6, 6, 1] : memref<64xf32> to memref<2x1x1x6xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [1, 1, 2], strides: [2, 2, 1] : memref<64xf32> to memref<1x1x2xf32, strided<[2, 2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [2, 1, 1, 2], strides: [2, 2, 2, 1] : memref<4xf32> to memref<2x1x1x2xf32>
  linalg.depthwise_conv_2d_nchw_chw {dilations = dense<3> : tensor<2xi64>, strides = dense<2> : tensor<2xi64>} ins(%x, %y : memref<2x1x1x6xf32>, memref<1x1x2xf32, strided<[2, 2, 1], offset: 30>>) outs(%z : memref<2x1x1x2xf32>)
  return
}

// -----
// depthwise_conv_2d_nhwc_hwc gives [0.0898438, 0.160156, 0.0429688, 0.113281]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [2, 1, 6, 1], strides: [6, 6, 1, 1] : memref<64xf32> to memref<2x1x6x1xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [1, 2, 1], strides: [2, 1, 1] : memref<64xf32> to memref<1x2x1xf32, strided<[2, 1, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [2, 1, 2, 1], strides: [2, 2, 1, 1] : memref<4xf32> to memref<2x1x2x1xf32>
  linalg.depthwise_conv_2d_nhwc_hwc {dilations = dense<3> : tensor<2xi64>, strides = dense<2> : tensor<2xi64>} ins(%x, %y : memref<2x1x6x1xf32>, memref<1x2x1xf32, strided<[2, 1, 1], offset: 30>>) outs(%z : memref<2x1x2x1xf32>)
  return
}

// -----
// depthwise_conv_2d_nhwc_hwcm gives [0.171875, 0.0625, 0.324219, 0.121094]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [1, 1, 6, 1], strides: [6, 6, 1, 1] : memref<64xf32> to memref<1x1x6x1xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [1, 2, 1, 2], strides: [4, 2, 2, 1] : memref<64xf32> to memref<1x2x1x2xf32, strided<[4, 2, 2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [1, 1, 2, 1, 2], strides: [4, 4, 2, 2, 1] : memref<4xf32> to memref<1x1x2x1x2xf32>
  linalg.depthwise_conv_2d_nhwc_hwcm {dilations = dense<3> : tensor<2xi64>, strides = dense<2> : tensor<2xi64>} ins(%x, %y : memref<1x1x6x1xf32>, memref<1x2x1x2xf32, strided<[4, 2, 2, 1], offset: 30>>) outs(%z : memref<1x1x2x1x2xf32>)
  return
}

// -----
// pooling_ncw_sum gives [0.4375, 0.8125, 0.1875, 0.5625]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [2, 1, 6], strides: [6, 6, 1] : memref<64xf32> to memref<2x1x6xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [2], strides: [1] : memref<64xf32> to memref<2xf32, strided<[1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [2, 1, 2], strides: [2, 2, 1] : memref<4xf32> to memref<2x1x2xf32>
  linalg.pooling_ncw_sum {dilations = dense<3> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%x, %y : memref<2x1x6xf32>, memref<2xf32, strided<[1], offset: 30>>) outs(%z : memref<2x1x2xf32>)
  return
}

// -----
// pooling_ncw_max gives [0.25, 0.4375, 0.125, 0.3125]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [2, 1, 6], strides: [6, 6, 1] : memref<64xf32> to memref<2x1x6xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [2], strides: [1] : memref<64xf32> to memref<2xf32, strided<[1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [2, 1, 2], strides: [2, 2, 1] : memref<4xf32> to memref<2x1x2xf32>
  linalg.pooling_ncw_max {dilations = dense<3> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%x, %y : memref<2x1x6xf32>, memref<2xf32, strided<[1], offset: 30>>) outs(%z : memref<2x1x2xf32>)
  return
}

// -----
// pooling_nwc_sum gives [0.4375, 0.8125, 0.1875, 0.5625]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [2, 6, 1], strides: [6, 1, 1] : memref<64xf32> to memref<2x6x1xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [2], strides: [1] : memref<64xf32> to memref<2xf32, strided<[1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [2, 2, 1], strides: [2, 1, 1] : memref<4xf32> to memref<2x2x1xf32>
  linalg.pooling_nwc_sum {dilations = dense<3> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%x, %y : memref<2x6x1xf32>, memref<2xf32, strided<[1], offset: 30>>) outs(%z : memref<2x2x1xf32>)
  return
}

// -----
// pooling_nwc_max gives [0.25, 0.4375, 0.125, 0.3125]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [2, 6, 1], strides: [6, 1, 1] : memref<64xf32> to memref<2x6x1xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [2], strides: [1] : memref<64xf32> to memref<2xf32, strided<[1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [2, 2, 1], strides: [2, 1, 1] : memref<4xf32> to memref<2x2x1xf32>
  linalg.pooling_nwc_max {dilations = dense<3> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%x, %y : memref<2x6x1xf32>, memref<2xf32, strided<[1], offset: 30>>) outs(%z : memref<2x2x1xf32>)
  return
}

// -----
// pooling_nwc_min gives [0.0, 0.0, 0.0, 0.0]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [2, 6, 1], strides: [6, 1, 1] : memref<64xf32> to memref<2x6x1xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [2], strides: [1] : memref<64xf32> to memref<2xf32, strided<[1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [2, 2, 1], strides: [2, 1, 1] : memref<4xf32> to memref<2x2x1xf32>
  linalg.pooling_nwc_min {dilations = dense<3> : tensor<1xi64>, strides = dense<2> : tensor<1xi64>} ins(%x, %y : memref<2x6x1xf32>, memref<2xf32, strided<[1], offset: 30>>) outs(%z : memref<2x2x1xf32>)
  return
}

// -----
// pooling_nchw_sum gives [0.4375, 0.8125, 0.1875, 0.5625]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [2, 1, 1, 6], strides: [6, 6, 6, 1] : memref<64xf32> to memref<2x1x1x6xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [1, 2], strides: [2, 1] : memref<64xf32> to memref<1x2xf32, strided<[2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [2, 1, 1, 2], strides: [2, 2, 2, 1] : memref<4xf32> to memref<2x1x1x2xf32>
  linalg.pooling_nchw_sum {dilations = dense<3> : tensor<2xi64>, strides = dense<2> : tensor<2xi64>} ins(%x, %y : memref<2x1x1x6xf32>, memref<1x2xf32, strided<[2, 1], offset: 30>>) outs(%z : memref<2x1x1x2xf32>)
  return
}

// -----
// pooling_nchw_max gives [0.25, 0.4375, 0.125, 0.3125]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [2, 1, 1, 6], strides: [6, 6, 6, 1] : memref<64xf32> to memref<2x1x1x6xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [1, 2], strides: [2, 1] : memref<64xf32> to memref<1x2xf32, strided<[2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [2, 1, 1, 2], strides: [2, 2, 2, 1] : memref<4xf32> to memref<2x1x1x2xf32>
  linalg.pooling_nchw_max {dilations = dense<3> : tensor<2xi64>, strides = dense<2> : tensor<2xi64>} ins(%x, %y : memref<2x1x1x6xf32>, memref<1x2xf32, strided<[2, 1], offset: 30>>) outs(%z : memref<2x1x1x2xf32>)
  return
}

// -----
// pooling_nhwc_sum gives [0.4375, 0.8125, 0.1875, 0.5625]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [2, 1, 6, 1], strides: [6, 6, 1, 1] : memref<64xf32> to memref<2x1x6x1xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [1, 2], strides: [2, 1] : memref<64xf32> to memref<1x2xf32, strided<[2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [2, 1, 2, 1], strides: [2, 2, 1, 1] : memref<4xf32> to memref<2x1x2x1xf32>
  linalg.pooling_nhwc_sum {dilations = dense<3> : tensor<2xi64>, strides = dense<2> : tensor<2xi64>} ins(%x, %y : memref<2x1x6x1xf32>, memref<1x2xf32, strided<[2, 1], offset: 30>>) outs(%z : memref<2x1x2x1xf32>)
  return
}

// -----
// pooling_nhwc_max gives [0.25, 0.4375, 0.125, 0.3125]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [2, 1, 6, 1], strides: [6, 6, 1, 1] : memref<64xf32> to memref<2x1x6x1xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [1, 2], strides: [2, 1] : memref<64xf32> to memref<1x2xf32, strided<[2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [2, 1, 2, 1], strides: [2, 2, 1, 1] : memref<4xf32> to memref<2x1x2x1xf32>
  linalg.pooling_nhwc_max {dilations = dense<3> : tensor<2xi64>, strides = dense<2> : tensor<2xi64>} ins(%x, %y : memref<2x1x6x1xf32>, memref<1x2xf32, strided<[2, 1], offset: 30>>) outs(%z : memref<2x1x2x1xf32>)
  return
}

// -----
// pooling_nhwc_min gives [0.0, 0.0, 0.0, 0.0]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [2, 1, 6, 1], strides: [6, 6, 1, 1] : memref<64xf32> to memref<2x1x6x1xf32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [1, 2], strides: [2, 1] : memref<64xf32> to memref<1x2xf32, strided<[2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [2, 1, 2, 1], strides: [2, 2, 1, 1] : memref<4xf32> to memref<2x1x2x1xf32>
  linalg.pooling_nhwc_min {dilations = dense<3> : tensor<2xi64>, strides = dense<2> : tensor<2xi64>} ins(%x, %y : memref<2x1x6x1xf32>, memref<1x2xf32, strided<[2, 1], offset: 30>>) outs(%z : memref<2x1x2x1xf32>)
  return
}

// -----
// abs_ceil_copy_erf_exp_floor_log gives [0.6875, 1.0, 0.6875, 0.669085, 1.98874, 0.0, -0.374693]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<7xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [1], strides: [1] : memref<64xf32> to memref<1xf32>
  %y = memref.reinterpret_cast %a to offset: [1], sizes: [1], strides: [1] : memref<64xf32> to memref<1xf32, strided<[1], offset: 1>>
  %z0 = memref.reinterpret_cast %o to offset: [0], sizes: [1], strides: [1] : memref<7xf32> to memref<1xf32>
  linalg.abs ins(%y : memref<1xf32, strided<[1], offset: 1>>) outs(%z0 : memref<1xf32>)
  %z1 = memref.reinterpret_cast %o to offset: [1], sizes: [1], strides: [1] : memref<7xf32> to memref<1xf32, strided<[1], offset: 1>>
  linalg.ceil ins(%y : memref<1xf32, strided<[1], offset: 1>>) outs(%z1 : memref<1xf32, strided<[1], offset: 1>>)
  %z2 = memref.reinterpret_cast %o to offset: [2], sizes: [1], strides: [1] : memref<7xf32> to memref<1xf32, strided<[1], offset: 2>>
  linalg.copy ins(%y : memref<1xf32, strided<[1], offset: 1>>) outs(%z2 : memref<1xf32, strided<[1], offset: 2>>)
  %z3 = memref.reinterpret_cast %o to offset: [3], sizes: [1], strides: [1] : memref<7xf32> to memref<1xf32, strided<[1], offset: 3>>
  linalg.erf ins(%y : memref<1xf32, strided<[1], offset: 1>>) outs(%z3 : memref<1xf32, strided<[1], offset: 3>>)
  %z4 = memref.reinterpret_cast %o to offset: [4], sizes: [1], strides: [1] : memref<7xf32> to memref<1xf32, strided<[1], offset: 4>>
  linalg.exp ins(%y : memref<1xf32, strided<[1], offset: 1>>) outs(%z4 : memref<1xf32, strided<[1], offset: 4>>)
  %z5 = memref.reinterpret_cast %o to offset: [5], sizes: [1], strides: [1] : memref<7xf32> to memref<1xf32, strided<[1], offset: 5>>
  linalg.floor ins(%y : memref<1xf32, strided<[1], offset: 1>>) outs(%z5 : memref<1xf32, strided<[1], offset: 5>>)
  %z6 = memref.reinterpret_cast %o to offset: [6], sizes: [1], strides: [1] : memref<7xf32> to memref<1xf32, strided<[1], offset: 6>>
  linalg.log ins(%y : memref<1xf32, strided<[1], offset: 1>>) outs(%z6 : memref<1xf32, strided<[1], offset: 6>>)
  return
}

// -----
// negf_reciprocal_round_rsqrt_sqrt_square_tanh gives [-0.6875, 1.45455, 1.0, 1.20605, 0.829156, 0.472656, 0.596374]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<7xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [1], strides: [1] : memref<64xf32> to memref<1xf32>
  %y = memref.reinterpret_cast %a to offset: [1], sizes: [1], strides: [1] : memref<64xf32> to memref<1xf32, strided<[1], offset: 1>>
  %z0 = memref.reinterpret_cast %o to offset: [0], sizes: [1], strides: [1] : memref<7xf32> to memref<1xf32>
  linalg.negf ins(%y : memref<1xf32, strided<[1], offset: 1>>) outs(%z0 : memref<1xf32>)
  %z1 = memref.reinterpret_cast %o to offset: [1], sizes: [1], strides: [1] : memref<7xf32> to memref<1xf32, strided<[1], offset: 1>>
  linalg.reciprocal ins(%y : memref<1xf32, strided<[1], offset: 1>>) outs(%z1 : memref<1xf32, strided<[1], offset: 1>>)
  %z2 = memref.reinterpret_cast %o to offset: [2], sizes: [1], strides: [1] : memref<7xf32> to memref<1xf32, strided<[1], offset: 2>>
  linalg.round ins(%y : memref<1xf32, strided<[1], offset: 1>>) outs(%z2 : memref<1xf32, strided<[1], offset: 2>>)
  %z3 = memref.reinterpret_cast %o to offset: [3], sizes: [1], strides: [1] : memref<7xf32> to memref<1xf32, strided<[1], offset: 3>>
  linalg.rsqrt ins(%y : memref<1xf32, strided<[1], offset: 1>>) outs(%z3 : memref<1xf32, strided<[1], offset: 3>>)
  %z4 = memref.reinterpret_cast %o to offset: [4], sizes: [1], strides: [1] : memref<7xf32> to memref<1xf32, strided<[1], offset: 4>>
  linalg.sqrt ins(%y : memref<1xf32, strided<[1], offset: 1>>) outs(%z4 : memref<1xf32, strided<[1], offset: 4>>)
  %z5 = memref.reinterpret_cast %o to offset: [5], sizes: [1], strides: [1] : memref<7xf32> to memref<1xf32, strided<[1], offset: 5>>
  linalg.square ins(%y : memref<1xf32, strided<[1], offset: 1>>) outs(%z5 : memref<1xf32, strided<[1], offset: 5>>)
  %z6 = memref.reinterpret_cast %o to offset: [6], sizes: [1], strides: [1] : memref<7xf32> to memref<1xf32, strided<[1], offset: 6>>
  linalg.tanh ins(%y : memref<1xf32, strided<[1], offset: 1>>) outs(%z6 : memref<1xf32, strided<[1], offset: 6>>)
  return
}

// -----
// add_sub_mul_div_max_min_powf gives [0.9375, -0.4375, 0.171875, 0.363636, 0.6875, 0.25, 0.385553]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<7xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [1], strides: [1] : memref<64xf32> to memref<1xf32>
  %y = memref.reinterpret_cast %a to offset: [1], sizes: [1], strides: [1] : memref<64xf32> to memref<1xf32, strided<[1], offset: 1>>
  %z0 = memref.reinterpret_cast %o to offset: [0], sizes: [1], strides: [1] : memref<7xf32> to memref<1xf32>
  linalg.add ins(%x, %y : memref<1xf32>, memref<1xf32, strided<[1], offset: 1>>) outs(%z0 : memref<1xf32>)
  %z1 = memref.reinterpret_cast %o to offset: [1], sizes: [1], strides: [1] : memref<7xf32> to memref<1xf32, strided<[1], offset: 1>>
  linalg.sub ins(%x, %y : memref<1xf32>, memref<1xf32, strided<[1], offset: 1>>) outs(%z1 : memref<1xf32, strided<[1], offset: 1>>)
  %z2 = memref.reinterpret_cast %o to offset: [2], sizes: [1], strides: [1] : memref<7xf32> to memref<1xf32, strided<[1], offset: 2>>
  linalg.mul ins(%x, %y : memref<1xf32>, memref<1xf32, strided<[1], offset: 1>>) outs(%z2 : memref<1xf32, strided<[1], offset: 2>>)
  %z3 = memref.reinterpret_cast %o to offset: [3], sizes: [1], strides: [1] : memref<7xf32> to memref<1xf32, strided<[1], offset: 3>>
  linalg.div ins(%x, %y : memref<1xf32>, memref<1xf32, strided<[1], offset: 1>>) outs(%z3 : memref<1xf32, strided<[1], offset: 3>>)
  %z4 = memref.reinterpret_cast %o to offset: [4], sizes: [1], strides: [1] : memref<7xf32> to memref<1xf32, strided<[1], offset: 4>>
  linalg.max ins(%x, %y : memref<1xf32>, memref<1xf32, strided<[1], offset: 1>>) outs(%z4 : memref<1xf32, strided<[1], offset: 4>>)
  %z5 = memref.reinterpret_cast %o to offset: [5], sizes: [1], strides: [1] : memref<7xf32> to memref<1xf32, strided<[1], offset: 5>>
  linalg.min ins(%x, %y : memref<1xf32>, memref<1xf32, strided<[1], offset: 1>>) outs(%z5 : memref<1xf32, strided<[1], offset: 5>>)
  %z6 = memref.reinterpret_cast %o to offset: [6], sizes: [1], strides: [1] : memref<7xf32> to memref<1xf32, strided<[1], offset: 6>>
  linalg.powf ins(%x, %y : memref<1xf32>, memref<1xf32, strided<[1], offset: 1>>) outs(%z6 : memref<1xf32, strided<[1], offset: 6>>)
  return
}

// -----
// transpose_and_map gives [0.0, -0.25, 0.25, 0.0]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [2, 2], strides: [2, 1] : memref<64xf32> to memref<2x2xf32>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [2, 2], strides: [2, 1] : memref<4xf32> to memref<2x2xf32>
  linalg.transpose ins(%x : memref<2x2xf32>) outs(%z : memref<2x2xf32>) permutation = [1, 0]
  linalg.map { arith.subf } ins(%z, %x : memref<2x2xf32>, memref<2x2xf32>) outs(%z : memref<2x2xf32>)
  return
}

// -----
// broadcast gives [0.25, 0.25, 0.6875, 0.6875]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %v = memref.reinterpret_cast %a to offset: [0], sizes: [2], strides: [1] : memref<64xf32> to memref<2xf32>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [2, 2], strides: [2, 1] : memref<4xf32> to memref<2x2xf32>
  linalg.broadcast ins(%v : memref<2xf32>) outs(%z : memref<2x2xf32>) dimensions = [1]
  return
}

// -----
// fill_and_reduce gives [0.75, 0.9375]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<2xf32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [2, 2], strides: [2, 1] : memref<64xf32> to memref<2x2xf32>
  %s = affine.load %a[9] : memref<64xf32>
  linalg.fill ins(%s : f32) outs(%o : memref<2xf32>)
  linalg.reduce { arith.addf } ins(%x : memref<2x2xf32>) outs(%o : memref<2xf32>) dimensions = [0]
  return
}

// -----
// select gives [0.25, 0.125]
memref.global constant @mask : memref<2xi1> = dense<[true, false]>
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<2xf32>) {
  %v = memref.reinterpret_cast %a to offset: [0], sizes: [2], strides: [1] : memref<64xf32> to memref<2xf32>
  %y = memref.reinterpret_cast %a to offset: [5], sizes: [2], strides: [1] : memref<64xf32> to memref<2xf32, strided<[1], offset: 5>>
  %m = memref.get_global @mask : memref<2xi1>
  linalg.select ins(%m, %v, %y : memref<2xi1>, memref<2xf32>, memref<2xf32, strided<[1], offset: 5>>) outs(%o : memref<2xf32>)
  return
}

// -----
// quantized_matmul gives [13, -3, 10, 6]
func.func @kernel(%a: memref<64xi32>, %n: index, %o: memref<4xi32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [2, 3], strides: [3, 1] : memref<64xi32> to memref<2x3xi32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [3, 2], strides: [2, 1] : memref<64xi32> to memref<3x2xi32, strided<[2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [2, 2], strides: [2, 1] : memref<4xi32> to memref<2x2xi32>
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  linalg.quantized_matmul ins(%x, %y, %one, %two : memref<2x3xi32>, memref<3x2xi32, strided<[2, 1], offset: 30>>, i32, i32) outs(%z : memref<2x2xi32>)
  return
}

// -----
// conv_2d_nhwgc_gfhwc gives [13, -36, 23, 31, 23, 11, -36, -24]
func.func @kernel(%a: memref<64xi32>, %n: index, %o: memref<8xi32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [1, 2, 3, 2, 2], strides: [24, 12, 4, 2, 1] : memref<64xi32> to memref<1x2x3x2x2xi32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [2, 2, 2, 2, 2], strides: [16, 8, 4, 2, 1] : memref<64xi32> to memref<2x2x2x2x2xi32, strided<[16, 8, 4, 2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [1, 1, 2, 2, 2], strides: [8, 8, 4, 2, 1] : memref<8xi32> to memref<1x1x2x2x2xi32>
  linalg.conv_2d_nhwgc_gfhwc ins(%x, %y : memref<1x2x3x2x2xi32>, memref<2x2x2x2x2xi32, strided<[16, 8, 4, 2, 1], offset: 30>>) outs(%z : memref<1x1x2x2x2xi32>)
  return
}

// -----
// quantized_batch_matmul gives [13, -3, 8, -29]
func.func @kernel(%a: memref<64xi32>, %n: index, %o: memref<4xi32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [2, 1, 3], strides: [3, 3, 1] : memref<64xi32> to memref<2x1x3xi32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [2, 3, 2], strides: [6, 2, 1] : memref<64xi32> to memref<2x3x2xi32, strided<[6, 2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [2, 1, 2], strides: [2, 2, 1] : memref<4xi32> to memref<2x1x2xi32>
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  linalg.quantized_batch_matmul ins(%x, %y, %one, %two : memref<2x1x3xi32>, memref<2x3x2xi32, strided<[6, 2, 1], offset: 30>>, i32, i32) outs(%z : memref<2x1x2xi32>)
  return
}

// -----
// conv_2d_nchw_fchw_q gives [-31, -14, 13, -35]
func.func @kernel(%a: memref<64xi32>, %n: index, %o: memref<4xi32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [1, 2, 2, 3], strides: [12, 6, 3, 1] : memref<64xi32> to memref<1x2x2x3xi32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [2, 2, 2, 2], strides: [8, 4, 2, 1] : memref<64xi32> to memref<2x2x2x2xi32, strided<[8, 4, 2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [1, 2, 1, 2], strides: [4, 2, 2, 1] : memref<4xi32> to memref<1x2x1x2xi32>
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  linalg.conv_2d_nchw_fchw_q ins(%x, %y, %one, %two : memref<1x2x2x3xi32>, memref<2x2x2x2xi32, strided<[8, 4, 2, 1], offset: 30>>, i32, i32) outs(%z : memref<1x2x1x2xi32>)
  return
}

// -----
// conv_2d_nhwc_hwcf_q gives [56, -19, -4, 12]
func.func @kernel(%a: memref<64xi32>, %n: index, %o: memref<4xi32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [1, 2, 3, 2], strides: [12, 6, 2, 1] : memref<64xi32> to memref<1x2x3x2xi32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [2, 2, 2, 2], strides: [8, 4, 2, 1] : memref<64xi32> to memref<2x2x2x2xi32, strided<[8, 4, 2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [1, 1, 2, 2], strides: [4, 4, 2, 1] : memref<4xi32> to memref<1x1x2x2xi32>
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  linalg.conv_2d_nhwc_hwcf_q ins(%x, %y, %one, %two : memref<1x2x3x2xi32>, memref<2x2x2x2xi32, strided<[8, 4, 2, 1], offset: 30>>, i32, i32) outs(%z : memref<1x1x2x2xi32>)
  return
}

// -----
// conv_2d_nhwc_fhwc_q gives [-43, -5, 2, 9]
func.func @kernel(%a: memref<64xi32>, %n: index, %o: memref<4xi32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [1, 2, 3, 2], strides: [12, 6, 2, 1] : memref<64xi32> to memref<1x2x3x2xi32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [2, 2, 2, 2], strides: [8, 4, 2, 1] : memref<64xi32> to memref<2x2x2x2xi32, strided<[8, 4, 2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [1, 1, 2, 2], strides: [4, 4, 2, 1] : memref<4xi32> to memref<1x1x2x2xi32>
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  linalg.conv_2d_nhwc_fhwc_q ins(%x, %y, %one, %two : memref<1x2x3x2xi32>, memref<2x2x2x2xi32, strided<[8, 4, 2, 1], offset: 30>>, i32, i32) outs(%z : memref<1x1x2x2xi32>)
  return
}

// -----
// conv_2d_ngchw_gfchw_q gives [-31, -14, 13, -35, -1, -15, 11, -24]
func.func @kernel(%a: memref<64xi32>, %n: index, %o: memref<8xi32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [1, 2, 2, 2, 3], strides: [24, 12, 6, 3, 1] : memref<64xi32> to memref<1x2x2x2x3xi32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [2, 2, 2, 2, 2], strides: [16, 8, 4, 2, 1] : memref<64xi32> to memref<2x2x2x2x2xi32, strided<[16, 8, 4, 2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [1, 2, 2, 1, 2], strides: [8, 4, 2, 2, 1] : memref<8xi32> to memref<1x2x2x1x2xi32>
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  linalg.conv_2d_ngchw_gfchw_q ins(%x, %y, %one, %two : memref<1x2x2x2x3xi32>, memref<2x2x2x2x2xi32, strided<[16, 8, 4, 2, 1], offset: 30>>, i32, i32) outs(%z : memref<1x2x2x1x2xi32>)
  return
}

// -----
// conv_2d_nhwgc_gfhwc_q gives [-14, -60, 20, 20, 32, 23, -47, -43]
func.func @kernel(%a: memref<64xi32>, %n: index, %o: memref<8xi32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [1, 2, 3, 2, 2], strides: [24, 12, 4, 2, 1] : memref<64xi32> to memref<1x2x3x2x2xi32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [2, 2, 2, 2, 2], strides: [16, 8, 4, 2, 1] : memref<64xi32> to memref<2x2x2x2x2xi32, strided<[16, 8, 4, 2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [1, 1, 2, 2, 2], strides: [8, 8, 4, 2, 1] : memref<8xi32> to memref<1x1x2x2x2xi32>
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  linalg.conv_2d_nhwgc_gfhwc_q ins(%x, %y, %one, %two : memref<1x2x3x2x2xi32>, memref<2x2x2x2x2xi32, strided<[16, 8, 4, 2, 1], offset: 30>>, i32, i32) outs(%z : memref<1x1x2x2x2xi32>)
  return
}

// -----
// depthwise_conv_2d_nhwc_hwc_q gives [-7, -36, -10, 12]
func.func @kernel(%a: memref<64xi32>, %n: index, %o: memref<4xi32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [1, 2, 3, 2], strides: [12, 6, 2, 1] : memref<64xi32> to memref<1x2x3x2xi32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [2, 2, 2], strides: [4, 2, 1] : memref<64xi32> to memref<2x2x2xi32, strided<[4, 2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [1, 1, 2, 2], strides: [4, 4, 2, 1] : memref<4xi32> to memref<1x1x2x2xi32>
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  linalg.depthwise_conv_2d_nhwc_hwc_q ins(%x, %y, %one, %two : memref<1x2x3x2xi32>, memref<2x2x2xi32, strided<[4, 2, 1], offset: 30>>, i32, i32) outs(%z : memref<1x1x2x2xi32>)
  return
}

// -----
// depthwise_conv_2d_nhwc_hwcm_q gives [18, 31, 38, -50, 3, 1, -7, 11]
func.func @kernel(%a: memref<64xi32>, %n: index, %o: memref<8xi32>) {
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [1, 2, 3, 2], strides: [12, 6, 2, 1] : memref<64xi32> to memref<1x2x3x2xi32>
  %y = memref.reinterpret_cast %a to offset: [30], sizes: [2, 2, 2, 2], strides: [8, 4, 2, 1] : memref<64xi32> to memref<2x2x2x2xi32, strided<[8, 4, 2, 1], offset: 30>>
  %z = memref.reinterpret_cast %o to offset: [0], sizes: [1, 1, 2, 2, 2], strides: [8, 8, 4, 2, 1] : memref<8xi32> to memref<1x1x2x2x2xi32>
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  linalg.depthwise_conv_2d_nhwc_hwcm_q ins(%x, %y, %one, %two : memref<1x2x3x2xi32>, memref<2x2x2x2xi32, strided<[8, 4, 2, 1], offset: 30>>, i32, i32) outs(%z : memref<1x1x2x2x2xi32>)
  return
}
