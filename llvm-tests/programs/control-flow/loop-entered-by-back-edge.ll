; The self loop is entered by a back edge of the irreducible loop around it. A path that starts at
; its head has one number, whichever back edge led there, even if the loop is peeled.
;
; ORACLE: -O2 at=source
; ENDS: main back-edge = 29

define i32 @main(i32 %argc) {
entry:
  %is_alone = icmp eq i32 %argc, 1
  br i1 %is_alone, label %head, label %side
head:
  %i = phi i32 [ 0, %entry ], [ %next, %head ], [ %from.side, %side ]
  %next = add i32 %i, 1
  %remainder = urem i32 %next, 5
  %again = icmp ne i32 %remainder, 0
  br i1 %again, label %head, label %after
after:
  %more = icmp ult i32 %next, 30
  br i1 %more, label %side, label %done
side:
  %from.side = phi i32 [ 0, %entry ], [ %next, %after ]
  br label %head
done:
  ret i32 0
}
