/* Start-up code for a Cortex-M core, for Clang or GCC. It needs no C library.
 */

#include "board.h"

/* From the linker script. */
extern uint32_t stackTop[];

#define CPACR (*(volatile uint32_t *)0xE000ED88)
#define CFSR (*(volatile uint32_t *)0xE000ED28)

uintptr_t semihost(uintptr_t operation, const void *argument) {
  register uintptr_t r0 __asm__("r0") = operation;
  register const void *r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
  return r0;
}

void reset(void) {
  /* Turns on the FPU and MVE. A core that has neither ignores this. */
  CPACR |= 0xFU << 20;
  __asm__ volatile("dsb\n isb" ::: "memory");
  boardStart();
}

/* The core has pushed r0 to r3, r12, lr and then pc. */
__attribute__((used)) void onFault(const uint32_t *frame) {
  boardFault(CFSR, frame[6]);
}

__attribute__((naked)) static void fault(void) {
  __asm__("mov r0, sp\n bl onFault");
}

/* All faults escalate to the second handler, HardFault. */
__attribute__((section(".boot"), used)) static const struct {
  uint32_t *stack;
  void (*handlers[3])(void);
} vectors = {stackTop, {reset, fault, fault}};
