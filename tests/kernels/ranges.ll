; A counter that stands still in its last iteration, and near misses where that shows.

; As rustc writes it.
define i64 @inclusive(ptr %keys, i64 %n) {
entry:
  %last = add i64 %n, -1
  %empty = icmp slt i64 %n, 1
  br i1 %empty, label %none, label %scan
scan:
  %i = phi i64 [ 0, %entry ], [ %next, %scan ]
  %at = phi i64 [ 0, %entry ], [ %at.next, %scan ]
  %low = phi i32 [ 0, %entry ], [ %low.next, %scan ]
  %more = icmp ult i64 %i, %last
  %step = zext i1 %more to i64
  %next = add nuw i64 %i, %step
  %slot = getelementptr i32, ptr %keys, i64 %i
  %key = load i32, ptr %slot
  %better = icmp slt i32 %key, %low
  %low.next = call i32 @llvm.smin.i32(i32 %key, i32 %low)
  %at.next = select i1 %better, i64 %i, i64 %at
  %within = icmp samesign ule i64 %next, %last
  %again = select i1 %more, i1 %within, i1 false
  br i1 %again, label %scan, label %exit
exit:
  ret i64 %at.next
none:
  ret i64 -1
}

; The position is the next value.
define i64 @keeps_the_next(ptr %keys, i64 %n) {
entry:
  %last = add i64 %n, -1
  %empty = icmp slt i64 %n, 1
  br i1 %empty, label %none, label %scan
scan:
  %i = phi i64 [ 0, %entry ], [ %next, %scan ]
  %at = phi i64 [ 0, %entry ], [ %at.next, %scan ]
  %low = phi i32 [ 0, %entry ], [ %low.next, %scan ]
  %more = icmp ult i64 %i, %last
  %step = zext i1 %more to i64
  %next = add nuw i64 %i, %step
  %slot = getelementptr i32, ptr %keys, i64 %i
  %key = load i32, ptr %slot
  %better = icmp slt i32 %key, %low
  %low.next = call i32 @llvm.smin.i32(i32 %key, i32 %low)
  %at.next = select i1 %better, i64 %next, i64 %at
  %within = icmp samesign ule i64 %next, %last
  %again = select i1 %more, i1 %within, i1 false
  br i1 %again, label %scan, label %exit
exit:
  ret i64 %at.next
none:
  ret i64 -1
}

; The next value is used after the loop.
define i64 @returns_the_next(ptr %keys, i64 %n) {
entry:
  %last = add i64 %n, -1
  %empty = icmp slt i64 %n, 1
  br i1 %empty, label %none, label %scan
scan:
  %i = phi i64 [ 0, %entry ], [ %next, %scan ]
  %at = phi i64 [ 0, %entry ], [ %at.next, %scan ]
  %low = phi i32 [ 0, %entry ], [ %low.next, %scan ]
  %more = icmp ult i64 %i, %last
  %step = zext i1 %more to i64
  %next = add nuw i64 %i, %step
  %slot = getelementptr i32, ptr %keys, i64 %i
  %key = load i32, ptr %slot
  %better = icmp slt i32 %key, %low
  %low.next = call i32 @llvm.smin.i32(i32 %key, i32 %low)
  %at.next = select i1 %better, i64 %i, i64 %at
  %within = icmp samesign ule i64 %next, %last
  %again = select i1 %more, i1 %within, i1 false
  br i1 %again, label %scan, label %exit
exit:
  %sum = add i64 %at.next, %next
  ret i64 %sum
none:
  ret i64 -1
}

; So is its compare.
define i64 @returns_the_compare(ptr %keys, i64 %n) {
entry:
  %last = add i64 %n, -1
  %empty = icmp slt i64 %n, 1
  br i1 %empty, label %none, label %scan
scan:
  %i = phi i64 [ 0, %entry ], [ %next, %scan ]
  %at = phi i64 [ 0, %entry ], [ %at.next, %scan ]
  %low = phi i32 [ 0, %entry ], [ %low.next, %scan ]
  %more = icmp ult i64 %i, %last
  %step = zext i1 %more to i64
  %next = add nuw i64 %i, %step
  %slot = getelementptr i32, ptr %keys, i64 %i
  %key = load i32, ptr %slot
  %better = icmp slt i32 %key, %low
  %low.next = call i32 @llvm.smin.i32(i32 %key, i32 %low)
  %at.next = select i1 %better, i64 %i, i64 %at
  %within = icmp samesign ule i64 %next, %last
  %again = select i1 %more, i1 %within, i1 false
  br i1 %again, label %scan, label %exit
exit:
  %chosen = select i1 %within, i64 %at.next, i64 -2
  ret i64 %chosen
none:
  ret i64 -1
}

; One more step could make the exit test poison.
define i64 @may_be_poison(ptr %keys, i64 %n) {
entry:
  %last = add i64 %n, -1
  %empty = icmp slt i64 %n, 1
  br i1 %empty, label %none, label %scan
scan:
  %i = phi i64 [ 0, %entry ], [ %next, %scan ]
  %at = phi i64 [ 0, %entry ], [ %at.next, %scan ]
  %low = phi i32 [ 0, %entry ], [ %low.next, %scan ]
  %more = icmp ult i64 %i, %last
  %step = zext i1 %more to i64
  %next = add nuw i64 %i, %step
  %slot = getelementptr i32, ptr %keys, i64 %i
  %key = load i32, ptr %slot
  %better = icmp slt i32 %key, %low
  %low.next = call i32 @llvm.smin.i32(i32 %key, i32 %low)
  %at.next = select i1 %better, i64 %i, i64 %at
  %within = icmp samesign ule i64 %next, %last
  %again = and i1 %more, %within
  br i1 %again, label %scan, label %exit
exit:
  ret i64 %at.next
none:
  ret i64 -1
}
