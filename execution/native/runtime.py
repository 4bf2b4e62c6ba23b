"""The functions that every kernel's code calls: memory, the banks, and the way back to Python.

They are compiled once for each kind of memory, so that a kernel's own code stays short.
"""

from __future__ import annotations

import ctypes
from functools import cache
from typing import NamedTuple

from ...target.hardware import Scratchpad
from ..accesses import BLOCK_BYTES
from ..memory import address_in
from ..overlap import READ, WRITTEN
from ..scratchpad import LOW_BITS
from .jit import Library
from .objects import ENTRY_WORDS
from .state import Header


class MemoryKind(NamedTuple):
    scratchpad: Scratchpad
    word_bytes: int
    is_watched: bool
    """Whether it notes accesses for the tasks of a grid."""
    has_origins: bool
    """Whether it watches arguments for overlap."""

    @property
    def bank_words(self) -> int:
        """After a state's header, each bank has the last cycle that it served and its words in
        that. The words that the cycle has loaded come next."""
        return 2 * (self.scratchpad.banks or 0)


@cache
def runtime_for(kind: MemoryKind) -> Library:
    parts = [_access(kind), _ask()]
    parts += [_banks(kind)] if kind.scratchpad.banks else []
    parts += [_MARK] * kind.is_watched + [_NOTE] * kind.has_origins
    return Library("\n".join(parts), optimizes=True)


def _field(name: str, base: str, index: int | str, type: str = "i64") -> str:
    """Loads word `index` of `%base` as `%name`. Its address is `%name.at`."""
    return f"""%{name}.at = getelementptr i64, ptr %{base}, i64 {index}
  %{name} = load {type}, ptr %{name}.at"""


def _ask() -> str:
    call, release = (
        f"inttoptr (i64 {ctypes.cast(function, ctypes.c_void_p).value} to ptr)"
        for function in (ctypes.pythonapi.PyObject_CallNoArgs, ctypes.pythonapi.Py_DecRef)
    )
    return f"""
; Takes the slow path. False if that has raised, and then ctypes passes the exception on.
define i1 @ask(ptr %state, i64 %site) {{
  {_field("handler", "state", Header.HANDLER, "ptr")}
  {_field("old", "state", Header.SITE)}
  store i64 %site, ptr %old.at
  %result = call ptr {call}(ptr %handler)
  call void {release}(ptr %result)
  %fine = icmp ne ptr %result, null
  ret i1 %fine
}}"""


def _access(kind: MemoryKind) -> str:
    """As `Memory` and those that wrap it. A size of 0 or less takes the slow path."""
    note = "call i1 @note(ptr %objects, i64 %origin, i64 %address, i64 %size, i1 %writes)"
    mark = "call void @mark(ptr %entry, i64 %offset, i64 %size, i1 %writes)"
    occupy = "call void @occupy(ptr %state, i64 %address, i64 %banked, i1 %writes)"
    return f"""
; Where the bytes of an access are. Null if it is false, or has to take the slow path.
define ptr @access(ptr %state, i1 %true, i64 %address, i64 %size, i64 %banked, i1 %writes,
                   i64 %origin) {{
  {_field("objects", "state", Header.OBJECTS, "ptr")}
  {_field("count", "objects", 0)}
  %number = udiv i64 %address, {address_in(1, 0)}
  %exists = icmp ult i64 %number, %count
  %wanted = and i1 %true, %exists
  br i1 %wanted, label %find, label %refuse
find:
  {_field("entries", "objects", 1, "ptr")}
  %entry = getelementptr [{ENTRY_WORDS} x i64], ptr %entries, i64 %number
  {_field("start", "entry", 1)}
  {_field("length", "entry", 2)}
  %offset = sub i64 %address, %start
  %room = sub i64 %length, %offset
  %beyond_first = sub i64 %size, 1
  %starts_inside = icmp ult i64 %offset, %length
  %ends_inside = icmp ult i64 %beyond_first, %room
  %inside = and i1 %starts_inside, %ends_inside
  br i1 %inside, label %watch, label %refuse
watch:
  %allowed = {note if kind.has_origins else "or i1 true, true"}
  br i1 %allowed, label %grant, label %refuse
grant:
  {mark if kind.is_watched else ""}
  {occupy if kind.scratchpad.banks else ""}
  {_field("bytes", "entry", 0, "ptr")}
  %place = getelementptr i8, ptr %bytes, i64 %offset
  ret ptr %place
refuse:
  ret ptr null
}}"""


