// affine_ops gives [0, 1, 4, 4]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<4xi64>) {
  affine.for %i = 0 to 4 {
    %j = affine.apply affine_map<(d0)[s0] -> (d0 * 2 + s0)>(%i)[%n]
    %k = affine.min affine_map<(d0) -> (d0, 7)>(%j)
    %l = affine.max affine_map<(d0) -> (d0, 4)>(%k)
    %x = memref.load %a[%l] : memref<64xi64>
    affine.if affine_set<(d0) : (d0 - 1 >= 0)>(%i) {
      affine.store %x, %o[%i] : memref<4xi64>
    }
  }
  return
}

// -----
// affine_vectors gives [-4, 10, -6, 8]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<4xi64>) {
  affine.for %i = 0 to 2 {
    %v = affine.vector_load %a[%i * 3 + symbol(%n)] : memref<64xi64>, vector<2xi64>
    %w = arith.addi %v, %v : vector<2xi64>
    affine.vector_store %w, %o[%i * 2] : memref<4xi64>, vector<2xi64>
  }
  return
}

// -----
// affine_parallel_in_two_dimensions gives [2, 6]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<2xi64>) {
  %r:2 = affine.parallel (%i, %j) = (0, max(1, symbol(%n) - 5)) to (symbol(%n), min(6, symbol(%n) * 3)) step (1, 2) reduce ("addi", "maxs") -> (i64, i64) {
    %x = affine.load %a[%i * 8 + %j] : memref<64xi64>
    affine.yield %x, %x : i64, i64
  }
  affine.store %r#0, %o[0] : memref<2xi64>
  affine.store %r#1, %o[1] : memref<2xi64>
  return
}

// -----
// affine_parallel_mins_minu_maxu gives [-1, 2, -1]
func.func @kernel(%a: memref<64xi32>, %n: index, %o: memref<3xi32>) {
  %r:3 = affine.parallel (%i) = (0) to (symbol(%n)) reduce ("mins", "minu", "maxu") -> (i32, i32, i32) {
    %x = affine.load %a[%i] : memref<64xi32>
    affine.yield %x, %x, %x : i32, i32, i32
  }
  affine.store %r#0, %o[0] : memref<3xi32>
  affine.store %r#1, %o[1] : memref<3xi32>
  affine.store %r#2, %o[2] : memref<3xi32>
  return
}

// -----
// affine_parallel_muli_ori_andi gives [-12, -1, 2]
func.func @kernel(%a: memref<64xi32>, %n: index, %o: memref<3xi32>) {
  %r:3 = affine.parallel (%i) = (0) to (symbol(%n)) reduce ("muli", "ori", "andi") -> (i32, i32, i32) {
    %x = affine.load %a[%i] : memref<64xi32>
    affine.yield %x, %x, %x : i32, i32, i32
  }
  affine.store %r#0, %o[0] : memref<3xi32>
  affine.store %r#1, %o[1] : memref<3xi32>
  affine.store %r#2, %o[2] : memref<3xi32>
  return
}

// -----
// affine_parallel_addf_mulf_maximumf_minimumf gives [1.375, 0.0751953, 0.6875, 0.25]
func.func @kernel(%a: memref<64xf32>, %n: index, %o: memref<4xf32>) {
  %r:4 = affine.parallel (%i) = (0) to (symbol(%n)) reduce ("addf", "mulf", "maximumf", "minimumf") -> (f32, f32, f32, f32) {
    %x = affine.load %a[%i] : memref<64xf32>
    affine.yield %x, %x, %x, %x : f32, f32, f32, f32
  }
  affine.store %r#0, %o[0] : memref<4xf32>
  affine.store %r#1, %o[1] : memref<4xf32>
  affine.store %r#2, %o[2] : memref<4xf32>
  affine.store %r#3, %o[3] : memref<4xf32>
  return
}

// -----
// affine_parallel_with_no_trips gives [2147483647, -2147483648]
func.func @kernel(%a: memref<64xi32>, %n: index, %o: memref<2xi32>) {
  %r:2 = affine.parallel (%i) = (5) to (symbol(%n)) reduce ("mins", "maxs") -> (i32, i32) {
    %x = affine.load %a[%i] : memref<64xi32>
    affine.yield %x, %x : i32, i32
  }
  affine.store %r#0, %o[0] : memref<2xi32>
  affine.store %r#1, %o[1] : memref<2xi32>
  return
}

