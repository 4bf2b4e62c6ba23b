"""The one op of the ub dialect that MLIR's passes leave behind."""

from xdsl.dialects import ub
from xdsl.ir import Dialect

UB = Dialect("ub", [ub.PoisonOp], [ub.PoisonAttr])
