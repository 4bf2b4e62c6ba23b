// RUN: not neura-opt %s --split-input-file --verify-mapping -o %t 2>&1 | FileCheck %s

// CHECK-NOT: verify-mapping.mlir:{{[4-9]}}:
func.func @legal() -> f32 attributes {accelerator = "neura", dataflow_mode = "predicate", mapping_info = {compiled_ii = 2, x_tiles = 4, y_tiles = 4}} {
  %0 = "neura.grant_once"() <{constant_value = 0.5 : f32}> {mapping_locs = [{resource = "tile", id = 0, index_per_ii = 0, invalid_iterations = 0, time_step = 0, x = 0, y = 0}]} : () -> f32
  %1 = "neura.data_mov"(%0) {mapping_locs = [{resource = "link", id = 0, index_per_ii = 0, invalid_iterations = 0, time_step = 0}]} : (f32) -> f32
  neura.return_value %1 : f32 {mapping_locs = [{resource = "tile", id = 1, index_per_ii = 1, invalid_iterations = 0, time_step = 1, x = 1, y = 0}]}
  neura.yield
}

// -----

// The link leads east, and its reader is to the north.
// CHECK: error: the route ends on tile (1, 0), not on tile (0, 1)
func.func @astray() -> f32 attributes {accelerator = "neura", dataflow_mode = "predicate", mapping_info = {compiled_ii = 2, x_tiles = 4, y_tiles = 4}} {
  %0 = "neura.grant_once"() <{constant_value = 0.5 : f32}> {mapping_locs = [{resource = "tile", id = 0, index_per_ii = 0, invalid_iterations = 0, time_step = 0, x = 0, y = 0}]} : () -> f32
  %1 = "neura.data_mov"(%0) {mapping_locs = [{resource = "link", id = 0, index_per_ii = 0, invalid_iterations = 0, time_step = 0}]} : (f32) -> f32
  neura.return_value %1 : f32 {mapping_locs = [{resource = "tile", id = 4, index_per_ii = 1, invalid_iterations = 0, time_step = 1, x = 0, y = 1}]}
  neura.yield
}

// -----

// CHECK: error: there is no mapping to verify
func.func @unmapped() attributes {accelerator = "neura", dataflow_mode = "predicate"} {
  neura.yield
}