def _banks(kind: MemoryKind) -> str:
    """As `Banks`."""
    return f"""
define internal void @occupy(ptr %state, i64 %address, i64 %size, i1 %writes) {{
entry:
  %start = and i64 %address, {LOW_BITS}
  %end = add i64 %start, %size
  %into = urem i64 %start, {kind.word_bytes}
  %first = sub i64 %start, %into
  br label %each
each:
  %word = phi i64 [%first, %entry], [%next, %each]
  call void @serve(ptr %state, i64 %word, i1 %writes)
  %next = add i64 %word, {kind.word_bytes}
  %more = icmp ult i64 %next, %end
  br i1 %more, label %each, label %done
done:
  ret void
}}

; Gives a word to its bank, unless a load of this cycle has it already.
define void @serve(ptr %state, i64 %word, i1 %writes) {{
entry:
  %row = udiv i64 %word, {kind.scratchpad.interleave_bytes}
  %bank = urem i64 %row, {kind.scratchpad.banks}
  %banks = getelementptr i64, ptr %state, i64 {len(Header)}
  %own = getelementptr [2 x i64], ptr %banks, i64 %bank
  %list = getelementptr i64, ptr %banks, i64 {kind.bank_words}
  {_field("cycle", "state", Header.CYCLE)}
  {_field("loaded", "state", Header.LOADED)}
  {_field("last", "own", 0)}
  {_field("busy", "own", 1)}
  %is_busy = icmp eq i64 %last, %cycle
  %rivals = select i1 %is_busy, i64 %loaded, i64 0
  br i1 %writes, label %take, label %search
search:
  %left = phi i64 [%rivals, %entry], [%k, %compare]
  %is_new = icmp eq i64 %left, 0
  br i1 %is_new, label %list_it, label %compare
compare:
  %k = sub i64 %left, 1
  {_field("other", "list", "%k")}
  %is_shared = icmp eq i64 %other, %word
  br i1 %is_shared, label %done, label %search
list_it:
  %end = getelementptr i64, ptr %list, i64 %loaded
  store i64 %word, ptr %end
  %longer = add i64 %loaded, 1
  store i64 %longer, ptr %loaded.at
  br label %take
take:
  %before = select i1 %is_busy, i64 %busy, i64 0
  %now = add i64 %before, 1
  store i64 %cycle, ptr %last.at
  store i64 %now, ptr %busy.at
  {_field("busiest", "state", Header.BUSIEST)}
  %is_record = icmp ugt i64 %now, %busiest
  %most = select i1 %is_record, i64 %now, i64 %busiest
  store i64 %most, ptr %busiest.at
  {_field("totals", "state", Header.SERVED, "ptr")}
  {_field("total", "totals", "%bank")}
  %served = add i64 %total, 1
  store i64 %served, ptr %total.at
  br label %done
done:
  ret void
}}

define void @settle(ptr %state) {{
  {_field("busiest", "state", Header.BUSIEST)}
  {_field("stalls", "state", Header.STALLS)}
  {_field("cycle", "state", Header.CYCLE)}
  {_field("loaded", "state", Header.LOADED)}
  %is_used = icmp ne i64 %busiest, 0
  %free = zext i1 %is_used to i64
  %waited = sub i64 %busiest, %free
  %sum = add i64 %stalls, %waited
  %next = add i64 %cycle, 1
  store i64 %sum, ptr %stalls.at
  store i64 %next, ptr %cycle.at
  store i64 0, ptr %busiest.at
  store i64 0, ptr %loaded.at
  ret void
}}"""


_MARK = f"""
; As `Marks.note`. The size is one of `MARKED_SIZES`.
define internal void @mark(ptr %entry, i64 %offset, i64 %size, i1 %writes) {{
  {_field("pairs", "entry", 3, "ptr")}
  %read.at = getelementptr [2 x i8], ptr %pairs, i64 %offset, i64 0
  %written.at = getelementptr [2 x i8], ptr %pairs, i64 %offset, i64 1
  %own.at = select i1 %writes, ptr %written.at, ptr %read.at
  %written = load i8, ptr %written.at
  %own = load i8, ptr %own.at
  %flag = trunc i64 %size to i8
  %either = or i8 %own, %written
  %known = and i8 %either, %flag
  %is_new = icmp eq i8 %known, 0
  br i1 %is_new, label %set, label %done
set:
  %flagged = or i8 %own, %flag
  store i8 %flagged, ptr %own.at
  {_field("blocks", "entry", 4, "ptr")}
  %block = udiv i64 %offset, {BLOCK_BYTES}
  %block.at = getelementptr i8, ptr %blocks, i64 %block
  store i8 1, ptr %block.at
  br label %done
done:
  ret void
}}"""

_NOTE = f"""
; As `OverlapMonitor.note`. False for a conflict, and where an address may have been stored.
define internal i1 @note(ptr %objects, i64 %origin, i64 %address, i64 %size, i1 %writes) {{
entry:
  {_field("span", "objects", 2, "ptr")}
  {_field("low", "span", 0)}
  {_field("high", "span", 1)}
  %is_above = icmp sge i64 %address, %low
  %is_below = icmp sle i64 %address, %high
  %is_stored = and i1 %is_above, %is_below
  br i1 %is_stored, label %refuse, label %known
known:
  %has_origin = icmp ne i64 %origin, 0
  br i1 %has_origin, label %place, label %allow
place:
  %record = inttoptr i64 %origin to ptr
  {_field("buffer", "record", 0)}
  {_field("length", "record", 1)}
  {_field("marks", "record", 2, "ptr")}
  %start = sub i64 %address, %buffer
  %end = add i64 %start, %size
  %inside = icmp ult i64 %start, %length
  br i1 %inside, label %byte, label %allow
byte:
  %at = phi i64 [%start, %place], [%next, %set]
  br label %rival
rival:
  %k = phi i64 [3, %byte], [%later, %compare]
  {_field("theirs", "record", "%k", "ptr")}
  %is_last = icmp eq ptr %theirs, null
  br i1 %is_last, label %set, label %compare
compare:
  %later = add i64 %k, 1
  %their.at = getelementptr i8, ptr %theirs, i64 %at
  %their = load i8, ptr %their.at
  %forbidden = select i1 %writes, i8 {READ[0]}, i8 {WRITTEN[0]}
  %conflicts = icmp uge i8 %their, %forbidden
  br i1 %conflicts, label %refuse, label %rival
set:
  %own.at = getelementptr i8, ptr %marks, i64 %at
  %own = load i8, ptr %own.at
  %was_written = icmp eq i8 %own, {WRITTEN[0]}
  %is_written = or i1 %writes, %was_written
  %mark = select i1 %is_written, i8 {WRITTEN[0]}, i8 {READ[0]}
  store i8 %mark, ptr %own.at
  %next = add i64 %at, 1
  %more = icmp ult i64 %next, %end
  br i1 %more, label %byte, label %allow
allow:
  ret i1 true
refuse:
  ret i1 false
}}"""
