// RUN: neura-opt %s --architecture-spec=%root/benchmarks/arrays/nonlinear.param.json --split-vectors | FileCheck %s

func.func @divide(%a: vector<4xi32>) -> vector<4xi32> attributes {accelerator = "neura"} {
  // CHECK-COUNT-4: "neura.vector.extract"(%arg0)
  // CHECK-COUNT-4: "neura.div"({{.*}}) : (i32, i32) -> i32
  // CHECK-COUNT-2: "neura.vector.concat"({{.*}}) : (i32, i32) -> vector<2xi32>
  // CHECK-NEXT: %[[Q:.*]] = "neura.vector.concat"({{.*}}) -> vector<4xi32>
  %q = "neura.div"(%a) {rhs_value = dense<[1, 2, 3, 4]> : vector<4xi32>} : (vector<4xi32>) -> vector<4xi32>
  // CHECK-NEXT: "neura.vadd"(%[[Q]], %arg0)
  %r = "neura.vadd"(%q, %a) : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>
  "neura.return"(%r) : (vector<4xi32>) -> ()
}
