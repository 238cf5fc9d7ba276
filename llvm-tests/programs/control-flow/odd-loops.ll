; A self loop, an irreducible loop, two back edges from one block, and unreachable blocks.
;
; EACH: %HOW = -O0 | -O2 at=source
; ORACLE: %HOW
; COUNTS: self_loop = 8 1 1
; COUNTS: irreducible = 8 2 1 1
; COUNTS: two_back_edges = 6 3 3 1 1
; COUNTS: dead_blocks = 1
; SKIPPED: none

define void @self_loop(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @irreducible(i1 %enter_left) {
entry:
  br i1 %enter_left, label %left, label %right
left:
  %in.left = phi i32 [ 0, %entry ], [ %next, %right ]
  br label %right
right:
  %i = phi i32 [ 0, %entry ], [ %in.left, %left ]
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, 6
  br i1 %again, label %left, label %done
done:
  ret void
}

; Of turns 1 to 13, those that are multiples of 4 go to the outer loop.
define void @two_back_edges() {
entry:
  br label %outer
outer:
  %in.outer = phi i32 [ 0, %entry ], [ %next, %latch ]
  br label %inner
inner:
  %i = phi i32 [ %in.outer, %outer ], [ %next, %latch ]
  br label %latch
latch:
  %next = add i32 %i, 1
  %low = and i32 %next, 3
  %last = icmp eq i32 %next, 14
  %way = select i1 %last, i32 9, i32 %low
  switch i32 %way, label %inner [ i32 0, label %outer
                                  i32 9, label %done ]
done:
  ret void
}

define i32 @dead_blocks() {
entry:
  br label %done
dead:
  br i1 true, label %dead, label %done
done:
  %result = phi i32 [ 0, %entry ], [ 1, %dead ]
  ret i32 %result
}

define i32 @main() {
  call void @self_loop(i32 10)
  call void @irreducible(i1 true)
  call void @irreducible(i1 false)
  call void @two_back_edges()
  %status = call i32 @dead_blocks()
  ret i32 %status
}
