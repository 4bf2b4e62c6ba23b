module {
  func.func @kernel(%arg0: memref<512xi32> {neura.bank_offset = 0 : i64}, %arg1: memref<512xi32> {neura.bank_offset = 0 : i64}) -> i32 attributes {neura.entry} {
    %value_outputs = "taskflow.task"(%arg0, %arg1) <{operandSegmentSizes = array<i32: 2, 0>, resultSegmentSizes = array<i32: 0, 1>, task_name = "Task_0"}> ({
    ^bb0(%arg2: memref<512xi32>, %arg3: memref<512xi32>):
      %c0_i32 = arith.constant 0 : i32
      %0 = neura.launch @Task_0(%arg2, %arg3, %c0_i32) : (memref<512xi32>, memref<512xi32>, i32) -> i32
      "taskflow.yield"(%0) <{operandSegmentSizes = array<i32: 0, 1>}> : (i32) -> ()
    }) : (memref<512xi32>, memref<512xi32>) -> i32
    return %value_outputs : i32
  }
}
