; Element-wise runs become vectors, behind one check where their pointers may overlap.
; RUN: %argvec -mtriple=x86_64-linux-gnu -mcpu=x86-64-v3 -passes=argvec -S %s | FileCheck %s
; RUN: %argvec -mtriple=aarch64-linux-gnu -passes=argvec -S %s | FileCheck %s
; RUN: %argvec -mtriple=aarch64-linux-gnu -passes=argvec -S < %s > %t.once
; RUN: %argvec -mtriple=aarch64-linux-gnu -passes=argvec,argvec -S < %s | diff - %t.once
; RUN: %argvec -mtriple=aarch64-linux-gnu -passes=argvec-loops -S %s | not grep " x i32>"

; Only a `to` from 1 to 15 bytes above `from` feeds a later load.
; CHECK-LABEL: @ascending(
; CHECK: [[TO:%.*]] = ptrtoint ptr %to
; CHECK: [[FROM:%.*]] = ptrtoint ptr %from
; CHECK: [[APART:%.*]] = sub i64 [[TO]], [[FROM]]
; CHECK: [[FROM_LOW:%.*]] = sub i64 [[APART]], 1
; CHECK: icmp ule i64 [[FROM_LOW]], 14
; CHECK-COUNT-4: store i32
; CHECK: xor <4 x i32>
; CHECK-NEXT: store <4 x i32>
define void @ascending(ptr %from, ptr %to) {
  %a0 = load i32, ptr %from
  %b0 = load i32, ptr %to
  %c0 = xor i32 %a0, %b0
  store i32 %c0, ptr %to
  %from4 = getelementptr i8, ptr %from, i64 4
  %a1 = load i32, ptr %from4
  %to4 = getelementptr i8, ptr %to, i64 4
  %b1 = load i32, ptr %to4
  %c1 = xor i32 %a1, %b1
  store i32 %c1, ptr %to4
  %from8 = getelementptr i8, ptr %from, i64 8
  %a2 = load i32, ptr %from8
  %to8 = getelementptr i8, ptr %to, i64 8
  %b2 = load i32, ptr %to8
  %c2 = xor i32 %a2, %b2
  store i32 %c2, ptr %to8
  %from12 = getelementptr i8, ptr %from, i64 12
  %a3 = load i32, ptr %from12
  %to12 = getelementptr i8, ptr %to, i64 12
  %b3 = load i32, ptr %to12
  %c3 = xor i32 %a3, %b3
  store i32 %c3, ptr %to12
  ret void
}

; And here only one below.
; CHECK-LABEL: @descending(
; CHECK: [[TO:%.*]] = ptrtoint ptr %to
; CHECK: [[FROM:%.*]] = ptrtoint ptr %from
; CHECK: [[APART:%.*]] = sub i64 [[TO]], [[FROM]]
; CHECK: [[FROM_LOW:%.*]] = sub i64 [[APART]], -15
; CHECK: icmp ule i64 [[FROM_LOW]], 14
; CHECK-COUNT-4: store i32
; CHECK: xor <4 x i32>
; CHECK-NEXT: store <4 x i32>
define void @descending(ptr %from, ptr %to) {
  %from12 = getelementptr i8, ptr %from, i64 12
  %a3 = load i32, ptr %from12
  %to12 = getelementptr i8, ptr %to, i64 12
  %b3 = load i32, ptr %to12
  %c3 = xor i32 %a3, %b3
  store i32 %c3, ptr %to12
  %from8 = getelementptr i8, ptr %from, i64 8
  %a2 = load i32, ptr %from8
  %to8 = getelementptr i8, ptr %to, i64 8
  %b2 = load i32, ptr %to8
  %c2 = xor i32 %a2, %b2
  store i32 %c2, ptr %to8
  %from4 = getelementptr i8, ptr %from, i64 4
  %a1 = load i32, ptr %from4
  %to4 = getelementptr i8, ptr %to, i64 4
  %b1 = load i32, ptr %to4
  %c1 = xor i32 %a1, %b1
  store i32 %c1, ptr %to4
  %a0 = load i32, ptr %from
  %b0 = load i32, ptr %to
  %c0 = xor i32 %a0, %b0
  store i32 %c0, ptr %to
  ret void
}

; CHECK-LABEL: @apart(
; CHECK-NOT: br
; CHECK: store <4 x i32>
; CHECK-NEXT: ret
define void @apart(ptr noalias %from, ptr noalias %to) {
  %a0 = load i32, ptr %from
  %b0 = load i32, ptr %to
  %c0 = xor i32 %a0, %b0
  store i32 %c0, ptr %to
  %from4 = getelementptr i8, ptr %from, i64 4
  %a1 = load i32, ptr %from4
  %to4 = getelementptr i8, ptr %to, i64 4
  %b1 = load i32, ptr %to4
  %c1 = xor i32 %a1, %b1
  store i32 %c1, ptr %to4
  %from8 = getelementptr i8, ptr %from, i64 8
  %a2 = load i32, ptr %from8
  %to8 = getelementptr i8, ptr %to, i64 8
  %b2 = load i32, ptr %to8
  %c2 = xor i32 %a2, %b2
  store i32 %c2, ptr %to8
  %from12 = getelementptr i8, ptr %from, i64 12
  %a3 = load i32, ptr %from12
  %to12 = getelementptr i8, ptr %to, i64 12
  %b3 = load i32, ptr %to12
  %c3 = xor i32 %a3, %b3
  store i32 %c3, ptr %to12
  ret void
}

; CHECK-LABEL: @reads_ahead(
; CHECK-NOT: br
; CHECK: store <4 x i32>
; CHECK-NEXT: ret
define void @reads_ahead(ptr %to) {
  %to4 = getelementptr i8, ptr %to, i64 4
  %a0 = load i32, ptr %to4
  %b0 = load i32, ptr %to
  %c0 = xor i32 %a0, %b0
  store i32 %c0, ptr %to
  %to8 = getelementptr i8, ptr %to, i64 8
  %a1 = load i32, ptr %to8
  %b1 = load i32, ptr %to4
  %c1 = xor i32 %a1, %b1
  store i32 %c1, ptr %to4
  %to12 = getelementptr i8, ptr %to, i64 12
  %a2 = load i32, ptr %to12
  %b2 = load i32, ptr %to8
  %c2 = xor i32 %a2, %b2
  store i32 %c2, ptr %to8
  %to16 = getelementptr i8, ptr %to, i64 16
  %a3 = load i32, ptr %to16
  %b3 = load i32, ptr %to12
  %c3 = xor i32 %a3, %b3
  store i32 %c3, ptr %to12
  ret void
}

; Each element needs the one before.
; CHECK-LABEL: @reads_behind(
; CHECK-COUNT-4: store i32
; CHECK-NOT: store
; CHECK: ret void
define void @reads_behind(ptr %to) {
  %to-4 = getelementptr i8, ptr %to, i64 -4
  %a0 = load i32, ptr %to-4
  %b0 = load i32, ptr %to
  %c0 = xor i32 %a0, %b0
  store i32 %c0, ptr %to
  %a1 = load i32, ptr %to
  %to4 = getelementptr i8, ptr %to, i64 4
  %b1 = load i32, ptr %to4
  %c1 = xor i32 %a1, %b1
  store i32 %c1, ptr %to4
  %a2 = load i32, ptr %to4
  %to8 = getelementptr i8, ptr %to, i64 8
  %b2 = load i32, ptr %to8
  %c2 = xor i32 %a2, %b2
  store i32 %c2, ptr %to8
  %a3 = load i32, ptr %to8
  %to12 = getelementptr i8, ptr %to, i64 12
  %b3 = load i32, ptr %to12
  %c3 = xor i32 %a3, %b3
  store i32 %c3, ptr %to12
  ret void
}

; CHECK-LABEL: @exact(
; CHECK: fmul <4 x float>
; CHECK: fadd <4 x float>
define void @exact(ptr noalias %from, ptr noalias %to) {
  %a0 = load float, ptr %from
  %b0 = fmul float %a0, %a0
  %c0 = fadd float %b0, 1.0
  store float %c0, ptr %to
  %from4 = getelementptr i8, ptr %from, i64 4
  %a1 = load float, ptr %from4
  %b1 = fmul float %a1, %a1
  %c1 = fadd float %b1, 1.0
  %to4 = getelementptr i8, ptr %to, i64 4
  store float %c1, ptr %to4
  %from8 = getelementptr i8, ptr %from, i64 8
  %a2 = load float, ptr %from8
  %b2 = fmul float %a2, %a2
  %c2 = fadd float %b2, 1.0
  %to8 = getelementptr i8, ptr %to, i64 8
  store float %c2, ptr %to8
  %from12 = getelementptr i8, ptr %from, i64 12
  %a3 = load float, ptr %from12
  %b3 = fmul float %a3, %a3
  %c3 = fadd float %b3, 1.0
  %to12 = getelementptr i8, ptr %to, i64 12
  store float %c3, ptr %to12
  ret void
}

; CHECK-LABEL: @may_fuse(
; CHECK-COUNT-4: store float
; CHECK-NOT: store
; CHECK: ret void
define void @may_fuse(ptr noalias %from, ptr noalias %to) {
  %a0 = load float, ptr %from
  %b0 = fmul contract float %a0, %a0
  %c0 = fadd contract float %b0, 1.0
  store float %c0, ptr %to
  %from4 = getelementptr i8, ptr %from, i64 4
  %a1 = load float, ptr %from4
  %b1 = fmul contract float %a1, %a1
  %c1 = fadd contract float %b1, 1.0
  %to4 = getelementptr i8, ptr %to, i64 4
  store float %c1, ptr %to4
  %from8 = getelementptr i8, ptr %from, i64 8
  %a2 = load float, ptr %from8
  %b2 = fmul contract float %a2, %a2
  %c2 = fadd contract float %b2, 1.0
  %to8 = getelementptr i8, ptr %to, i64 8
  store float %c2, ptr %to8
  %from12 = getelementptr i8, ptr %from, i64 12
  %a3 = load float, ptr %from12
  %b3 = fmul contract float %a3, %a3
  %c3 = fadd contract float %b3, 1.0
  %to12 = getelementptr i8, ptr %to, i64 12
  store float %c3, ptr %to12
  ret void
}

; The second load ends with the last element that the original reads.
; CHECK-LABEL: @gaps(
; CHECK: load <4 x i32>, ptr %from,
; CHECK: [[LAST:%.*]] = getelementptr i8, ptr %from8, i64 4
; CHECK-NEXT: load <4 x i32>, ptr [[LAST]],
; CHECK: store <4 x i32>
define void @gaps(ptr noalias %from, ptr noalias %to) {
  %a0 = load i32, ptr %from
  %c0 = mul i32 %a0, %a0
  store i32 %c0, ptr %to
  %from8 = getelementptr i8, ptr %from, i64 8
  %a1 = load i32, ptr %from8
  %c1 = mul i32 %a1, %a1
  %to4 = getelementptr i8, ptr %to, i64 4
  store i32 %c1, ptr %to4
  %from16 = getelementptr i8, ptr %from, i64 16
  %a2 = load i32, ptr %from16
  %c2 = mul i32 %a2, %a2
  %to8 = getelementptr i8, ptr %to, i64 8
  store i32 %c2, ptr %to8
  %from24 = getelementptr i8, ptr %from, i64 24
  %a3 = load i32, ptr %from24
  %c3 = mul i32 %a3, %a3
  %to12 = getelementptr i8, ptr %to, i64 12
  store i32 %c3, ptr %to12
  ret void
}

; CHECK-LABEL: @gaps_under_a_sanitizer(
; CHECK-COUNT-4: store i32
; CHECK-NOT: store
; CHECK: ret void
define void @gaps_under_a_sanitizer(ptr noalias %from, ptr noalias %to) sanitize_address {
  %a0 = load i32, ptr %from
  %c0 = mul i32 %a0, %a0
  store i32 %c0, ptr %to
  %from8 = getelementptr i8, ptr %from, i64 8
  %a1 = load i32, ptr %from8
  %c1 = mul i32 %a1, %a1
  %to4 = getelementptr i8, ptr %to, i64 4
  store i32 %c1, ptr %to4
  %from16 = getelementptr i8, ptr %from, i64 16
  %a2 = load i32, ptr %from16
  %c2 = mul i32 %a2, %a2
  %to8 = getelementptr i8, ptr %to, i64 8
  store i32 %c2, ptr %to8
  %from24 = getelementptr i8, ptr %from, i64 24
  %a3 = load i32, ptr %from24
  %c3 = mul i32 %a3, %a3
  %to12 = getelementptr i8, ptr %to, i64 12
  store i32 %c3, ptr %to12
  ret void
}

; A branch would make the slot a dynamic one.
; CHECK-LABEL: @later_stack_slot(
; CHECK-COUNT-4: store i32
; CHECK-NOT: store
; CHECK: ret void
define void @later_stack_slot(ptr %from, ptr %to) {
  %a0 = load i32, ptr %from
  %b0 = load i32, ptr %to
  %c0 = xor i32 %a0, %b0
  store i32 %c0, ptr %to
  %from4 = getelementptr i8, ptr %from, i64 4
  %a1 = load i32, ptr %from4
  %to4 = getelementptr i8, ptr %to, i64 4
  %b1 = load i32, ptr %to4
  %c1 = xor i32 %a1, %b1
  store i32 %c1, ptr %to4
  %from8 = getelementptr i8, ptr %from, i64 8
  %a2 = load i32, ptr %from8
  %to8 = getelementptr i8, ptr %to, i64 8
  %b2 = load i32, ptr %to8
  %c2 = xor i32 %a2, %b2
  store i32 %c2, ptr %to8
  %from12 = getelementptr i8, ptr %from, i64 12
  %a3 = load i32, ptr %from12
  %to12 = getelementptr i8, ptr %to, i64 12
  %b3 = load i32, ptr %to12
  %c3 = xor i32 %a3, %b3
  store i32 %c3, ptr %to12
  %slot = alloca i32
  ret void
}
