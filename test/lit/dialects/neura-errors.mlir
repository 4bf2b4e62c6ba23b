// RUN: neura-opt %s --split-input-file --verify-diagnostics

func.func @f(%a: i32) {
  // expected-error @+1 {{'neura.add' takes 2 sources, not 1}}
  %r = "neura.add"(%a) : (i32) -> i32
  return
}

// -----

func.func @f(%a: i32, %b: i64) {
  // expected-error @+1 {{'neura.add' needs values of one type, not i32 and i64}}
  %r = "neura.add"(%a, %b) : (i32, i64) -> i32
  return
}

// -----

func.func @f(%a: i32) {
  // expected-error @+1 {{'neura.fadd' works on float values, not on i32}}
  %r = "neura.fadd"(%a, %a) : (i32, i32) -> i32
  return
}

// -----

func.func @f(%a: i32) {
  // expected-error @+1 {{cmpType 'less' is not one of eq, ne, slt}}
  %r = "neura.icmp"(%a, %a) <{cmpType = "less"}> : (i32, i32) -> i1
  return
}

// -----

func.func @f(%a: i32) {
  // expected-error @+1 {{is not a literal, an argument or a global}}
  %r = "neura.add"(%a) {rhs_value = "%arg4"} : (i32) -> i32
  return
}

// -----

func.func @f(%a: i32) {
  // expected-error @+1 {{the condition of 'neura.grant_predicate' must be i1, not i32}}
  %r = neura.grant_predicate %a, %a : i32, i32 -> i32
  return
}

// -----

func.func @f(%a: i32) {
  // expected-error @+1 {{'neura.ctrl_mov' moves a value to a 'neura.reserve'}}
  neura.ctrl_mov %a -> %a : i32 i32
  return
}

// -----

func.func @f(%a: i64) {
  // expected-error @+1 {{'neura.sext' widens an integer, not i64 to i32}}
  %r = neura.sext %a : i64 -> i32
  return
}

// -----

func.func @f(%a: i32) {
  // expected-error @+1 {{the cast 'fptosi' cannot turn i32 into i32}}
  %r = "neura.cast"(%a) <{cast_type = "fptosi"}> : (i32) -> i32
  return
}

// -----

func.func @f(%p: !llvm.ptr, %i: i64) {
  // expected-error @+1 {{2 strides do not fit 1 indices}}
  %r = neura.load_indexed %p[%i : i64] !llvm.ptr {strides = array<i64: 4, 4>} : i32
  return
}
