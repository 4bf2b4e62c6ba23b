array_config:
  columns: 4
  rows: 4
  compiled_ii: 2
  cores:
    - column: 1
      row: 0
      core_id: "1"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "ADD"
                  id: 29
                  time_step: 4
                  invalid_iterations: 2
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
            - index_per_ii: 1
              operations:
                - opcode: "PHI_START"
                  id: 8
                  time_step: 3
                  invalid_iterations: 1
                  src_operands:
                    - operand: "arg2"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
                    - operand: "NORTH"
                      color: "RED"
                  src_types: ["i32", "i32"]
                  dst_types: ["i32"]
    - column: 2
      row: 0
      core_id: "2"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "LOAD_INDEXED"
                  id: 11
                  time_step: 2
                  invalid_iterations: 1
                  src_operands:
                    - operand: "arg1"
                      color: "RED"
                    - operand: "NORTHEAST"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
                  src_types: ["ptr", "i64"]
                  dst_types: ["i32"]
                  strides: [4]
            - index_per_ii: 1
              operations:
                - opcode: "MUL_ADD"
                  id: 25
                  time_step: 3
                  invalid_iterations: 1
                  src_operands:
                    - operand: "EAST"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                    - operand: "NORTH"
                      color: "RED"
                  dst_operands:
                    - operand: "WEST"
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
                  id: 12
                  time_step: 2
                  invalid_iterations: 1
                  src_operands:
                    - operand: "arg0"
                      color: "RED"
                    - operand: "NORTH"
                      color: "RED"
                  dst_operands:
                    - operand: "WEST"
                      color: "RED"
                  src_types: ["ptr", "i64"]
                  dst_types: ["i32"]
                  strides: [4]
    - column: 0
      row: 1
      core_id: "4"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 1
              operations:
                - opcode: "RETURN_VALUE"
                  id: 30
                  time_step: 5
                  invalid_iterations: 2
                  src_operands:
                    - operand: "EAST"
                      color: "RED"
                  src_types: ["i32"]
    - column: 1
      row: 1
      core_id: "5"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "GRANT_PREDICATE"
                  id: 26
                  time_step: 4
                  invalid_iterations: 2
                  src_operands:
                    - operand: "SOUTH"
                      color: "RED"
                    - operand: "NORTHEAST"
                      color: "RED"
                  dst_operands:
                    - operand: "WEST"
                      color: "RED"
                  src_types: ["i32", "i1"]
                  dst_types: ["i32"]
    - column: 2
      row: 1
      core_id: "6"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "MUL"
                  id: 21
                  time_step: 2
                  invalid_iterations: 1
                  src_operands:
                    - operand: "EAST"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "SOUTH"
                      color: "RED"
                  src_types: ["i32", "i32"]
                  dst_types: ["i32"]
            - index_per_ii: 1
              operations:
                - opcode: "LOAD_INDEXED"
                  id: 9
                  time_step: 1
                  invalid_iterations: 0
                  src_operands:
                    - operand: "arg1"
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
    - column: 3
      row: 1
      core_id: "7"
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
                    - operand: "#2"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
                    - operand: "WEST"
                      color: "RED"
                  src_types: ["i64", "i64", "i64"]
                  dst_types: ["i64"]
                  loop: 0
            - index_per_ii: 1
              operations:
                - opcode: "LOAD_INDEXED"
                  id: 10
                  time_step: 1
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
                  offset: 4
                - opcode: "DATA_MOV"
                  id: 50000
                  time_step: 1
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "SOUTHWEST"
                      color: "RED"
                - opcode: "DATA_MOV"
                  id: 60000
                  time_step: 1
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "SOUTH"
                      color: "RED"
                - opcode: "DATA_MOV"
                  id: 70000
                  time_step: 1
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "NORTHWEST"
                      color: "RED"
    - column: 2
      row: 2
      core_id: "10"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "EXTRACT_PREDICATE"
                  id: 13
                  time_step: 2
                  invalid_iterations: 1
                  src_operands:
                    - operand: "SOUTHEAST"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
                  src_types: ["i64"]
                  dst_types: ["i1"]
            - index_per_ii: 1
              operations:
                - opcode: "NOT"
                  id: 22
                  time_step: 3
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "SOUTHWEST"
                      color: "RED"
                  src_types: ["i1"]
                  dst_types: ["i1"]
