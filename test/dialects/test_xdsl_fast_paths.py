"""The replaced primitives behave as those of an xDSL that has never met this package."""

import subprocess
import sys

EXERCISE = '''
from xdsl.context import Context
from xdsl.dialects import arith, builtin, cf, func, scf
from xdsl.ir import Operation
from xdsl.parser import Parser

ctx = Context()
for dialect in arith.Arith, builtin.Builtin, cf.Cf, func.Func, scf.Scf:
    ctx.load_dialect(dialect)
module = Parser(ctx, """
func.func @f(%n: index, %flag: i1) -> index {
  cf.br ^define
^use(%arg_1_2: index):
  %early = arith.addi %late, %arg_1_2 : index
  func.return %early : index
^define:
  %late = scf.for %i = %n to %n step %n iter_args(%sum = %n) -> (index) {
    %picked = scf.if %flag -> (index) { scf.yield %i : index } else { scf.yield %sum : index }
    %unused = arith.muli %picked, %i : index
    scf.yield %picked : index
  }
  cf.cond_br %flag, ^use(%late : index), ^use(%n : index)
}""").parse_module()

for names in True, False:
    values, blocks = {}, {}
    copy = module.clone(values, blocks, clone_name_hints=names)
    copy.verify()
    number = {op: k for k, op in enumerate(copy.walk())}
    print(copy, len(values), len(blocks), number.keys().isdisjoint(module.walk()))
    print([[(number[use.operation], use.index) for use in new.uses] for new in values.values()])
for reverse in False, True:
    for inner in False, True:
        print([number[op] for op in copy.walk(reverse=reverse, region_first=inner)])
for op in number:
    print(number.get(op.parent_op()), [op.is_ancestor(other) for other in number])
    print(op.results[:1].types, [value.type for value in op.operands[-2:]])
    print(isinstance(op, Operation), isinstance(op, scf.ForOp), op == copy, op != op)
    if isinstance(op, scf.ForOp):
        print(op.iter_args.types, op.lb.name_hint, len(op.clone(clone_operands=False).operands))
for op in copy.walk():
    if isinstance(op, arith.MuliOp):
        op.parent.erase_op(op)
    elif isinstance(op, arith.AddiOp):
        op.operands = op.operands[::-1]
    print(op.name)
print(copy, [new.uses.get_length() for new in values.values()])
'''


def _output(first_line):
    command = [sys.executable, "-c", first_line + EXERCISE]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_cloning_walking_and_editing_give_what_xdsl_gives():
    assert _output("import neura.dialects") == _output("")
