; Nothing can follow an invoke in its block to tell a second return from the first, so the path is
; cut there.
;
; EACH: %O = -O0 | -O2
; RUN: %cc %O -w %s %runtime -lstdc++ -o program && ./program
; ENDS: main cut = 1
; ENDS: main no-return = 1
; ENDS: main return = 1
; TOTAL: main = 3

@buffer = internal global [200 x i8] zeroinitializer, align 16
@setjmp_pointer = global ptr @_setjmp

declare i32 @_setjmp(ptr) returns_twice
declare void @longjmp(ptr, i32) noreturn
declare i32 @__gxx_personality_v0(...)

define i32 @main() personality ptr @__gxx_personality_v0 {
entry:
  %callee = load volatile ptr, ptr @setjmp_pointer
  %returned = invoke i32 %callee(ptr @buffer) returns_twice to label %next unwind label %pad
next:
  %is_first = icmp eq i32 %returned, 0
  br i1 %is_first, label %jump, label %done
jump:
  call void @longjmp(ptr @buffer, i32 1)
  unreachable
pad:
  %caught = landingpad { ptr, i32 } catch ptr null
  ret i32 1
done:
  ret i32 0
}
