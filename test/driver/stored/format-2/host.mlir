module {
  memref.global "private" constant @order : memref<512xi16> = dense_resource<weights_0>
  func.func @kernel(%arg0: memref<512xi32>, %arg1: memref<512xi32>) -> i32 attributes {neura.entry, neura.written_globals = []} {
    %0 = memref.get_global @order : memref<512xi16>
    %value_outputs = "taskflow.task"(%0, %arg0, %arg1) <{operandSegmentSizes = array<i32: 3, 0>, resultSegmentSizes = array<i32: 0, 1>, task_name = "Task_0"}> ({
    ^bb0(%arg2: memref<512xi16>, %arg3: memref<512xi32>, %arg4: memref<512xi32>):
      %c0_i32 = arith.constant 0 : i32
      %1 = neura.launch @Task_0(%arg2, %arg3, %arg4, %c0_i32) : (memref<512xi16>, memref<512xi32>, memref<512xi32>, i32) -> i32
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
