"""`affine.parallel`, which in xDSL has no syntax and cannot reduce."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from xdsl.dialects import affine
from xdsl.dialects.builtin import (
    AffineMapAttr,
    ArrayAttr,
    DenseIntElementsAttr,
    DenseIntOrFPElementsAttr,
    IndexType,
    IntegerAttr,
    TensorType,
    i32,
    i64,
)
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.ir.affine import AffineExpr, AffineMap
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    prop_def,
    region_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.rewriter import InsertPoint, Rewriter
from xdsl.traits import RecursiveMemoryEffect
from xdsl.utils.exceptions import VerifyException

from ..location import locate
from ..printer import MlirPrinter
from .affine_parser import Subscripts
from .affine_text import expression_texts
from .reductions import Reduction, parse_reduction, reduction_of
from .syntax import extends, parse_arrow_types, parse_body, parse_in_parens


class Bound(NamedTuple):
    """The candidates for one end of one index."""

    map: AffineMap
    operands: Sequence[SSAValue]


def _parse_bounds(
    parser: Parser, side: str, keyword: str
) -> tuple[dict[str, Attribute], list[SSAValue]]:
    """`(0, max(%i, 2))`, as one map and the sizes of its groups."""
    subscripts = Subscripts(parser)

    def group() -> list[AffineExpr]:
        is_listed = parser.parse_optional_keyword(keyword)
        return parse_in_parens(parser, subscripts.parse) if is_listed else [subscripts.parse()]

    groups = parse_in_parens(parser, group)
    map, operands = subscripts.applied([expr for group in groups for expr in group])
    sizes = DenseIntOrFPElementsAttr.from_list(
        TensorType(i32, [len(groups)]), [len(group) for group in groups]
    )
    return {f"{side}BoundsMap": map, f"{side}BoundsGroups": sizes}, operands


def _bounds(map: AffineMap, sizes: Sequence[int], operands: Sequence[SSAValue]) -> list[Bound]:
    if sum(sizes) != len(map.results) or min(sizes, default=1) < 1:
        raise VerifyException("its groups must divide the results of its maps among them")
    if len(operands) != map.num_dims + map.num_symbols:
        raise VerifyException("it needs an operand for each dim and symbol of its maps")
    return [
        Bound(AffineMap(map.num_dims, map.num_symbols, map.results[start:end]), operands)
        for start, end in pairwise(accumulate(sizes, initial=0))
    ]


@extends(affine.ParallelOp)
@irdl_op_definition
class ParallelOp(IRDLOperation):
    """Loops whose trips may run in any order. Each result combines a value from every trip."""

    name = "affine.parallel"

    map_operands = var_operand_def(IndexType)
    reductions = prop_def(ArrayAttr[IntegerAttr])
    lowerBoundsMap = prop_def(AffineMapAttr)
    lowerBoundsGroups = prop_def(DenseIntElementsAttr)
    upperBoundsMap = prop_def(AffineMapAttr)
    upperBoundsGroups = prop_def(DenseIntElementsAttr)
    steps = prop_def(ArrayAttr[IntegerAttr])
    res = var_result_def()
    body = region_def("single_block")
    traits = traits_def(RecursiveMemoryEffect())

    def kinds(self) -> list[Reduction]:
        return list(map(reduction_of, self.reductions, self.result_types))

    def loops(self) -> list[tuple[Bound, Bound, int]]:
        """The lower bound, the upper bound and the step of each index."""
        low, high = self.lowerBoundsMap.data, self.upperBoundsMap.data
        count = low.num_dims + low.num_symbols
        lowers = _bounds(low, self.lowerBoundsGroups.get_values(), self.map_operands[:count])
        uppers = _bounds(high, self.upperBoundsGroups.get_values(), self.map_operands[count:])
        steps = [step.value.data for step in self.steps]
        if not len(self.body.block.args) == len(lowers) == len(uppers) == len(steps) > 0:
            raise VerifyException("'affine.parallel' needs two bounds and a step for each index")
        return list(zip(lowers, uppers, steps, strict=True))

    def verify_(self) -> None:
        if any(step < 1 for _, _, step in self.loops()):
            raise VerifyException("its steps must be positive")
        if len(self.reductions) != len(self.results) or not all(k.arith for k in self.kinds()):
            raise VerifyException("it needs a reduction, other than 'assign', for each result")
        if set(self.body.block.arg_types) != {IndexType()}:
            raise VerifyException("its body must take indices")

    def as_nest(self, inits: Sequence[SSAValue]) -> tuple[affine.ForOp, Block]:
        """Moves the body into a new nest, which carries `inits`. Also gives its innermost block."""
        types, loops, blocks = [init.type for init in inits], list[affine.ForOp](), list[Block]()
        for lower, upper, step in self.loops():
            blocks.append(block := Block(arg_types=[IndexType(), *types]))
            operands = lower.operands, upper.operands, inits
            maps = AffineMapAttr(lower.map), AffineMapAttr(upper.map)
            loops.append(
                locate(affine.ForOp.from_region(*operands, types, *maps, Region(block), step), self)
            )
            inits = block.args[1:]
        for block, inner in zip(blocks, loops[1:], strict=False):
            block.add_ops([inner, locate(affine.YieldOp.get(*inner.results), self)])
        indices = [block.args[0] for block in blocks]
        self.operands = ()
        Rewriter.inline_block(self.body.block, InsertPoint.at_end(blocks[-1]), indices)
        loops[0].attributes |= self.attributes
        return loops[0], blocks[-1]

    @classmethod
    def parse(cls, parser: Parser) -> Operation:  # type: ignore[override]
        """With no reductions it gives a nest of `affine.for`, which every loop pass takes."""
        start = parser.pos
        names = parse_in_parens(parser, lambda: parser.parse_argument(expect_type=False))
        parser.parse_punctuation("=")
        lower, low = _parse_bounds(parser, "lower", "max")
        parser.parse_keyword("to")
        upper, high = _parse_bounds(parser, "upper", "min")
        has_steps = parser.parse_optional_keyword("step")
        steps = parse_in_parens(parser, parser.parse_integer) if has_steps else [1] * len(names)
        reduces = parser.parse_optional_keyword("reduce")
        kinds = parse_in_parens(parser, lambda: parse_reduction(parser)) if reduces else []
        op = cls.create(
            operands=[*low, *high],
            result_types=parse_arrow_types(parser),
            properties={
                **lower,
                **upper,
                "steps": ArrayAttr(IntegerAttr(step, i64) for step in steps),
                "reductions": ArrayAttr(kinds),
            },
            regions=[parse_body(parser, affine.YieldOp, [n.resolve(IndexType()) for n in names])],
            attributes=parser.parse_optional_attr_dict(),
        )
        try:
            return op if kinds or op.results else op.as_nest(())[0]
        except VerifyException as error:
            parser.raise_error(str(error), start)

    def print(self, printer: Printer) -> None:
        assert isinstance(printer, MlirPrinter)

        def text(bound: Bound, keyword: str) -> str:
            listed = expression_texts(bound.map, [*map(printer.name_of, bound.operands)])
            return f"{keyword}({listed})" if len(bound.map.results) > 1 else listed

        lowers, uppers, steps = zip(*self.loops(), strict=True)
        printer.print_string(f" ({printer.names_of(self.body.block.args)})")
        printer.print_string(f" = ({', '.join(text(bound, 'max') for bound in lowers)})")
        printer.print_string(f" to ({', '.join(text(bound, 'min') for bound in uppers)})")
        if set(steps) != {1}:
            printer.print_string(f" step ({', '.join(map(str, steps))})")
        if self.results:
            kinds = ", ".join(f'"{kind.name}"' for kind in self.kinds())
            printer.print_string(f" reduce ({kinds}) -> ({printer.texts_of(self.result_types)})")
        printer.print_string(" ")
        printer.print_region(self.body, False, False, bool(self.results))
        printer.print_op_attributes(self.attributes)
