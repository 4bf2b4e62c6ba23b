module {
  func.func @kernel(%arg0: memref<512xi32>, %arg1: memref<512xi32>) -> i32 attributes {taskflow.estimated_cycles = 274 : i64} {
    %value_outputs = "taskflow.task"(%arg0, %arg1) <{operandSegmentSizes = array<i32: 2, 0>, resultSegmentSizes = array<i32: 0, 1>, task_name = "Task_0"}> ({
    ^bb0(%arg2: memref<512xi32>, %arg3: memref<512xi32>):
      %c0_i32 = arith.constant 0 : i32
      %0 = neura.launch @Task_0(%arg2, %arg3, %c0_i32) : (memref<512xi32>, memref<512xi32>, i32) -> i32
      "taskflow.yield"(%0) <{operandSegmentSizes = array<i32: 0, 1>}> : (i32) -> ()
    }) {cgra_count = 2 : i32, cgra_shape = "1x2", compiled_ii = 4 : i32, estimated_end = 273 : i64, estimated_start = 1 : i64, steps = 9 : i32, task_allocation_info = {cgra_positions = [{col = 0 : i32, row = 0 : i32}, {col = 1 : i32, row = 0 : i32}], read_sram_locations = [{col = 0 : i32, row = 0 : i32}, {col = 0 : i32, row = 0 : i32}], write_sram_locations = []}, trip_count = 64 : i32} : (memref<512xi32>, memref<512xi32>) -> i32
    return %value_outputs : i32
  }
}
