module {
  func.func @kernel(%arg0: memref<512xi32> {neura.bank_offset = 0 : i64}, %arg1: memref<512xi32> {neura.bank_offset = 0 : i64}) -> i32 attributes {neura.entry} {
    %value_outputs = "taskflow.task"(%arg0, %arg1) <{operandSegmentSizes = array<i32: 2, 0>, resultSegmentSizes = array<i32: 0, 1>, task_name = "Task_0"}> ({
    ^bb0(%arg2: memref<512xi32>, %arg3: memref<512xi32>):
      %c0_i32 = arith.constant 0 : i32
      %0 = neura.kernel inputs(%arg2, %arg3 : memref<512xi32>, memref<512xi32>) iter_args_init(%c0_i32 : i32) attributes {accelerator = "neura", dataflow_mode = "predicate", ii_reason = "9 ops (2 load_indexed, 1 counter, 1 extract_predicate, ...) on 4 tiles need II 3", mapping_info = {compiled_ii = 3 : i32, mapping_mode = "spatial-temporal", mapping_strategy = "heuristic", rec_mii = 2 : i32, res_mii = 3 : i32, x_tiles = 2 : i32, y_tiles = 2 : i32}, neura.iterations = 1 : i64, neura.trips = 512 : i64} {
      ^bb0(%arg4: memref<512xi32>, %arg5: memref<512xi32>, %arg6: i32):
        %1 = neura.counter attributes {counter_id = 0 : i32, counter_type = "leaf", dfg_id = 0 : i32, lower_bound_value = 0 : i32, mapping_locs = [{id = 2 : i32, index_per_ii = 0 : i32, invalid_iterations = 0 : i32, resource = "tile", time_step = 0 : i32, x = 0 : i32, y = 1 : i32}], step_value = 1 : i32, upper_bound_value = 512 : i32} -> !neura.data<i32, i1>
        %2 = "neura.data_mov"(%1) {dfg_id = 5 : i32, mapping_locs = [{id = 2000 : i32, index_per_ii = 0 : i32, invalid_iterations = 0 : i32, per_tile_register_id = 0 : i32, resource = "register", time_step = 0 : i32}]} : (!neura.data<i32, i1>) -> !neura.data<i32, i1>
        %3 = neura.extract_predicate %2 {dfg_id = 9 : i32, mapping_locs = [{id = 2 : i32, index_per_ii = 1 : i32, invalid_iterations = 0 : i32, resource = "tile", time_step = 1 : i32, x = 0 : i32, y = 1 : i32}]} : !neura.data<i32, i1> -> !neura.data<i1, i1>
        %4 = neura.reserve {dfg_id = 1 : i32} : !neura.data<i32, i1>
        %5 = neura.phi_start %4 {dfg_id = 6 : i32, lhs_value = 0 : i32, mapping_locs = [{id = 1 : i32, index_per_ii = 1 : i32, invalid_iterations = 0 : i32, resource = "tile", time_step = 1 : i32, x = 1 : i32, y = 0 : i32}]} : !neura.data<i32, i1> -> !neura.data<i32, i1>
        %6 = "neura.data_mov"(%1) {dfg_id = 4 : i32, mapping_locs = [{id = 4 : i32, index_per_ii = 0 : i32, invalid_iterations = 0 : i32, resource = "link", time_step = 0 : i32}]} : (!neura.data<i32, i1>) -> !neura.data<i32, i1>
        %7 = neura.load_indexed [%6 : !neura.data<i32, i1>]  {dfg_id = 8 : i32, lhs_value = "%input0", mapping_locs = [{id = 3 : i32, index_per_ii = 1 : i32, invalid_iterations = 0 : i32, resource = "tile", time_step = 1 : i32, x = 1 : i32, y = 1 : i32}], strides = array<i64: 4>} : !neura.data<i32, i1>
        %8 = "neura.data_mov"(%1) {dfg_id = 3 : i32, mapping_locs = [{id = 4 : i32, index_per_ii = 0 : i32, invalid_iterations = 0 : i32, resource = "link", time_step = 0 : i32}, {id = 3000 : i32, index_per_ii = 1 : i32, invalid_iterations = 0 : i32, per_tile_register_id = 0 : i32, resource = "register", time_step = 1 : i32}]} : (!neura.data<i32, i1>) -> !neura.data<i32, i1>
        %9 = neura.load_indexed [%8 : !neura.data<i32, i1>]  {dfg_id = 7 : i32, lhs_value = "%input1", mapping_locs = [{id = 3 : i32, index_per_ii = 2 : i32, invalid_iterations = 0 : i32, resource = "tile", time_step = 2 : i32, x = 1 : i32, y = 1 : i32}], strides = array<i64: 4>} : !neura.data<i32, i1>
        %10 = "neura.data_mov"(%7) {dfg_id = 13 : i32, mapping_locs = [{id = 7 : i32, index_per_ii = 1 : i32, invalid_iterations = 0 : i32, resource = "link", time_step = 1 : i32}, {id = 1008 : i32, index_per_ii = 2 : i32, invalid_iterations = 0 : i32, per_tile_register_id = 8 : i32, resource = "register", time_step = 2 : i32}]} : (!neura.data<i32, i1>) -> !neura.data<i32, i1>
        %11 = "neura.data_mov"(%9) {dfg_id = 12 : i32, mapping_locs = [{id = 7 : i32, index_per_ii = 2 : i32, invalid_iterations = 0 : i32, resource = "link", time_step = 2 : i32}]} : (!neura.data<i32, i1>) -> !neura.data<i32, i1>
        %12 = "neura.data_mov"(%5) {dfg_id = 11 : i32, mapping_locs = [{id = 1000 : i32, index_per_ii = 1 : i32, invalid_iterations = 0 : i32, per_tile_register_id = 0 : i32, resource = "register", time_step = 1 : i32}, {id = 1000 : i32, index_per_ii = 2 : i32, invalid_iterations = 0 : i32, per_tile_register_id = 0 : i32, resource = "register", time_step = 2 : i32}]} : (!neura.data<i32, i1>) -> !neura.data<i32, i1>
        %13 = "neura.mul_add"(%10, %11, %12) {dfg_id = 15 : i32, mapping_locs = [{id = 1 : i32, index_per_ii = 0 : i32, invalid_iterations = 1 : i32, resource = "tile", time_step = 3 : i32, x = 1 : i32, y = 0 : i32}]} : (!neura.data<i32, i1>, !neura.data<i32, i1>, !neura.data<i32, i1>) -> !neura.data<i32, i1>
        neura.ctrl_mov %13 -> %4 {dfg_id = 17 : i32, mapping_locs = [{id = 1000 : i32, index_per_ii = 0 : i32, invalid_iterations = 1 : i32, per_tile_register_id = 0 : i32, resource = "register", time_step = 3 : i32}]} : !neura.data<i32, i1> !neura.data<i32, i1>
        %14 = "neura.data_mov"(%3) {dfg_id = 14 : i32, mapping_locs = [{id = 2000 : i32, index_per_ii = 1 : i32, invalid_iterations = 0 : i32, per_tile_register_id = 0 : i32, resource = "register", time_step = 1 : i32}]} : (!neura.data<i1, i1>) -> !neura.data<i1, i1>
        %15 = "neura.not"(%14) {dfg_id = 16 : i32, mapping_locs = [{id = 2 : i32, index_per_ii = 2 : i32, invalid_iterations = 0 : i32, resource = "tile", time_step = 2 : i32, x = 0 : i32, y = 1 : i32}]} : (!neura.data<i1, i1>) -> !neura.data<i1, i1>
        %16 = "neura.data_mov"(%5) {dfg_id = 10 : i32, mapping_locs = [{id = 1000 : i32, index_per_ii = 1 : i32, invalid_iterations = 0 : i32, per_tile_register_id = 0 : i32, resource = "register", time_step = 1 : i32}, {id = 2 : i32, index_per_ii = 2 : i32, invalid_iterations = 0 : i32, resource = "link", time_step = 2 : i32}]} : (!neura.data<i32, i1>) -> !neura.data<i32, i1>
        %17 = "neura.data_mov"(%15) {dfg_id = 18 : i32, mapping_locs = [{id = 5 : i32, index_per_ii = 2 : i32, invalid_iterations = 0 : i32, resource = "link", time_step = 2 : i32}]} : (!neura.data<i1, i1>) -> !neura.data<i1, i1>
        %18 = neura.grant_predicate %16, %17 {dfg_id = 19 : i32, mapping_locs = [{id = 0 : i32, index_per_ii = 0 : i32, invalid_iterations = 1 : i32, resource = "tile", time_step = 3 : i32, x = 0 : i32, y = 0 : i32}]} : !neura.data<i32, i1>, !neura.data<i1, i1> -> !neura.data<i32, i1>
        %19 = "neura.data_mov"(%18) {dfg_id = 20 : i32, mapping_locs = [{id = 0 : i32, index_per_ii = 0 : i32, invalid_iterations = 1 : i32, per_tile_register_id = 0 : i32, resource = "register", time_step = 3 : i32}]} : (!neura.data<i32, i1>) -> !neura.data<i32, i1>
        neura.return_value %19 : !neura.data<i32, i1> {dfg_id = 21 : i32, mapping_locs = [{id = 0 : i32, index_per_ii = 1 : i32, invalid_iterations = 1 : i32, resource = "tile", time_step = 4 : i32, x = 0 : i32, y = 0 : i32}]}
        neura.yield {dfg_id = 2 : i32}
      } : i32
      "taskflow.yield"(%0) <{operandSegmentSizes = array<i32: 0, 1>}> : (i32) -> ()
    }) : (memref<512xi32>, memref<512xi32>) -> i32
    return %value_outputs : i32
  }
}

