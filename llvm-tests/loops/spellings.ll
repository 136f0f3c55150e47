; The spellings of the recurrence in bare IR, each with a near miss. A scan ends in a reduction; a screen has none.
; RUN: %argvec -mtriple=x86_64-linux-gnu -mcpu=x86-64-v3 -passes=argvec -S < %s > %t.x86
; RUN: %argvec -mtriple=aarch64-linux-gnu -passes=argvec -S < %s > %t.arm
; RUN: FileCheck %s --check-prefixes=CHECK,X86 < %t.x86
; RUN: FileCheck %s --check-prefixes=CHECK,ARM < %t.arm
;
; The output is deterministic, and a second run changes nothing.
; RUN: %argvec -mtriple=x86_64-linux-gnu -mcpu=x86-64-v3 -passes=argvec -S < %s | diff %t.x86 -
; RUN: opt -S < %t.x86 > %t.printed && %argvec -passes=argvec -S < %t.x86 | diff %t.printed -
; RUN: opt -S < %t.arm > %t.printed && %argvec -passes=argvec -S < %t.arm | diff %t.printed -
;
; Every new instruction that the source stands behind has a location.
; RUN: %argvec -mtriple=aarch64-linux-gnu -passes='debugify,function(argvec)' -S < %s | FileCheck %s --check-prefix=DEBUG
; DEBUG: load <4 x i32>{{.*}}, !dbg
; DEBUG-NOT: = {{load|select|icmp|call}} {{[^!]*$}}
;
; No instruction needs more than the function has, and other architectures are left alone.
; RUN: %argvec -mtriple=x86_64-linux-gnu -passes='default<O2>' -opt-disable=argvec-dispatch < %s | llc | FileCheck %s --check-prefix=SSE2
; SSE2-NOT: {{ymm|pminud|vzeroupper}}
; SSE2: pminsw
; SSE2-NOT: {{ymm|pminud|vzeroupper}}
; RUN: %argvec -mtriple=powerpc64le-linux-gnu -passes=argvec -pass-remarks-missed=argvec -S < %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=OTHER
; OTHER: loop not rewritten: the target is powerpc64le
; OTHER-NOT: argvec.block

; An intrinsic beside a compare.
; CHECK-LABEL: @intrinsic(
; CHECK: argvec.block:
; X86: load <8 x i32>
; ARM: load <4 x i32>
; CHECK: @llvm.umin
; CHECK: argvec.search:
define i64 @intrinsic(ptr %a, i64 %n, i32 %start, ptr %out) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %at = phi i64 [ -1, %entry ], [ %at.next, %loop ]
  %best = phi i32 [ %start, %entry ], [ %best.next, %loop ]
  %slot = getelementptr i32, ptr %a, i64 %i
  %key = load i32, ptr %slot
  %wins = icmp ult i32 %key, %best
  %best.next = call i32 @llvm.umin.i32(i32 %key, i32 %best)
  %at.next = select i1 %wins, i64 %i, i64 %at
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  store i32 %best.next, ptr %out
  ret i64 %at.next
}

; Near miss: the compare is signed.
; CHECK-LABEL: @other_sign(
; CHECK-NOT: vector.reduce
; CHECK: argvec.screened:
; CHECK-NOT: vector.reduce
define i64 @other_sign(ptr %a, i64 %n, i32 %start, ptr %out) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %at = phi i64 [ -1, %entry ], [ %at.next, %loop ]
  %best = phi i32 [ %start, %entry ], [ %best.next, %loop ]
  %slot = getelementptr i32, ptr %a, i64 %i
  %key = load i32, ptr %slot
  %wins = icmp slt i32 %key, %best
  %best.next = call i32 @llvm.umin.i32(i32 %key, i32 %best)
  %at.next = select i1 %wins, i64 %i, i64 %at
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  store i32 %best.next, ptr %out
  ret i64 %at.next
}

; Near miss: what is carried is not the min.
; CHECK-LABEL: @dead_min(
; CHECK-NOT: argvec
; CHECK: ret i64
define i64 @dead_min(ptr %a, i64 %n, i32 %start, ptr %out) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %at = phi i64 [ -1, %entry ], [ %at.next, %loop ]
  %best = phi i32 [ %start, %entry ], [ %best.next, %loop ]
  %slot = getelementptr i32, ptr %a, i64 %i
  %key = load i32, ptr %slot
  %wins = icmp ult i32 %key, %best
  %dead = call i32 @llvm.umin.i32(i32 %key, i32 %best)
  %best.next = add i32 %key, 1
  %at.next = select i1 %wins, i64 %i, i64 %at
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  store i32 %best.next, ptr %out
  ret i64 %at.next
}

; Selects, with operands and arms swapped.
; CHECK-LABEL: @swapped(
; CHECK: argvec.block:
; X86: load <16 x i16>
; ARM: load <8 x i16>
; CHECK: @llvm.smax
; CHECK: argvec.search:
define i64 @swapped(ptr %a, i64 %n, i16 %start, ptr %out) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %at = phi i64 [ -1, %entry ], [ %at.next, %loop ]
  %best = phi i16 [ %start, %entry ], [ %best.next, %loop ]
  %slot = getelementptr i16, ptr %a, i64 %i
  %key = load i16, ptr %slot
  %loses = icmp sgt i16 %best, %key
  %best.next = select i1 %loses, i16 %best, i16 %key
  %at.next = select i1 %loses, i64 %at, i64 %i
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  store i16 %best.next, ptr %out
  ret i64 %at.next
}

