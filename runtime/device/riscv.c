/* Start-up code for a RISC-V core in machine mode, for Clang or GCC. It needs
   no C library. */

#include "board.h"

uintptr_t semihost(uintptr_t operation, const void *argument) {
  register uintptr_t a0 __asm__("a0") = operation;
  register const void *a1 __asm__("a1") = argument;
  /* The debugger looks for these three words, on one page. */
  __asm__ volatile(".balign 16\n"
                   ".option push\n"
                   ".option norvc\n"
                   "slli zero, zero, 0x1f\n"
                   "ebreak\n"
                   "srai zero, zero, 7\n"
                   ".option pop"
                   : "+r"(a0)
                   : "r"(a1)
                   : "memory");
  return a0;
}

/* 0x2200 turns on the FPU and the vector unit; a core without them ignores it.
   Define trapEntry to handle traps, and jump to unhandledTrap for the rest. */
__asm__(".pushsection .boot, \"ax\"\n"
        ".option push\n"
        ".option arch, +zicsr\n"
        ".globl reset, unhandledTrap\n"
        ".weak trapEntry\n"
        "reset:\n"
        "  la sp, stackTop\n"
        "  la t0, trapEntry\n"
        "  csrw mtvec, t0\n"
        "  li t0, 0x2200\n"
        "  csrs mstatus, t0\n"
        "  tail boardStart\n"
        ".balign 4\n"
        "trapEntry:\n"
        "unhandledTrap:\n"
        "  csrr a0, mcause\n"
        "  csrr a1, mepc\n"
        "  la sp, stackTop\n"
        "  tail boardFault\n"
        ".option pop\n"
        ".popsection");
