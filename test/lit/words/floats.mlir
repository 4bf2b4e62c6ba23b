// RUN: neura-opt %s --architecture-spec=%S/words.yaml --narrow-floats --canonicalize | FileCheck %s

// A product with 0.5 rounds alike in f32. 0.1 is no f32, so that product stays.
// CHECK-DAG: arith.mulf %arg0, %{{.*}} : f32
// CHECK-DAG: arith.mulf {{.*}} : f64
func.func @kernel(%x: f32) -> (f32, f32) {
  %half = arith.constant 0.5 : f64
  %tenth = arith.constant 0.1 : f64
  %wide = arith.extf %x : f32 to f64
  %a = arith.mulf %wide, %half : f64
  %b = arith.mulf %wide, %tenth : f64
  %y = arith.truncf %a : f64 to f32
  %z = arith.truncf %b : f64 to f32
  return %y, %z : f32, f32
}
