; What is never merged, each beside the nearest thing that is.
; RUN: %argvec -mtriple=x86_64-linux-gnu -mcpu=x86-64-v3 -passes=argvec -S %s | FileCheck %s
; RUN: %argvec -mtriple=aarch64-linux-gnu -passes=argvec -S %s | FileCheck %s
; A big-endian target would need the other byte order, and is left alone.
; RUN: %argvec -mtriple=aarch64_be-linux-gnu -passes=argvec -S %s | not grep argvec.done

; CHECK-LABEL: @across_a_store(
; CHECK: store i8 1
; CHECK: store i32 0
; CHECK: store i8 2
define void @across_a_store(ptr %to, ptr %other) {
  store i8 1, ptr %to
  store i32 0, ptr %other
  %to1 = getelementptr i8, ptr %to, i64 1
  store i8 2, ptr %to1
  ret void
}

; CHECK-LABEL: @across_a_store_elsewhere(
; CHECK: store i16 513
; CHECK-NOT: store i8
define void @across_a_store_elsewhere(ptr %to, ptr noalias %other) {
  store i8 1, ptr %to
  store i32 0, ptr %other
  %to1 = getelementptr i8, ptr %to, i64 1
  store i8 2, ptr %to1
  ret void
}

; CHECK-LABEL: @across_a_load(
; CHECK-COUNT-2: store i8
; CHECK-NOT: store
; CHECK: ret void
define void @across_a_load(ptr %to, ptr %other) {
  store i8 1, ptr %to
  %seen = load i8, ptr %other
  %to1 = getelementptr i8, ptr %to, i64 1
  store i8 2, ptr %to1
  ret void
}

; CHECK-LABEL: @across_a_load_of_the_first_byte(
; CHECK-COUNT-2: store i8
; CHECK-NOT: store
; CHECK: ret void
define void @across_a_load_of_the_first_byte(ptr %to) {
  store i8 1, ptr %to
  %seen = load i8, ptr %to
  %to1 = getelementptr i8, ptr %to, i64 1
  store i8 2, ptr %to1
  ret void
}

; CHECK-LABEL: @across_a_load_of_another_field(
; CHECK: store i16 513
; CHECK-NOT: store i8
define void @across_a_load_of_another_field(ptr %to) {
  store i8 1, ptr %to
  %to2 = getelementptr i8, ptr %to, i64 2
  %seen = load i8, ptr %to2
  %to1 = getelementptr i8, ptr %to, i64 1
  store i8 2, ptr %to1
  ret void
}

; CHECK-LABEL: @loads_across_a_store(
; CHECK-COUNT-2: store i32
; CHECK-NOT: store
; CHECK: ret void
define void @loads_across_a_store(ptr %from, ptr noalias %to, ptr %other) {
  %a = load i32, ptr %from
  store i8 0, ptr %other
  %from4 = getelementptr i8, ptr %from, i64 4
  %b = load i32, ptr %from4
  store i32 %a, ptr %to
  %to4 = getelementptr i8, ptr %to, i64 4
  store i32 %b, ptr %to4
  ret void
}

; CHECK-LABEL: @across_a_call_that_reads(
; CHECK-COUNT-2: store i8
; CHECK-NOT: store
; CHECK: ret void
define void @across_a_call_that_reads(ptr %to) {
  store i8 1, ptr %to
  call void @reads()
  %to1 = getelementptr i8, ptr %to, i64 1
  store i8 2, ptr %to1
  ret void
}

; CHECK-LABEL: @across_a_call_that_may_not_return(
; CHECK-COUNT-2: store i8
; CHECK-NOT: store
; CHECK: ret void
define void @across_a_call_that_may_not_return(ptr %to) {
  store i8 1, ptr %to
  call void @may_not_return()
  %to1 = getelementptr i8, ptr %to, i64 1
  store i8 2, ptr %to1
  ret void
}

; CHECK-LABEL: @across_a_call_that_may_throw(
; CHECK-COUNT-2: store i8
; CHECK-NOT: store
; CHECK: ret void
define void @across_a_call_that_may_throw(ptr %to) {
  store i8 1, ptr %to
  call void @may_throw()
  %to1 = getelementptr i8, ptr %to, i64 1
  store i8 2, ptr %to1
  ret void
}

; CHECK-LABEL: @across_a_harmless_call(
; CHECK: store i16 513
; CHECK-NOT: store i8
define void @across_a_harmless_call(ptr %to) {
  store i8 1, ptr %to
  call void @harmless()
  %to1 = getelementptr i8, ptr %to, i64 1
  store i8 2, ptr %to1
  ret void
}

; CHECK-LABEL: @across_a_fence(
; CHECK-COUNT-2: store i8
; CHECK-NOT: store
; CHECK: ret void
define void @across_a_fence(ptr %to) {
  store i8 1, ptr %to
  fence release
  %to1 = getelementptr i8, ptr %to, i64 1
  store i8 2, ptr %to1
  ret void
}

; CHECK-LABEL: @gap(
; CHECK-COUNT-2: store i8
; CHECK-NOT: store
; CHECK: ret void
define void @gap(ptr %to) {
  store i8 1, ptr %to
  %to2 = getelementptr i8, ptr %to, i64 2
  store i8 2, ptr %to2
  ret void
}

; CHECK-LABEL: @padding(
; CHECK: store i8 1
; CHECK: store i16 2
define void @padding(ptr %to) {
  store i8 1, ptr %to
  %field = getelementptr { i8, i16 }, ptr %to, i64 0, i32 1
  store i16 2, ptr %field
  ret void
}

; CHECK-LABEL: @padding_bits(
; CHECK: store i1 true
; CHECK: store i8 2
define void @padding_bits(ptr %to) {
  store i1 true, ptr %to
  %to1 = getelementptr i8, ptr %to, i64 1
  store i8 2, ptr %to1
  ret void
}

; The second byte is aligned, so the first is not.
; CHECK-LABEL: @alignment_of_the_first_byte(
; CHECK: store i16 513, ptr %to, align 1,
define void @alignment_of_the_first_byte(ptr %to) {
  store i8 1, ptr %to, align 1
  %to1 = getelementptr i8, ptr %to, i64 1
  store i8 2, ptr %to1, align 8
  ret void
}

; CHECK-LABEL: @known_alignment(
; CHECK: store i16 513, ptr %to, align 8,
define void @known_alignment(ptr %to) {
  store i8 1, ptr %to, align 8
  %to1 = getelementptr i8, ptr %to, i64 1
  store i8 2, ptr %to1
  ret void
}

; 127 is followed by -128.
; CHECK-LABEL: @index_that_wraps(
; CHECK-COUNT-2: store i8
; CHECK-NOT: store
; CHECK: ret void
define void @index_that_wraps(ptr %to, i8 %i) {
  %j = add i8 %i, 1
  %wide.i = sext i8 %i to i64
  %to.i = getelementptr inbounds i8, ptr %to, i64 %wide.i
  store i8 1, ptr %to.i
  %wide.j = sext i8 %j to i64
  %to.j = getelementptr inbounds i8, ptr %to, i64 %wide.j
  store i8 2, ptr %to.j
  ret void
}

; CHECK-LABEL: @index_that_does_not_wrap(
; CHECK: store i16 513
; CHECK-NOT: store i8
define void @index_that_does_not_wrap(ptr %to, i8 %i) {
  %j = add nsw i8 %i, 1
  %wide.i = sext i8 %i to i64
  %to.i = getelementptr inbounds i8, ptr %to, i64 %wide.i
  store i8 1, ptr %to.i
  %wide.j = sext i8 %j to i64
  %to.j = getelementptr inbounds i8, ptr %to, i64 %wide.j
  store i8 2, ptr %to.j
  ret void
}

; CHECK-LABEL: @volatile(
; CHECK: store volatile i8 1
; CHECK: store i8 2
define void @volatile(ptr %to) {
  store volatile i8 1, ptr %to
  %to1 = getelementptr i8, ptr %to, i64 1
  store i8 2, ptr %to1
  ret void
}

; CHECK-LABEL: @volatile_loads(
; CHECK-COUNT-2: store i32
; CHECK-NOT: store
; CHECK: ret void
define void @volatile_loads(ptr noalias %from, ptr noalias %to) {
  %a = load volatile i32, ptr %from
  %from4 = getelementptr i8, ptr %from, i64 4
  %b = load volatile i32, ptr %from4
  store i32 %a, ptr %to
  %to4 = getelementptr i8, ptr %to, i64 4
  store i32 %b, ptr %to4
  ret void
}

; CHECK-LABEL: @atomic(
; CHECK-COUNT-2: store atomic i8
; CHECK-NOT: store
; CHECK: ret void
define void @atomic(ptr %to) {
  store atomic i8 1, ptr %to unordered, align 1
  %to1 = getelementptr i8, ptr %to, i64 1
  store atomic i8 2, ptr %to1 unordered, align 1
  ret void
}

; CHECK-LABEL: @no_vectors(
; CHECK-COUNT-4: store i32
; CHECK-NOT: store
; CHECK: ret void
define void @no_vectors(ptr %from, ptr %to) noimplicitfloat {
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

; CHECK-LABEL: @one_type(
; CHECK: store i32 131073, ptr %to, align 2, !tbaa [[SHORT:![0-9]+]]
define void @one_type(ptr %to) {
  store i16 1, ptr %to, !tbaa !3
  %to2 = getelementptr i8, ptr %to, i64 2
  store i16 2, ptr %to2, !tbaa !3
  ret void
}

; The tag must cover both.
; CHECK-LABEL: @two_types(
; CHECK: store i64 1, ptr %to, align 4, !tbaa [[CHAR:![0-9]+]]
define void @two_types(ptr %to) {
  store i32 1, ptr %to, !tbaa !5
  %to4 = getelementptr i8, ptr %to, i64 4
  store i16 0, ptr %to4, !tbaa !3
  %to6 = getelementptr i8, ptr %to, i64 6
  store i16 0, ptr %to6, !tbaa !3
  ret void
}

; CHECK-LABEL: @one_without_type_or_scope(
; CHECK: store i32 131073, ptr %to, align 2, !argvec.done !{{[0-9]+$}}
define void @one_without_type_or_scope(ptr %to) {
  store i16 1, ptr %to, !tbaa !3, !noalias !8
  %to2 = getelementptr i8, ptr %to, i64 2
  store i16 2, ptr %to2
  ret void
}

; CHECK-DAG: [[SHORT]] = !{[[SHORT_TYPE:![0-9]+]],
; CHECK-DAG: [[SHORT_TYPE]] = !{!"short",
; CHECK-DAG: [[CHAR]] = !{[[CHAR_TYPE:![0-9]+]],
; CHECK-DAG: [[CHAR_TYPE]] = !{!"char",

declare void @reads() nounwind willreturn memory(read)
declare void @may_not_return() nounwind memory(none)
declare void @may_throw() willreturn memory(none)
declare void @harmless() nounwind willreturn memory(none)

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"short", !1, i64 0}
!3 = !{!2, !2, i64 0}
!4 = !{!"int", !1, i64 0}
!5 = !{!4, !4, i64 0}
!6 = distinct !{!6}
!7 = distinct !{!7, !6}
!8 = !{!7}
