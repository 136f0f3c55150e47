; A replay may freeze poison to another number than a vector does.
; RUN: %argvec -passes=argvec -pass-remarks=argvec -pass-remarks-missed=argvec -disable-output %s 2>&1 | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

; CHECK: loop rewritten: first minimum of u32 (scan
define i64 @frozen_sum(ptr %a, ptr %b, i64 %n) "target-cpu"="x86-64-v3" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %best = phi i32 [ -1, %entry ], [ %new.best, %loop ]
  %at = phi i64 [ -1, %entry ], [ %new.at, %loop ]
  %in.a = getelementptr i32, ptr %a, i64 %i
  %in.b = getelementptr i32, ptr %b, i64 %i
  %x = load i32, ptr %in.a
  %y = load i32, ptr %in.b
  %sum = add nuw i32 %x, %y
  %key = freeze i32 %sum
  %wins = icmp ult i32 %key, %best
  %new.best = select i1 %wins, i32 %key, i32 %best
  %new.at = select i1 %wins, i64 %i, i64 %at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %new.at
}

; Near miss: dropping its flags does not make a shift total.
; CHECK: loop not rewritten: the key needs `freeze`
define i64 @frozen_shift(ptr %a, ptr %b, i64 %n) "target-cpu"="x86-64-v3" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %best = phi i32 [ -1, %entry ], [ %new.best, %loop ]
  %at = phi i64 [ -1, %entry ], [ %new.at, %loop ]
  %in.a = getelementptr i32, ptr %a, i64 %i
  %in.b = getelementptr i32, ptr %b, i64 %i
  %x = load i32, ptr %in.a
  %y = load i32, ptr %in.b
  %shifted = lshr i32 %x, %y
  %odd = or i32 %shifted, 1
  %key = freeze i32 %odd
  %wins = icmp ult i32 %key, %best
  %new.best = select i1 %wins, i32 %key, i32 %best
  %new.at = select i1 %wins, i64 %i, i64 %at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %new.at
}
