# Neura's default energy table, in picojoules. To replace it, copy it and pass --energy-table.
#
# [H] M. Horowitz, "Computing's energy problem", ISSCC 2014: 45 nm, 0.9 V, 32-bit operands.
# [A] Y. S. Shao and others, "Aladdin", ISCA 2014: 40 nm, as tabulated for Accelergy.
# A line with neither mark is an assumption.
source: an estimate for 45 nm, from Horowitz (ISSCC 2014) and Aladdin (ISCA 2014)

# One true firing of an op costs the sum over the units that it needs.
units:
  add: 0.1                # [H]
  mul: 3.1                # [H]
  div: 3.2                # 32 subtractions
  fadd: 0.9               # [H]
  fmul: 3.7               # [H]
  fdiv: 3.5               # 26 subtractions, and the shifting and rounding of an fadd
  fadd_fadd: 1.8          # its two ops
  fmul_fadd: 4.6          # its two ops
  logic: 0.02             # [A]
  shift: 0.42             # [A]
  cmp: 0.03               # [A]
  counter: 0.25           # [A]
  loop_control: 0.25      # as a counter
  type_conv: 0.02         # as logic; see `opcodes` for floats
  mem: 0.02               # as logic: the bank's access is counted below
  mem_indexed: 0.2        # two additions for the address
  vfmul: 14.8             # four lanes of fmul
  sel: 0.02               # these pass a word on, and count as logic
  phi: 0.02
  grant: 0.02
  constant: 0.02
  return: 0.02
  alloca: 0.02
  extract_predicate: 0.02

# These win over `units`. A key is an opcode, or an op's name for all its kinds.
opcodes:
  FNEG: 0.02
  FABS: 0.02
  PART: 0.02
  CAST_SITOFP: 0.9        # conversions shift and round, as an fadd does
  CAST_UITOFP: 0.9
  CAST_FPTOSI: 0.9
  CAST_FPTOUI: 0.9
  CAST_FPTRUNC: 0.9

# Any other op, such as a special function or a plugin's: five steps of a polynomial.
other_op: 23

# For each bit of the word that moves. The widths are the array's.
per_bit:
  link: 0.018             # the link's register, and as much again for its wire and crossbar
  register_read: 0.009    # [A]
  register_write: 0.009   # [A]
  bank: 0.156             # [H], 10 pJ for 64 bits of an 8 KiB memory
  control_memory: 0.009   # as a register, which is what it is built of
