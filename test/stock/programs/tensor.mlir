// elements gives [-2, 6, 6, 6]
ml_program.global private mutable @seed(dense<0> : tensor<i64>) : tensor<i64>
func.func @kernel(%a: tensor<64xi64>, %n: index) -> tensor<4xi64> {
  %c1 = arith.constant 1 : index
  %x = tensor.extract %a[%n] : tensor<64xi64>
  %y = tensor.extract %a[%c1] : tensor<64xi64>
  %t = tensor.from_elements %x, %y, %y, %x : tensor<2x2xi64>
  %u = tensor.insert %y into %t[%c1, %c1] : tensor<2x2xi64>
  %r = tensor.collapse_shape %u [[0, 1]] : tensor<2x2xi64> into tensor<4xi64>
  return %r : tensor<4xi64>
}

// -----
// reshapes gives [5, -4, -2, 0]
func.func @kernel(%a: tensor<64xi64>, %n: index) -> tensor<4xi64> {
  %c0 = arith.constant 0 : index
  %shape = arith.constant dense<[4, 16]> : tensor<2xi32>
  %m = tensor.expand_shape %a [[0, 1]] output_shape [8, 8] : tensor<64xi64> into tensor<8x8xi64>
  %t = tensor.reshape %m(%shape) : (tensor<8x8xi64>, tensor<2xi32>) -> tensor<4x16xi64>
  %u = tensor.cast %t : tensor<4x16xi64> to tensor<?x16xi64>
  %rows = tensor.dim %u, %c0 : tensor<?x16xi64>
  %r = tensor.extract_slice %u[0, %rows] [4, 1] [1, 1] : tensor<?x16xi64> to tensor<4xi64>
  return %r : tensor<4xi64>
}

// -----
// pad gives [9, 6, -2, 9]
func.func @kernel(%a: tensor<64xi64>, %n: index) -> tensor<4xi64> {
  %s = tensor.extract_slice %a[1] [2] [2] : tensor<64xi64> to tensor<2xi64>
  %nine = arith.constant 9 : i64
  %r = tensor.pad %s low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %nine : i64
  } : tensor<2xi64> to tensor<4xi64>
  return %r : tensor<4xi64>
}

// -----
// concat_and_splat gives [6, -2, -2, -2]
func.func @kernel(%a: tensor<64xi64>, %n: index) -> tensor<4xi64> {
  %s = tensor.extract_slice %a[1] [2] [2] : tensor<64xi64> to tensor<2xi64>
  %x = tensor.extract %a[%n] : tensor<64xi64>
  %t = tensor.splat %x : tensor<2xi64>
  %r = tensor.concat dim(0) %s, %t : (tensor<2xi64>, tensor<2xi64>) -> tensor<4xi64>
  return %r : tensor<4xi64>
}

// -----
// tensor_that_a_loop_carries gives [16, 12, -36, 96]
func.func @kernel(%a: tensor<64xi64>, %n: index) -> tensor<4xi64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %s = tensor.extract_slice %a[1] [4] [2] : tensor<64xi64> to tensor<4xi64>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%t = %s) -> (tensor<4xi64>) {
    %e = tensor.empty() : tensor<4xi64>
    %u = linalg.generic {indexing_maps = [affine_map<(i) -> (3 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%t : tensor<4xi64>) outs(%e : tensor<4xi64>) {
    ^bb0(%x: i64, %unused: i64):
      %j = linalg.index 0 : index
      %inside = arith.cmpi slt, %j, %c4 : index
      cf.assert %inside, "outside"
      %k = arith.index_cast %j : index to i64
      %y = arith.muli %x, %k : i64
      %z = arith.addi %x, %y : i64
      linalg.yield %z : i64
    } -> tensor<4xi64>
    scf.yield %u : tensor<4xi64>
  }
  return %r : tensor<4xi64>
}

// -----
// tiles_inserted_in_a_loop gives [-1, -2, 2, 1]
func.func @kernel(%a: tensor<64xi64>, %n: index) -> tensor<4xi64> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %p = ub.poison : tensor<4xi64>
  %r = scf.for %i = %c0 to %c4 step %c2 iter_args(%t = %p) -> (tensor<4xi64>) {
    %tile = tensor.extract_slice %a[%i] [2] [3] : tensor<64xi64> to tensor<2xi64>
    %u = tensor.insert_slice %tile into %t[%i] [2] [1] : tensor<2xi64> into tensor<4xi64>
    scf.yield %u : tensor<4xi64>
  }
  return %r : tensor<4xi64>
}

// -----
// tensor_that_an_if_chooses gives [6, -2, 1, -1]
func.func @kernel(%a: tensor<64xi64>, %n: index) -> tensor<4xi64> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %s = tensor.extract_slice %a[1] [4] [2] : tensor<64xi64> to tensor<4xi64>
  %large = arith.cmpi sgt, %n, %c2 : index
  %r = scf.if %large -> (tensor<4xi64>) {
    %x = tensor.extract %a[%c0] : tensor<64xi64>
    %u = tensor.insert %x into %s[%n] : tensor<4xi64>
    scf.yield %u : tensor<4xi64>
  } else {
    scf.yield %s : tensor<4xi64>
  }
  return %r : tensor<4xi64>
}

// -----
// tiles_updated_in_place gives [2, -2, -2, 6]
func.func @kernel(%a: tensor<64xi64>, %n: index) -> tensor<4xi64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %init = tensor.extract_slice %a[0] [4] [1] : tensor<64xi64> to tensor<4xi64>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%t = %init) -> (tensor<4xi64>) {
    %v = scf.for %j = %c0 to %c3 step %c1 iter_args(%u = %t) -> (tensor<4xi64>) {
      %tile = tensor.extract_slice %u[%j] [2] [1] : tensor<4xi64> to tensor<2xi64>
      %w = tensor.insert_slice %tile into %u[%i] [2] [1] : tensor<2xi64> into tensor<4xi64>
      scf.yield %w : tensor<4xi64>
    }
    %x = tensor.extract %a[%i] : tensor<64xi64>
    %y = tensor.insert %x into %v[%c0] : tensor<4xi64>
    scf.yield %y : tensor<4xi64>
  }
  return %r : tensor<4xi64>
}

// -----
// tensor_read_after_its_update gives [-2, 1, 4, 6]
func.func @kernel(%a: tensor<64xi64>, %n: index) -> tensor<4xi64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %s = tensor.extract_slice %a[1] [4] [2] : tensor<64xi64> to tensor<4xi64>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%t = %s) -> (tensor<4xi64>) {
    %next = arith.addi %i, %c1 : index
    %x = tensor.extract %t[%next] : tensor<4xi64>
    %u = tensor.insert %x into %t[%i] : tensor<4xi64>
    %old = tensor.extract %t[%i] : tensor<4xi64>
    %v = tensor.insert %old into %u[%next] : tensor<4xi64>
    scf.yield %v : tensor<4xi64>
  }
  return %r : tensor<4xi64>
}
