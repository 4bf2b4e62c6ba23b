"""Refuses what a function in the llvm dialect says that Neura would otherwise pass over.

Each list here names what is either implemented or known to change no result of a run on one
thread. Whatever is in no list is an error, so a word from a later LLVM is never guessed at.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from xdsl.dialects.builtin import (
    ArrayAttr,
    DenseArrayBase,
    DictionaryAttr,
    IntegerAttr,
    ModuleOp,
    StringAttr,
    VectorType,
)
from xdsl.dialects.llvm import LLVMArrayType, LLVMPointerType, LLVMStructType
from xdsl.ir import Attribute, Data, Operation

from ..location import error_at
from .base import LLVMOp
from .data_layout import (
    Alignments,
    ForeignLayout,
    check_triple,
    read_layout_spec,
    read_layout_string,
)
from .flags import FLAG_PROPERTIES
from .functions import CallOp, FuncOp
from .globals import AddressOfOp, GlobalOp
from .layout import is_laid_out_alike, member_of
from .memory import AccessOp
from .types import PTR


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


PARAMETER_ATTRIBUTES = _words("""align alignstack allocalign allocptr byref byval captures
dead_on_return dead_on_unwind dereferenceable dereferenceable_or_null elementtype immarg
initializes inreg nest noalias nocapture noext nofpclass nofree nonnull noundef range readnone
readonly returned signext sret swiftasync swiftself writable writeonly zeroext""")
"""Promises, and how registers are used in a call. `byval` and `noalias` are implemented."""

_FUNCTION_ATTRIBUTES = _words("""align alignstack allockind allocsize alwaysinline argmemonly
builtin cold convergent disable_sanitizer_instrumentation fn_ret_thunk_extern hot
inaccessiblemem_or_argmemonly inaccessiblememonly inlinehint jumptable memory minsize mustprogress
nobuiltin nocallback nocf_check nocreateundeforpoison nodivergencesource noduplicate nofree
noimplicitfloat noinline nomerge nonlazybind nooutline noprofile norecurse noredzone noreturn
nosanitize_bounds nosanitize_coverage nosync nounwind null_pointer_is_valid optdebug optforfuzzing
optnone optsize readnone readonly safestack shadowcallstack skipprofile speculatable
speculative_load_hardening ssp sspreq sspstrong strictfp uwtable vscale_range willreturn writeonly
alloc-family alloc-variant-zeroed approx-func-fp-math branch-protection-pauth-lr
branch-target-enforcement correctly-rounded-divide-sqrt-fp-math darwin-stkchk-strong-link
disable-tail-calls fp-contract frame-pointer guarded-control-stack less-precise-fpmad
min-legal-vector-width modular-format no-builtins no-infs-fp-math no-jump-tables no-nans-fp-math
no-signed-zeros-fp-math no-stack-arg-probe no-trapping-math prefer-vector-width probe-stack
reciprocal-estimates sign-return-address sign-return-address-key stack-probe-size
stack-protector-buffer-size stackrealign target-abi target-cpu target-features tune-cpu
uniform-work-group-size unsafe-fp-math use-soft-float warn-stack-size zero-call-used-regs""")
_FUNCTION_ATTRIBUTE_FAMILIES = ("no-builtin-", "patchable-function", "ptrauth-", "sanitize_")

CALLING_CONVENTIONS = _words("""ccc fastcc coldcc tailcc preserve_mostcc preserve_allcc
preserve_nonecc x86_64_sysvcc win64cc x86_regcallcc x86_vectorcallcc aarch64_vector_pcs spir_func
swiftcc cxx_fast_tlscc""")

_ENTRIES = _words("""access_groups accelerator alias_scopes alignment arg_attrs branch_weights
case_operand_segments dataflow_mode dbg_expr dereferenceable fastmathFlags inline_hint invariant
invariantGroup latency locationExpr loop_annotation mapping_info no_inline always_inline
noWrapFlags noalias_scopes nontemporal op_bundle_tags operandSegmentSizes overflowFlags res_attrs
tbaa uwtable_kind function_entry_count rw hint cache llvm.emit_c_interface""") | {
    *FLAG_PROPERTIES.values()
}
"""What an op's dictionary may hold, besides the properties that its class declares."""

_STARTUP_SECTION = re.compile(r"\.(init_array|preinit_array|ctors|init\b|CRT\$)|.*__mod_init_func")


def function_attributes_fault(attributes: Mapping[str, str]) -> str | None:
    """Why a function or a call with these attributes, named as in LLVM IR, cannot be run."""
    for name, value in attributes.items():
        if name in ("denormal-fp-math", "denormal-fp-math-f32", "denormal_fpenv"):
            # Fast math leaves results open anyway. `dynamic` is the run's mode, which is IEEE's.
            is_ieee = set(re.findall(r"[a-z-]+", value)) <= {"ieee", "dynamic", "float"}
            if not is_ieee and attributes.get("unsafe-fp-math") != "true":
                return f"'{name}' asks to flush subnormal numbers, which is not supported"
        elif name not in _FUNCTION_ATTRIBUTES and not name.startswith(_FUNCTION_ATTRIBUTE_FAMILIES):
            return f"the attribute '{name}' is not supported"
    return None


def section_fault(section: str) -> str | None:
    """A linker runs what some sections point to. Any other only says where a symbol lies."""
    is_run = _STARTUP_SECTION.match(section)
    return f"start-up code in the section '{section}' is not supported" if is_run else None


