/* What the start-up code offers a program with no operating system. */

#ifndef BOARD_H_INCLUDED
#define BOARD_H_INCLUDED

#include <stdint.h>

/* Asks the debugger, or QEMU, for a service. With neither, the core faults. */
uintptr_t semihost(uintptr_t operation, const void *argument);

void boardPrint(const char *text);
void boardPrintHex(uint32_t value);
__attribute__((noreturn)) void boardExit(int status);

/* Prepares the variables, runs main, and exits with its result. */
__attribute__((noreturn)) void boardStart(void);

/* `cause` is CFSR on Arm, and mcause on RISC-V. */
__attribute__((noreturn)) void boardFault(uintptr_t cause, uintptr_t address);

#endif
