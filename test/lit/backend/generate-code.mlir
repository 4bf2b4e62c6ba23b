// RUN: neura-opt %s --generate-code="output-dir=%t" | FileCheck %s
// RUN: FileCheck %s --check-prefix=ASM < %t/tmp-generated-instructions.asm
// RUN: FileCheck %s --check-prefix=YAML < %t/tmp-generated-instructions.yaml
// RUN: FileCheck %s --check-prefix=DOT < %t/tmp-generated-dfg.dot
// RUN: FileCheck %s --check-prefix=DFG < %t/tmp-generated-dfg.yaml

// A value crosses two links and waits in a register, so its route has two moves.
func.func @pass_on() -> f32 attributes {accelerator = "neura", dataflow_mode = "predicate", mapping_info = {compiled_ii = 2, x_tiles = 4, y_tiles = 4}} {
  // CHECK: "neura.grant_once"{{.*}}dfg_id = 0
  %0 = "neura.grant_once"() <{constant_value = 0.1 : f32}> {mapping_locs = [{resource = "tile", id = 0, time_step = 0, x = 0, y = 0}]} : () -> f32
  // CHECK: "neura.data_mov"{{.*}}dfg_id = 2
  %1 = "neura.data_mov"(%0) {mapping_locs = [{resource = "link", id = 0, time_step = 0}, {resource = "link", id = 4, time_step = 1}, {resource = "register", id = 0, per_tile_register_id = 9, time_step = 2}]} : (f32) -> f32
  // CHECK: neura.return_value{{.*}}dfg_id = 3
  neura.return_value %1 : f32 {mapping_locs = [{resource = "tile", id = 5, time_step = 3, x = 1, y = 1}]}
  neura.yield
}

// ASM:      # Compiled II: 2
// ASM:      PE(0,0):
// ASM-NEXT: {
// ASM-NEXT:   GRANT_ONCE, [#0.100000] -> [EAST, RED] (t=0, inv_iters=0)
// ASM-NEXT: } (idx_per_ii=0)
// ASM:      PE(1,0):
// ASM:        DATA_MOV, [WEST, RED] -> [NORTH, RED] (t=1, inv_iters=0)
// ASM:      PE(1,1):
// ASM:        DATA_MOV, [SOUTH, RED] -> [$9] (t=2, inv_iters=1)
// ASM:        RETURN_VALUE, [$9] (t=3, inv_iters=1)

// YAML:      core_id: "5"
// YAML:      - opcode: "RETURN_VALUE"
// YAML-NEXT:   id: 3
// YAML-NEXT:   time_step: 3
// YAML-NEXT:   invalid_iterations: 1
// YAML-NEXT:   src_operands:
// YAML-NEXT:     - operand: "$9"
// YAML-NEXT:       color: "RED"
// YAML-NEXT:   src_types: ["f32"]

// DOT:      n20000 [label="DATA_MOV\nID=20000\n(1,0) t=1", fillcolor=lightgreen];
// DOT-NEXT: n0 -> n20000;
// DOT-NEXT: n20000 -> n2;
// DOT-NEXT: n2 -> n3;

// DFG:      edges:
// DFG-NEXT:   - from: 0
// DFG-NEXT:     to: 20000