; Near miss: only one select's arms are swapped.
; CHECK-LABEL: @losers(
; CHECK-NOT: argvec
; CHECK: ret i64
define i64 @losers(ptr %a, i64 %n, i16 %start, ptr %out) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %at = phi i64 [ -1, %entry ], [ %at.next, %loop ]
  %best = phi i16 [ %start, %entry ], [ %best.next, %loop ]
  %slot = getelementptr i16, ptr %a, i64 %i
  %key = load i16, ptr %slot
  %loses = icmp sgt i16 %best, %key
  %best.next = select i1 %loses, i16 %best, i16 %key
  %at.next = select i1 %loses, i64 %i, i64 %at
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  store i16 %best.next, ptr %out
  ret i64 %at.next
}

; A float >=, as LLVM spells it.
; CHECK-LABEL: @floats(
; CHECK: argvec.block:
; X86: load <8 x float>
; ARM: load <4 x float>
; CHECK: fcmp
; CHECK: argvec.search:
define i64 @floats(ptr %a, i64 %n, float %start, ptr %out) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %at = phi i64 [ -1, %entry ], [ %at.next, %loop ]
  %best = phi float [ %start, %entry ], [ %best.next, %loop ]
  %slot = getelementptr float, ptr %a, i64 %i
  %key = load float, ptr %slot
  %loses = fcmp ult float %key, %best
  %best.next = select i1 %loses, float %best, float %key
  %at.next = select i1 %loses, i64 %at, i64 %i
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  store float %best.next, ptr %out
  ret i64 %at.next
}

; Near miss: the position follows another compare.
; CHECK-LABEL: @unrelated(
; CHECK-NOT: vector.reduce
; CHECK: argvec.screened:
; CHECK-NOT: vector.reduce
define i64 @unrelated(ptr %a, i64 %n, float %start, ptr %out) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %at = phi i64 [ -1, %entry ], [ %at.next, %loop ]
  %best = phi float [ %start, %entry ], [ %best.next, %loop ]
  %slot = getelementptr float, ptr %a, i64 %i
  %key = load float, ptr %slot
  %better = fcmp ogt float %key, %best
  %best.next = select i1 %better, float %key, float %best
  %wins = fcmp oeq float %key, 3.0
  %at.next = select i1 %wins, i64 %i, i64 %at
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  store float %best.next, ptr %out
  ret i64 %at.next
}

; A position that wraps and falls.
; CHECK-LABEL: @scaled(
; CHECK: argvec.block:
; X86: load <8 x i32>
; ARM: load <4 x i32>
; CHECK: @llvm.umin
; CHECK: argvec.search:
define i64 @scaled(ptr %a, i64 %n, i32 %start, ptr %out) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %at = phi i64 [ -1, %entry ], [ %at.next, %loop ]
  %best = phi i32 [ %start, %entry ], [ %best.next, %loop ]
  %slot = getelementptr i32, ptr %a, i64 %i
  %key = load i32, ptr %slot
  %wins = icmp ule i32 %key, %best
  %best.next = call i32 @llvm.umin.i32(i32 %key, i32 %best)
  %scaled = mul i64 %i, -7
  %wrapped = and i64 %scaled, 255
  %at.next = select i1 %wins, i64 %wrapped, i64 %at
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  store i32 %best.next, ptr %out
  ret i64 %at.next
}

; Near miss: a counter that multiplies.
; CHECK-LABEL: @multiplies(
; CHECK-NOT: argvec
; CHECK: ret i64
define i64 @multiplies(ptr %a, i64 %n, i32 %start, ptr %out) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %at = phi i64 [ -1, %entry ], [ %at.next, %loop ]
  %best = phi i32 [ %start, %entry ], [ %best.next, %loop ]
  %power = phi i64 [ 1, %entry ], [ %power.next, %loop ]
  %slot = getelementptr i32, ptr %a, i64 %i
  %key = load i32, ptr %slot
  %wins = icmp ule i32 %key, %best
  %best.next = call i32 @llvm.umin.i32(i32 %key, i32 %best)
  %power.next = mul i64 %power, 3
  %at.next = select i1 %wins, i64 %power, i64 %at
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  store i32 %best.next, ptr %out
  ret i64 %at.next
}

; Near miss: the key is a constant.
; CHECK-LABEL: @constant_key(
; CHECK-NOT: argvec
; CHECK: ret i64
define i64 @constant_key(ptr %a, i64 %n, i32 %start, ptr %out) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %at = phi i64 [ -1, %entry ], [ %at.next, %loop ]
  %best = phi i32 [ %start, %entry ], [ %best.next, %loop ]
  %slot = getelementptr i32, ptr %a, i64 %i
  %key = load i32, ptr %slot
  %wins = icmp ult i32 7, %best
  %best.next = call i32 @llvm.umin.i32(i32 7, i32 %best)
  %at.next = select i1 %wins, i64 %i, i64 %at
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %loop
exit:
  store i32 %best.next, ptr %out
  ret i64 %at.next
}
