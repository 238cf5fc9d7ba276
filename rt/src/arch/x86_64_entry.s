# `pathprof_entry NAME, N` opens an entry point whose caller stepped over the red zone and pushed
# N words. `pathprof_forward F` calls `F(&those words)`, last pushed first, keeping every register.
# With `takes_registers` it calls `F(r10, r11)`, for a caller that made a plain call.
# The upper halves of the vector registers need no saving, as the runtime uses only SSE2.

.macro pathprof_function name
    .globl \name
    .hidden \name
    .type \name, @function
    .p2align 4
\name:
    .cfi_startproc
.endm

.macro pathprof_entry name, words
    pathprof_function \name
    .cfi_def_cfa_offset 8 + 8 * \words + {red_zone}
    .cfi_offset rip, -(8 + 8 * \words + {red_zone})
.endm

.macro pathprof_push registers:vararg
    .irp register, \registers
        push \register
        .cfi_adjust_cfa_offset 8
    .endr
.endm

.macro pathprof_pop registers:vararg
    .irp register, \registers
        pop \register
        .cfi_adjust_cfa_offset -8
    .endr
.endm

.macro pathprof_forward function, takes_registers=0
    pathprof_push rbp
    .cfi_rel_offset rbp, 0
    mov rbp, rsp
    .cfi_def_cfa_register rbp
    .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
        push \register
    .endr
    sub rsp, 256
    and rsp, -16
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        movaps [rsp + 16 * \n], xmm\n
    .endr
    .if \takes_registers
        mov rdi, r10
        mov rsi, r11
    .else
        lea rdi, [rbp + 16]
    .endif
    call \function
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        movaps xmm\n, [rsp + 16 * \n]
    .endr
    lea rsp, [rbp - 72]
    .irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
        pop \register
    .endr
    .cfi_def_cfa_register rsp
    pathprof_pop rbp
    .cfi_restore rbp
    ret
.endm
