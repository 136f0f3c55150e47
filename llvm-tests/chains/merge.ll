; Neighbouring stores become one.
; RUN: %argvec -mtriple=x86_64-linux-gnu -mcpu=x86-64-v3 -passes=argvec -S %s | FileCheck %s --check-prefixes=CHECK,X86
; RUN: %argvec -mtriple=aarch64-linux-gnu -passes=argvec -S %s | FileCheck %s --check-prefixes=CHECK,ARM

; The first byte is the lowest: 0x04030201.
; CHECK-LABEL: @constants(
; CHECK-NEXT: store i32 67305985, ptr %to, align 1
; CHECK-NEXT: ret
define void @constants(ptr %to) {
  store i8 1, ptr %to
  %to1 = getelementptr i8, ptr %to, i64 1
  store i8 2, ptr %to1
  %to2 = getelementptr i8, ptr %to, i64 2
  store i8 3, ptr %to2
  %to3 = getelementptr i8, ptr %to, i64 3
  store i8 4, ptr %to3
  ret void
}

; 0x3f800000ffff0201, in any order.
; CHECK-LABEL: @mixed_widths(
; CHECK-NEXT: store i64 4575657225703326209, ptr %to
; CHECK-NEXT: ret
define void @mixed_widths(ptr %to) {
  %to4 = getelementptr i8, ptr %to, i64 4
  store float 1.0, ptr %to4
  store i8 1, ptr %to
  %to2 = getelementptr i8, ptr %to, i64 2
  store i16 -1, ptr %to2
  %to1 = getelementptr i8, ptr %to, i64 1
  store i8 2, ptr %to1
  ret void
}

; Poison in the variable must not reach its neighbours.
; CHECK-LABEL: @one_variable(
; CHECK: freeze i8 %x
; CHECK: shl i32 {{.*}}, 8
; CHECK: [[ALL:%.*]] = or i32 {{.*}}, 196609
; CHECK-NEXT: store i32 [[ALL]], ptr %to
; CHECK-NEXT: ret
define void @one_variable(ptr %to, i8 %x) {
  store i8 1, ptr %to
  %to1 = getelementptr i8, ptr %to, i64 1
  store i8 %x, ptr %to1
  %to2 = getelementptr i8, ptr %to, i64 2
  store i16 3, ptr %to2
  ret void
}

; Joining them costs more than the store that it saves.
; CHECK-LABEL: @two_variables(
; CHECK-COUNT-2: store i8
; CHECK-NOT: store
; CHECK: ret void
define void @two_variables(ptr %to, i8 %x, i8 %y) {
  store i8 %x, ptr %to
  %to1 = getelementptr i8, ptr %to, i64 1
  store i8 %y, ptr %to1
  ret void
}

; CHECK-LABEL: @copy_fields(
; CHECK-NEXT: [[ALL:%.*]] = load <8 x i8>, ptr %from, align 1
; CHECK-NEXT: store <8 x i8> [[ALL]], ptr %to, align 1
; CHECK-NEXT: ret
define void @copy_fields(ptr noalias %from, ptr noalias %to) {
  %a = load i16, ptr %from, align 1
  store i16 %a, ptr %to, align 1
  %from2 = getelementptr i8, ptr %from, i64 2
  %b = load i16, ptr %from2, align 1
  %to2 = getelementptr i8, ptr %to, i64 2
  store i16 %b, ptr %to2, align 1
  %from4 = getelementptr i8, ptr %from, i64 4
  %c = load float, ptr %from4, align 1
  %to4 = getelementptr i8, ptr %to, i64 4
  store float %c, ptr %to4, align 1
  ret void
}

; Overlap does not matter where all loads come first.
; CHECK-LABEL: @copy_loads_first(
; CHECK-NEXT: load <2 x i32>
; CHECK-NEXT: store <2 x i32>
; CHECK-NEXT: ret
define void @copy_loads_first(ptr %from, ptr %to) {
  %a = load i32, ptr %from
  %from4 = getelementptr i8, ptr %from, i64 4
  %b = load i32, ptr %from4
  store i32 %a, ptr %to
  %to4 = getelementptr i8, ptr %to, i64 4
  store i32 %b, ptr %to4
  ret void
}

; Here it does, and two elements do not pay for a check.
; CHECK-LABEL: @copy_may_overlap(
; CHECK-COUNT-2: store i32
; CHECK-NOT: store
; CHECK: ret void
define void @copy_may_overlap(ptr %from, ptr %to) {
  %a = load i32, ptr %from
  store i32 %a, ptr %to
  %from4 = getelementptr i8, ptr %from, i64 4
  %b = load i32, ptr %from4
  %to4 = getelementptr i8, ptr %to, i64 4
  store i32 %b, ptr %to4
  ret void
}

; CHECK-LABEL: @copy_crosswise(
; CHECK-COUNT-2: store i32
; CHECK-NOT: store
; CHECK: ret void
define void @copy_crosswise(ptr noalias %from, ptr noalias %to) {
  %a = load i32, ptr %from
  %from4 = getelementptr i8, ptr %from, i64 4
  %b = load i32, ptr %from4
  store i32 %b, ptr %to
  %to4 = getelementptr i8, ptr %to, i64 4
  store i32 %a, ptr %to4
  ret void
}

; CHECK-LABEL: @copy_in_a_loop(
; CHECK: load <2 x i32>, ptr %from.i
; CHECK-NEXT: store <2 x i32> {{.*}}, ptr %to.i
; CHECK-NOT: store
define void @copy_in_a_loop(ptr noalias %from, ptr noalias %to, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %j = or disjoint i64 %i, 1
  %from.i = getelementptr i32, ptr %from, i64 %i
  %to.i = getelementptr i32, ptr %to, i64 %i
  %value.i = load i32, ptr %from.i
  store i32 %value.i, ptr %to.i
  %from.j = getelementptr i32, ptr %from, i64 %j
  %to.j = getelementptr i32, ptr %to, i64 %j
  %value.j = load i32, ptr %from.j
  store i32 %value.j, ptr %to.j
  %next = add i64 %i, 2
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @elements(
; CHECK-NEXT: store <4 x float> %v, ptr %to, align 4
; CHECK-NEXT: ret
define void @elements(<4 x float> %v, ptr %to) {
  %e0 = extractelement <4 x float> %v, i64 0
  store float %e0, ptr %to
  %e1 = extractelement <4 x float> %v, i64 1
  %to4 = getelementptr i8, ptr %to, i64 4
  store float %e1, ptr %to4
  %e2 = extractelement <4 x float> %v, i64 2
  %to8 = getelementptr i8, ptr %to, i64 8
  store float %e2, ptr %to8
  %e3 = extractelement <4 x float> %v, i64 3
  %to12 = getelementptr i8, ptr %to, i64 12
  store float %e3, ptr %to12
  ret void
}

; CHECK-LABEL: @elements_out_of_order(
; CHECK-COUNT-2: store float
; CHECK-NOT: store
; CHECK: ret void
define void @elements_out_of_order(<4 x float> %v, ptr %to) {
  %e0 = extractelement <4 x float> %v, i64 0
  store float %e0, ptr %to
  %e1 = extractelement <4 x float> %v, i64 2
  %to4 = getelementptr i8, ptr %to, i64 4
  store float %e1, ptr %to4
  ret void
}

; CHECK-LABEL: @halves(
; CHECK-NEXT: store <4 x i32> %v, ptr %to, align 8
; CHECK-NEXT: ret
define void @halves(<4 x i32> %v, ptr %to) {
  %h0 = shufflevector <4 x i32> %v, <4 x i32> poison, <2 x i32> <i32 0, i32 1>
  store <2 x i32> %h0, ptr %to
  %h1 = shufflevector <4 x i32> %v, <4 x i32> poison, <2 x i32> <i32 2, i32 3>
  %to8 = getelementptr i8, ptr %to, i64 8
  store <2 x i32> %h1, ptr %to8
  ret void
}

; Never wider than a register.
; CHECK-LABEL: @vectors(
; X86: store <8 x i32>
; ARM-COUNT-2: store <4 x i32>
; CHECK-NEXT: ret
define void @vectors(ptr noalias %from, ptr noalias %to) {
  %v0 = load <4 x i32>, ptr %from
  store <4 x i32> %v0, ptr %to
  %from16 = getelementptr i8, ptr %from, i64 16
  %v1 = load <4 x i32>, ptr %from16
  %to16 = getelementptr i8, ptr %to, i64 16
  store <4 x i32> %v1, ptr %to16
  ret void
}

; CHECK-LABEL: @index_widened_after_the_add(
; CHECK: store i32 65537, ptr %to.i
; CHECK-NEXT: ret
define void @index_widened_after_the_add(ptr %to, i32 %i) {
  %j = add nsw i32 %i, 1
  %wide.i = sext i32 %i to i64
  %to.i = getelementptr inbounds i16, ptr %to, i64 %wide.i
  store i16 1, ptr %to.i
  %wide.j = sext i32 %j to i64
  %to.j = getelementptr inbounds i16, ptr %to, i64 %wide.j
  store i16 1, ptr %to.j
  ret void
}

; CHECK-LABEL: @index_widened_before_the_add(
; CHECK: store i32 65537, ptr %to.i
; CHECK-NEXT: ret
define void @index_widened_before_the_add(ptr %to, i32 %narrow) {
  %i = sext i32 %narrow to i64
  %j = add i64 %i, 1
  %to.i = getelementptr i16, ptr %to, i64 %i
  store i16 1, ptr %to.i
  %to.j = getelementptr i16, ptr %to, i64 %j
  store i16 1, ptr %to.j
  ret void
}

; CHECK-LABEL: @record_fields(
; CHECK: store i64 0, ptr %field0, align 4
; CHECK-NEXT: ret
define void @record_fields(ptr %to, i64 %i) {
  %field0 = getelementptr { i32, i16, i16 }, ptr %to, i64 %i, i32 0
  store i32 0, ptr %field0
  %field1 = getelementptr { i32, i16, i16 }, ptr %to, i64 %i, i32 1
  store i16 0, ptr %field1
  %field2 = getelementptr { i32, i16, i16 }, ptr %to, i64 %i, i32 2
  store i16 0, ptr %field2
  ret void
}
