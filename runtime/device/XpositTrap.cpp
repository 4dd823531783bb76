//===- XpositTrap.cpp - Xposit on a RISC-V core that lacks it -------------===//
//
// A machine-mode handler of illegal instructions, built for each core with its
// XPOSIT_WIDTH and XPOSIT_ENCODING. Start-up code points `mtvec` at `trapEntry`
// and defines `unhandledTrap`, which any other trap reaches with its registers
// as they were. The handler takes `mscratch`, and has a stack of its own.
//
//===----------------------------------------------------------------------===//

#include "posit/XpositUnit.h"

using namespace pq::xposit;

// For tools that read this file alone.
#ifndef XPOSIT_WIDTH
#define XPOSIT_WIDTH 32
#define XPOSIT_ENCODING Percival
#endif

static constexpr Encoding encoding = Encoding::XPOSIT_ENCODING;

static constinit Unit unit;

/// Carries out the Xposit instructions from `next` on, and returns the address
/// after them. A run of them takes one trap, which is most of their cost.
extern "C" const uint16_t *emulateXposit(const uint16_t *next, uintptr_t *x) {
  // Instructions are aligned to two bytes, and the last one may have no more.
  for (; (next[0] & 0x7f) == getFields(encoding).opcode; next += 2) {
    const uint32_t word = next[0] | uint32_t{next[1]} << 16;
    if (!unit.execute(XPOSIT_WIDTH, decode(encoding, word), x))
      break;
  }
  return next;
}

#if __SIZEOF_POINTER__ == 8
#define XPOSIT_BYTES "8"
#define XPOSIT_LOAD "ld"
#define XPOSIT_STORE "sd"
#else
#define XPOSIT_BYTES "4"
#define XPOSIT_LOAD "lw"
#define XPOSIT_STORE "sw"
#endif

asm(".set .Lbytes, " XPOSIT_BYTES R"(
  .macro move_registers op
  .irp n, 1,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
  \op x\n, \n * .Lbytes(sp)
  .endr
  .endm

  .pushsection .bss.trapEntry, "aw", @nobits
  .balign 16
  .skip 1024
.Lregisters:
  .skip 32 * .Lbytes
  .popsection

  .pushsection .text.trapEntry, "ax", @progbits
  .option push
  .option arch, +zicsr
  .balign 4
  .globl trapEntry
trapEntry:
  csrw mscratch, sp
  lla sp, .Lregisters
  move_registers )" XPOSIT_STORE R"(
  csrr t0, mscratch
  )" XPOSIT_STORE R"( t0, 2 * .Lbytes(sp)
  csrr t0, mcause
  li t1, 2 # An illegal instruction.
  bne t0, t1, .Lpass_on
  csrr s0, mepc
  mv a0, s0
  mv a1, sp
  call emulateXposit
  beq a0, s0, .Lpass_on
  csrw mepc, a0
  move_registers )" XPOSIT_LOAD R"(
  )" XPOSIT_LOAD R"( sp, 2 * .Lbytes(sp)
  mret
.Lpass_on:
  move_registers )" XPOSIT_LOAD R"(
  )" XPOSIT_LOAD R"( sp, 2 * .Lbytes(sp)
  j unhandledTrap
  .option pop
  .popsection
)");
