; Tidying the first loop folds `%last`, and with it the counter of the second, which must be respelled too.
; RUN: %argvec -mcpu=x86-64-v3 -passes=argvec,verify -pass-remarks=argvec -disable-output %s 2>&1 | FileCheck %s
; CHECK: loop rewritten: first minimum of i32 under a guard

target triple = "x86_64-unknown-linux-gnu"
define i64 @f(ptr %a, ptr %s, i64 %n) {
entry:
  br label %h
h:
  %i = phi i64 [ 0, %entry ], [ %i1, %t ], [ %i1, %w ]
  %b = phi i32 [ 0, %entry ], [ %b, %t ], [ %b1, %w ]
  %at = phi i64 [ 0, %entry ], [ %at, %t ], [ %at1, %w ]
  %last = and i64 %n, 0
  %go = icmp slt i64 %i, %n
  br i1 %go, label %t, label %mid
t:
  %i1 = add nsw i64 %i, 1
  %sp = getelementptr i8, ptr %s, i64 %i
  %sv = load i8, ptr %sp
  %sk = icmp ne i8 %sv, 0
  br i1 %sk, label %h, label %w
w:
  %p = getelementptr i32, ptr %a, i64 %i
  %v = load i32, ptr %p
  %c = icmp slt i32 %v, %b
  %b1 = select i1 %c, i32 %v, i32 %b
  %at1 = select i1 %c, i64 %i, i64 %at
  br label %h
mid:
  br label %scan
scan:
  %j = phi i64 [ 0, %mid ], [ %next, %scan ]
  %x = phi i64 [ %at, %mid ], [ %x1, %scan ]
  %low = phi i32 [ 0, %mid ], [ %low1, %scan ]
  %more = icmp ult i64 %j, %last
  %step = zext i1 %more to i64
  %next = add nuw i64 %j, %step
  %slot = getelementptr i32, ptr %a, i64 %j
  %key = load i32, ptr %slot
  %better = icmp slt i32 %key, %low
  %low1 = select i1 %better, i32 %key, i32 %low
  %x1 = select i1 %better, i64 %j, i64 %x
  %within = icmp ule i64 %next, %last
  %again = select i1 %more, i1 %within, i1 false
  br i1 %again, label %scan, label %exit
exit:
  ret i64 %x1
}
