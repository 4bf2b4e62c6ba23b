"""--mark-alias-classes"""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, i64
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.utils.disjoint_set import DisjointSet

from ...analysis.access import Access, data_accesses_in
from ...analysis.alias_classes import ALIAS_CLASS
from ...analysis.dependence import Dependences, inside
from ...analysis.linear import Monomial, Product
from ...analysis.loops import outermost_loops
from ...dialects.neura.syntax import dense_array


def _has_unknown_stride(access: Access, dependences: Dependences) -> bool:
    footprint = dependences.footprint(access)
    if footprint.address is None:
        return bool(footprint.subscripts)
    return any(isinstance(atom, Monomial | Product) for atom in footprint.address.terms)


def _mark(nest: Operation, number: int) -> None:
    dependences, accesses = Dependences(), data_accesses_in(nest)
    stores = [a for a in accesses if a.writes and _has_unknown_stride(a, dependences)]
    if len(stores) < 2:
        return
    accesses = [access for access in accesses if any(map(access.may_alias, stores))]
    classes = DisjointSet(list(dict.fromkeys(access.op for access in accesses)))
    for a, b in dependences.pairs(accesses, inside(nest)):
        if not classes.connected(a.op, b.op) and dependences.can_meet(a, b, [nest]):
            classes.union(a.op, b.op)
    numbers: dict[Operation, int] = {}
    for op in (access.op for access in accesses):
        own = numbers.setdefault(classes.find(op), len(numbers))
        op.attributes[ALIAS_CLASS] = dense_array(i64, (number, own))


@dataclass(frozen=True)
class MarkAliasClasses(ModulePass):
    """Notes which accesses of a nest never meet, where rows have a length that only a run can tell.

    Lowering multiplies the subscripts out, after which the memory order would chain all the stores
    of a jammed loop. Accesses of different classes need no order.

        for %i step 2 { for %j { %c[%i, %j] = ..; %c[%i + 1, %j] = .. } }
          ->  %c[%i, %j] = .. {neura.alias_class = [0, 0]}; %c[%i + 1, %j] = .. {.. = [0, 1]}
    """

    name = "mark-alias-classes"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for each in op.walk():
            each.attributes.pop(ALIAS_CLASS, None)
        for number, nest in enumerate(outermost_loops(op)):
            if nest.name == "affine.for":
                _mark(nest, number)
