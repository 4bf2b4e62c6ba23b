// RUN: neura-opt %s --transform-ctrl-to-data-flow --split-input-file --verify-diagnostics

func.func @not_lowered(%x: i32) attributes {accelerator = "neura"} {
  // expected-error @+2 {{'arith.addi' is not an op of the array}}
  // expected-note @+1 {{run --lower-arith-to-neura first}}
  %y = arith.addi %x, %x : i32
  "neura.return"() : () -> ()
}

// -----

func.func @two_entries(%c: i1) attributes {accelerator = "neura"} {
  neura.cond_br %c : i1 then to ^a else to ^b
^a:
  // expected-error @+1 {{irreducible control flow: a loop has two entries}}
  neura.br to ^b
^b:
  neura.br to ^a
}
