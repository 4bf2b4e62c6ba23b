array_config:
  columns: 4
  rows: 4
  compiled_ii: 2
  cores:
    - column: 2
      row: 1
      core_id: "6"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "NOT"
                  id: 15
                  time_step: 2
                  invalid_iterations: 1
                  src_operands:
                    - operand: "NORTH"
                      color: "RED"
                  dst_operands:
                    - operand: "EAST"
                      color: "RED"
                  src_types: ["i1"]
                  dst_types: ["i1"]
    - column: 3
      row: 1
      core_id: "7"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "RETURN_VALUE"
                  id: 23
                  time_step: 4
                  invalid_iterations: 2
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                  src_types: ["i32"]
            - index_per_ii: 1
              operations:
                - opcode: "GRANT_PREDICATE"
                  id: 20
                  time_step: 3
                  invalid_iterations: 1
                  src_operands:
                    - operand: "NORTH"
                      color: "RED"
                    - operand: "WEST"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
                  src_types: ["i32", "i1"]
                  dst_types: ["i32"]
    - column: 2
      row: 2
      core_id: "10"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "LOAD_INDEXED"
                  id: 14
                  time_step: 2
                  invalid_iterations: 1
                  src_operands:
                    - operand: "arg1"
                      color: "RED"
                    - operand: "NORTH"
                      color: "RED"
                  dst_operands:
                    - operand: "EAST"
                      color: "RED"
                  src_types: ["ptr", "i16"]
                  dst_types: ["i32"]
                  strides: [4]
            - index_per_ii: 1
              operations:
                - opcode: "EXTRACT_PREDICATE"
                  id: 7
                  time_step: 1
                  invalid_iterations: 0
                  src_operands:
                    - operand: "NORTH"
                      color: "RED"
                  dst_operands:
                    - operand: "SOUTH"
                      color: "RED"
                  src_types: ["i64"]
                  dst_types: ["i1"]
    - column: 3
      row: 2
      core_id: "11"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "PHI_START"
                  id: 5
                  time_step: 2
                  invalid_iterations: 1
                  src_operands:
                    - operand: "arg3"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
                    - operand: "SOUTH"
                      color: "RED"
                  src_types: ["i32", "i32"]
                  dst_types: ["i32"]
            - index_per_ii: 1
              operations:
                - opcode: "MUL_ADD"
                  id: 19
                  time_step: 3
                  invalid_iterations: 1
                  src_operands:
                    - operand: "WEST"
                      color: "RED"
                    - operand: "NORTH"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
                  src_types: ["i32", "i32", "i32"]
                  dst_types: ["i32"]
    - column: 2
      row: 3
      core_id: "14"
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
                    - operand: "#1"
                      color: "RED"
                  dst_operands:
                    - operand: "SOUTH"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  src_types: ["i64", "i64", "i64"]
                  dst_types: ["i64"]
                  loop: 0
            - index_per_ii: 1
              operations:
                - opcode: "LOAD_INDEXED"
                  id: 6
                  time_step: 1
                  invalid_iterations: 0
                  src_operands:
                    - operand: "arg0"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "SOUTH"
                      color: "RED"
                    - operand: "EAST"
                      color: "RED"
                  src_types: ["ptr", "i64"]
                  dst_types: ["i16"]
                  strides: [2]
    - column: 3
      row: 3
      core_id: "15"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "LOAD_INDEXED"
                  id: 13
                  time_step: 2
                  invalid_iterations: 1
                  src_operands:
                    - operand: "arg2"
                      color: "RED"
                    - operand: "WEST"
                      color: "RED"
                  dst_operands:
                    - operand: "SOUTH"
                      color: "RED"
                  src_types: ["ptr", "i16"]
                  dst_types: ["i32"]
                  strides: [4]