def refuse_unknown(unit: Operation) -> None:
    """Checks the llvm ops of a function or a kernel, the globals that they name, and the module."""
    pending: list[Operation] = [op for op in unit.walk(reverse=True) if isinstance(op, LLVMOp)]
    module = unit.get_toplevel_object()
    if not pending or not isinstance(module, ModuleOp):
        return
    alignments = _check_module(module)
    variables = {op.symbol: op for op in module.ops if isinstance(op, GlobalOp)}
    checked = set[Attribute]()
    while pending:
        op = pending.pop()
        if isinstance(op, AddressOfOp) and op.symbol in variables:
            pending += variables.pop(op.symbol).walk()
        if isinstance(op, LLVMOp) and (fault := next(filter(None, _faults(op)), None)):
            raise error_at(op, fault)
        for type, is_in_memory in _types_of(op):
            if type not in checked and (fault := _type_fault(type, is_in_memory, alignments)):
                raise error_at(op, fault)
            checked.update([type] * is_in_memory)


def _check_module(module: ModuleOp) -> Alignments:
    entries, alignments = module.attributes, None
    try:
        if isinstance(spec := entries.get("dlti.dl_spec"), Data):
            alignments = read_layout_spec(str(spec.data))
        if text := _text(entries.get("llvm.data_layout")):
            alignments = read_layout_string(text)
        if alignments is None:
            check_triple(_text(entries.get("llvm.target_triple")))
    except ForeignLayout as error:
        raise error_at(module, str(error)) from None
    known = ("data_layout", "target_triple", "ident", "commandline", "dependent_libraries")
    for key in entries:
        if key.startswith("llvm.") and key.removeprefix("llvm.") not in known:
            raise error_at(module, f"the module's attribute '{key}' is not supported")
    for op in module.ops:
        if isinstance(op, GlobalOp) and op.symbol == "llvm.global_ctors":
            raise error_at(op, "constructors must be listed by 'llvm.mlir.global_ctors'")
        if isinstance(op, LLVMOp) and (fault := section_fault(_text(op.properties.get("section")))):
            raise error_at(op, fault)
    return alignments or {}


def _text(attribute: Attribute | None) -> str:
    if isinstance(attribute, IntegerAttr):
        return "true" if attribute.value.data else "false"
    return attribute.data if isinstance(attribute, StringAttr) else ""


def _faults(op: LLVMOp) -> Iterator[str | None]:
    entries = {**op.attributes, **op.properties}
    for key, value in entries.items():
        is_declared = key in op.required or key in op.defaults or key in op.optional
        is_of_another_dialect = "." in key and not key.startswith("llvm.")
        if not (is_declared or is_of_another_dialect or key in _ENTRIES):
            yield f"the attribute '{key}' of '{op.name}' is not supported"
        elif key in ("ordering", "addr_space") and _text(value) != "false":
            what = "atomic accesses" if key == "ordering" else "globals in other address spaces"
            yield f"{what} are not supported"
        elif key in ("arg_attrs", "res_attrs") and isinstance(value, ArrayAttr):
            yield from (_parameter_fault(each) for each in value)
    if isinstance(op, FuncOp | CallOp):
        convention = str(entries.get("CConv", "<ccc>")).partition("<")[2].strip(" >")
        if convention not in CALLING_CONVENTIONS:
            yield f"the calling convention '{convention}' is not supported"
        if isinstance(bundles := entries.get("op_bundle_sizes"), DenseArrayBase) and len(bundles):
            yield "operand bundles are not supported"
        yield function_attributes_fault(_function_attributes(entries))


def _parameter_fault(attributes: Attribute) -> str | None:
    for key in attributes.data if isinstance(attributes, DictionaryAttr) else ():
        dialect, _, name = key.partition(".")
        if dialect == "llvm" and name not in PARAMETER_ATTRIBUTES:
            return f"the attribute '{name}' of a parameter is not supported"
    return None


def _function_attributes(entries: Mapping[str, Attribute]) -> dict[str, str]:
    """MLIR gives some attributes properties of their own, and lists the rest in `passthrough`."""
    own = ("denormal_fp_math", "denormal_fp_math_f32", "unsafe_fp_math")
    found = {key.replace("_", "-"): _text(entries[key]) for key in own if key in entries}
    listed = entries.get("passthrough")
    for item in listed if isinstance(listed, ArrayAttr) else ():
        parts = [_text(part) for part in (item.data if isinstance(item, ArrayAttr) else (item,))]
        found["".join(parts[:1])] = "".join(parts[1:])
    return found


def _types_of(op: Operation) -> Iterator[tuple[Attribute, bool]]:
    """The types that an op names, and whether their layout in memory counts."""
    arguments = (arg.type for region in op.regions for b in region.blocks for arg in b.args)
    is_access = isinstance(op, AccessOp)
    yield from ((type, is_access) for type in (*op.result_types, *op.operand_types, *arguments))
    for key in ("elem_type", "global_type"):
        if key in op.properties:
            yield op.properties[key], True


def _type_fault(type: Attribute, is_in_memory: bool, alignments: Alignments) -> str | None:
    if _is_in_other_space(type):
        return "pointers into other address spaces are not supported"
    if is_in_memory and alignments and not is_laid_out_alike(type, alignments):
        return f"the module's data layout pads {type} otherwise than x86-64 does"
    return None


def _is_in_other_space(type: Attribute) -> bool:
    if isinstance(type, LLVMStructType):
        return any(map(_is_in_other_space, type.types.data))
    if isinstance(type, LLVMArrayType | VectorType):
        return _is_in_other_space(member_of(type, 0)[0])
    return isinstance(type, LLVMPointerType) and type != PTR
