module {
  memref.global "private" constant @order : memref<512xi16> = dense_resource<weights_0>
  func.func @kernel(%arg0: memref<512xi32>, %arg1: memref<512xi32>) -> i32 attributes {neura.entry, neura.written_globals = []} {
    %0 = memref.get_global @order : memref<512xi16>
    %value_outputs = "taskflow.task"(%0, %arg0, %arg1) <{operandSegmentSizes = array<i32: 3, 0>, resultSegmentSizes = array<i32: 0, 1>, task_name = "Task_0"}> ({
    ^bb0(%arg2: memref<512xi16>, %arg3: memref<512xi32>, %arg4: memref<512xi32>):
      %c0_i32 = arith.constant 0 : i32
      %1 = neura.kernel inputs(%arg2, %arg3, %arg4 : memref<512xi16>, memref<512xi32>, memref<512xi32>) iter_args_init(%c0_i32 : i32) attributes {accelerator = "neura", dataflow_mode = "predicate", ii_reason = "each iteration waits for the last one's mul_add at line 11", mapping_info = {compiled_ii = 2 : i32, mapping_mode = "spatial-temporal", mapping_strategy = "heuristic", rec_mii = 2 : i32, res_mii = 1 : i32, x_tiles = 4 : i32, y_tiles = 4 : i32}, neura.iterations = 1 : i64, neura.trips = 512 : i64} {
      ^bb0(%arg5: memref<512xi16>, %arg6: memref<512xi32>, %arg7: memref<512xi32>, %arg8: i32):
        %2 = neura.counter attributes {counter_id = 0 : i32, counter_type = "leaf", dfg_id = 0 : i32, lower_bound_value = 0 : i64, mapping_locs = [{id = 14 : i32, index_per_ii = 0 : i32, invalid_iterations = 0 : i32, resource = "tile", time_step = 0 : i32, x = 2 : i32, y = 3 : i32}], step_value = 1 : i64, upper_bound_value = 512 : i64} -> !neura.data<i64, i1>
        %3 = "neura.data_mov"(%2) {dfg_id = 4 : i32, mapping_locs = [{id = 45 : i32, index_per_ii = 0 : i32, invalid_iterations = 0 : i32, resource = "link", time_step = 0 : i32}]} : (!neura.data<i64, i1>) -> !neura.data<i64, i1>
        %4 = neura.extract_predicate %3 {dfg_id = 7 : i32, mapping_locs = [{id = 10 : i32, index_per_ii = 1 : i32, invalid_iterations = 0 : i32, resource = "tile", time_step = 1 : i32, x = 2 : i32, y = 2 : i32}]} : !neura.data<i64, i1> -> !neura.data<i1, i1>
        %5 = neura.reserve {dfg_id = 1 : i32} : !neura.data<i32, i1>
        %6 = neura.phi_start %5 {dfg_id = 5 : i32, lhs_value = "%iter_arg_init0", mapping_locs = [{id = 11 : i32, index_per_ii = 0 : i32, invalid_iterations = 1 : i32, resource = "tile", time_step = 2 : i32, x = 3 : i32, y = 2 : i32}]} : !neura.data<i32, i1> -> !neura.data<i32, i1>
        %7 = "neura.data_mov"(%2) {dfg_id = 3 : i32, mapping_locs = [{id = 14000 : i32, index_per_ii = 0 : i32, invalid_iterations = 0 : i32, per_tile_register_id = 0 : i32, resource = "register", time_step = 0 : i32}]} : (!neura.data<i64, i1>) -> !neura.data<i64, i1>
        %8 = neura.load_indexed [%7 : !neura.data<i64, i1>]  {dfg_id = 6 : i32, lhs_value = "%input0", mapping_locs = [{id = 14 : i32, index_per_ii = 1 : i32, invalid_iterations = 0 : i32, resource = "tile", time_step = 1 : i32, x = 2 : i32, y = 3 : i32}], strides = array<i64: 2>} : !neura.data<i16, i1>
        %9 = "neura.data_mov"(%8) {dfg_id = 11 : i32, mapping_locs = [{id = 45 : i32, index_per_ii = 1 : i32, invalid_iterations = 0 : i32, resource = "link", time_step = 1 : i32}]} : (!neura.data<i16, i1>) -> !neura.data<i16, i1>
        %10 = neura.load_indexed [%9 : !neura.data<i16, i1>]  {dfg_id = 14 : i32, lhs_value = "%input1", mapping_locs = [{id = 10 : i32, index_per_ii = 0 : i32, invalid_iterations = 1 : i32, resource = "tile", time_step = 2 : i32, x = 2 : i32, y = 2 : i32}], strides = array<i64: 4>} : !neura.data<i32, i1>
        %11 = "neura.data_mov"(%8) {dfg_id = 10 : i32, mapping_locs = [{id = 44 : i32, index_per_ii = 1 : i32, invalid_iterations = 0 : i32, resource = "link", time_step = 1 : i32}]} : (!neura.data<i16, i1>) -> !neura.data<i16, i1>
        %12 = neura.load_indexed [%11 : !neura.data<i16, i1>]  {dfg_id = 13 : i32, lhs_value = "%input2", mapping_locs = [{id = 15 : i32, index_per_ii = 0 : i32, invalid_iterations = 1 : i32, resource = "tile", time_step = 2 : i32, x = 3 : i32, y = 3 : i32}], strides = array<i64: 4>} : !neura.data<i32, i1>
        %13 = "neura.data_mov"(%10) {dfg_id = 17 : i32, mapping_locs = [{id = 32 : i32, index_per_ii = 0 : i32, invalid_iterations = 1 : i32, resource = "link", time_step = 2 : i32}]} : (!neura.data<i32, i1>) -> !neura.data<i32, i1>
        %14 = "neura.data_mov"(%12) {dfg_id = 16 : i32, mapping_locs = [{id = 47 : i32, index_per_ii = 0 : i32, invalid_iterations = 1 : i32, resource = "link", time_step = 2 : i32}]} : (!neura.data<i32, i1>) -> !neura.data<i32, i1>
        %15 = "neura.data_mov"(%6) {dfg_id = 9 : i32, mapping_locs = [{id = 11000 : i32, index_per_ii = 0 : i32, invalid_iterations = 1 : i32, per_tile_register_id = 0 : i32, resource = "register", time_step = 2 : i32}]} : (!neura.data<i32, i1>) -> !neura.data<i32, i1>
        %16 = "neura.mul_add"(%13, %14, %15) {dfg_id = 19 : i32, mapping_locs = [{id = 11 : i32, index_per_ii = 1 : i32, invalid_iterations = 1 : i32, resource = "tile", time_step = 3 : i32, x = 3 : i32, y = 2 : i32}]} : (!neura.data<i32, i1>, !neura.data<i32, i1>, !neura.data<i32, i1>) -> !neura.data<i32, i1>
        neura.ctrl_mov %16 -> %5 {dfg_id = 21 : i32, mapping_locs = [{id = 11000 : i32, index_per_ii = 1 : i32, invalid_iterations = 1 : i32, per_tile_register_id = 0 : i32, resource = "register", time_step = 3 : i32}]} : !neura.data<i32, i1> !neura.data<i32, i1>
        %17 = "neura.data_mov"(%4) {dfg_id = 12 : i32, mapping_locs = [{id = 33 : i32, index_per_ii = 1 : i32, invalid_iterations = 0 : i32, resource = "link", time_step = 1 : i32}]} : (!neura.data<i1, i1>) -> !neura.data<i1, i1>
        %18 = "neura.not"(%17) {dfg_id = 15 : i32, mapping_locs = [{id = 6 : i32, index_per_ii = 0 : i32, invalid_iterations = 1 : i32, resource = "tile", time_step = 2 : i32, x = 2 : i32, y = 1 : i32}]} : (!neura.data<i1, i1>) -> !neura.data<i1, i1>
        %19 = "neura.data_mov"(%6) {dfg_id = 8 : i32, mapping_locs = [{id = 36 : i32, index_per_ii = 0 : i32, invalid_iterations = 1 : i32, resource = "link", time_step = 2 : i32}]} : (!neura.data<i32, i1>) -> !neura.data<i32, i1>
        %20 = "neura.data_mov"(%18) {dfg_id = 18 : i32, mapping_locs = [{id = 18 : i32, index_per_ii = 0 : i32, invalid_iterations = 1 : i32, resource = "link", time_step = 2 : i32}]} : (!neura.data<i1, i1>) -> !neura.data<i1, i1>
        %21 = neura.grant_predicate %19, %20 {dfg_id = 20 : i32, mapping_locs = [{id = 7 : i32, index_per_ii = 1 : i32, invalid_iterations = 1 : i32, resource = "tile", time_step = 3 : i32, x = 3 : i32, y = 1 : i32}]} : !neura.data<i32, i1>, !neura.data<i1, i1> -> !neura.data<i32, i1>
        %22 = "neura.data_mov"(%21) {dfg_id = 22 : i32, mapping_locs = [{id = 7000 : i32, index_per_ii = 1 : i32, invalid_iterations = 1 : i32, per_tile_register_id = 0 : i32, resource = "register", time_step = 3 : i32}]} : (!neura.data<i32, i1>) -> !neura.data<i32, i1>
        neura.return_value %22 : !neura.data<i32, i1> {dfg_id = 23 : i32, mapping_locs = [{id = 7 : i32, index_per_ii = 0 : i32, invalid_iterations = 2 : i32, resource = "tile", time_step = 4 : i32, x = 3 : i32, y = 1 : i32}]}
        neura.yield {dfg_id = 2 : i32}
      } : i32
      "taskflow.yield"(%1) <{operandSegmentSizes = array<i32: 0, 1>}> : (i32) -> ()
    }) : (memref<512xi16>, memref<512xi32>, memref<512xi32>) -> i32
    return %value_outputs : i32
  }
}

{-#
  external_resources: {
    neura: {
      weights_0: "weights.bin:0"
    }
  }
#-}

