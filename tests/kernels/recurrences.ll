; The umin/select recurrence in bare IR. The start value is read from %b, so that updates happen.

define i64 @umin_index(ptr %a, ptr %b, i64 %n, ptr %out) {
entry:
  %start = load i64, ptr %b
  br label %scan
scan:
  %i = phi i64 [ 0, %entry ], [ %i.next, %scan ]
  %at = phi i64 [ -1, %entry ], [ %at.next, %scan ]
  %low = phi i64 [ %start, %entry ], [ %low.next, %scan ]
  %slot = getelementptr i64, ptr %a, i64 %i
  %x = load i64, ptr %slot
  %better = icmp ugt i64 %low, %x
  %low.next = call i64 @llvm.umin.i64(i64 %x, i64 %low)
  %at.next = select i1 %better, i64 %i, i64 %at
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %scan
exit:
  store i64 %low.next, ptr %out
  ret i64 %at.next
}

define i64 @umin_down_truncated(ptr %a, ptr %b, i64 %n, ptr %out) {
entry:
  %start = load i32, ptr %b
  br label %scan
scan:
  %i = phi i64 [ %n, %entry ], [ %i.next, %scan ]
  %at = phi i16 [ 0, %entry ], [ %at.next, %scan ]
  %low = phi i32 [ %start, %entry ], [ %low.next, %scan ]
  %i.next = sub i64 %i, 1
  %slot = getelementptr i32, ptr %a, i64 %i.next
  %x = load i32, ptr %slot
  %worse = icmp uge i32 %x, %low
  %low.next = call i32 @llvm.umin.i32(i32 %low, i32 %x)
  %short = trunc i64 %i to i16
  %at.next = select i1 %worse, i16 %at, i16 %short
  %done = icmp eq i64 %i.next, 0
  br i1 %done, label %exit, label %scan
exit:
  %wide = zext i16 %at.next to i64
  ret i64 %wide
}

define i64 @umin_pointer(ptr %a, ptr %b, i64 %n, ptr %out) {
entry:
  %start = load i16, ptr %b
  %end = getelementptr i16, ptr %a, i64 %n
  br label %scan
scan:
  %p = phi ptr [ %a, %entry ], [ %p.next, %scan ]
  %at = phi ptr [ null, %entry ], [ %at.next, %scan ]
  %low = phi i16 [ %start, %entry ], [ %low.next, %scan ]
  %x = load i16, ptr %p
  %better = icmp ult i16 %x, %low
  %low.next = call i16 @llvm.umin.i16(i16 %x, i16 %low)
  %at.next = select i1 %better, ptr %p, ptr %at
  %p.next = getelementptr i16, ptr %p, i64 1
  %done = icmp eq ptr %p.next, %end
  br i1 %done, label %exit, label %scan
exit:
  %address = ptrtoint ptr %at.next to i64
  ret i64 %address
}

; The elements overlap: eight bytes each, four apart.
define i64 @umin_overlapping_elements(ptr %a, ptr %b, i64 %n, ptr %out) {
entry:
  br label %scan
scan:
  %i = phi i64 [ 0, %entry ], [ %i.next, %scan ]
  %at = phi i64 [ -1, %entry ], [ %at.next, %scan ]
  %low = phi i64 [ -1, %entry ], [ %low.next, %scan ]
  %slot = getelementptr i32, ptr %a, i64 %i
  %x = load i64, ptr %slot, align 4
  %better = icmp ult i64 %x, %low
  %low.next = call i64 @llvm.umin.i64(i64 %low, i64 %x)
  %at.next = select i1 %better, i64 %i, i64 %at
  %i.next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %i.next, %n
  br i1 %done, label %exit, label %scan
exit:
  ret i64 %at.next
}
