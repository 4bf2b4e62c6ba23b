// RUN: neura-opt %s --architecture-spec=banked4x4 --merge-launch-arguments | FileCheck %s
// RUN: neura-opt %s --merge-launch-arguments | FileCheck %s --check-prefix=NO-BUS

// CHECK: "neura.add"(%{{.*}}) {rhs_value = "%input0"}
// CHECK: "neura.mul"(%{{.*}}) {rhs_value = "%input1"}
// NO-BUS: "neura.add"(%{{.*}}) {rhs_value = "%input2"}
func.func @twice(%n: i32, %m: i32) -> i32 {
  %r = neura.kernel inputs(%n, %m, %n : i32, i32, i32) attributes {accelerator = "neura"} {
  ^bb0(%a: i32, %b: i32, %c: i32):
    %0 = "neura.constant"() <{value = "%input0"}> : () -> i32
    %1 = "neura.add"(%0) {rhs_value = "%input2"} : (i32) -> i32
    %2 = "neura.mul"(%1) {rhs_value = "%input1"} : (i32) -> i32
    neura.yield results(%2 : i32)
  } : i32
  return %r : i32
}
