/* Stands in for each function that a module supplies. A stub jumps through its slot (modules.h), which leads to
 * first_call until it is filled. The registers are those of the System V AMD64 ABI, section 3.2.3. */

.macro function module, name
    .text
    .globl \name
    .hidden \name /* or the libraries would call each other through it */
    .type \name, @function
\name:
    lea .Lslot\@(%rip), %r11
    jmp *(%r11)

    .data
.Lslot\@: .quad first_call, .Lmodule\@, .Lsymbol\@

    .section .rodata
.Lmodule\@: .string "\module"
.Lsymbol\@: .string "address_of_\name"
.endm

    .data
    .balign 8
    .globl ds_slots
ds_slots:
#include FUNCTIONS
    .data
    .quad 0, 0, 0

/* Keeps the arguments while the slot is filled, then goes on to the function. */
    .text
first_call:
    .cfi_startproc
.irp register, rax, rdi, rsi, rdx, rcx, r8, r9
    push %\register
    .cfi_adjust_cfa_offset 8
.endr
    sub $8 * 16, %rsp
    .cfi_adjust_cfa_offset 8 * 16
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movaps %xmm\n, \n * 16(%rsp)
.endr

    mov %r11, %rdi
    call ds_modules_bind
    mov %rax, %r11

.irp n, 0, 1, 2, 3, 4, 5, 6, 7
    movaps \n * 16(%rsp), %xmm\n
.endr
    add $8 * 16, %rsp
    .cfi_adjust_cfa_offset -8 * 16
.irp register, r9, r8, rcx, rdx, rsi, rdi, rax
    pop %\register
    .cfi_adjust_cfa_offset -8
.endr
    jmp *%r11
    .cfi_endproc

    .section .note.GNU-stack, "", @progbits
