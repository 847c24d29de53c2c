/* The whole of a library's module: a pointer to each function that we call. So the linker checks the names and records
 * their versions, as it would in a program, and dpkg-shlibdeps finds the library. */

.macro function module, name
    .globl address_of_\name
address_of_\name: .quad \name
.endm

    .section .data.rel.ro, "aw"
    .balign 8
#include FUNCTIONS

    .section .note.GNU-stack, "", @progbits