// -----
// scf_parallel gives [10, 10, 10, 6]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<4xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c5 = arith.constant 5 : index
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %r:2 = scf.parallel (%i, %j) = (%c0, %c1) to (%n, %c5) step (%c1, %c2) init (%zero, %one) -> (i64, i64) {
    %k = arith.addi %i, %j : index
    %x = memref.load %a[%k] : memref<64xi64>
    scf.reduce(%x, %x : i64, i64) {
    ^bb0(%p: i64, %q: i64):
      %s = arith.addi %p, %q : i64
      scf.reduce.return %s : i64
    }, {
    ^bb0(%p: i64, %q: i64):
      %s = arith.maxsi %p, %q : i64
      scf.reduce.return %s : i64
    }
  }
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    memref.store %r#0, %o[%i] : memref<4xi64>
  }
  affine.store %r#1, %o[3] : memref<4xi64>
  return
}

// -----
// scf_unsigned_loop gives [126, 127, 128, 129]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<4xi64>) {
  %low = arith.constant 126 : i8
  %high = arith.constant 130 : i8
  %step = arith.constant 1 : i8
  scf.for unsigned %i = %low to %high step %step : i8 {
    %d = arith.subi %i, %low : i8
    %k = arith.index_cast %d : i8 to index
    %x = arith.extui %i : i8 to i64
    memref.store %x, %o[%k] : memref<4xi64>
  }
  return
}

// -----
// scf_while_and_if gives [-1, 0, 2, 0]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<4xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.while (%i = %c0) : (index) -> index {
    %more = arith.cmpi slt, %i, %n : index
    scf.condition(%more) %i : index
  } do {
  ^bb0(%i: index):
    %x = memref.load %a[%i] : memref<64xi64>
    %first = arith.cmpi ne, %i, %c1 : index
    scf.if %first {
      memref.store %x, %o[%i] : memref<4xi64>
    }
    %next = arith.addi %i, %c1 : index
    scf.yield %next : index
  }
  return
}

// -----
// scf_switch_and_region gives [-1, 6, 6, -2]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<4xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c4 step %c1 {
    %r = scf.index_switch %i -> i64
    case 2 {
      %x = affine.load %a[1] : memref<64xi64>
      scf.yield %x : i64
    }
    default {
      %y = scf.execute_region -> i64 {
        %x = memref.load %a[%i] : memref<64xi64>
        scf.yield %x : i64
      }
      scf.yield %y : i64
    }
    memref.store %r, %o[%i] : memref<4xi64>
  }
  return
}

// -----
// cf_ops gives [-1, 12, 4, -2]
func.func private @twice(%x: i64) -> i64 {
  %y = arith.addi %x, %x : i64
  return %y : i64
}
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<4xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  cf.br ^head(%c0 : index)
  ^head(%i: index):
  %more = arith.cmpi slt, %i, %c4 : index
  cf.cond_br %more, ^body, ^end
  ^body:
  %x = memref.load %a[%i] : memref<64xi64>
  %k = arith.index_cast %i : index to i32
  %y = func.call @twice(%x) : (i64) -> i64
  cf.switch %k : i32, [default: ^tail(%x : i64), 1: ^tail(%y : i64), 2: ^tail(%y : i64)]
  ^tail(%z: i64):
  cf.assert %more, "past the end"
  memref.store %z, %o[%i] : memref<4xi64>
  %next = arith.addi %i, %c1 : index
  cf.br ^head(%next : index)
  ^end:
  return
}

// -----
// poison_and_unrealized_cast gives [2, 6]
func.func @kernel(%a: memref<64xi64>, %n: index, %o: memref<2xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %p = ub.poison : i64
  %m = ub.poison : memref<64xi64>
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%last = %p, %seen = %m) -> (i64, memref<64xi64>) {
    %x = builtin.unrealized_conversion_cast %i : index to i64
    scf.yield %x, %a : i64, memref<64xi64>
  }
  %y = memref.load %r#1[%c1] : memref<64xi64>
  affine.store %r#0, %o[0] : memref<2xi64>
  affine.store %y, %o[1] : memref<2xi64>
  return
}
