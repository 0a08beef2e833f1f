"""Makes short-lived arrays cheap: each thread keeps a few freed blocks of each size, and uses them again.

A block is one of Numba's own, with a mark in a spare field, so whoever else holds it last can free it as
usual. Marked blocks are made by one match and stay with it, so their references are counted without atomic
instructions.

A thread finds its shelves in a table, by its identity. If another thread has that place, it goes without.
The system gives the identities of ended threads to new ones, which take over their blocks.
"""

import ctypes
from typing import Any

from llvmlite import binding

# A block begins with Numba's MemInfo: six words, of which we use the references (0), the destructor's
# argument (2) and the size (4). A shelf is a count and room for seven blocks of 2^k bytes, for k from 6 to 16.
_MARK = 0x6172656E61626C6B
_MOST_INLINED_RELEASES = 12
_LONG = f"i{8 * ctypes.sizeof(ctypes.c_ulong)}"
_CODE = f"""
%shelf = type [8 x i64]
%place = type [17 x %shelf]  ; the first word holds the thread's identity
@arena.pools = common global [64 x %place] zeroinitializer, align 64

declare {_LONG} @PyThread_get_thread_ident()
declare ptr @NRT_MemInfo_alloc_aligned(i64, i32)
declare void @NRT_MemInfo_call_dtor(ptr)
declare i64 @llvm.ctlz.i64(i64, i1)

; The result is the same throughout a call, and saying so lets LLVM ask only once.
define internal ptr @place() noinline nounwind willreturn memory(none) {{
  %raw = call {_LONG} @PyThread_get_thread_ident()
  %thread = {"bitcast" if _LONG == "i64" else "zext"} {_LONG} %raw to i64
  %mixed = mul i64 %thread, -7046029254386353131
  %index = lshr i64 %mixed, 58
  %place = getelementptr %place, ptr @arena.pools, i64 %index
  %owner = load atomic i64, ptr %place monotonic, align 8
  %ours = icmp eq i64 %owner, %thread
  br i1 %ours, label %found, label %claim
found:
  ret ptr %place
claim:
  %exchange = cmpxchg ptr %place, i64 0, i64 %thread monotonic monotonic
  %claimed = extractvalue {{i64, i1}} %exchange, 1
  %result = select i1 %claimed, ptr %place, ptr null
  ret ptr %result
}}

define internal ptr @take(ptr %place, i64 %size, i32 %alignment) INLINING nounwind {{
  %small = icmp ult i64 %size, 65536
  %placed = icmp ne ptr %place, null
  %pooled = and i1 %small, %placed
  br i1 %pooled, label %look, label %plain, !prof !1
plain:
  %ordinary = call ptr @NRT_MemInfo_alloc_aligned(i64 %size, i32 %alignment)
  ret ptr %ordinary
look:
  %padded = or i64 %size, 63
  %zeros = call i64 @llvm.ctlz.i64(i64 %padded, i1 true)
  %k = sub i64 64, %zeros
  %shelf = getelementptr %shelf, ptr %place, i64 %k
  %count = load i64, ptr %shelf
  %bare = icmp eq i64 %count, 0
  br i1 %bare, label %make, label %reuse, !prof !0
reuse:
  %top = getelementptr ptr, ptr %shelf, i64 %count
  %used = load ptr, ptr %top
  %fewer = sub i64 %count, 1
  store i64 %fewer, ptr %shelf
  ret ptr %used
make:
  %capacity = shl i64 1, %k
  %new = call ptr @NRT_MemInfo_alloc_aligned(i64 %capacity, i32 64)
  %failed = icmp eq ptr %new, null
  br i1 %failed, label %done, label %mark
mark:
  %spare = getelementptr i64, ptr %new, i64 2
  store i64 {_MARK}, ptr %spare
  br label %done
done:
  ret ptr %new
}}

define ptr @arena.allocate(i64 %size, i32 %alignment) alwaysinline {{
  %place = call ptr @place()
  %block = call ptr @take(ptr %place, i64 %size, i32 %alignment)
  ret ptr %block
}}

define internal i1 @is_marked(ptr %block) alwaysinline {{
  %spare = getelementptr i64, ptr %block, i64 2
  %word = load i64, ptr %spare
  %marked = icmp eq i64 %word, {_MARK}
  ret i1 %marked
}}

define internal void @hold(ptr %block) INLINING nounwind {{
  %marked = call i1 @is_marked(ptr %block)
  br i1 %marked, label %ours, label %shared, !prof !1
ours:
  %references = load i64, ptr %block
  %more = add i64 %references, 1
  store i64 %more, ptr %block
  ret void
shared:
  atomicrmw add ptr %block, i64 1 monotonic
  ret void
}}

define internal void @drop(ptr %place, ptr %block) INLINING nounwind {{
  %marked = call i1 @is_marked(ptr %block)
  br i1 %marked, label %ours, label %shared, !prof !1
shared:
  %before = atomicrmw sub ptr %block, i64 1 acq_rel
  %was_last = icmp eq i64 %before, 1
  br i1 %was_last, label %free, label %done
ours:
  %references = load i64, ptr %block
  %last = icmp eq i64 %references, 1
  br i1 %last, label %unused, label %used
used:
  %fewer = sub i64 %references, 1
  store i64 %fewer, ptr %block
  ret void
unused:
  %placed = icmp ne ptr %place, null
  br i1 %placed, label %look, label %free, !prof !1
look:
  %size = getelementptr i64, ptr %block, i64 4
  %capacity = load i64, ptr %size
  %zeros = call i64 @llvm.ctlz.i64(i64 %capacity, i1 true)
  %k = sub i64 63, %zeros
  %shelf = getelementptr %shelf, ptr %place, i64 %k
  %count = load i64, ptr %shelf
  %full = icmp eq i64 %count, 7
  br i1 %full, label %free, label %keep, !prof !0
keep:
  %more = add i64 %count, 1
  %top = getelementptr ptr, ptr %shelf, i64 %more
  store ptr %block, ptr %top
  store i64 %more, ptr %shelf
  ret void
free:
  call void @NRT_MemInfo_call_dtor(ptr %block)
  ret void
done:
  ret void
}}

; The arrays that Python owns have no block. LLVM can often tell, and then removes these altogether.
define void @arena.incref(ptr %block) alwaysinline {{
  %none = icmp eq ptr %block, null
  br i1 %none, label %done, label %count
count:
  call void @hold(ptr %block)
  br label %done
done:
  ret void
}}

define void @arena.decref(ptr %block) alwaysinline {{
  %none = icmp eq ptr %block, null
  br i1 %none, label %done, label %count
count:
  %place = call ptr @place()
  call void @drop(ptr %place, ptr %block)
  br label %done
done:
  ret void
}}

; A branch that is rarely taken, and one that nearly always is.
!0 = !{{!"branch_weights", i32 1, i32 2000}}
!1 = !{{!"branch_weights", i32 2000, i32 1}}
"""
_REPLACED = {
    "NRT_MemInfo_alloc_aligned": "arena.allocate",
    "NRT_incref": "arena.incref",
    "NRT_decref": "arena.decref",
}


def use_pool(module: Any) -> None:
    """Make a module allocate and count references through the pool.

    Numba's pass that removes needless counting knows its own functions by name, so it must have run before.
    """
    # Calls are a good part of a small plugin's round. In a large one, copies would only slow the compiling.
    is_small = str(module).count("@NRT_decref(") <= _MOST_INLINED_RELEASES
    for function in list(module.functions):
        if function.name in _REPLACED:
            function.name = _REPLACED[function.name]
    pool = binding.parse_assembly(_CODE.replace("INLINING", "alwaysinline" if is_small else "noinline"))
    pool.triple, pool.data_layout = module.triple, module.data_layout
    module.link_in(pool)
    for name in _REPLACED.values():
        module.get_function(name).linkage = "internal"
