array_config:
  columns: 4
  rows: 2
  compiled_ii: 4
  cores:
    - column: 0
      row: 0
      core_id: "0"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "EXTRACT_PREDICATE"
                  id: 37
                  time_step: 4
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "NORTH"
                      color: "RED"
                  src_types: ["i64"]
                  dst_types: ["i1"]
            - index_per_ii: 1
              operations:
                - opcode: "LOAD_INDEXED"
                  id: 26
                  time_step: 1
                  invalid_iterations: 0
                  src_operands:
                    - operand: "arg0"
                      color: "RED"
                    - operand: "EAST"
                      color: "RED"
                  dst_operands:
                    - operand: "EAST"
                      color: "RED"
                  src_types: ["ptr", "i64"]
                  dst_types: ["i32"]
                  strides: [4]
                  offset: 20
                - opcode: "DATA_MOV"
                  id: 19
                  time_step: 1
                  invalid_iterations: 0
                  src_operands:
                    - operand: "EAST"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 2
              operations:
                - opcode: "LOAD_INDEXED"
                  id: 35
                  time_step: 2
                  invalid_iterations: 0
                  src_operands:
                    - operand: "arg1"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "NORTH"
                      color: "RED"
                  src_types: ["ptr", "i64"]
                  dst_types: ["i32"]
                  strides: [4]
            - index_per_ii: 3
              operations:
                - opcode: "LOAD_INDEXED"
                  id: 36
                  time_step: 3
                  invalid_iterations: 0
                  src_operands:
                    - operand: "arg0"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "NORTH"
                      color: "RED"
                  src_types: ["ptr", "i64"]
                  dst_types: ["i32"]
                  strides: [4]
    - column: 1
      row: 0
      core_id: "1"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "COUNTER"
                  id: 0
                  time_step: 0
                  invalid_iterations: 0
                  src_operands:
                    - operand: "#0"
                      color: "RED"
                    - operand: "#512"
                      color: "RED"
                    - operand: "#8"
                      color: "RED"
                  dst_operands:
                    - operand: "WEST"
                      color: "RED"
                    - operand: "NORTH"
                      color: "RED"
                    - operand: "EAST"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  src_types: ["i64", "i64", "i64"]
                  dst_types: ["i64"]
                  loop: 0
            - index_per_ii: 1
              operations:
                - opcode: "LOAD_INDEXED"
                  id: 25
                  time_step: 1
                  invalid_iterations: 0
                  src_operands:
                    - operand: "arg1"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "$1"
                      color: "RED"
                  src_types: ["ptr", "i64"]
                  dst_types: ["i32"]
                  strides: [4]
                  offset: 20
            - index_per_ii: 2
              operations:
                - opcode: "MUL"
                  id: 57
                  time_step: 2
                  invalid_iterations: 0
                  src_operands:
                    - operand: "WEST"
                      color: "RED"
                    - operand: "$1"
                      color: "RED"
                  dst_operands:
                    - operand: "EAST"
                      color: "RED"
                  src_types: ["i32", "i32"]
                  dst_types: ["i32"]
            - index_per_ii: 3
              operations:
                - opcode: "LOAD_INDEXED"
                  id: 23
                  time_step: 3
                  invalid_iterations: 0
                  src_operands:
                    - operand: "arg1"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "EAST"
                      color: "RED"
                  src_types: ["ptr", "i64"]
                  dst_types: ["i32"]
                  strides: [4]
                  offset: 24
    - column: 2
      row: 0
      core_id: "2"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "MUL_ADD"
                  id: 69
                  time_step: 4
                  invalid_iterations: 1
                  src_operands:
                    - operand: "EAST"
                      color: "RED"
                    - operand: "WEST"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "EAST"
                      color: "RED"
                  src_types: ["i32", "i32", "i32"]
                  dst_types: ["i32"]
            - index_per_ii: 1
              operations:
                - opcode: "LOAD_INDEXED"
                  id: 28
                  time_step: 1
                  invalid_iterations: 0
                  src_operands:
                    - operand: "arg0"
                      color: "RED"
                    - operand: "WEST"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
                  src_types: ["ptr", "i64"]
                  dst_types: ["i32"]
                  strides: [4]
                  offset: 16
                - opcode: "DATA_MOV"
                  id: 9
                  time_step: 1
                  invalid_iterations: 0
                  src_operands:
                    - operand: "WEST"
                      color: "RED"
                  dst_operands:
                    - operand: "$8"
                      color: "RED"
                - opcode: "DATA_MOV"
                  id: 120000
                  time_step: 1
                  invalid_iterations: 0
                  src_operands:
                    - operand: "WEST"
                      color: "RED"
                  dst_operands:
                    - operand: "EAST"
                      color: "RED"
            - index_per_ii: 2
              operations:
                - opcode: "LOAD_INDEXED"
                  id: 27
                  time_step: 2
                  invalid_iterations: 0
                  src_operands:
                    - operand: "arg1"
                      color: "RED"
                    - operand: "$8"
                      color: "RED"
                  dst_operands:
                    - operand: "$8"
                      color: "RED"
                  src_types: ["ptr", "i64"]
                  dst_types: ["i32"]
                  strides: [4]
                  offset: 16
            - index_per_ii: 3
              operations:
                - opcode: "MUL_ADD"
                  id: 63
                  time_step: 3
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                    - operand: "$8"
                      color: "RED"
                    - operand: "WEST"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
                  src_types: ["i32", "i32", "i32"]
                  dst_types: ["i32"]
    - column: 3
      row: 0
      core_id: "3"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "LOAD_INDEXED"
                  id: 22
                  time_step: 4
                  invalid_iterations: 1
                  src_operands:
                    - operand: "arg0"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
                  src_types: ["ptr", "i64"]
                  dst_types: ["i32"]
                  strides: [4]
                  offset: 28
            - index_per_ii: 1
              operations:
                - opcode: "MUL_ADD"
                  id: 74
                  time_step: 5
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                    - operand: "$8"
                      color: "RED"
                    - operand: "WEST"
                      color: "RED"
                  dst_operands:
                    - operand: "NORTH"
                      color: "RED"
                  src_types: ["i32", "i32", "i32"]
                  dst_types: ["i32"]
            - index_per_ii: 2
              operations:
                - opcode: "LOAD_INDEXED"
                  id: 21
                  time_step: 2
                  invalid_iterations: 0
                  src_operands:
                    - operand: "arg1"
                      color: "RED"
                    - operand: "WEST"
                      color: "RED"
                  dst_operands:
                    - operand: "$8"
                      color: "RED"
                  src_types: ["ptr", "i64"]
                  dst_types: ["i32"]
                  strides: [4]
                  offset: 28
                - opcode: "DATA_MOV"
                  id: 120001
                  time_step: 2
                  invalid_iterations: 0
                  src_operands:
                    - operand: "WEST"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 3
              operations:
                - opcode: "LOAD_INDEXED"
                  id: 24
                  time_step: 3
                  invalid_iterations: 0
                  src_operands:
                    - operand: "arg0"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "WEST"
                      color: "RED"
                  src_types: ["ptr", "i64"]
                  dst_types: ["i32"]
                  strides: [4]
                  offset: 24
                - opcode: "DATA_MOV"
                  id: 120002
                  time_step: 3
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "NORTH"
                      color: "RED"
    - column: 0
      row: 1
      core_id: "4"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "MUL_ADD"
                  id: 64
                  time_step: 4
                  invalid_iterations: 1
                  src_operands:
                    - operand: "SOUTH"
                      color: "RED"
                    - operand: "$8"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "EAST"
                      color: "RED"
                  src_types: ["i32", "i32", "i32"]
                  dst_types: ["i32"]
            - index_per_ii: 1
              operations:
                - opcode: "NOT"
                  id: 59
                  time_step: 5
                  invalid_iterations: 1
                  src_operands:
                    - operand: "SOUTH"
                      color: "RED"
                  dst_operands:
                    - operand: "EAST"
                      color: "RED"
                  src_types: ["i1"]
                  dst_types: ["i1"]
            - index_per_ii: 2
              operations:
                - opcode: "LOAD_INDEXED"
                  id: 34
                  time_step: 2
                  invalid_iterations: 0
                  src_operands:
                    - operand: "arg0"
                      color: "RED"
                    - operand: "EAST"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
                  src_types: ["ptr", "i64"]
                  dst_types: ["i32"]
                  strides: [4]
                  offset: 4
            - index_per_ii: 3
              operations:
                - opcode: "MUL"
                  id: 58
                  time_step: 3
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                    - operand: "EAST"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
                  src_types: ["i32", "i32"]
                  dst_types: ["i32"]
                - opcode: "DATA_MOV"
                  id: 54
                  time_step: 3
                  invalid_iterations: 0
                  src_operands:
                    - operand: "SOUTH"
                      color: "RED"
                  dst_operands:
                    - operand: "$8"
                      color: "RED"
    - column: 1
      row: 1
      core_id: "5"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "LOAD_INDEXED"
                  id: 32
                  time_step: 4
                  invalid_iterations: 1
                  src_operands:
                    - operand: "arg0"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "$8"
                      color: "RED"
                  src_types: ["ptr", "i64"]
                  dst_types: ["i32"]
                  strides: [4]
                  offset: 8
            - index_per_ii: 1
              operations:
                - opcode: "MUL_ADD"
                  id: 70
                  time_step: 5
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$8"
                      color: "RED"
                    - operand: "$1"
                      color: "RED"
                    - operand: "WEST"
                      color: "RED"
                  dst_operands:
                    - operand: "EAST"
                      color: "RED"
                  src_types: ["i32", "i32", "i32"]
                  dst_types: ["i32"]
                - opcode: "DATA_MOV"
                  id: 15
                  time_step: 1
                  invalid_iterations: 0
                  src_operands:
                    - operand: "SOUTH"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
                - opcode: "DATA_MOV"
                  id: 160000
                  time_step: 1
                  invalid_iterations: 0
                  src_operands:
                    - operand: "SOUTH"
                      color: "RED"
                  dst_operands:
                    - operand: "WEST"
                      color: "RED"
            - index_per_ii: 2
              operations:
                - opcode: "LOAD_INDEXED"
                  id: 33
                  time_step: 2
                  invalid_iterations: 0
                  src_operands:
                    - operand: "arg1"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "WEST"
                      color: "RED"
                  src_types: ["ptr", "i64"]
                  dst_types: ["i32"]
                  strides: [4]
                  offset: 4
                - opcode: "DATA_MOV"
                  id: 620000
                  time_step: 6
                  invalid_iterations: 1
                  src_operands:
                    - operand: "WEST"
                      color: "RED"
                  dst_operands:
                    - operand: "EAST"
                      color: "RED"
            - index_per_ii: 3
              operations:
                - opcode: "LOAD_INDEXED"
                  id: 31
                  time_step: 3
                  invalid_iterations: 0
                  src_operands:
                    - operand: "arg1"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "$1"
                      color: "RED"
                  src_types: ["ptr", "i64"]
                  dst_types: ["i32"]
                  strides: [4]
                  offset: 8
    - column: 2
      row: 1
      core_id: "6"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "RETURN_VALUE"
                  id: 71
                  time_step: 8
                  invalid_iterations: 2
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                  src_types: ["i32"]
            - index_per_ii: 1
              operations:
                - opcode: "LOAD_INDEXED"
                  id: 30
                  time_step: 5
                  invalid_iterations: 1
                  src_operands:
                    - operand: "arg0"
                      color: "RED"
                    - operand: "EAST"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
                  src_types: ["ptr", "i64"]
                  dst_types: ["i32"]
                  strides: [4]
                  offset: 12
            - index_per_ii: 2
              operations:
                - opcode: "MUL_ADD"
                  id: 75
                  time_step: 6
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                    - operand: "EAST"
                      color: "RED"
                    - operand: "WEST"
                      color: "RED"
                  dst_operands:
                    - operand: "EAST"
                      color: "RED"
                  src_types: ["i32", "i32", "i32"]
                  dst_types: ["i32"]
            - index_per_ii: 3
              operations:
                - opcode: "GRANT_PREDICATE"
                  id: 65
                  time_step: 7
                  invalid_iterations: 1
                  src_operands:
                    - operand: "EAST"
                      color: "RED"
                    - operand: "WEST"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
                  src_types: ["i32", "i1"]
                  dst_types: ["i32"]
    - column: 3
      row: 1
      core_id: "7"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "ADD"
                  id: 80
                  time_step: 8
                  invalid_iterations: 2
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                    - operand: "$8"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
                  src_types: ["i32", "i32"]
                  dst_types: ["i32"]
                - opcode: "DATA_MOV"
                  id: 11
                  time_step: 4
                  invalid_iterations: 1
                  src_operands:
                    - operand: "SOUTH"
                      color: "RED"
                  dst_operands:
                    - operand: "$8"
                      color: "RED"
                - opcode: "DATA_MOV"
                  id: 120003
                  time_step: 4
                  invalid_iterations: 1
                  src_operands:
                    - operand: "SOUTH"
                      color: "RED"
                  dst_operands:
                    - operand: "WEST"
                      color: "RED"
            - index_per_ii: 1
              operations:
                - opcode: "LOAD_INDEXED"
                  id: 29
                  time_step: 5
                  invalid_iterations: 1
                  src_operands:
                    - operand: "arg1"
                      color: "RED"
                    - operand: "$8"
                      color: "RED"
                  dst_operands:
                    - operand: "WEST"
                      color: "RED"
                  src_types: ["ptr", "i64"]
                  dst_types: ["i32"]
                  strides: [4]
                  offset: 12
            - index_per_ii: 2
              operations:
                - opcode: "PHI_START"
                  id: 20
                  time_step: 6
                  invalid_iterations: 1
                  src_operands:
                    - operand: "arg2"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
                    - operand: "WEST"
                      color: "RED"
                  src_types: ["i32", "i32"]
                  dst_types: ["i32"]
                - opcode: "DATA_MOV"
                  id: 76
                  time_step: 6
                  invalid_iterations: 1
                  src_operands:
                    - operand: "SOUTH"
                      color: "RED"
                  dst_operands:
                    - operand: "$8"
                      color: "RED"
            - index_per_ii: 3
              operations:
                - opcode: "ADD"
                  id: 78
                  time_step: 7
                  invalid_iterations: 1
                  src_operands:
                    - operand: "WEST"
                      color: "RED"
                    - operand: "$8"
                      color: "RED"
                  dst_operands:
                    - operand: "$8"
                      color: "RED"
                  src_types: ["i32", "i32"]
                  dst_types: ["i32"]
