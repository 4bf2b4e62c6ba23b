array_config:
  columns: 2
  rows: 2
  compiled_ii: 3
  cores:
    - column: 0
      row: 0
      core_id: "0"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "GRANT_PREDICATE"
                  id: 19
                  time_step: 3
                  invalid_iterations: 1
                  src_operands:
                    - operand: "EAST"
                      color: "RED"
                    - operand: "NORTH"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
                  src_types: ["i32", "i1"]
                  dst_types: ["i32"]
            - index_per_ii: 1
              operations:
                - opcode: "RETURN_VALUE"
                  id: 21
                  time_step: 4
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                  src_types: ["i32"]
    - column: 1
      row: 0
      core_id: "1"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 0
              operations:
                - opcode: "MUL_ADD"
                  id: 15
                  time_step: 3
                  invalid_iterations: 1
                  src_operands:
                    - operand: "$8"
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
            - index_per_ii: 1
              operations:
                - opcode: "PHI_START"
                  id: 6
                  time_step: 1
                  invalid_iterations: 0
                  src_operands:
                    - operand: "#0"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
                  src_types: ["i32", "i32"]
                  dst_types: ["i32"]
            - index_per_ii: 2
              operations:
                - opcode: "DATA_MOV"
                  id: 13
                  time_step: 2
                  invalid_iterations: 0
                  src_operands:
                    - operand: "NORTH"
                      color: "RED"
                  dst_operands:
                    - operand: "$8"
                      color: "RED"
                - opcode: "DATA_MOV"
                  id: 100000
                  time_step: 2
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "WEST"
                      color: "RED"
    - column: 0
      row: 1
      core_id: "2"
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
                    - operand: "$0"
                      color: "RED"
                    - operand: "EAST"
                      color: "RED"
                  src_types: ["i32", "i32", "i32"]
                  dst_types: ["i32"]
                  loop: 0
            - index_per_ii: 1
              operations:
                - opcode: "EXTRACT_PREDICATE"
                  id: 9
                  time_step: 1
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
                  src_types: ["i32"]
                  dst_types: ["i1"]
            - index_per_ii: 2
              operations:
                - opcode: "NOT"
                  id: 16
                  time_step: 2
                  invalid_iterations: 0
                  src_operands:
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "SOUTH"
                      color: "RED"
                  src_types: ["i1"]
                  dst_types: ["i1"]
    - column: 1
      row: 1
      core_id: "3"
      entries:
        - entry_id: "entry0"
          instructions:
            - index_per_ii: 1
              operations:
                - opcode: "LOAD_INDEXED"
                  id: 8
                  time_step: 1
                  invalid_iterations: 0
                  src_operands:
                    - operand: "arg0"
                      color: "RED"
                    - operand: "WEST"
                      color: "RED"
                  dst_operands:
                    - operand: "SOUTH"
                      color: "RED"
                  src_types: ["ptr", "i32"]
                  dst_types: ["i32"]
                  strides: [4]
                - opcode: "DATA_MOV"
                  id: 3
                  time_step: 1
                  invalid_iterations: 0
                  src_operands:
                    - operand: "WEST"
                      color: "RED"
                  dst_operands:
                    - operand: "$0"
                      color: "RED"
            - index_per_ii: 2
              operations:
                - opcode: "LOAD_INDEXED"
                  id: 7
                  time_step: 2
                  invalid_iterations: 0
                  src_operands:
                    - operand: "arg1"
                      color: "RED"
                    - operand: "$0"
                      color: "RED"
                  dst_operands:
                    - operand: "SOUTH"
                      color: "RED"
                  src_types: ["ptr", "i32"]
                  dst_types: ["i32"]
                  strides: [4]
