// RUN: neura-opt %s --fuse-loop-control | FileCheck %s --check-prefix=CONTROL
// RUN: neura-opt %s --transform-to-steer-control | FileCheck %s --check-prefix=STEER
// RUN: neura-opt %s --remove-predicated-type | FileCheck %s --check-prefix=PLAIN

!int = !neura.data<i64, i1>
!bit = !neura.data<i1, i1>

func.func @sum_below_ten() -> i64 attributes {accelerator = "neura", dataflow_mode = "predicate"} {
  %zero = "neura.grant_once"() <{constant_value = 0 : i64}> : () -> !int
  %s_back = neura.reserve : !int
  %s = neura.phi_start %zero, %s_back : !int, !int -> !int
  %i_back = neura.reserve : !int
  %i = neura.phi_start %zero, %i_back : !int, !int -> !int
  %more = "neura.icmp"(%i) <{cmpType = "slt"}> {rhs_value = 10 : i64} : (!int) -> !bit
  %done = "neura.not"(%more) : (!bit) -> !bit
  %result = neura.grant_predicate %s, %done : !int, !bit -> !int
  neura.return_value %result : !int
  %i_in = neura.grant_predicate %i, %more : !int, !bit -> !int
  %s_in = neura.grant_predicate %s, %more : !int, !bit -> !int
  %s_next = "neura.add"(%s_in, %i_in) : (!int, !int) -> !int
  %i_next = "neura.add"(%i_in) {rhs_value = 1 : i64} : (!int) -> !int
  neura.ctrl_mov %s_next -> %s_back : !int !int
  neura.ctrl_mov %i_next -> %i_back : !int !int
  neura.yield
}

// CONTROL:      %[[S:.*]] = neura.phi_start
// CONTROL-NEXT: %nextindex, %valid = "neura.loop_control"() <{end = 10 : i64, iterationType = "increment", start = 0 : i64, step = 1 : i64}>
// CONTROL-NEXT: %[[DONE:.*]] = "neura.not"(%valid)
// CONTROL-NEXT: neura.grant_predicate %[[S]], %[[DONE]]
// CONTROL-NEXT: neura.return_value
// CONTROL-NEXT: %[[NEXT:.*]] = "neura.add"(%[[S]], %nextindex)
// CONTROL-NEXT: neura.ctrl_mov %[[NEXT]]
// CONTROL-NEXT: neura.yield

// STEER:      dataflow_mode = "steering"
// STEER:      %[[S:.*]] = neura.carry
// STEER:      %[[I:.*]] = neura.carry
// STEER-NEXT: %[[MORE:.*]] = "neura.icmp"(%[[I]])
// STEER-NEXT: neura.false_steer %[[S]], %[[MORE]]
// STEER-NEXT: neura.return_value
// STEER-NEXT: "neura.add"(%[[S]], %[[I]])
// STEER:      neura.ctrl_mov %[[MORE]]

// PLAIN:     neura.reserve : i64
// PLAIN-NOT: !neura.data
