// RUN: neura-opt %s --split-input-file --verify-diagnostics

func.func @never_advanced(%x: i32) {
  // expected-error @+1 {{each taskflow.iter_arg needs a taskflow.iter_next}}
  "taskflow.task"(%x) <{operandSegmentSizes = array<i32: 0, 1>, resultSegmentSizes = array<i32: 0, 0>, task_name = "t"}> ({
  ^bb0(%init: i32):
    %i = taskflow.counter attributes {lower_bound = 0 : index, step = 1 : index, upper_bound = 4 : index} : index
    %s = taskflow.iter_arg %i init %init : i32
    taskflow.yield
  }) : (i32) -> ()
  return
}

// -----

func.func @read_after_its_loop(%x: i32) {
  // expected-error @+1 {{an iter_arg is used only inside its loop}}
  "taskflow.task"(%x) <{operandSegmentSizes = array<i32: 0, 1>, resultSegmentSizes = array<i32: 0, 0>, task_name = "t"}> ({
  ^bb0(%init: i32):
    %i = taskflow.counter attributes {lower_bound = 0 : index, step = 1 : index, upper_bound = 4 : index} : index
    %s = taskflow.iter_arg %i init %init : i32
    %r = taskflow.iter_next %s becomes %s : i32
    %late = arith.addi %s, %r : i32
    taskflow.yield
  }) : (i32) -> ()
  return
}
