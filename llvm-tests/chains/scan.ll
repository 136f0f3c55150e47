; An unrolled scan becomes a wide load and a reduction.
; RUN: %argvec -mtriple=x86_64-linux-gnu -mcpu=x86-64-v3 -passes=argvec -S %s | FileCheck %s --check-prefixes=CHECK,X86
; RUN: %argvec -mtriple=aarch64-linux-gnu -passes=argvec -S %s | FileCheck %s --check-prefixes=CHECK,ARM
; RUN: %argvec -mtriple=aarch64-linux-gnu -passes=argvec -pass-remarks=argvec -pass-remarks-missed=argvec \
; RUN:   -disable-output %s 2>&1 | FileCheck %s --check-prefix=REMARK

; REMARK: chain rewritten: first minimum of 8 u16
; REMARK: chain rewritten: last maximum of 8 i32
; REMARK: chain not rewritten: {{.*}}
; REMARK: chain rewritten: first maximum of 8 f32
; REMARK: chain not rewritten: the function is marked noimplicitfloat

; CHECK-LABEL: @first_minimum(
; CHECK-NEXT: load <8 x i16>
; X86: @llvm.x86.sse41.phminposuw
; ARM-COUNT-2: @llvm.vector.reduce.umin.v8i16
; CHECK-NOT: select i1
define i32 @first_minimum(ptr %from, ptr %to) {
  %key0 = load i16, ptr %from
  %from2 = getelementptr i8, ptr %from, i64 2
  %key1 = load i16, ptr %from2
  %wins1 = icmp ult i16 %key1, %key0
  %best1 = call i16 @llvm.umin(i16 %key1, i16 %key0)
  %at1 = select i1 %wins1, i32 1, i32 0
  %from4 = getelementptr i8, ptr %from, i64 4
  %key2 = load i16, ptr %from4
  %wins2 = icmp ult i16 %key2, %best1
  %best2 = call i16 @llvm.umin(i16 %key2, i16 %best1)
  %at2 = select i1 %wins2, i32 2, i32 %at1
  %from6 = getelementptr i8, ptr %from, i64 6
  %key3 = load i16, ptr %from6
  %wins3 = icmp ult i16 %key3, %best2
  %best3 = call i16 @llvm.umin(i16 %key3, i16 %best2)
  %at3 = select i1 %wins3, i32 3, i32 %at2
  %from8 = getelementptr i8, ptr %from, i64 8
  %key4 = load i16, ptr %from8
  %wins4 = icmp ult i16 %key4, %best3
  %best4 = call i16 @llvm.umin(i16 %key4, i16 %best3)
  %at4 = select i1 %wins4, i32 4, i32 %at3
  %from10 = getelementptr i8, ptr %from, i64 10
  %key5 = load i16, ptr %from10
  %wins5 = icmp ult i16 %key5, %best4
  %best5 = call i16 @llvm.umin(i16 %key5, i16 %best4)
  %at5 = select i1 %wins5, i32 5, i32 %at4
  %from12 = getelementptr i8, ptr %from, i64 12
  %key6 = load i16, ptr %from12
  %wins6 = icmp ult i16 %key6, %best5
  %best6 = call i16 @llvm.umin(i16 %key6, i16 %best5)
  %at6 = select i1 %wins6, i32 6, i32 %at5
  %from14 = getelementptr i8, ptr %from, i64 14
  %key7 = load i16, ptr %from14
  %wins7 = icmp ult i16 %key7, %best6
  %at7 = select i1 %wins7, i32 7, i32 %at6
  ret i32 %at7
}

; CHECK-LABEL: @best_is_no_minimum(
; CHECK-NOT: load <
; CHECK: ret i32 %at7
define i32 @best_is_no_minimum(ptr %from, ptr %to) {
  %key0 = load i16, ptr %from
  %from2 = getelementptr i8, ptr %from, i64 2
  %key1 = load i16, ptr %from2
  %wins1 = icmp ult i16 %key1, %key0
  %best1 = call i16 @llvm.smin(i16 %key1, i16 %key0)
  %at1 = select i1 %wins1, i32 1, i32 0
  %from4 = getelementptr i8, ptr %from, i64 4
  %key2 = load i16, ptr %from4
  %wins2 = icmp ult i16 %key2, %best1
  %best2 = call i16 @llvm.smin(i16 %key2, i16 %best1)
  %at2 = select i1 %wins2, i32 2, i32 %at1
  %from6 = getelementptr i8, ptr %from, i64 6
  %key3 = load i16, ptr %from6
  %wins3 = icmp ult i16 %key3, %best2
  %best3 = call i16 @llvm.smin(i16 %key3, i16 %best2)
  %at3 = select i1 %wins3, i32 3, i32 %at2
  %from8 = getelementptr i8, ptr %from, i64 8
  %key4 = load i16, ptr %from8
  %wins4 = icmp ult i16 %key4, %best3
  %best4 = call i16 @llvm.smin(i16 %key4, i16 %best3)
  %at4 = select i1 %wins4, i32 4, i32 %at3
  %from10 = getelementptr i8, ptr %from, i64 10
  %key5 = load i16, ptr %from10
  %wins5 = icmp ult i16 %key5, %best4
  %best5 = call i16 @llvm.smin(i16 %key5, i16 %best4)
  %at5 = select i1 %wins5, i32 5, i32 %at4
  %from12 = getelementptr i8, ptr %from, i64 12
  %key6 = load i16, ptr %from12
  %wins6 = icmp ult i16 %key6, %best5
  %best6 = call i16 @llvm.smin(i16 %key6, i16 %best5)
  %at6 = select i1 %wins6, i32 6, i32 %at5
  %from14 = getelementptr i8, ptr %from, i64 14
  %key7 = load i16, ptr %from14
  %wins7 = icmp ult i16 %key7, %best6
  %at7 = select i1 %wins7, i32 7, i32 %at6
  ret i32 %at7
}

; CHECK-LABEL: @last_maximum(
; CHECK-COUNT-2: load <4 x i32>
; CHECK: @llvm.smax.v4i32
; X86: @llvm.ctlz
; ARM: @llvm.vector.reduce.umax
; CHECK-NOT: select i1
define i32 @last_maximum(ptr %from, ptr %to) {
  %key0 = load i32, ptr %from
  %from4 = getelementptr i8, ptr %from, i64 4
  %key1 = load i32, ptr %from4
  %wins1 = icmp sge i32 %key1, %key0
  %best1 = select i1 %wins1, i32 %key1, i32 %key0
  %at1 = select i1 %wins1, i32 1, i32 0
  %from8 = getelementptr i8, ptr %from, i64 8
  %key2 = load i32, ptr %from8
  %wins2 = icmp sge i32 %key2, %best1
  %best2 = select i1 %wins2, i32 %key2, i32 %best1
  %at2 = select i1 %wins2, i32 2, i32 %at1
  %from12 = getelementptr i8, ptr %from, i64 12
  %key3 = load i32, ptr %from12
  %wins3 = icmp sge i32 %key3, %best2
  %best3 = select i1 %wins3, i32 %key3, i32 %best2
  %at3 = select i1 %wins3, i32 3, i32 %at2
  %from16 = getelementptr i8, ptr %from, i64 16
  %key4 = load i32, ptr %from16
  %wins4 = icmp sge i32 %key4, %best3
  %best4 = select i1 %wins4, i32 %key4, i32 %best3
  %at4 = select i1 %wins4, i32 4, i32 %at3
  %from20 = getelementptr i8, ptr %from, i64 20
  %key5 = load i32, ptr %from20
  %wins5 = icmp sge i32 %key5, %best4
  %best5 = select i1 %wins5, i32 %key5, i32 %best4
  %at5 = select i1 %wins5, i32 5, i32 %at4
  %from24 = getelementptr i8, ptr %from, i64 24
  %key6 = load i32, ptr %from24
  %wins6 = icmp sge i32 %key6, %best5
  %best6 = select i1 %wins6, i32 %key6, i32 %best5
  %at6 = select i1 %wins6, i32 6, i32 %at5
  %from28 = getelementptr i8, ptr %from, i64 28
  %key7 = load i32, ptr %from28
  %wins7 = icmp sge i32 %key7, %best6
  %at7 = select i1 %wins7, i32 7, i32 %at6
  ret i32 %at7
}

; CHECK-LABEL: @two_rules_for_ties(
; CHECK-NOT: load <
; CHECK: ret i32 %at7
define i32 @two_rules_for_ties(ptr %from, ptr %to) {
  %key0 = load i32, ptr %from
  %from4 = getelementptr i8, ptr %from, i64 4
  %key1 = load i32, ptr %from4
  %wins1 = icmp sge i32 %key1, %key0
  %best1 = select i1 %wins1, i32 %key1, i32 %key0
  %at1 = select i1 %wins1, i32 1, i32 0
  %from8 = getelementptr i8, ptr %from, i64 8
  %key2 = load i32, ptr %from8
  %wins2 = icmp sge i32 %key2, %best1
  %best2 = select i1 %wins2, i32 %key2, i32 %best1
  %at2 = select i1 %wins2, i32 2, i32 %at1
  %from12 = getelementptr i8, ptr %from, i64 12
  %key3 = load i32, ptr %from12
  %wins3 = icmp sge i32 %key3, %best2
  %best3 = select i1 %wins3, i32 %key3, i32 %best2
  %at3 = select i1 %wins3, i32 3, i32 %at2
  %from16 = getelementptr i8, ptr %from, i64 16
  %key4 = load i32, ptr %from16
  %wins4 = icmp sgt i32 %key4, %best3
  %best4 = select i1 %wins4, i32 %key4, i32 %best3
  %at4 = select i1 %wins4, i32 4, i32 %at3
  %from20 = getelementptr i8, ptr %from, i64 20
  %key5 = load i32, ptr %from20
  %wins5 = icmp sge i32 %key5, %best4
  %best5 = select i1 %wins5, i32 %key5, i32 %best4
  %at5 = select i1 %wins5, i32 5, i32 %at4
  %from24 = getelementptr i8, ptr %from, i64 24
  %key6 = load i32, ptr %from24
  %wins6 = icmp sge i32 %key6, %best5
  %best6 = select i1 %wins6, i32 %key6, i32 %best5
  %at6 = select i1 %wins6, i32 6, i32 %at5
  %from28 = getelementptr i8, ptr %from, i64 28
  %key7 = load i32, ptr %from28
  %wins7 = icmp sge i32 %key7, %best6
  %at7 = select i1 %wins7, i32 7, i32 %at6
  ret i32 %at7
}

; CHECK-LABEL: @store_among_the_keys(
; CHECK-NOT: load <
; CHECK: ret i32 %at7
define i32 @store_among_the_keys(ptr %from, ptr %to) {
  %key0 = load i32, ptr %from
  %from4 = getelementptr i8, ptr %from, i64 4
  %key1 = load i32, ptr %from4
  %wins1 = icmp sge i32 %key1, %key0
  %best1 = select i1 %wins1, i32 %key1, i32 %key0
  %at1 = select i1 %wins1, i32 1, i32 0
  %from8 = getelementptr i8, ptr %from, i64 8
  %key2 = load i32, ptr %from8
  %wins2 = icmp sge i32 %key2, %best1
  %best2 = select i1 %wins2, i32 %key2, i32 %best1
  %at2 = select i1 %wins2, i32 2, i32 %at1
  %from12 = getelementptr i8, ptr %from, i64 12
  %key3 = load i32, ptr %from12
  %wins3 = icmp sge i32 %key3, %best2
  %best3 = select i1 %wins3, i32 %key3, i32 %best2
  %at3 = select i1 %wins3, i32 3, i32 %at2
  %from16 = getelementptr i8, ptr %from, i64 16
  %key4 = load i32, ptr %from16
  %wins4 = icmp sge i32 %key4, %best3
  %best4 = select i1 %wins4, i32 %key4, i32 %best3
  %at4 = select i1 %wins4, i32 4, i32 %at3
  store i32 0, ptr %to
  %from20 = getelementptr i8, ptr %from, i64 20
  %key5 = load i32, ptr %from20
  %wins5 = icmp sge i32 %key5, %best4
  %best5 = select i1 %wins5, i32 %key5, i32 %best4
  %at5 = select i1 %wins5, i32 5, i32 %at4
  %from24 = getelementptr i8, ptr %from, i64 24
  %key6 = load i32, ptr %from24
  %wins6 = icmp sge i32 %key6, %best5
  %best6 = select i1 %wins6, i32 %key6, i32 %best5
  %at6 = select i1 %wins6, i32 6, i32 %at5
  %from28 = getelementptr i8, ptr %from, i64 28
  %key7 = load i32, ptr %from28
  %wins7 = icmp sge i32 %key7, %best6
  %at7 = select i1 %wins7, i32 7, i32 %at6
  ret i32 %at7
}

; A NaN sends the scan to the original code.
; CHECK-LABEL: @floats(
; CHECK: fcmp uno <4 x float>
; CHECK: br i1
; CHECK-COUNT-7: fcmp ogt float
; CHECK: fcmp oeq <4 x float>
; CHECK: phi i32
define i32 @floats(ptr %from, ptr %to) {
  %key0 = load float, ptr %from
  %from4 = getelementptr i8, ptr %from, i64 4
  %key1 = load float, ptr %from4
  %wins1 = fcmp ogt float %key1, %key0
  %best1 = select i1 %wins1, float %key1, float %key0
  %at1 = select i1 %wins1, i32 1, i32 0
  %from8 = getelementptr i8, ptr %from, i64 8
  %key2 = load float, ptr %from8
  %wins2 = fcmp ogt float %key2, %best1
  %best2 = select i1 %wins2, float %key2, float %best1
  %at2 = select i1 %wins2, i32 2, i32 %at1
  %from12 = getelementptr i8, ptr %from, i64 12
  %key3 = load float, ptr %from12
  %wins3 = fcmp ogt float %key3, %best2
  %best3 = select i1 %wins3, float %key3, float %best2
  %at3 = select i1 %wins3, i32 3, i32 %at2
  %from16 = getelementptr i8, ptr %from, i64 16
  %key4 = load float, ptr %from16
  %wins4 = fcmp ogt float %key4, %best3
  %best4 = select i1 %wins4, float %key4, float %best3
  %at4 = select i1 %wins4, i32 4, i32 %at3
  %from20 = getelementptr i8, ptr %from, i64 20
  %key5 = load float, ptr %from20
  %wins5 = fcmp ogt float %key5, %best4
  %best5 = select i1 %wins5, float %key5, float %best4
  %at5 = select i1 %wins5, i32 5, i32 %at4
  %from24 = getelementptr i8, ptr %from, i64 24
  %key6 = load float, ptr %from24
  %wins6 = fcmp ogt float %key6, %best5
  %best6 = select i1 %wins6, float %key6, float %best5
  %at6 = select i1 %wins6, i32 6, i32 %at5
  %from28 = getelementptr i8, ptr %from, i64 28
  %key7 = load float, ptr %from28
  %wins7 = fcmp ogt float %key7, %best6
  %at7 = select i1 %wins7, i32 7, i32 %at6
  ret i32 %at7
}

; CHECK-LABEL: @floats_without_vectors(
; CHECK-NOT: load <
; CHECK: ret i32 %at7
define i32 @floats_without_vectors(ptr %from, ptr %to) noimplicitfloat {
  %key0 = load float, ptr %from
  %from4 = getelementptr i8, ptr %from, i64 4
  %key1 = load float, ptr %from4
  %wins1 = fcmp ogt float %key1, %key0
  %best1 = select i1 %wins1, float %key1, float %key0
  %at1 = select i1 %wins1, i32 1, i32 0
  %from8 = getelementptr i8, ptr %from, i64 8
  %key2 = load float, ptr %from8
  %wins2 = fcmp ogt float %key2, %best1
  %best2 = select i1 %wins2, float %key2, float %best1
  %at2 = select i1 %wins2, i32 2, i32 %at1
  %from12 = getelementptr i8, ptr %from, i64 12
  %key3 = load float, ptr %from12
  %wins3 = fcmp ogt float %key3, %best2
  %best3 = select i1 %wins3, float %key3, float %best2
  %at3 = select i1 %wins3, i32 3, i32 %at2
  %from16 = getelementptr i8, ptr %from, i64 16
  %key4 = load float, ptr %from16
  %wins4 = fcmp ogt float %key4, %best3
  %best4 = select i1 %wins4, float %key4, float %best3
  %at4 = select i1 %wins4, i32 4, i32 %at3
  %from20 = getelementptr i8, ptr %from, i64 20
  %key5 = load float, ptr %from20
  %wins5 = fcmp ogt float %key5, %best4
  %best5 = select i1 %wins5, float %key5, float %best4
  %at5 = select i1 %wins5, i32 5, i32 %at4
  %from24 = getelementptr i8, ptr %from, i64 24
  %key6 = load float, ptr %from24
  %wins6 = fcmp ogt float %key6, %best5
  %best6 = select i1 %wins6, float %key6, float %best5
  %at6 = select i1 %wins6, i32 6, i32 %at5
  %from28 = getelementptr i8, ptr %from, i64 28
  %key7 = load float, ptr %from28
  %wins7 = fcmp ogt float %key7, %best6
  %at7 = select i1 %wins7, i32 7, i32 %at6
  ret i32 %at7
}
